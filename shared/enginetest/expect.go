package enginetest

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/testenv"
)

// EnvOf returns a container's variables as its process sees them: the last of a name wins.
func EnvOf(container corev1.Container) map[string]string {
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			env[variable.Name] = "field " + from.FieldRef.FieldPath
		}
	}
	return env
}

// Events lists the reasons of the events in the job's namespace.
func (r *Run) Events() []string {
	GinkgoHelper()
	events := &corev1.EventList{}
	r.Names(events)
	var reasons []string
	for _, event := range events.Items {
		reasons = append(reasons, event.Reason)
	}
	return reasons
}

// AcceptsUnchanged applies each job of the subject's kind in the files as it is, and expects the API
// server to accept its first pods.
func (s Subject) AcceptsUnchanged(files []string) {
	GinkgoHelper()
	jobs := 0
	for _, file := range files {
		for _, job := range testenv.ReadManifests(file) {
			if job.GetKind() != s.Job().GetKind() {
				continue
			}
			By(file)
			jobs++
			r := s.Prepare()
			r.job = job
			Expect(r.env.CreateStrictly(context.Background(), r.Namespace, job)).To(Succeed())
			r.StartOperator()
			r.Await(conditions.Created)
			Expect(r.Status().Conditions.Find(conditions.Blocked)).To(BeNil())
			Expect(r.Names(&corev1.PodList{})).NotTo(BeEmpty())
			r.StopOperator()
		}
	}
	Expect(jobs).NotTo(BeZero())
}
