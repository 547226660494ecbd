package controllers

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ml/quintet/shared/jobapi"
	v1 "github.com/quintet-ml/quintet/training-operator/api/v1"
	"github.com/quintet-ml/quintet/training-operator/api/v1beta1"
	"github.com/quintet-ml/quintet/training-operator/internal/training"
)

// childFor returns the child that a TrainingJob asks for, and the fields that have no effect on it.
func (f framework) childFor(job *v1beta1.TrainingJob) (client.Object, []string) {
	spec := job.Spec.DeepCopy()
	// A child that deleted itself could take its outcome with it, so the TTL stays with us.
	spec.RunPolicy.TTLSecondsAfterFinished = nil
	var unsupported []string
	if f.external {
		if spec.RunPolicy.FailurePolicy != nil {
			spec.RunPolicy.FailurePolicy, unsupported = nil, append(unsupported, "runPolicy.failurePolicy")
		}
		for _, annotation := range []string{v1.SingleServiceAnnotation, jobapi.ForceDeleteAfterAnnotation, jobapi.PeerWaitAnnotation} {
			if _, isSet := job.Annotations[annotation]; isSet {
				unsupported = append(unsupported, "the annotation "+annotation)
			}
		}
	}
	child, ignored := f.Build(*spec, f.external)
	child.SetName(job.Name)
	child.SetNamespace(job.Namespace)
	child.SetLabels(maps.Clone(job.Labels))
	child.SetAnnotations(training.PassedOn(job.Annotations))
	ignored = slices.Concat(unsupported, ignored)
	if f.external {
		ignored = append(ignored, "status.firstFailure and status.restarts (Kubeflow's operator runs the "+f.kind+")")
	}
	return child, ignored
}

// stampSynced notes on a child what it has been given.
func stampSynced(child client.Object) error {
	given, err := json.Marshal(child)
	annotations := map[string]string{training.SyncedAnnotation: string(given)}
	maps.Copy(annotations, child.GetAnnotations())
	child.SetAnnotations(annotations)
	return err
}

// sync passes on only what was edited since the last time. So what others have changed in the child,
// such as Kueue's node selectors or an autoscaler's replicas, stays.
func (r *TrainingJobReconciler) sync(ctx context.Context, f framework, child, wanted client.Object) error {
	now, err := json.Marshal(wanted)
	if err != nil {
		return err
	}
	last := []byte(child.GetAnnotations()[training.SyncedAnnotation])
	if bytes.Equal(last, now) {
		return nil
	}
	edits, err := editsBetween(last, now)
	if err != nil {
		return err
	}
	if suspend, _, _ := unstructured.NestedFieldNoCopy(edits, "spec", "runPolicy", "suspend"); suspend != true && child.GetLabels()[jobapi.KueueQueueLabel] != "" {
		// Only Kueue may start a job that it has queued.
		unstructured.RemoveNestedField(edits, "spec", "runPolicy", "suspend")
	}
	if err := unstructured.SetNestedField(edits, string(now), "metadata", "annotations", training.SyncedAnnotation); err != nil {
		return err
	}
	// The edits are those since this version of the child.
	if err := unstructured.SetNestedField(edits, child.GetResourceVersion(), "metadata", "resourceVersion"); err != nil {
		return err
	}
	encoded, err := json.Marshal(edits)
	if err != nil {
		return err
	}
	return refusedAs("Update", "edit of the "+f.kind, r.client.Patch(ctx, child, client.RawPatch(types.MergePatchType, encoded)))
}

// editsBetween returns a merge patch. With no last state, as on a child that another operator made, it is empty.
func editsBetween(last, now []byte) (map[string]any, error) {
	edits, given := map[string]any{}, map[string]any{}
	if json.Unmarshal(last, &given) != nil {
		return edits, nil //nolint:nilerr // The child is taken as it is.
	}
	encoded, err := jsonpatch.CreateMergePatch(last, now)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err = decoder.Decode(&edits)
	spellOutRemovals(edits, given)
	return edits, err
}

// spellOutRemovals turns the removal of a map that others also write to into the removal of our keys in it.
func spellOutRemovals(edits, given map[string]any) {
	for key, edit := range edits {
		old, wasMap := given[key].(map[string]any)
		inner, isMap := edit.(map[string]any)
		if edit == nil && wasMap && slices.Contains([]string{"metadata", "labels", "annotations", "nodeSelector", "runPolicy"}, key) {
			inner, isMap = map[string]any{}, true
			for name := range old {
				inner[name] = nil
			}
			edits[key] = inner
		}
		if wasMap && isMap {
			spellOutRemovals(inner, old)
		}
	}
}
