package v1

import (
	"github.com/quintet-ml/quintet/shared/jobapi"
)

// SingleServiceAnnotation, "true" or "false", says whether a job gets one Service in place of one for
// each pod. It is read when the job is first seen.
const SingleServiceAnnotation = "quintet.dev/single-service"

// ManagedByOperator is the managedBy value, besides none, of the jobs that this operator runs.
const ManagedByOperator = "kubeflow.org/training-operator"

// The roles.
const (
	Master    = "Master"
	Worker    = "Worker"
	Chief     = "Chief"
	PS        = "PS"
	Evaluator = "Evaluator"
)

// ServiceMode says how a job's pods get their names.
type ServiceMode string

// The service modes.
const (
	ServicePerPod ServiceMode = "PerPod"
	SingleService ServiceMode = "Single"
)

// JobStatus is the state of a PyTorchJob or a TFJob.
type JobStatus struct {
	jobapi.Status `json:",inline"`
	// PerPod or Single. It stays as it was at the start, since running pods rely on it.
	// +optional
	ServiceMode ServiceMode `json:"serviceMode,omitempty"`
}
