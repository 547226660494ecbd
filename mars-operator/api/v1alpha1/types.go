package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quintet-ml/quintet/shared/jobapi"
)

// The roles. Supervisor is what Mars calls its scheduler from 0.7 on.
const (
	Scheduler  = "Scheduler"
	Supervisor = "Supervisor"
	WebService = "WebService"
	Worker     = "Worker"
)

// NetworkModeAnnotation set to "host" runs a job's pods in their nodes' network.
const NetworkModeAnnotation = "kubedl.io/network-mode"

// MarsJob runs a Mars cluster. It ends when its scheduler does.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.marsReplicaSpecs.Worker.replicas,statuspath=.status.replicaStatuses.Worker.active,selectorpath=.status.replicaStatuses.Worker.selector
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[-1:].type`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="TTL-After-Finished",type=integer,JSONPath=`.spec.ttlSecondsAfterFinished`
// +kubebuilder:printcolumn:name="Max-Lifetime",type=integer,JSONPath=`.spec.activeDeadlineSeconds`
// +kubebuilder:printcolumn:name="Workers",type=integer,JSONPath=`.status.replicaStatuses.Worker.active`
// +kubebuilder:printcolumn:name="Restarts",type=integer,JSONPath=`.status.restarts`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[-1:].message`,priority=1
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.metadata.name.matches('^[a-z][-a-z0-9]*$')",optionalOldSelf=true,message="metadata.name becomes part of host names: start it with a letter, and use only a-z, 0-9 and '-'"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.spec.marsReplicaSpecs.all(role, size(self.metadata.name) + size(role) + [self.spec.marsReplicaSpecs[role].?replicas.orValue(1)].map(n, n > 1000 ? 4 : n > 100 ? 3 : n > 10 ? 2 : 1)[0] <= 61)",optionalOldSelf=true,message="metadata.name is too long: shorten it, so that <name>-<role>-<last index> has at most 63 characters"
type MarsJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MarsJobSpec `json:"spec"`
	// +optional
	Status MarsJobStatus `json:"status,omitzero"`
}

// JobStatus points to the part of the status that all job kinds have.
func (j *MarsJob) JobStatus() *jobapi.Status { return &j.Status.Status }

// MarsJobSpec says what to run.
type MarsJobSpec struct {
	jobapi.Lifecycle `json:",inline"`
	// Pods by role: Scheduler or Supervisor, WebService and Worker, in any letter case. The scale
	// subresource needs Worker spelled so.
	// +kubebuilder:validation:MaxProperties=5
	// +kubebuilder:validation:XValidation:rule="self.all(role, role.lowerAscii() in ['scheduler', 'supervisor', 'webservice', 'worker'])",message="the only roles are Scheduler (or Supervisor), WebService and Worker"
	// +kubebuilder:validation:XValidation:rule="self.exists_one(role, role.lowerAscii() in ['scheduler', 'supervisor'])",message="add a Scheduler or a Supervisor, and only one of the two"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.lowerAscii() == b.lowerAscii()))",message="a role is listed twice in different letter case: keep one"
	// +kubebuilder:validation:XValidation:rule="self.all(role, self[role].?replicas.orValue(1) >= (role.lowerAscii() in ['scheduler', 'supervisor'] ? 1 : 0) && self[role].?replicas.orValue(1) <= 10000)",message="set replicas to between 0 and 10000, and to at least 1 for the scheduler"
	// +kubebuilder:validation:XValidation:rule="self.all(role, !has(self[role].restartPolicy) || self[role].restartPolicy in ['', 'Always', 'OnFailure', 'Never', 'ExitCode'])",message="restartPolicy must be Always, OnFailure, Never or ExitCode"
	// +kubebuilder:validation:XValidation:rule="self.all(role, has(self[role].template) && has(self[role].template.spec) && self[role].template.spec.containers.exists(c, c.name == 'mars'))",message="give each role a container named mars"
	MarsReplicaSpecs map[string]ReplicaSpec `json:"marsReplicaSpecs"`
	// How workers use memory and disk.
	// +optional
	WorkerMemoryTuningPolicy *WorkerMemoryTuningPolicy `json:"workerMemoryTuningPolicy,omitempty"`
	// The host name under which Ingresses expose each web service, or each Supervisor if there is none.
	// +optional
	WebHost *string `json:"webHost,omitempty"`
	// The job's gangs. It has an effect only if the operator uses a gang scheduler.
	// +optional
	SchedulingPolicy *SchedulingPolicy `json:"schedulingPolicy,omitempty"`
	// Not served: use a CronJob that creates the MarsJob.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:XValidation:rule="false",message="cronPolicy belongs to KubeDL's Cron controller: remove it, and use a CronJob that creates the MarsJob"
	CronPolicy *runtime.RawExtension `json:"cronPolicy,omitempty"`
}

// ReplicaSpec describes the pods of one role.
type ReplicaSpec struct {
	jobapi.ReplicaSpec `json:",inline"`
	// Marks the role's last pods as ones that may be preempted.
	// +optional
	SpotReplicaSpec *SpotReplicaSpec `json:"spotReplicaSpec,omitempty"`
}

// SpotReplicaSpec sets the last pods of a role apart.
type SpotReplicaSpec struct {
	// How many pods, counted from the last.
	// +optional
	// +kubebuilder:validation:Minimum=0
	SpotReplicaNumber int32 `json:"spotReplicaNumber,omitempty"`
	// Their PriorityClass.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// Their extra labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// WorkerMemoryTuningPolicy says how workers use memory and disk.
type WorkerMemoryTuningPolicy struct {
	// The folder of the shared-memory store, where the cache is mounted. Default: /dev/shm.
	// +optional
	PlasmaStore *string `json:"plasmaStore,omitempty"`
	// Spills without file locks. Default: true.
	// +optional
	LockFreeFileIO *bool `json:"lockFreeFileIO,omitempty"`
	// Folders to spill to. Each is an emptyDir with an equal share of the ephemeral-storage request.
	// +optional
	SpillDirs []string `json:"spillDirs,omitempty"`
	// The cache's share of the container's memory, if workerCacheSize is unset.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self >= 0 && self <= 100",message="use 0 to 100, or set workerCacheSize"
	WorkerCachePercentage *int32 `json:"workerCachePercentage,omitempty"`
	// The cache's size.
	// +optional
	WorkerCacheSize *resource.Quantity `json:"workerCacheSize,omitempty"`
}

// SchedulingPolicy shapes the job's PodGroups.
type SchedulingPolicy struct {
	// Pods of the whole job that must fit. What the other roles leave of it is the workers' minimum.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinAvailable *int32 `json:"minAvailable,omitempty"`
	// Has no effect: it ordered KubeDL's own admission queue.
	// +optional
	Priority *int32 `json:"priority,omitempty"`
	// The PriorityClass of Volcano's PodGroups.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// Volcano's queue.
	// +optional
	Queue string `json:"queue,omitempty"`
}

// MarsJobStatus is the state of a MarsJob.
type MarsJobStatus struct {
	jobapi.Status `json:",inline"`
	// Where the job's Ingresses lead, without a scheme.
	// +optional
	WebServiceAddresses []string `json:"webServiceAddresses,omitempty"`
	// Kept from KubeDL, and never set.
	// +optional
	ModelVersionName string `json:"modelVersionName,omitempty"`
	// Kept from KubeDL, and never set.
	// +optional
	CacheBackendName string `json:"cacheBackendName,omitempty"`
}

// MarsJobList is a list of MarsJobs.
// +kubebuilder:object:root=true
type MarsJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MarsJob `json:"items"`
}
