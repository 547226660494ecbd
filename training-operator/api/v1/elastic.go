package v1

import autoscalingv2 "k8s.io/api/autoscaling/v2"

// ElasticPolicy holds the settings of torchrun's elastic mode.
// +kubebuilder:validation:XValidation:rule="self.?minReplicas.orValue(1) >= 1 && self.?maxReplicas.orValue(10000) >= self.?minReplicas.orValue(1)",message="minReplicas must be at least 1, and maxReplicas at least minReplicas"
type ElasticPolicy struct {
	// The fewest workers that train. Default: maxReplicas, else the Worker replicas.
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// The most workers that train. Default: minReplicas, else the Worker replicas.
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// How workers meet: c10d (the default), etcd or etcd-v2.
	// +optional
	RDZVBackend *string `json:"rdzvBackend,omitempty"`
	// The port of the rendezvous. Default: the workers' pytorchjob-port.
	// +optional
	RDZVPort *int32 `json:"rdzvPort,omitempty"`
	// The host of the rendezvous. Default: worker 0.
	// +optional
	RDZVHost *string `json:"rdzvHost,omitempty"`
	// Tells this job from others at the same rendezvous.
	// +optional
	RDZVID *string `json:"rdzvId,omitempty"`
	// Further settings of the rendezvous.
	// +optional
	RDZVConf []RDZVConf `json:"rdzvConf,omitempty"`
	// Runs torchrun with a rendezvous of its own, for a single pod.
	// +optional
	Standalone *bool `json:"standalone,omitempty"`
	// An older name for spec.nprocPerNode.
	// +optional
	NProcPerNode *int32 `json:"nProcPerNode,omitempty"`
	// How often torchrun restarts its processes before it fails.
	// +optional
	MaxRestarts *int32 `json:"maxRestarts,omitempty"`
	// With metrics, a HorizontalPodAutoscaler sets the number of workers.
	// +optional
	Metrics []autoscalingv2.MetricSpec `json:"metrics,omitempty"`
}

// RDZVConf is one setting of the rendezvous.
type RDZVConf struct {
	// The setting's name.
	// +optional
	Key string `json:"key,omitempty"`
	// Its value.
	// +optional
	Value string `json:"value,omitempty"`
}
