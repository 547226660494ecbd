// Package podgroups pins the gang schedulers whose PodGroup schemas the tests run against.
package podgroups

import (
	_ "sigs.k8s.io/scheduler-plugins/apis/scheduling" // Its module has the CRD.
	_ "volcano.sh/apis/pkg/apis/scheduling/v1beta1"   // The CRD is generated from these types.
)
