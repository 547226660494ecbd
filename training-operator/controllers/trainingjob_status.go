package controllers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/engine"
	"github.com/quintet-ml/quintet/shared/jobapi"
	"github.com/quintet-ml/quintet/training-operator/api/v1beta1"
)

func hasEnded(child *jobapi.Status) bool {
	return child != nil && (child.CompletionTime != nil || child.Conditions.Finished())
}

// hadChild also knows a TrainingJob that upstream's operator started, by its nested status.
func hadChild(job *v1beta1.TrainingJob) bool {
	return job.Status.Child != nil || job.Status.Status != nil && len(job.Status.Status.Conditions) > 0
}

func markLost(status *v1beta1.TrainingJobStatus, kind string, now time.Time) {
	status.Status = cmp.Or(status.Status, &jobapi.Status{})
	status.Status.ReplicaStatuses = nil
	for _, passing := range []string{conditions.Running, conditions.Restarting, conditions.Suspended, conditions.Blocked} {
		status.Status.Conditions.Remove(passing)
	}
	status.Status.Conditions.Set(conditions.Failed, true, "ChildDeleted",
		"the "+kind+" was deleted before its end was seen, and isn't made again: to train anew, make the TrainingJob anew", now)
}

// summarize fills the top level of a status from the nested one and from the TrainingJob's own troubles.
func summarize(status *v1beta1.TrainingJobStatus, obstacle engine.Notice, ignored []string, now time.Time) {
	child := cmp.Or(status.Status, &jobapi.Status{})
	if child.Conditions.Finished() && child.CompletionTime == nil {
		child.CompletionTime = new(metav1.NewTime(now).Rfc3339Copy())
	}
	// Ours are set on what was there, so that they keep their times.
	own := slices.DeleteFunc(slices.Clone(status.Conditions), func(c conditions.Job) bool {
		return c.Type != v1beta1.FieldsIgnored && c.Type != conditions.Blocked
	})
	var list conditions.JobList
	if len(ignored) > 0 {
		own.Set(v1beta1.FieldsIgnored, true, "Unsupported", "no effect here: "+strings.Join(ignored, ", "), now)
		list = append(list, *own.Find(v1beta1.FieldsIgnored))
	}
	list = append(list, child.Conditions...)
	if obstacle.Reason != "" && !list.Finished() {
		own.Set(conditions.Blocked, true, obstacle.Reason, obstacle.Message, now)
		list.Remove(conditions.Blocked)
		list = append(list, *own.Find(conditions.Blocked))
	}
	status.Conditions, status.State, status.FirstFailure, status.Restarts = list, stateOf(child), child.FirstFailure, child.Restarts
}

func stateOf(child *jobapi.Status) string {
	states := []string{conditions.Succeeded, conditions.Failed, conditions.Suspended, conditions.Running, conditions.Restarting, conditions.Created}
	fallback := "Pending"
	if child.CompletionTime != nil {
		states, fallback = states[:2], "Unknown"
	}
	if i := slices.IndexFunc(states, child.Conditions.IsTrue); i >= 0 {
		return states[i]
	}
	return fallback
}
