//go:build e2e

package training_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

// installKubeflow switches our PyTorchJob and TFJob off, and has Kubeflow's operator serve them until the spec ends.
func installKubeflow() (retire func()) {
	GinkgoHelper()
	DeferCleanup(func() { operator.Upgrade() })
	operator.Upgrade("pytorchjob.enabled=false", "tfjob.enabled=false")
	return harness.KubeflowTraining().Install()
}

var _ = Describe("With Kubeflow's training operator v1.9.4", harness.Slow, func() {
	It("a TrainingJob trains through it", func() {
		installKubeflow()
		ns.Apply("examples/training/pytorch-ddp.yaml")
		ns.WaitFor("trainingjob/ddp", "Succeeded")
		expectDDP()
		Expect(ns.Get("pod/ddp-worker-0", "{.spec.initContainers[0].image}")).To(Equal(harness.Image("shell")), "Kubeflow's operator should make the pods")
	})

	It("the chart takes over a running job without touching its pods, and sees it to its end", func() {
		const job = "pytorchjob/resume"
		retire := installKubeflow()
		ns.ApplyWhenServed(harness.Manifest("examples/training/pytorch-resume.yaml",
			"    failurePolicy:\n      restartScope: Group\n", "",
			"[python, /programs/pytorch_ddp.py, --steps=600, --pause=0.03, --checkpoint=/checkpoints/state.pt]", trainThenHold))
		expectOneTrainedModel("resume-master-0", "resume-worker-0")
		ns.WaitFor(job, "Running")
		const identities = `--output=jsonpath={range .items[*]}{.metadata.uid} {end}`
		children, started := ns.Kubectl("get", "pods,services", identities), ns.Get(job, "{.status.startTime}")

		retire()
		operator.Upgrade()
		Eventually(ns.Field(job, "{.status.restarts}")).Should(Equal("0"), "only our operator writes this field")
		release("resume-master-0")
		ns.WaitForCleanSuccess(job)
		Expect(ns.Kubectl("get", "pods,services", identities)).To(Equal(children))
		Expect(ns.Get(job, "{.status.startTime}")).To(Equal(started))
		ns.ExpectNoRestarts(job)
	})
})
