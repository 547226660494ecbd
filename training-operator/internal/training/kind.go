package training

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/quintet-ml/quintet/shared/engine"
	"github.com/quintet-ml/quintet/shared/jobapi"
)

var (
	jobsCreated   = counter("created", "Jobs that were taken on.")
	jobsDeleted   = counter("deleted", "Jobs that were deleted.")
	jobsSucceeded = counter("successful", "Jobs that succeeded.")
	jobsFailed    = counter("failed", "Jobs that failed.")
	jobsRestarted = counter("restarted", "Retries counted against backoffLimit.")
)

func counter(what, help string) *prometheus.CounterVec {
	options := prometheus.CounterOpts{Name: "training_operator_jobs_" + what + "_total", Help: help}
	return promauto.With(metrics.Registry).NewCounterVec(options, []string{"job_namespace", "framework"})
}

// Kind fills in all of an engine.Kind but New, Describe and Report.
func Kind[J engine.Job](f Framework) engine.Kind[J] {
	return engine.Kind[J]{
		Controller:   f.Controller(),
		Labels:       map[string]string{jobapi.OperatorNameLabel: f.Controller()},
		JobNameLabel: jobapi.JobNameLabel,
		Children:     []client.Object{&corev1.Service{}},
		Reasons: engine.Reasons{
			Created: f.Kind + "Created", Running: f.Kind + "Running", Restarting: f.Kind + "Restarting", Suspended: f.Kind + "Suspended",
			Resumed: f.Kind + "Resumed", Succeeded: f.Kind + "Succeeded", Failed: f.Kind + "Failed", QuietStart: true,
		},
		Observe: func(job J, change engine.Change) {
			if change == (engine.Change{}) {
				return
			}
			count := func(counter *prometheus.CounterVec, happened bool) {
				// The series is made either way, so that rate() sees its first rise.
				if series := counter.WithLabelValues(job.GetNamespace(), f.MetricLabel); happened {
					series.Inc()
				}
			}
			count(jobsCreated, change.Created)
			count(jobsSucceeded, change.Succeeded)
			count(jobsFailed, change.Failed)
			jobsRestarted.WithLabelValues(job.GetNamespace(), f.MetricLabel).Add(float64(change.Restarts))
		},
		Forget: func(job types.NamespacedName) { jobsDeleted.WithLabelValues(job.Namespace, f.MetricLabel).Inc() },
	}
}
