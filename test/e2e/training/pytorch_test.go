//go:build e2e

package training_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func expectDDP() {
	GinkgoHelper()
	ns.WaitForCleanSuccess("pytorchjob/ddp")
	ns.WaitFor("trainingjob/ddp", "Succeeded")
	Expect(ns.Get("trainingjob/ddp", "{.status.state}")).To(Equal("Succeeded"))
	Expect(logOf("ddp-worker-1")).To(ContainSubstring("rank 2 of 3"))
	expectFallingLoss("ddp-master-0")
	expectOneTrainedModel("ddp-master-0", "ddp-worker-0", "ddp-worker-1")
}

var _ = Describe("PyTorch", func() {
	It("trains with DDP from a TrainingJob", func() {
		ns.Apply("examples/training/pytorch-ddp.yaml")
		expectDDP()
		ns.ExpectNoRestarts("pytorchjob/ddp")
	})

	It("resumes as a group from its checkpoint when a rank is killed", func() {
		const job = "pytorchjob/resume"
		// The first attempt can't finish before the kill, however slow this test is. The edit applies to the second.
		ns.Apply("examples/training/pytorch-resume.yaml", "--steps=600", "--steps=100000")
		Eventually(ns.Logs("pod/resume-master-0")).Should(ContainSubstring("step 150 "))
		ns.Apply("examples/training/pytorch-resume.yaml", "--pause=0.03", "--pause=0")
		before := ns.UIDs("")

		ns.Kill("resume-worker-0")
		ns.WaitFor(job, "Succeeded")
		for name, uid := range ns.UIDs("") {
			Expect(uid).NotTo(Equal(before[name]), name)
			Expect(figures(name, "resumed after step")).To(ConsistOf(BeNumerically(">=", 150)))
		}
		expectOneTrainedModel("resume-master-0", "resume-worker-0")
		Expect(ns.Get(job, "{.status.restarts} {.status.firstFailure.pod} {.status.firstFailure.exitCode}")).To(Equal("1 resume-worker-0 137"))
	})

	It("grows under elastic torchrun, and goes on when it loses a worker", func() {
		const job, first = "pytorchjob/elastic", "pod/elastic-worker-0"
		ns.Apply("examples/training/pytorch-elastic.yaml")
		Eventually(ns.Logs(first)).Should(MatchRegexp(`step 25 .* ranks 1`))
		uid := ns.Get(first, "{.metadata.uid}")

		ns.Kubectl("scale", job, "--replicas=2")
		Eventually(ns.Logs(first)).Should(MatchRegexp(`(?s)resumed after step.* ranks 2`))

		ns.Kubectl("scale", job, "--replicas=1")
		Eventually(ns.Logs(first)).Should(MatchRegexp(`(?s) ranks 2.*resumed after step.* ranks 1`))
		Expect(ns.Get(first, "{.metadata.uid}")).To(Equal(uid))
		Expect(ns.Get(job, harness.Condition("Running", "status"))).To(Equal("True"))
		ns.ExpectNoRestarts(job)
	})

	It("takes an elastic worker back after it is killed", harness.Slow, func() {
		const first = "pod/elastic-worker-0"
		ns.Apply("examples/training/pytorch-elastic.yaml", "replicas: 1", "replicas: 2")
		Eventually(ns.Logs(first)).Should(ContainSubstring("ranks 2"))
		joins := len(figures("elastic-worker-0", "rank 0 of"))

		ns.Kill("elastic-worker-1")
		Eventually(ns.Field("pytorchjob/elastic", "{.status.restarts} {.status.firstFailure.pod}")).Should(Equal("1 elastic-worker-1"))
		Eventually(func() []float64 { return figures("elastic-worker-0", "rank 0 of")[joins:] }).Should(ContainElement(2.0))
		Eventually(ns.Logs("pod/elastic-worker-1")).Should(ContainSubstring("ranks 2"))
	})
})
