package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Pipeline passes tensors between Models.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mlp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Pipeline ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Models ready",type=string,JSONPath=`.status.conditions[?(@.type=="ModelsReady")].status`,priority=1
// +kubebuilder:printcolumn:name="PipelineGw ready",type=string,JSONPath=`.status.conditions[?(@.type=="PipelineGwReady")].status`,priority=1
// +kubebuilder:printcolumn:name="Dataflow ready",type=string,JSONPath=`.status.conditions[?(@.type=="PipelineReady")].status`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Pipeline struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PipelineSpec `json:"spec,omitempty"`
	// +optional
	Status PipelineStatus `json:"status,omitzero"`
}

// PipelineList is a list of Pipelines.
// +kubebuilder:object:root=true
type PipelineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Pipeline `json:"items"`
}

// JoinType says when several sources make one message: inner waits for all, outer goes on with
// what came within the window, and any takes the first.
// +kubebuilder:validation:Enum=inner;outer;any
type JoinType string

// The join types.
const (
	JoinInner JoinType = "inner"
	JoinOuter JoinType = "outer"
	JoinAny   JoinType = "any"
)

// PipelineSpec is a graph of steps.
type PipelineSpec struct {
	// Other pipelines whose requests also run this one.
	// +optional
	Input *PipelineInput `json:"input,omitempty"`
	Steps []PipelineStep `json:"steps"`
	// What the caller gets.
	// +optional
	Output *PipelineOutput `json:"output,omitempty"`
	// Lets steps form loops.
	// +optional
	AllowCycles bool `json:"allowCycles,omitempty"`
	// How often a step may run again for one request.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxStepRevisits int32 `json:"maxStepRevisits,omitempty"`
	// The share of requests whose steps go to the payload log, if there is one. Default: all.
	// +optional
	Logger *LoggingSpec `json:"logger,omitempty"`
	// No effect.
	// +optional
	Dataflow *DataflowSpec `json:"dataflow,omitempty"`
}

// PipelineStep calls one Model.
type PipelineStep struct {
	// The Model's name.
	Name string `json:"name"`
	// STEP, STEP.outputs[.TENSOR], STEP.inputs[.TENSOR] or PIPELINE.inputs[.TENSOR]. Default: the whole request.
	// +optional
	Inputs []string `json:"inputs,omitempty"`
	// Default: inner.
	// +optional
	InputsJoinType JoinType `json:"inputsJoinType,omitempty"`
	// How long an outer join waits after its first source. Default: 60000.
	// +kubebuilder:validation:Minimum=0
	// +optional
	JoinWindowMs *int32 `json:"joinWindowMs,omitempty"`
	// New names for tensors, keyed by a full reference.
	// +optional
	TensorMap map[string]string `json:"tensorMap,omitempty"`
	// References that must deliver before the step runs. Their tensors are not passed to it.
	// +optional
	Triggers []string `json:"triggers,omitempty"`
	// Default: inner.
	// +optional
	TriggersJoinType JoinType `json:"triggersJoinType,omitempty"`
	// Gathers different requests into one call.
	// +optional
	Batch *PipelineBatch `json:"batch,omitempty"`
}

// PipelineBatch gathers requests along their first dimension.
type PipelineBatch struct {
	// How many rows make a call.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Size *int32 `json:"size,omitempty"`
	// No effect.
	// +optional
	WindowMs *int32 `json:"windowMs,omitempty"`
	// No effect.
	// +optional
	Rolling bool `json:"rolling,omitempty"`
}

// PipelineInput feeds a pipeline from others.
type PipelineInput struct {
	// PIPELINE[.outputs[.TENSOR]], PIPELINE.inputs[.TENSOR] or PIPELINE.step.STEP[.inputs|.outputs[.TENSOR]].
	// +optional
	ExternalInputs []string `json:"externalInputs,omitempty"`
	// References of the same form that must deliver first.
	// +optional
	ExternalTriggers []string `json:"externalTriggers,omitempty"`
	// Default: inner.
	// +optional
	JoinType JoinType `json:"joinType,omitempty"`
	// Default: inner.
	// +optional
	TriggersJoinType JoinType `json:"triggersJoinType,omitempty"`
	// How long an outer join waits after its first source. Default: 60000.
	// +kubebuilder:validation:Minimum=0
	// +optional
	JoinWindowMs *int32 `json:"joinWindowMs,omitempty"`
	// New names for tensors, keyed by a full reference.
	// +optional
	TensorMap map[string]string `json:"tensorMap,omitempty"`
}

// PipelineOutput makes the reply.
type PipelineOutput struct {
	// References, as in a step's inputs.
	// +optional
	Steps []string `json:"steps,omitempty"`
	// Default: inner.
	// +optional
	StepsJoin JoinType `json:"stepsJoin,omitempty"`
	// How long an outer join waits after its first source. Default: 60000.
	// +kubebuilder:validation:Minimum=0
	// +optional
	JoinWindowMs *int32 `json:"joinWindowMs,omitempty"`
	// New names for tensors, keyed by a full reference.
	// +optional
	TensorMap map[string]string `json:"tensorMap,omitempty"`
}

// PipelineStatus says whether the pipeline can run.
type PipelineStatus struct {
	Status `json:",inline"`
	// The spec that gateways run: the newest that was valid and had its Models ready.
	// +optional
	Active *PipelineSpec `json:"active,omitempty"`
	// The generation of that spec, which replies give as x-pipeline-version.
	// +optional
	ActiveVersion int64 `json:"activeVersion,omitempty"`
}
