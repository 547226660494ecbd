// Package v1alpha1 holds the kinds of mlops.seldon.io/v1alpha1: Model, Server, ServerConfig, Pipeline and Experiment.
// +kubebuilder:object:generate=true
// +groupName=mlops.seldon.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "mlops.seldon.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Model{}, &ModelList{}, &Server{}, &ServerList{}, &ServerConfig{}, &ServerConfigList{},
		&Pipeline{}, &PipelineList{}, &Experiment{}, &ExperimentList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
