package mpijob

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/quintet-ml/quintet/mpi-operator/api/v2beta1"
	"github.com/quintet-ml/quintet/shared/engine"
	"github.com/quintet-ml/quintet/shared/jobapi"
)

func (j *job) validate() error {
	spec := field.NewPath("spec")
	roles := spec.Child("mpiReplicaSpecs")
	errs := engine.ValidateLifecycle(spec.Child("runPolicy"), j.Spec.RunPolicy.Lifecycle)
	errs = append(errs, engine.ValidateNotNegative(spec.Child("slotsPerWorker"), j.Spec.SlotsPerWorker)...)
	checkRole := func(role engine.Role) {
		errs = append(errs, engine.ValidateRole(roles.Key(role.Name), j.Name, role, jobapi.RestartPolicyNever, jobapi.RestartPolicyOnFailure)...)
	}

	if launcher, has := j.Spec.MPIReplicaSpecs[v2beta1.Launcher]; !has {
		errs = append(errs, field.Required(roles.Key(v2beta1.Launcher), "add a Launcher whose container runs mpirun"))
	} else if ptr.Deref(launcher.Replicas, 1) != 1 {
		errs = append(errs, field.Invalid(roles.Key(v2beta1.Launcher).Child("replicas"), *launcher.Replicas, "use 1"))
	} else {
		checkRole(j.launcher)
	}
	if j.hasWorkers() {
		checkRole(j.worker)
		if j.worker.Replicas == 0 {
			errs = append(errs, field.Invalid(roles.Key(v2beta1.Worker).Child("replicas"), 0, "use 1 or more, or leave Worker out"))
		}
	}
	if size := j.hostFilesSize(); len(errs) == 0 && size > corev1.MaxSecretSize {
		errs = append(errs, field.Invalid(roles.Key(v2beta1.Worker).Child("replicas"), j.worker.Replicas, fmt.Sprintf(
			"the host files would take %d bytes, and a ConfigMap holds %d: use fewer workers with more slots each, or a shorter job name",
			size, corev1.MaxSecretSize)))
	}
	return errs.ToAggregate()
}
