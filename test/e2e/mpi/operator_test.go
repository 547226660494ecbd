//go:build e2e

package mpi_test

import (
	"crypto/sha256"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

var _ = Describe("A running MPIJob keeps its pods and succeeds", harness.Slow, func() {
	const job = "mpijob/allreduce"
	// start runs an allreduce whose launcher then waits for release, and runs it again. Like upstream's
	// own images, it first waits for its workers.
	start := func() {
		GinkgoHelper()
		ns.Apply("examples/mpi/allreduce.yaml", "example-openmpi5", "example-openmpi4", "cleanPodPolicy: Running", "cleanPodPolicy: None",
			`[mpirun, --allow-run-as-root, -n, "3", python, /programs/allreduce.py]`,
			`[sh, -c, 'run() { mpirun --allow-run-as-root -n 3 python /programs/allreduce.py; }; `+
				`until run; do sleep 2; done; until [ -e /tmp/go ]; do sleep 1; done; run']`)
		Eventually(ns.Logs(launchers)).Should(ContainSubstring("rank 2 of 3"))
		ns.WaitFor(job, "Running")
	}
	release := func() {
		GinkgoHelper()
		ns.Kubectl("exec", "job/allreduce-launcher", "--container=launcher", "--", "touch", "/tmp/go")
	}
	// children is a digest, which keeps the job's key out of a failure's message.
	children := func() string {
		GinkgoHelper()
		text := ns.Kubectl("get", "pods,jobs,services,secrets,configmaps", "--output=jsonpath={range .items[*]}{.metadata.uid}{.data}{end}")
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	expectUndisturbedEnd := func(before string) {
		GinkgoHelper()
		expectAllreduce("allreduce", "Open MPI", 0, "worker-0", "worker-1", "worker-2")
		output, _ := ns.Logs(launchers)()
		Expect(strings.Count(output, "rank 2 of 3")).To(Equal(2))
		Expect(children()).To(Equal(before), "no child should be replaced, and no key or host file changed")
	}
	BeforeEach(func() { harness.LoadImages("example-openmpi4") })

	It("through the operator's crash, handover, upgrade and uninstall", func() {
		start()
		before := children()
		operator.Disturb(release)
		expectUndisturbedEnd(before)
	})

	It("through 30 seconds without the API server", func() {
		start()
		before := children()
		harness.LoseAPIServer()
		release()
		expectUndisturbedEnd(before)
	})

	It("when the chart takes over from Kubeflow's MPI operator v0.8.2", func() {
		DeferCleanup(func() { operator.Upgrade() })
		operator.Uninstall()
		retire := harness.KubeflowMPI().Install()
		start()
		before, started := children(), ns.Get(job, "{.status.startTime}")

		retire()
		operator.Upgrade()
		Eventually(ns.Field(job, "{.status.restarts}")).Should(Equal("0"), "only our operator writes this field")
		release()
		expectUndisturbedEnd(before)
		Expect(ns.Get(job, "{.status.startTime}")).To(Equal(started))
	})
})
