//go:build e2e

package training_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("TensorFlow", func() {
	It("trains on several workers from a TrainingJob", func() {
		ns.Apply("examples/training/tensorflow-multi-worker.yaml")
		ns.WaitFor("trainingjob/multi-worker", "Succeeded")
		Expect(logOf("multi-worker-worker-1")).To(ContainSubstring("worker 1 of 2"))
		expectFallingLoss("multi-worker-worker-0")
		expectOneTrainedModel("multi-worker-worker-0", "multi-worker-worker-1")
		ns.ExpectNoRestarts("tfjob/multi-worker")
	})

	It("trains with a parameter server, and ends with its chief", func() {
		const chief = "parameter-server-chief-0"
		ns.Apply("examples/training/tensorflow-parameter-server.yaml")
		ns.WaitFor("tfjob/parameter-server", "Succeeded")
		Expect(logOf(chief)).To(ContainSubstring("weights are on /job:ps/"))
		expectFallingLoss(chief)
		expectOneTrainedModel(chief)
		Eventually(ns.Pods("training.kubeflow.org/replica-type!=chief")).Should(Or(BeEmpty(), HaveEach(HaveField("DeletionTimestamp", Not(BeNil())))))
	})
})
