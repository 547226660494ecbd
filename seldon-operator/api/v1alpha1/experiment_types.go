package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ResourceTypePipeline makes an Experiment's candidates Pipelines. With any other value they are Models.
const ResourceTypePipeline = "pipeline"

// Experiment splits and mirrors traffic between Models or between Pipelines.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mlx
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Experiment ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Candidates ready",type=string,JSONPath=`.status.conditions[?(@.type=="CandidatesReady")].status`,priority=1
// +kubebuilder:printcolumn:name="Mirror ready",type=string,JSONPath=`.status.conditions[?(@.type=="MirrorReady")].status`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Experiment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ExperimentSpec `json:"spec,omitempty"`
	// +optional
	Status ExperimentStatus `json:"status,omitzero"`
}

// ExperimentList is a list of Experiments.
// +kubebuilder:object:root=true
type ExperimentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Experiment `json:"items"`
}

// ExperimentSpec is a split, a mirror or both.
type ExperimentSpec struct {
	// Each gets its weight's share of the requests.
	Candidates []ExperimentCandidate `json:"candidates"`
	// The candidate whose own endpoint becomes the split.
	// +optional
	Default *string `json:"default,omitempty"`
	// Gets a copy of some requests. Its replies are dropped.
	// +optional
	Mirror *ExperimentMirror `json:"mirror,omitempty"`
	// "model" (the default) or "pipeline".
	// +optional
	ResourceType string `json:"resourceType,omitempty"`
}

// ExperimentCandidate is one side of a split.
type ExperimentCandidate struct {
	Name string `json:"name"`
	// +kubebuilder:validation:Minimum=0
	Weight int32 `json:"weight"`
}

// ExperimentMirror is where copies go.
type ExperimentMirror struct {
	Name string `json:"name"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Percent int32 `json:"percent"`
}

// ExperimentStatus says whether the experiment is active.
type ExperimentStatus struct {
	Status `json:",inline"`
	// The spec that gateways apply: the newest that was valid and had its candidates ready.
	// +optional
	Active *ExperimentSpec `json:"active,omitempty"`
}
