package controllers_test

import (
	"context"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ml/quintet/mars-operator/api/v1alpha1"
	"github.com/quintet-ml/quintet/shared/conditions"
	"github.com/quintet-ml/quintet/shared/engine"
	"github.com/quintet-ml/quintet/shared/enginetest"
	"github.com/quintet-ml/quintet/shared/testenv"
)

const worker0, worker1, scheduler0 = enginetest.Worker0, enginetest.Worker1, "job-scheduler-0"

func set(path, value string) enginetest.Edit { return enginetest.Edit{Path: path, Value: value} }

func plainRole(name string) enginetest.Edit {
	return mars.Role(name, "", "{template: {spec: {containers: [{name: mars, image: mars}]}}}")
}

// envOf has the namespace as NS.
func envOf(r *enginetest.Run, pod string) map[string]string {
	env := enginetest.EnvOf(r.Pod(pod).Spec.Containers[0])
	for name, value := range env {
		env[name] = strings.ReplaceAll(value, r.Namespace, "NS")
	}
	return env
}

func addresses(r *enginetest.Run) func() []string {
	return func() []string { return enginetest.Child(r, "job", &v1alpha1.MarsJob{}).Status.WebServiceAddresses }
}

var _ = Describe("A MarsJob", func() {
	It("starts from the corpus manifest", func() { mars.AcceptsUnchanged(testenv.Corpus("mars/mars-*.yaml")) })
	It("starts from every example", func() { mars.AcceptsUnchanged(testenv.Examples("mars/*.yaml")) })
	It("is refused for the corpus's scaffold", func(ctx context.Context) {
		scaffold := testenv.ReadManifests(testenv.Corpus("mars/invalid-*.yaml")[0])[0]
		scaffold.SetNamespace("default")
		Expect(env.Client.Create(ctx, scaffold)).To(MatchError(ContainSubstring("marsReplicaSpecs: Required")))
	})

	It("starts the scheduler first, then tells each pod of its cluster", func() {
		r := mars.Start(plainRole("webservice"))
		r.Pod(scheduler0)
		Consistently(func() []string { return r.Names(&corev1.PodList{}) }, time.Second/2).Should(ConsistOf(scheduler0))
		_, _, worker := r.RunAll()
		Expect(worker.Labels).To(Equal(map[string]string{"group-name": "training.kubedl.io", "job-name": "job", "replica-type": "worker", "replica-index": "1"}))
		Expect(worker.Spec.InitContainers[0].Args).To(ContainElement(scheduler0 + "." + r.Namespace + ".svc:11111"))
		Expect(envOf(r, worker1)).To(Equal(map[string]string{
			"MARS_CPU_TOTAL": "2", "MARS_MEMORY_TOTAL": "2147483648", "MARS_CPU_USE_PROCESS_STAT": "1", "MARS_BIND_PORT": "11111", "MARS_K8S_GROUP_LABELS": "job-name",
			"MARS_CONTAINER_IP": "field status.podIP", "MARS_K8S_POD_NAME": "field metadata.name", "MARS_K8S_POD_NAMESPACE": "field metadata.namespace",
			"MARS_CLUSTER_DETAIL": `{"cluster":{"scheduler":["job-scheduler-0.NS.svc:11111"],"webservice":["job-webservice-0.NS.svc:11111"]},` +
				`"task":{"type":"worker","index":1,"resources":{"cpu_procs":2,"phy_mem":2147483648}}}`,
			"MARS_TASK_DETAIL": `{"cluster":{"scheduler":["job-scheduler-0.NS.svc:11111"],"supervisor":["job-scheduler-0.NS.svc:11111"],` +
				`"worker":["$(MARS_CONTAINER_IP)"]},"task":{"type":"worker","index":0}}`,
		}))
		Expect(envOf(r, scheduler0)).NotTo(Or(HaveKey("MARS_TASK_DETAIL"), HaveKey("MARS_CPU_TOTAL")))
		Expect(r.Pod("job-webservice-0").Spec.RestartPolicy).To(Equal(corev1.RestartPolicyAlways))
		Expect(testenv.Metric("kubedl_job_status", "namespace", r.Namespace, "status", "Running")).To(Equal(1.0))
		Expect(testenv.Metric("kubedl_jobs_first_pod_launch_delay_seconds")).NotTo(BeZero())
	})

	It("tunes a worker's memory, and makes the last one a spot replica", func() {
		r := mars.Start(set("spec.workerMemoryTuningPolicy", "{spillDirs: [/a, /b], workerCachePercentage: 50, plasmaStore: /plasma, lockFreeFileIO: false}"),
			mars.Role("Worker", "spotReplicaSpec", "{spotReplicaNumber: 1, labels: {spot: yes-please}}"))
		_, steady, spot := r.RunAll()
		Expect(envOf(r, worker0)).To(And(HaveKeyWithValue("MARS_SPILL_DIRS", "/a:/b"), HaveKeyWithValue("MARS_CACHE_MEM_SIZE", "1073741824"),
			HaveKeyWithValue("MARS_PLASMA_DIRS", "/plasma"), HaveKeyWithValue("MARS_LOCK_FREE_FILEIO", "0")))
		sizes := map[string]string{}
		for _, volume := range steady.Spec.Volumes {
			sizes[volume.Name] = string(volume.EmptyDir.Medium) + volume.EmptyDir.SizeLimit.String()
		}
		Expect(sizes).To(Equal(map[string]string{"mars-empty-dir-0": "1Gi", "mars-empty-dir-1": "1Gi", "mars-shared-cache": "Memory1Gi"}))
		Expect(steady.Spec.Containers[0].VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: "mars-shared-cache", MountPath: "/dev/shm"}))
		Expect(steady.Labels).NotTo(HaveKey("spot"))
		Expect(spot.Labels).To(HaveKey("spot"))
	})

	It("exposes a Supervisor's web port, on the port that its template states", func() {
		r := mars.Start(mars.Role("Scheduler", "", "null"), set("spec.webHost", "https://Mars.example.com/"),
			mars.Role("Supervisor", "", "{template: {spec: {containers: [{name: mars, image: mars, ports: [{name: mars-port, containerPort: 9000}]}]}}}"))
		r.ChangePod("job-supervisor-0", testenv.PodRuns)
		Expect(envOf(r, "job-supervisor-0")).To(And(HaveKeyWithValue("MARS_BIND_PORT", "9000"), HaveKeyWithValue("MARS_K8S_SUPERVISOR_WEB_PORT", "7103")))
		Expect(envOf(r, worker0)["MARS_TASK_DETAIL"]).To(ContainSubstring(`"supervisor":["job-supervisor-0.NS.svc:9000"]`))
		Expect(enginetest.Child(r, "job-supervisor-0", &networkingv1.Ingress{}).Spec.Rules[0].HTTP.Paths).To(HaveEach(HaveField("Backend.Service.Port.Number", BeEquivalentTo(7103))))
		Eventually(addresses(r)).Should(ConsistOf("mars.example.com/mars/" + r.Namespace + "/job-supervisor-0"))
	})

	It("keeps an Ingress and an address for each web service", func() {
		r := mars.Start(plainRole("WebService"), mars.Role("WebService", "replicas", "2"), set("spec.webHost", "a.example.com"))
		r.RunAll()
		ingress := enginetest.Child(r, "job-webservice-1", &networkingv1.Ingress{})
		Expect(metav1.IsControlledBy(ingress, enginetest.Child(r, "job-webservice-1", &corev1.Service{}))).To(BeTrue())
		Eventually(addresses(r)).Should(HaveLen(2))
		r.Change(mars.Role("WebService", "replicas", "1"), set("spec.webHost", "b.example.com"))
		Eventually(addresses(r)).Should(ConsistOf("b.example.com/mars/" + r.Namespace + "/job-webservice-0"))
		r.AwaitGone("job-webservice-1", &networkingv1.Ingress{})
		r.Settle()
	})

	It("binds ports of its own in the host's network, behind Services that keep the stated one", func() {
		r := mars.Start(set("metadata.annotations", "{kubedl.io/network-mode: host}"))
		scheduler, first, second := r.RunAll()
		taken := map[int32]bool{}
		for _, pod := range []*corev1.Pod{scheduler, first, second} {
			port := pod.Spec.Containers[0].Ports[0].HostPort
			taken[port] = true
			Expect(pod.Spec.HostNetwork && port >= 20000 && port < 30000).To(BeTrue())
			Expect(envOf(r, pod.Name)).To(HaveKeyWithValue("MARS_BIND_PORT", strconv.Itoa(int(port))))
			Expect(enginetest.Child(r, pod.Name, &corev1.Service{}).Spec).To(And(HaveField("ClusterIP", Not(Equal("None"))),
				HaveField("Ports", ConsistOf(And(HaveField("Port", BeEquivalentTo(11111)), HaveField("TargetPort.IntVal", port))))))
		}
		Expect(taken).To(HaveLen(3))
	})

	It("replaces a killed worker, leaves one that failed, and doesn't run with all dead", func() {
		r := mars.Start()
		r.RunAll()
		r.Replacement(r.ChangePod(worker0, testenv.PodExits(137)))
		r.RunAll()
		r.ChangePod(worker0, testenv.PodExits(1))
		dead := r.ChangePod(worker1, testenv.PodExits(139))
		r.AwaitBlocked("NoWorkers")
		Expect(r.Status().Conditions.IsTrue(conditions.Running)).To(BeFalse())
		Expect(r.Status().Restarts).To(BeEquivalentTo(1))
		r.Delete(dead)
		r.ChangePod(r.Replacement(dead).Name, testenv.PodRuns)
		r.Await(conditions.Running)
	})

	It("fails with its scheduler, whatever the code, unless the group restarts", func() {
		r := mars.Start(mars.Role("Scheduler", "restartPolicy", "ExitCode"), mars.Policy("failurePolicy", "{}"))
		r.RunAll()
		r.ChangePod(scheduler0, testenv.PodExits(137))
		Expect(r.Await(conditions.Failed).Reason).To(Equal("MarsJobFailed"))

		r = mars.Start(mars.Policy("failurePolicy", "{restartScope: Group}"))
		r.RunAll()
		r.Replacement(r.ChangePod(scheduler0, testenv.PodExits(137)))
	})

	It("adopts an orphan that has its labels", func(ctx context.Context) {
		r := mars.Start()
		_, orphan, _ := r.RunAll()
		r.Settle()
		r.StopOperator()
		orphan.OwnerReferences = nil
		Expect(env.Client.Update(ctx, orphan)).To(Succeed())
		r.StartOperator()
		Eventually(func() bool { return metav1.IsControlledBy(r.Pod(worker0), r.Current()) }).Should(BeTrue())
		Expect(r.Pod(worker0).UID).To(Equal(orphan.UID))
	})

	DescribeTable("explains in status", func(edit enginetest.Edit, complaint string) {
		Expect(mars.Start(edit).AwaitBlocked(engine.ValidationError)).To(ContainSubstring(complaint))
	},
		Entry("git sync", set("metadata.annotations", "{kubedl.io/git-sync-config: '{}'}"), "clone the repository in an init container"),
		Entry("a spill folder that Mars would split", set("spec.workerMemoryTuningPolicy", "{spillDirs: ['/a:b']}"), "spillDirs[0]"),
		Entry("a web host with a path", set("spec.webHost", "example.com/mars"), "use a host name alone"),
	)

	DescribeTable("is refused at apply", func(ctx context.Context, edit enginetest.Edit, complaint string) {
		Expect(env.CreateStrictly(ctx, "default", mars.Job(edit))).To(MatchError(ContainSubstring(complaint)))
	},
		Entry("without a scheduler", mars.Role("Scheduler", "", "null"), "add a Scheduler or a Supervisor"),
		Entry("with both names for it", plainRole("Supervisor"), "only one of the two"),
		Entry("without a mars container", mars.Role("Worker", "template.spec.containers", "[{name: main, image: x}]"), "a container named mars"),
		Entry("with too large a cache", set("spec.workerMemoryTuningPolicy", "{workerCachePercentage: 101}"), "use 0 to 100"),
		Entry("with a cron policy", set("spec.cronPolicy", "{schedule: '* * * * *'}"), "use a CronJob"),
	)
})
