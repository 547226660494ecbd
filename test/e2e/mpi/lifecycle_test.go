//go:build e2e

package mpi_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

var _ = Describe("A running MPIJob", func() {
	const (
		job          = "mpijob/restart"
		groupRestart = "    failurePolicy:\n      restartScope: Group\n"
	)
	// The mpirun of Open MPI 5.0 exits with 0 when it loses a worker, which races with the worker's own end.
	startWithOpenMPI4 := func(oldNew ...string) {
		GinkgoHelper()
		harness.LoadImages("example-openmpi4")
		ns.Apply("examples/mpi/restart.yaml", append(oldNew, "example-openmpi5", "example-openmpi4")...)
	}
	awaitAllreduce := func() {
		GinkgoHelper()
		Eventually(ns.Logs(launchers)).Should(ContainSubstring("rank 1 of 2 on restart-worker-1"))
		ns.WaitFor(job, "Running")
	}

	It("grows and shrinks without disturbing the pods that stay", func() {
		ns.Apply("examples/mpi/elastic.yaml")
		Eventually(ns.Logs(launchers)).Should(ContainSubstring("rank 1 of 2 on elastic-worker-1"))
		before := ns.UIDs("")

		ns.Patch("mpijob/elastic", `{"spec":{"mpiReplicaSpecs":{"Worker":{"replicas":3}}}}`)
		Eventually(ns.Logs(launchers)).Should(ContainSubstring("rank 2 of 3 on elastic-worker-2"))

		ns.Patch("mpijob/elastic", `{"spec":{"mpiReplicaSpecs":{"Worker":{"replicas":2}}}}`)
		Eventually(ns.Logs(launchers)).Should(MatchRegexp(`(?s)rank 2 of 3.*rank 1 of 2`))
		Eventually(ns.Pods(workers)).Should(HaveLen(2))
		Expect(ns.UIDs("")).To(Equal(before))
		ns.ExpectNoRestarts("mpijob/elastic")
	})

	It("loses its pods when suspended, and runs again when resumed", func() {
		ns.Apply("examples/mpi/restart.yaml", groupRestart, "")
		awaitAllreduce()

		ns.Patch(job, `{"spec":{"runPolicy":{"suspend":true}}}`)
		ns.WaitFor(job, "Suspended")
		Eventually(ns.Pods("")).Should(BeEmpty())
		Expect(ns.Get(job, "{.status.startTime}")).To(BeEmpty())

		ns.Patch(job, `{"spec":{"runPolicy":{"suspend":false}}}`)
		awaitAllreduce()
		ns.ExpectNoRestarts(job)
	})

	It("restarts as a group, as one retry, when a worker is killed", func() {
		startWithOpenMPI4()
		awaitAllreduce()
		before := ns.UIDs("")

		ns.Kill("restart-worker-1")
		Eventually(func(g Gomega) {
			now := ns.UIDs("")
			g.Expect(now).To(HaveLen(len(before)))
			for name, uid := range before {
				g.Expect(now).NotTo(HaveKeyWithValue(name, uid))
			}
		}).Should(Succeed())
		awaitAllreduce()
		Expect(ns.Get(job, "{.status.restarts} {.status.firstFailure.pod} {.status.firstFailure.exitCode}")).To(Equal("1 restart-worker-1 137"))
	})

	It("doesn't count a drained worker as a retry", func() {
		startWithOpenMPI4()
		awaitAllreduce()
		before := ns.UIDs(launchers)

		ns.Evict("restart-worker-0")
		Eventually(func() any { return ns.UIDs(launchers) }).Should(And(HaveLen(1), Not(Equal(before))))
		awaitAllreduce()
		Expect(ns.Get(job, "{.status.restarts} {.status.firstFailure.pod} {.status.firstFailure.class}")).To(Equal("0 restart-worker-0 Disruption"))
	})

	It("fails for good, and is cleaned up, when kubelet evicts a worker", harness.Slow, func() {
		// kubelet marks a pod Evicted only if it ends with an error, and sshd alone would end with 0.
		startWithOpenMPI4(groupRestart, "", "- name: worker\n", `- name: worker
              command: [sh, -c, 'trap "exit 143" TERM; /usr/sbin/sshd -De & wait']
              resources: {limits: {ephemeral-storage: 20Mi}}
`)
		awaitAllreduce()

		ns.Kubectl("exec", "restart-worker-1", "--", "sh", "-c", "head --bytes 30M /dev/zero > /tmp/too-much")
		ns.WaitFor(job, "Failed")
		Expect(ns.Get(job, "{.status.firstFailure.pod} {.status.firstFailure.reason}")).To(Equal("restart-worker-1 Evicted"))
		Expect(ns.Get(job, "{.status.completionTime}")).NotTo(BeEmpty())
		Eventually(ns.Pods("")).ShouldNot(ContainElement(HaveField("Status.Phase", BeEquivalentTo("Running"))))
	})

	It("restarts under a failurePolicy when an evicted sshd and Open MPI 5's mpirun both exit with 0", harness.Slow, func() {
		ns.Apply("examples/mpi/restart.yaml",
			"- name: worker\n", "- name: worker\n              resources: {limits: {ephemeral-storage: 20Mi}}\n")
		awaitAllreduce()

		ns.Kubectl("exec", "restart-worker-1", "--", "sh", "-c", "head --bytes 30M /dev/zero > /tmp/too-much")
		Eventually(ns.Field(job, "{.status.completionTime}{.status.firstFailure}")).ShouldNot(BeEmpty())
		Expect(ns.Get(job, "{.status.firstFailure.pod}")).To(Equal("restart-worker-1"))
		awaitAllreduce()
		Expect(ns.Get(job, "{.status.completionTime}")).To(BeEmpty())
	})
})
