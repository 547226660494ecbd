//go:build e2e

package training_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

// trainThenHold is a command whose pod runs until release is called.
const trainThenHold = `[sh, -c, "python /programs/pytorch_ddp.py && until [ -e /tmp/go ]; do sleep 1; done"]`

func release(pod string) {
	GinkgoHelper()
	ns.Kubectl("exec", pod, "--container=pytorch", "--", "touch", "/tmp/go")
}

var _ = Describe("A running TrainingJob", harness.Slow, func() {
	It("keeps its pods through an API server outage, and the operator's crash, handover, upgrade and uninstall", func() {
		ns.Apply("examples/training/pytorch-ddp.yaml", "[python, /programs/pytorch_ddp.py]", trainThenHold)
		expectOneTrainedModel("ddp-master-0", "ddp-worker-0", "ddp-worker-1")
		before := ns.UIDs("")

		harness.LoseAPIServer()
		operator.Disturb(func() { release("ddp-master-0") })
		expectDDP()
		Expect(ns.UIDs("")).To(Equal(before))
		ns.ExpectNoRestarts("pytorchjob/ddp")
	})
})
