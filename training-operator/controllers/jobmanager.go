package controllers

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ml/quintet/shared/jobapi"
	"github.com/quintet-ml/quintet/training-operator/api/v1beta1"
)

// JobManager connects TrainingJob to one framework's kind.
type JobManager interface {
	// Scheme is the framework's name in spec.type and --enable-schemes, in lower case.
	Scheme() string
	// NewJob returns an empty job of the framework's kind.
	NewJob() client.Object
	// Build returns the child for a spec, without metadata, and the fields of the spec that it has no use for.
	// With external, Kubeflow's operator will run it.
	Build(spec v1beta1.TrainingJobSpec, external bool) (child client.Object, ignored []string)
	// Status maps a child's status back.
	Status(child client.Object) jobapi.Status
}

// JobManagers lists the frameworks that the operator knows.
func JobManagers() []JobManager { return []JobManager{PyTorchJobManager{}, TFJobManager{}} }

// Schemes is a set of framework names, and a flag that takes them separated by commas, in any letter case.
type Schemes []string

func (s *Schemes) String() string { return strings.Join(*s, ",") }

// Set adds the frameworks in a list.
func (s *Schemes) Set(list string) error {
	known := schemesOf(JobManagers())
	for _, name := range strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is not served: use %s", name, strings.Join(known, " or "))
		}
		*s = append(*s, name)
	}
	return nil
}

// Enables reports whether a set of enabled frameworks includes one. An empty set enables all.
func (s Schemes) Enables(scheme string) bool { return len(s) == 0 || slices.Contains(s, scheme) }

func schemesOf(managers []JobManager) []string {
	var names []string
	for _, manager := range managers {
		names = append(names, manager.Scheme())
	}
	return names
}

// unknownOptions lists the keys of optionalMap that a framework doesn't read.
func unknownOptions(options map[string]string, known ...string) []string {
	var unknown []string
	for key := range options {
		if !slices.Contains(known, key) {
			unknown = append(unknown, "optionalMap."+key)
		}
	}
	slices.Sort(unknown)
	return unknown
}
