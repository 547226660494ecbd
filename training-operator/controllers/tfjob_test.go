package controllers_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/engine"
	"github.com/quintet-ml/quintet/shared/enginetest"
	"github.com/quintet-ml/quintet/shared/testenv"
)

var noChief = tensorflow.Role("Chief", "", "null")

func tfRole(name, replicas string) enginetest.Edit {
	return tensorflow.Role(name, "", "{replicas: "+replicas+", template: {spec: {containers: [{name: tensorflow, image: tf, ports: [{name: tfjob-port, containerPort: 7}]}]}}}")
}

func tfConfig(r *enginetest.Run, pod string) string {
	return strings.ReplaceAll(envOf(r, pod)["TF_CONFIG"], r.Namespace, "NS")
}

var _ = Describe("A TFJob", func() {
	It("starts from every corpus manifest", func() { tensorflow.AcceptsUnchanged(testenv.Corpus("training/tfjob/*.yaml")) })
	It("starts from every example", func() { tensorflow.AcceptsUnchanged(testenv.Examples("training/*.yaml")) })

	It("describes the whole cluster in TF_CONFIG, with roles in any letter case", func() {
		r := tensorflow.Start(tfRole("Ps", "1"), tfRole("evaluator", "0"))
		Expect(tfConfig(r, worker1)).To(MatchJSON(`{"cluster": {"chief": ["job-chief-0.NS.svc:2222"], "ps": ["job-ps-0.NS.svc:7"],
			"worker": ["job-worker-0.NS.svc:2222", "job-worker-1.NS.svc:2222"]}, "task": {"type": "worker", "index": 1}, "environment": "cloud"}`))
		r.Settle()
		Expect(r.Names(&corev1.PodList{})).To(HaveLen(4))
		Expect(r.Status().ReplicaStatuses).To(HaveKey("PS"))
	})

	It("names hosts under the single Service", func() {
		r := tensorflow.Start(set("metadata.annotations", `{quintet.dev/single-service: "true"}`))
		Expect(tfConfig(r, worker0)).To(ContainSubstring(`"job-chief-0.job.NS.svc:2222"`))
	})

	It("leaves TF_CONFIG out for one pod", func() {
		Expect(envOf(tensorflow.Start(noChief, tensorflow.Role("Worker", "replicas", "1")), worker0)).To(BeEmpty())
	})

	It("tells dynamic pods of themselves and of every parameter server, and outlives a worker", func() {
		r := tensorflow.Start(set("spec.enableDynamicWorker", "true"), tfRole("PS", "2"))
		const servers = `"ps": ["job-ps-0.NS.svc:7", "job-ps-1.NS.svc:7"]`
		Expect(tfConfig(r, worker1)).To(MatchJSON(`{"cluster": {"worker": {"1": "job-worker-1.NS.svc:2222"}, ` + servers + `}, "task": {"type": "worker", "index": 1}}`))
		Expect(tfConfig(r, "job-ps-1")).To(MatchJSON(`{"cluster": {"worker": {}, ` + servers + `}, "task": {"type": "ps", "index": 1}}`))
		Expect(tfConfig(r, "job-chief-0")).To(ContainSubstring(`"chief":["job-chief-0.NS.svc:2222"]`))
		r.RunAll()
		r.ChangePod(worker1, enginetest.ExitedAWhileAgo(1))
		Eventually(r.Status).Should(HaveField("FirstFailure", Not(BeNil())))
		r.Succeed()
	})

	It("succeeds with worker 0, or with all if asked", func() {
		r := tensorflow.Start(noChief)
		r.ChangePod(worker0, testenv.PodExits(0))
		r.Await(conditions.Succeeded)

		r = tensorflow.Start(noChief, set("spec.successPolicy", "AllWorkers"))
		r.ChangePod(worker0, testenv.PodExits(0))
		r.Settle()
		Expect(r.Status().Conditions.Finished()).To(BeFalse())
		r.ChangePod(worker1, testenv.PodExits(0))
		r.Await(conditions.Succeeded)
	})

	It("waits for its evaluator if asked", func() {
		r := tensorflow.Start(set("spec.waitForEvaluator", "true"), tfRole("Evaluator", "1"))
		r.ChangePod("job-chief-0", testenv.PodExits(0))
		r.Await(conditions.Running)
		r.ChangePod("job-evaluator-0", testenv.PodExits(0))
		r.Await(conditions.Succeeded)
	})

	It("fails on a Never pod while another restarts", func() {
		r := tensorflow.Start(tensorflow.Role("Worker", "restartPolicy", "ExitCode"))
		r.RunAll()
		r.ChangePod(worker0, testenv.PodExits(137))
		r.Await(conditions.Restarting)
		r.ChangePod("job-chief-0", testenv.PodExits(1))
		r.Await(conditions.Failed)
	})

	It("fails once no dynamic worker is left to succeed", func() {
		r := tensorflow.Start(noChief, set("spec.enableDynamicWorker", "true"))
		r.ChangePod(worker0, testenv.PodExits(1))
		r.ChangePod(worker1, testenv.PodExits(1))
		Expect(r.Await(conditions.Failed).Message).To(ContainSubstring("every worker has ended"))
	})

	It("explains a TF_CONFIG that no process could be started with", func() {
		r := tensorflow.Start(tensorflow.Role("Worker", "replicas", "5000"))
		Expect(r.AwaitBlocked(engine.ValidationError)).To(ContainSubstring("Linux allows 131072"))
	})

	DescribeTable("is refused at apply", func(ctx context.Context, edit enginetest.Edit, complaint string) {
		Expect(env.CreateStrictly(ctx, "default", tensorflow.Job(edit))).To(MatchError(ContainSubstring(complaint)))
	},
		Entry("with a Chief and a Master", tfRole("master", "1"), "either Chief or Master"),
		Entry("with a role twice", tfRole("WORKER", "1"), "listed twice"),
		Entry("with an unknown success policy", set("spec.successPolicy", "Any"), "use AllWorkers"),
	)
})
