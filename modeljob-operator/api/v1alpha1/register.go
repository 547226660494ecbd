// Package v1alpha1 holds ModelJob, a superset of Klever's.
// +kubebuilder:object:generate=true
// +groupName=kleveross.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API that ModelJobs belong to.
var GroupVersion = schema.GroupVersion{Group: "kleveross.io", Version: "v1alpha1"}

// AddToScheme registers ModelJob.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ModelJob{}, &ModelJobList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
