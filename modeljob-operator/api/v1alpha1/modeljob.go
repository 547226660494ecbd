package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelModelJob is on a ModelJob's Job and pods. Its value is the Job's name, which is the ModelJob's
// unless that is longer than 63 characters.
const LabelModelJob = "quintet.dev/modeljob"

// ModelJob reads a model's signature, or converts the model, and stores the result in an OCI registry. It runs once.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Format",type=string,JSONPath=`.status.result.format`
// +kubebuilder:printcolumn:name="Inputs",type=string,JSONPath=`.status.signature.inputs`
// +kubebuilder:printcolumn:name="Outputs",type=string,JSONPath=`.status.signature.outputs`
// +kubebuilder:printcolumn:name="Difference",type=string,JSONPath=`.status.difference`
// +kubebuilder:printcolumn:name="Result",type=string,JSONPath=`.status.result.reference`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Digest",type=string,JSONPath=`.status.result.digest`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.startTime) || !has(self.spec) || !has(oldSelf.spec) || self.spec == oldSelf.spec",message="a ModelJob runs once, and this one has started: create a new one"
type ModelJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ModelJobSpec   `json:"spec,omitempty"`
	Status ModelJobStatus `json:"status,omitzero"`
}

// ModelJobList is a list of ModelJobs.
// +kubebuilder:object:root=true
type ModelJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ModelJob `json:"items"`
}

// ModelJobSpec names a model and what to do with it. It can be edited until the task starts.
// +kubebuilder:validation:XValidation:rule="has(self.extraction) || has(self.conversion)",message="set extraction or conversion"
// +kubebuilder:validation:XValidation:rule="(has(self.model) && size(self.model) > 0) != has(self.volumeClaim)",message="set either model or volumeClaim"
// +kubebuilder:validation:XValidation:rule="!(has(self.conversion) || has(self.volumeClaim)) || has(self.desiredTag) && size(self.desiredTag) > 0",message="desiredTag must say where the result goes"
type ModelJobSpec struct {
	// The model in a registry: [HOST/]PATH[:TAG][@DIGEST]. The operator's registry fills in a missing host.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Model string `json:"model,omitempty"`
	// The model on a volume, in place of model.
	// +optional
	VolumeClaim *VolumeClaimSource `json:"volumeClaim,omitempty"`
	// Where a conversion's result, or a model from a volume, is pushed. Extraction from a registry ignores it.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	DesiredTag *string `json:"desiredTag,omitempty"`
	// Read the model's signature and store it with the model.
	// +optional
	Extraction *ExtractionSource `json:"extraction,omitempty"`
	// Convert the model. It wins over extraction.
	// +optional
	Conversion *ConversionSource `json:"conversion,omitempty"`
	// The layout of what is pushed to desiredTag: ormb, ModelPack or Image. Default: the source's, else ormb.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['', 'ormb', 'modelpack', 'image']",message="use ormb, ModelPack or Image"
	Packaging string `json:"packaging,omitempty"`
	// A job in this namespace that must succeed first.
	// +optional
	After *JobReference `json:"after,omitempty"`
	// A Secret in this namespace with a docker config, or with username, password and host. Its ca.crt is trusted.
	// +optional
	RegistrySecret *SecretReference `json:"registrySecret,omitempty"`

	// Added to the task's environment.
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`
	// Containers that replace the pull step. They must leave the model in /models/input/model.
	// +optional
	InitContainer []corev1.Container `json:"initContainer,omitempty"`
	// For each of the task's containers. They run one after another.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// As in a pod.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// As in a pod.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// How long the task may take from status.startTime. Waiting for the job in after doesn't count.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// Deletes the ModelJob this long after it ends.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// Format is a model format such as ONNX or SavedModel, in any letter case.
// +kubebuilder:validation:MaxLength=64
type Format string

// ExtractionSource asks for a model's signature.
type ExtractionSource struct {
	// Default: the format that the model declares, else the one that its file names suggest.
	// +optional
	Format Format `json:"format,omitempty"`
}

// ConversionSource asks for a model in another format.
// +kubebuilder:validation:XValidation:rule="has(self.mmdnn) && has(self.mmdnn.from) && has(self.mmdnn.to)",message="conversion needs mmdnn.from and mmdnn.to"
type ConversionSource struct {
	// The two formats. The key's name is historical: MMdnn isn't used.
	// +optional
	MMdnn *MMdnnSpec `json:"mmdnn,omitempty"`
	// The model's inputs, where neither its files nor its ormbfile give their shapes.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	Inputs []Tensor `json:"inputs,omitempty"`
	// The largest difference between the two models' outputs that passes, relative to the largest output
	// if that is above 1. Default: 0.0001.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Tolerance *float64 `json:"tolerance,omitempty"`
}

// MMdnnSpec is a pair of formats.
type MMdnnSpec struct {
	// The source's format.
	// +optional
	From Format `json:"from,omitempty"`
	// The result's format.
	// +optional
	To Format `json:"to,omitempty"`
}

// Tensor is one input of a model.
type Tensor struct {
	// Its name in the result.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// Its dimensions, with -1 for one that may vary.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Minimum=-1
	Size []int64 `json:"size"`
	// A NumPy type name. Default: float32.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	DType string `json:"dType,omitempty"`
}

// VolumeClaimSource is a model on a PersistentVolumeClaim, which is mounted read-only.
type VolumeClaimSource struct {
	// The claim, in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ClaimName string `json:"claimName"`
	// The model's file or folder on the volume. Default: the volume's top.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Path string `json:"path,omitempty"`
}

// JobReference names a job in the same namespace.
type JobReference struct {
	// MPIJob, PyTorchJob, TFJob, TrainingJob, MarsJob or ModelJob, in any letter case.
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['mpijob', 'pytorchjob', 'tfjob', 'trainingjob', 'marsjob', 'modeljob']",message="use MPIJob, PyTorchJob, TFJob, TrainingJob, MarsJob or ModelJob"
	Kind string `json:"kind"`
	// The job's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// SecretReference names a Secret in the same namespace.
type SecretReference struct {
	// The Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}
