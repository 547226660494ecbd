//go:build e2e

package mpi_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

// expectAllreduce checks that each rank ran on its host and got the sum of all shares, on the launcher's first try.
func expectAllreduce(job, library string, user int, hosts ...string) {
	GinkgoHelper()
	ns.WaitForCleanSuccess("mpijob/" + job)
	output, err := ns.Logs(launchers)()
	Expect(err).NotTo(HaveOccurred())
	Expect(output).To(ContainSubstring(library))
	for rank, host := range hosts {
		Expect(output).To(MatchRegexp(`rank %d of %d on %s-%s as user %d: share \S+ pi 3\.14159265`, rank, len(hosts), job, host, user))
	}
	Expect(ns.Pods(launchers)()).To(HaveLen(1))
	ns.ExpectNoRestarts("mpijob/" + job)
}

var _ = Describe("An allreduce", func() {
	It("runs with Open MPI 5, and its workers are then removed", func() {
		ns.Apply("examples/mpi/allreduce.yaml")
		expectAllreduce("allreduce", "Open MPI 5.", 0, "worker-0", "worker-1", "worker-2")
		Eventually(ns.Pods(workers)).Should(BeEmpty())
	})

	It("runs with Open MPI 4", func() {
		harness.LoadImages("example-openmpi4")
		ns.Apply("examples/mpi/allreduce.yaml", "example-openmpi5", "example-openmpi4")
		expectAllreduce("allreduce", "Open MPI 4.", 0, "worker-0", "worker-1", "worker-2")
	})

	It("runs with MPICH, on two slots a worker", func() {
		harness.LoadImages("example-mpich")
		ns.Apply("examples/mpi/mpich.yaml")
		expectAllreduce("mpich", "MPICH", 0, "worker-0", "worker-0", "worker-1", "worker-1")
	})

	It("runs with Intel MPI", func() {
		harness.LoadImages("example-intelmpi")
		ns.Apply("examples/mpi/intel.yaml")
		expectAllreduce("intel", "Intel MPI", 0, "worker-0", "worker-1")
	})

	It("runs without root, under the restricted Pod Security profile", func() {
		ns.Kubectl("label", "namespace", ns.Name, "pod-security.kubernetes.io/enforce=restricted")
		ns.Apply("examples/mpi/non-root.yaml")
		expectAllreduce("non-root", "Open MPI", 65532, "worker-0", "worker-1")
	})

	It("has its first rank in the launcher with runLauncherAsWorker", func() {
		ns.Apply("examples/mpi/allreduce.yaml", "\nspec:\n", "\nspec:\n  runLauncherAsWorker: true\n", "replicas: 3", "replicas: 2")
		expectAllreduce("allreduce", "Open MPI", 0, "launcher", "worker-0", "worker-1")
	})

	for _, policy := range []string{"AtStartup", "WaitForWorkersReady"} {
		It("waits for an sshd that is slow to start, with "+policy, harness.Slow, func() {
			ns.Apply("examples/mpi/allreduce.yaml",
				"\nspec:\n", fmt.Sprintf("\nspec:\n  launcherCreationPolicy: %s\n", policy),
				"- name: worker\n", "- name: worker\n              command: [sh, -c, 'sleep 20; exec /usr/sbin/sshd -De']\n")
			expectAllreduce("allreduce", "Open MPI", 0, "worker-0", "worker-1", "worker-2")
		})
	}
})
