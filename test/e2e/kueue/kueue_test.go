//go:build e2e

package kueue_test

import (
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestKueue(t *testing.T) { harness.Run(t, "Jobs under Kueue v0.17") }

const (
	configuration = `
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
leaderElection: {leaderElect: false}
integrations:
  frameworks: [kubeflow.org/mpijob, kubeflow.org/pytorchjob]
`
	localQueue = `
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: team}
spec: {clusterQueue: e2e}
`
	queues = "test/e2e/kueue/testdata/queues.yaml"
)

var _ = BeforeSuite(func() {
	harness.LoadImages("mpi-operator", "training-operator", "example-openmpi5", "example-pytorch")
	harness.InstallChart("mpi-operator")
	harness.InstallChart("training-operator")
	harness.Peer{
		Tool: "kueue", Module: "sigs.k8s.io/kueue", Kustomization: "config/default",
		OwnGroup: "kueue.x-k8s.io", Kinds: []string{"mpijobs", "pytorchjobs"},
		Args: []string{"--feature-gates=VisibilityOnDemand=false"},
		Edit: func(object *unstructured.Unstructured) {
			if object.GetKind() == "ConfigMap" {
				object.Object["data"] = map[string]any{"controller_manager_config.yaml": configuration}
			}
		},
	}.Install()
	// The webhook's Service routes to it a moment after its pod is ready.
	Eventually(harness.TryCommand).WithArguments("kubectl", "apply", "--filename", queues).WithPolling(2 * time.Second).Should(ContainSubstring("clusterqueue"))
	// While Kueue is still there to release its finalizers.
	DeferCleanup(func() { harness.Command("kubectl", "delete", "--filename", queues, "--timeout=5m") })
})

// queued turns an example, whose last document is a job, into a job of another name that waits in the queue.
func queued(manifest, name, labels string) string {
	manifest = regexp.MustCompile(`(kind: \w+Job\nmetadata:\n  name:) .*`).
		ReplaceAllString(manifest, "$1 "+name+"\n  labels: {kueue.x-k8s.io/queue-name: team"+labels+"}")
	return regexp.MustCompile(`( +)image: .*`).ReplaceAllString(manifest, "$0\n${1}resources: {requests: {cpu: 100m}}")
}

var _ = DescribeTable("Kueue admits, preempts and resumes", harness.Slow, func(kind, example, leader, working string, makeLong, makeShort []string) {
	ns := harness.NewNamespace("kueue")
	patient, urgent := kind+"/patient", kind+"/urgent"
	const ofPatient = "training.kubeflow.org/job-name=patient"

	By("holding a job whose queue doesn't exist yet")
	ns.ApplyYAML(queued(harness.Manifest(example, makeLong...), "patient", ""))
	ns.WaitFor(patient, "Suspended")
	Expect(ns.Pods(ofPatient)()).To(BeEmpty())

	By("admitting it")
	ns.ApplyYAML(localQueue)
	Eventually(ns.Logs(ofPatient + "," + leader)).Should(ContainSubstring(working))
	Expect(ns.Pods(ofPatient)()).To(HaveEach(HaveField("Spec.NodeSelector", HaveKey("kubernetes.io/os"))))
	before := ns.UIDs(ofPatient)

	By("preempting it")
	ns.ApplyYAML(queued(harness.Manifest(example, makeShort...), "urgent", ", kueue.x-k8s.io/priority-class: urgent"))
	ns.WaitFor(patient, "Suspended")
	ns.WaitForCleanSuccess(urgent)

	By("resuming it")
	ns.WaitFor(patient, "Running")
	Eventually(ns.Logs(ofPatient + "," + leader)).Should(ContainSubstring(working))
	for name, uid := range ns.UIDs(ofPatient) {
		Expect(uid).NotTo(Equal(before[name]))
	}
	ns.ExpectNoRestarts(patient)
},
	Entry("an MPIJob", "mpijob", "examples/mpi/restart.yaml", "training.kubeflow.org/job-role=launcher", "rank 1 of 2",
		[]string{}, []string{`"3600"`, `"0"`}),
	Entry("a PyTorchJob", "pytorchjob", "examples/training/pytorch-resume.yaml", "training.kubeflow.org/job-role=master", "ranks 2",
		[]string{"--steps=600", "--steps=100000"}, []string{", --pause=0.03, --checkpoint=/checkpoints/state.pt", ""}),
)
