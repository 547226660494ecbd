package engine

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quintet-ml/quintet/shared/jobapi"
)

// ValidateRole checks what every kind asks of a role. The CRDs say the same, but not about jobs
// stored before them. With no policies given, all four restart policies are allowed.
func ValidateRole(path *field.Path, job string, role Role, policies ...jobapi.RestartPolicy) field.ErrorList {
	var errs field.ErrorList
	if role.Replicas < 0 || role.Replicas > jobapi.MaxReplicas {
		errs = append(errs, field.Invalid(path.Child("replicas"), role.Replicas, fmt.Sprintf("use 0 to %d", jobapi.MaxReplicas)))
	}
	if len(policies) == 0 {
		policies = []jobapi.RestartPolicy{jobapi.RestartPolicyAlways, jobapi.RestartPolicyOnFailure, jobapi.RestartPolicyNever, jobapi.RestartPolicyExitCode}
	}
	if !slices.Contains(policies, role.RestartPolicy) {
		errs = append(errs, field.NotSupported(path.Child("restartPolicy"), role.RestartPolicy, policies))
	}
	containers := path.Child("template", "spec", "containers")
	if Container(&role.Template.Spec, role.MainContainer) == nil {
		errs = append(errs, field.Required(containers, strings.TrimSuffix("add a container named "+role.MainContainer, " named ")))
	}
	for i, container := range role.Template.Spec.Containers {
		if strings.TrimSpace(container.Image) == "" {
			errs = append(errs, field.Required(containers.Index(i).Child("image"), "name the image to run"))
		}
	}
	longest := ReplicaName(job, role.Name, max(role.Replicas, 1)-1)
	if role.Batch != nil {
		longest = job + "-" + strings.ToLower(role.Name)
	}
	if problems := validation.IsDNS1035Label(longest); len(problems) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), job,
			fmt.Sprintf("choose another name, since %q must be a host name: %s", longest, problems[0])))
	}
	return errs
}

// ValidateLifecycle checks a job's limits and clean-up policy.
func ValidateLifecycle(path *field.Path, lifecycle jobapi.Lifecycle) field.ErrorList {
	var errs field.ErrorList
	policies := []jobapi.CleanPodPolicy{jobapi.CleanPodPolicyNone, jobapi.CleanPodPolicyRunning, jobapi.CleanPodPolicyAll}
	if policy := lifecycle.CleanPodPolicy; policy != "" && !slices.Contains(policies, policy) {
		errs = append(errs, field.NotSupported(path.Child("cleanPodPolicy"), policy, policies))
	}
	return slices.Concat(errs,
		ValidateNotNegative(path.Child("ttlSecondsAfterFinished"), lifecycle.TTLSecondsAfterFinished),
		ValidateNotNegative(path.Child("activeDeadlineSeconds"), lifecycle.ActiveDeadlineSeconds),
		ValidateNotNegative(path.Child("backoffLimit"), lifecycle.BackoffLimit))
}

// ValidateNotNegative checks an optional count.
func ValidateNotNegative[N int32 | int64](path *field.Path, count *N) field.ErrorList {
	if count != nil && *count < 0 {
		return field.ErrorList{field.Invalid(path, *count, "use 0 or more")}
	}
	return nil
}

// Container returns the pod's regular container of that name, or nil.
func Container(pod *corev1.PodSpec, name string) *corev1.Container {
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &pod.Containers[i]
	}
	return nil
}
