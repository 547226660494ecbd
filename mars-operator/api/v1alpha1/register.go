// Package v1alpha1 holds the MarsJob API.
// +kubebuilder:object:generate=true
// +groupName=training.kubedl.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API's group and version.
var GroupVersion = schema.GroupVersion{Group: "training.kubedl.io", Version: "v1alpha1"}

// AddToScheme registers MarsJob.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &MarsJob{}, &MarsJobList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
