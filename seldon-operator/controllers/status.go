package controllers

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	mlops "github.com/quintet-ml/quintet/seldon-operator/api/v1alpha1"
	"github.com/quintet-ml/quintet/shared/conditions"
)

// store writes a status if it has changed, and then takes off the finalizer that upstream put on the kind.
// We put on none: agents and gateways drop what they no longer see, so a deletion has nothing to wait for.
func (e *environment) store(ctx context.Context, kind string, before, after client.Object) error {
	if !equality.Semantic.DeepEqual(before, after) {
		if err := e.client.Status().Update(ctx, after); err != nil {
			return err
		}
	}
	stored := after.DeepCopyObject().(client.Object)
	if !controllerutil.RemoveFinalizer(after, "seldon."+kind+".finalizer") {
		return nil
	}
	return e.client.Patch(ctx, after, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}

// outcome tries again quietly after a write that a stale cache spoiled.
func outcome(err error) (ctrl.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return ctrl.Result{RequeueAfter: 200 * time.Millisecond}, nil
	}
	return ctrl.Result{}, err
}

// idleFields collects the fields of a spec that do nothing.
type idleFields []string

func (f *idleFields) note(isSet bool, field string) {
	if isSet {
		*f = append(*f, field)
	}
}

func (f idleFields) report(status *mlops.Status) {
	if len(f) == 0 {
		status.Conditions.Remove(mlops.NoEffect)
		return
	}
	status.Conditions.Set(conditions.Readiness{
		Type: mlops.NoEffect, Status: metav1.ConditionTrue, Severity: "Info", Reason: "FieldsIgnored",
		Message: "these have no effect: " + strings.Join(f, ", "),
	}, time.Now())
}
