//go:build e2e

package mars_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestMars(t *testing.T) { harness.Run(t, "MarsJob on real pods") }

const workers = "replica-type=worker"

// realMars names an image of Mars 0.7 to 0.10. Without one, the specs run the stand-in.
var realMars = os.Getenv("MARS_IMAGE")

var operator *harness.Release

var _ = BeforeSuite(func() {
	harness.LoadImages("mars-operator", "mars-stand-in")
	operator = harness.InstallChart("mars-operator")
})

var _ = Describe("A MarsJob", func() {
	var ns *harness.Namespace
	BeforeEach(func() { ns = harness.NewNamespace("mars") })

	It("of the stand-in's scheduler, web service and two workers finds its peers and succeeds", func() {
		// Mars's scheduler takes seconds to listen, and a worker that calls it sooner never joins.
		ns.Apply("examples/mars/stand-in.yaml", "mars-scheduler &", "sleep 8; mars-scheduler &")
		ns.WaitFor("marsjob/stand-in", "Succeeded")
		Expect(ns.Logs("pod/stand-in-scheduler-0")()).To(MatchRegexp(`2 workers, found through http://stand-in-webservice-0.* = 500500`))
		ns.ExpectNoRestarts("marsjob/stand-in")
		Eventually(ns.Pods("")).Should(ConsistOf(HaveField("Name", "stand-in-scheduler-0")))
	})

	if realMars != "" {
		It("of real Mars computes and succeeds", func() {
			ns.Apply("examples/mars/mars-0.10-batch.yaml", "YOUR_MARS_IMAGE", realMars)
			ns.WaitFor("marsjob/batch", "Succeeded")
			Expect(ns.Logs("pod/batch-supervisor-0")()).To(ContainSubstring("1 + ... + 1000 = 500500"))
			ns.ExpectNoRestarts("marsjob/batch")
		})
	} else {
		It("whose program needs real Mars is accepted, and left suspended", func() {
			ns.Apply("examples/mars/mars-0.10-batch.yaml", "\nspec:\n", "\nspec:\n  suspend: true\n")
			ns.WaitFor("marsjob/batch", "Suspended")
			Expect(ns.Pods("")()).To(BeEmpty())
		})
	}

	It("keeps its pods through an API server outage, and the operator's crash, handover, upgrade and uninstall", harness.Slow, func() {
		const job = "marsjob/mars"
		ns.Apply("examples/mars/mars-0.10.yaml", "YOUR_MARS_IMAGE", cmp.Or(realMars, harness.Image("mars-stand-in")))
		Eventually(ns.Field(job, "{.status.replicaStatuses.Worker.active}")).Should(Equal("2"))
		before := ns.UIDs("")

		harness.LoseAPIServer()
		operator.Disturb(func() { ns.Kubectl("scale", job, "--replicas=3") })
		Eventually(ns.Field(job, "{.status.replicaStatuses.Worker.active}")).Should(Equal("3"))
		after := ns.UIDs("")
		delete(after, "mars-worker-2")
		Expect(after).To(Equal(before))
		ns.ExpectNoRestarts(job)
	})

	It("in the layout of Mars 0.10 ("+cmp.Or(realMars, "the stand-in")+") is resized, replaces a worker, and fails with its supervisor", func() {
		const job = "marsjob/mars"
		// awaitWorkers asks the supervisor's web API, through its Service, until it knows each worker's present pod.
		awaitWorkers := func(count int) {
			GinkgoHelper()
			Eventually(func(g Gomega) {
				pods, err := ns.Pods(workers)()
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(pods).To(HaveLen(count))
				text, err := ns.TryKubectl("exec", "client", "--", "curl", "--silent", "--max-time", "10", "http://mars-supervisor-0:7103/api/cluster/nodes?role=1")
				g.Expect(err).NotTo(HaveOccurred())
				var ready struct{ Nodes map[string]any }
				g.Expect(json.Unmarshal([]byte(text), &ready)).To(Succeed())
				for _, pod := range pods {
					g.Expect(slices.Collect(maps.Keys(ready.Nodes))).To(ContainElement(pod.Status.PodIP + ":11111"))
				}
			}).WithPolling(2 * time.Second).Should(Succeed())
		}
		ns.Kubectl("run", "client", "--image", harness.Image("shell"), "--", "sleep", "infinity")
		ns.Apply("examples/mars/mars-0.10.yaml", "YOUR_MARS_IMAGE", cmp.Or(realMars, harness.Image("mars-stand-in")))
		awaitWorkers(2)
		ns.WaitFor(job, "Running")
		before := ns.UIDs("job-name=mars")

		By("adding a worker")
		ns.Kubectl("scale", job, "--replicas=3")
		awaitWorkers(3)
		ns.ExpectNoRestarts(job)

		By("killing that worker")
		killed := ns.Get("pod/mars-worker-2", "{.metadata.uid}")
		ns.Kill("mars-worker-2")
		Eventually(ns.Field("pod/mars-worker-2", "{.metadata.uid}")).ShouldNot(Equal(killed))
		awaitWorkers(3)
		Expect(ns.Get(job, "{.status.restarts} {.status.firstFailure.pod} {.status.firstFailure.exitCode}")).To(Equal("1 mars-worker-2 137"))
		for name, uid := range before {
			Expect(ns.Get("pod/"+name, "{.metadata.uid}")).To(BeEquivalentTo(uid))
		}

		By("killing the supervisor")
		ns.Kill("mars-supervisor-0")
		ns.WaitFor(job, "Failed")
		Expect(ns.Get(job, "{.status.lastFailure.pod}")).To(Equal("mars-supervisor-0"))
	})
})
