package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ml/quintet/shared/jobapi"
)

// observe plans from the cache alone.
func (r *reconciler[J]) observe(ctx context.Context, job J, spec Spec) actor {
	now := time.Now()
	seen, awaiting := r.registry.snapshot(client.ObjectKeyFromObject(job), now)
	forceDeleteAfter, err := forceDeleteAfter(job.GetAnnotations(), r.options.ForceDeleteAfter)
	spec.Invalid = errors.Join(spec.Invalid, err)
	p := makePlan(observation{
		snapshot: seen, job: job, kind: r.gvk, reasons: r.kind.Reasons, spec: spec, before: job.JobStatus(), now: now,
		labels:    merged(r.kind.Labels, map[string]string{r.kind.JobNameLabel: job.GetName()}),
		podGroups: r.options.PodGroups, forceDeleteAfter: forceDeleteAfter,
		priorities: func(name string) int32 {
			class := &schedulingv1.PriorityClass{}
			if name == "" || r.client.Get(ctx, client.ObjectKey{Name: name}, class) != nil {
				return 0
			}
			return class.Value
		},
	})
	if awaiting {
		p.isDue(now.Add(unconfirmedFor))
	}
	return actor{planner: p, client: r.client, live: r.live, registry: &r.registry}
}

func forceDeleteAfter(annotations map[string]string, fallback time.Duration) (time.Duration, error) {
	text, isSet := annotations[jobapi.ForceDeleteAfterAnnotation]
	if !isSet {
		return fallback, nil
	}
	after, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || after < 0 {
		return 0, fmt.Errorf("annotation %s: %q is not a duration: write one such as 5m, or 0 for never", jobapi.ForceDeleteAfterAnnotation, text)
	}
	return after, nil
}

// checkLive reads what the cache can't be trusted to lack, and reports whether it found any: pods and
// batch Jobs that seem to have vanished and, on first sight of a job that another operator started,
// the children that don't have our labels yet.
func (a actor) checkLive(ctx context.Context) (found bool, err error) {
	var missing []creation
	if !a.before.Conditions.Finished() {
		for _, key := range a.vanished {
			var ofType client.Object = &corev1.Pod{}
			if key.kind == batchKind {
				ofType = &batchv1.Job{}
			}
			missing = append(missing, creation{ofType: ofType, name: key.name})
		}
	}
	if a.isInherited() {
		missing = append(missing, a.unlabelledChildren()...)
	}
	err = inParallel(ctx, missing, func(ctx context.Context, c creation) error {
		_, err := a.lookUp(ctx, c.ofType, c.name)
		// Someone else's object shows as an obstacle once its name is needed.
		if refused := (refusal{}); errors.As(err, &refused) && refused.Reason == ErrResourceExists {
			return nil
		}
		return err
	})
	if len(missing) > 0 {
		seen, _ := a.registry.snapshot(a.jobKey(), time.Now())
		found = slices.ContainsFunc(missing, func(c creation) bool {
			key := keyOf(c.ofType, c.name)
			return a.child(key) == nil && seen.children[key] != nil && a.owns(seen.children[key])
		})
	}
	return found, err
}

func (a actor) isInherited() bool {
	return a.before.Ledger == nil && len(a.before.Conditions) > 0 && a.before.CompletionTime == nil
}

func (a actor) unlabelledChildren() []creation {
	var candidates []creation
	if a.spec.Invalid == nil {
		for _, object := range a.objects() {
			candidates = append(candidates, creation{ofType: object.Type, name: object.Name})
		}
	}
	for _, role := range a.roles {
		if role.Batch != nil {
			candidates = append(candidates, creation{ofType: &batchv1.Job{}, name: a.batchKey(role).name})
		}
	}
	return slices.DeleteFunc(candidates, func(c creation) bool { return a.children[keyOf(c.ofType, c.name)] != nil })
}

// whyPodless finds out why a batch Job has no pod. Its controller tells that in events only.
func (a actor) whyPodless(ctx context.Context) *Notice {
	a.isDue(a.now.Add(max(podlessAfter, min(a.now.Sub(a.podless.GetCreationTimestamp().Time), 5*time.Minute))))
	events := &corev1.EventList{}
	selector := client.MatchingFields{"involvedObject.uid": string(a.podless.GetUID()), "reason": "FailedCreate"}
	if err := a.live.List(ctx, events, client.InNamespace(a.podless.GetNamespace()), selector); err != nil || len(events.Items) == 0 {
		return nil
	}
	// Each try names another pod, so the oldest event keeps the message still.
	oldest := slices.MinFunc(events.Items, func(x, y corev1.Event) int { return strings.Compare(x.Name, y.Name) })
	return &Notice{"FailedCreate" + podKind, fmt.Sprintf("Job %s can't make its pod: %s", a.podless.GetName(), oldest.Message)}
}
