//go:build e2e

package mpi_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func startCoscheduler() {
	GinkgoHelper()
	harness.RequireLocalCluster()
	harness.LoadImages("coscheduler")
	crd := harness.ModuleFile("coscheduler", "sigs.k8s.io/scheduler-plugins", "config/crd/bases/scheduling.x-k8s.io_podgroups.yaml")
	harness.Command("kubectl", "apply", "--server-side", "--filename", crd)
	DeferCleanup(func() { harness.Command("kubectl", "delete", "--filename", crd) })

	home := harness.NewNamespace("coscheduler")
	home.Kubectl("create", "clusterrolebinding", home.Name, "--clusterrole=cluster-admin", "--serviceaccount="+home.Name+":coscheduler")
	DeferCleanup(func() { home.Kubectl("delete", "clusterrolebinding", home.Name) })
	home.Apply("test/e2e/mpi/testdata/coscheduler.yaml")

	DeferCleanup(func() { operator.Upgrade() })
	operator.Upgrade("gangScheduler=coscheduler")
}

// offerSeats sets how much the node has of a made-up resource, so that a gang fits or not whatever the machine.
func offerSeats(quantity string) {
	GinkgoHelper()
	harness.Command("kubectl", "patch", "node/node-0", "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status":{"capacity":{"example.com/seat":%[1]s},"allocatable":{"example.com/seat":%[1]s}}}`, quantity))
}

var _ = DescribeTable("With the real coscheduling scheduler, no pod starts until the whole gang fits", harness.Slow, func(policy string) {
	startCoscheduler()
	offerSeats("2")
	DeferCleanup(offerSeats, "null")
	ns.Apply("examples/mpi/allreduce.yaml",
		"\nspec:\n", "\nspec:\n  launcherCreationPolicy: "+policy+"\n",
		"- name: worker\n", "- name: worker\n              resources: {limits: {example.com/seat: 1}}\n")

	Eventually(ns.Field("mpijob/allreduce", harness.Condition("Blocked", "message"))).Should(ContainSubstring("seat"))
	Consistently(ns.Pods(""), "10s").Should(HaveEach(HaveField("Spec.NodeName", BeEmpty())))

	offerSeats("3")
	expectAllreduce("allreduce", "Open MPI", 0, "worker-0", "worker-1", "worker-2")
	Expect(ns.Pods(launchers)()).To(HaveEach(HaveField("Spec.SchedulerName", "coscheduler")))
	Eventually(ns.Exists("podgroup.scheduling.x-k8s.io/allreduce")).Should(BeFalse())
},
	Entry("with the launcher made at once", "AtStartup"),
	Entry("with the launcher made when the workers are ready", "WaitForWorkersReady"),
)
