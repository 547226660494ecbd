// Package v1 holds the PyTorchJob and TFJob APIs, which extend those of Kubeflow's training operator v1.
// +kubebuilder:object:generate=true
// +groupName=kubeflow.org
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API's group and version.
var GroupVersion = schema.GroupVersion{Group: "kubeflow.org", Version: "v1"}

// AddToScheme registers PyTorchJob and TFJob.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PyTorchJob{}, &PyTorchJobList{}, &TFJob{}, &TFJobList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
