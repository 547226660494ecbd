package agent

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	serving "github.com/quintet-ml/quintet/seldon-operator/api/serving/v1alpha1"
)

// recheckPause is how often a settled agent looks whether its report is still there.
const recheckPause = 30 * time.Second

// keepReporting writes the pod's ServerReplica whenever an outcome changes.
func (a *agent) keepReporting(ctx context.Context, pod *corev1.Pod) {
	for {
		began := time.Now()
		pause := 20 * time.Millisecond
		if err := a.writeReport(ctx, pod); err != nil && ctx.Err() == nil {
			slog.Warn("Reporting", "error", err)
			a.outcomesChanged.Send()
			pause = time.Second
		} else {
			a.reported.Store(true)
		}
		// A long report is costly for all who watch it, so the slower it is to write, the rarer.
		sleep(ctx, max(pause, min(4*time.Since(began), 2*time.Second)))
		select {
		case <-ctx.Done():
			return
		case <-a.outcomesChanged:
		case <-time.After(recheckPause):
		}
	}
}

func (a *agent) writeReport(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	stored := &serving.ServerReplica{}
	err := a.live.Get(ctx, a.podKey(), stored)
	report := a.currentReport()
	report.PodUID = pod.UID
	if client.IgnoreNotFound(err) != nil || reflect.DeepEqual(stored.Report, report) {
		return err
	}
	stored.Name, stored.Namespace, stored.Report = a.pod, a.namespace, report
	stored.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	if apierrors.IsNotFound(err) {
		return a.live.Create(ctx, stored)
	}
	return a.live.Update(ctx, stored)
}

func (a *agent) currentReport() serving.Report {
	a.mu.RLock()
	defer a.mu.RUnlock()
	report := a.report
	for name, r := range a.held {
		if r.outcome.State == "" {
			continue
		}
		if report.Models == nil {
			report.Models = map[string]serving.ModelReport{}
		}
		report.Models[name] = r.outcome
	}
	return report
}
