//go:build e2e

package together_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestTogether(t *testing.T) { harness.Run(t, "All five operators, and the plugin") }

const example = "examples/together/train-package-serve.yaml"

var operators = []string{"mpi-operator", "training-operator", "mars-operator", "modeljob-operator", "seldon-operator"}

var _ = Describe("The umbrella chart", Ordered, func() {
	var release *harness.Release
	var ns *harness.Namespace
	var plugin string
	quintet := func(args ...string) (string, error) {
		return harness.TryCommand(plugin, append(args, "--namespace", ns.Name)...)
	}

	BeforeAll(func() {
		harness.RequireLocalCluster()
		plugin = filepath.Join(GinkgoT().TempDir(), "kubectl-quintet")
		harness.Command("go", "build", "-ldflags=-s -w", "-o", plugin, "./cmd/kubectl-quintet")
		harness.LoadImages(append(operators, "modeljob-executor", "modeljob-pytorch", "seldon-rclone", "seldon-onnx-server", "example-pytorch")...)
		release = harness.InstallChart("quintet", "modeljob-operator.registry.plainHTTP={"+harness.OpenRegistry().Host+"}")
		ns = harness.NewNamespace("together")
	})

	It("trains, packages and serves from one apply, and traces the model back", func() {
		ns.Apply(example, "demo/points", ns.Name+"/points")
		Eventually(quintet).WithArguments("why", "model/points").Should(ContainSubstring("The cause: modeljob/package-points"))
		Expect(quintet("logs", "--follow", "train-points")).To(And(ContainSubstring("[master-0] "), ContainSubstring("[worker-1] "), ContainSubstring("accuracy")))
		Expect(quintet("wait", "modeljob", "package-points", "--timeout=10m")).To(HaveSuffix("Succeeded\n"))
		Expect(quintet("wait", "model/points", "--timeout=5m")).To(HaveSuffix("Ready\n"))

		var text string
		Eventually(func() (err error) {
			text, err = quintet("infer", "points", "--input", "[[0.8, -0.6], [-0.8, 0.6]]", "-o", "json")
			return err
		}).Should(Succeed())
		var reply struct{ Outputs []struct{ Data []float64 } }
		Expect(json.Unmarshal([]byte(text), &reply)).To(Succeed())
		scores := reply.Outputs[0].Data
		Expect([]bool{scores[1] > scores[0], scores[3] > scores[2]}).To(Equal([]bool{true, false}))
		_, err := quintet("infer", "points", "--input", "[[1, 2, 3]]")
		Expect(err).To(MatchError(And(ContainSubstring("exit status 2"), ContainSubstring("400"))))

		digest := ns.Get("modeljob/package-points", "{.status.result.digest}")
		Expect(quintet("status", "model/points")).To(MatchRegexp(`(?s)serves oci://\S+  ` + digest + `.*made by modeljob/package-points.*read pvc://.*trained by trainingjob/train-points`))
		Expect(quintet("model", "inspect", "--plain-http", harness.OpenRegistry().Address+"/"+ns.Name+"/points:v1")).To(And(
			ContainSubstring(digest), MatchRegexp(`Trained by: +TrainingJob/`+ns.Name+`/train-points`)))
	})

	It("shows a pipeline's trace", func() {
		ns.ApplyYAML("{apiVersion: mlops.seldon.io/v1alpha1, kind: Pipeline, metadata: {name: one-step}, spec: {steps: [{name: points}], output: {steps: [points]}}}")
		Eventually(quintet).WithArguments("infer", "one-step", "--input", "points=[[0, 1]]", "--trace").Should(MatchRegexp(`points +ok .* ms`))
	})

	It("follows logs through a restart, and says why a step's job failed", func() {
		ns.ApplyYAML(harness.Manifest(example, "points", "doomed", "backoffLimit: 3", "backoffLimit: 1", "replicas: 2", "replicas: 1",
			"[python, /programs/pytorch_ddp.py]", `[sh, -c, "echo out of luck; sleep 4; exit 3"]`,
			"[python, /programs/pytorch_ddp.py, --export=/points/model/model.pt]", `[sh, -c, "trap exit TERM; sleep 600 & wait"]`))
		log, err := quintet("logs", "-f", "train-doomed")
		Expect(err).To(MatchError(ContainSubstring("exit status 2")))
		Expect(strings.Count(log, "[worker-0] out of luck")).To(Equal(2), log)
		ns.WaitFor("modeljob/package-doomed", "Failed")
		Expect(ns.Get("modeljob/package-doomed", "{.status.message}")).To(ContainSubstring("train-doomed"))
		told, _ := quintet("why", "model/doomed")
		Expect(told).To(And(ContainSubstring("trainingjob/train-doomed has failed"), ContainSubstring("exit code 3"), ContainSubstring("| out of luck")))
	})

	It("has a dashboard and alerts that read only metrics which are really exposed", func() {
		exposed := ""
		scrape := func(n *harness.Namespace, resource string, port int) {
			exposed += harness.Command("curl", "-sS", "http://"+n.PortForward(resource, port)+"/metrics")
		}
		for _, operator := range operators {
			scrape(release.Namespace, "deployment/quintet-"+operator, 8080)
		}
		scrape(ns, "pod/points-server-0", 9006)
		for _, pod := range strings.Fields(ns.Kubectl("get", "pods", "-o", "name")) {
			if strings.HasPrefix(pod, "pod/seldon-gateway-") {
				scrape(ns, pod, 9006)
			}
		}
		for _, file := range []string{"dashboard.json", "alerts.yaml"} {
			text, err := os.ReadFile(harness.Path("charts/quintet/monitoring/" + file))
			Expect(err).NotTo(HaveOccurred())
			// A metric has at least two underscores, or a selector; no function or label here has.
			names := regexp.MustCompile(`\(([a-z]+(?:_[a-z]+){2,}|workqueue_\w+)[\[{)]`).FindAllStringSubmatch(string(text), -1)
			Expect(len(names)).To(BeNumerically(">=", strings.Count(string(text), "expr")))
			for _, name := range names {
				Expect(regexp.MustCompile(`(?m)^`+name[1]+`[ {]`).MatchString(exposed)).To(BeTrue(), "%s reads %s, which nothing exposes", file, name[1])
			}
		}
	})

	It("gives a namespace's editor nothing in another, and no say in a status", func() {
		other := harness.NewNamespace("neighbour")
		ns.Kubectl("create", "rolebinding", "tenant", "--clusterrole=edit", "--user=tenant")
		mayI := func(n *harness.Namespace, args ...string) string {
			answer, _ := n.TryKubectl(append([]string{"auth", "can-i", "--as=tenant"}, args...)...)
			return strings.TrimSpace(answer)
		}
		for _, kind := range []string{"mpijobs", "trainingjobs", "pytorchjobs", "tfjobs", "marsjobs", "modeljobs", "models", "servers", "pipelines", "experiments"} {
			Eventually(mayI).WithArguments(ns, "create", kind).Should(Equal("yes"), kind)
			Expect([]string{mayI(other, "create", kind), mayI(ns, "update", kind, "--subresource=status")}).To(HaveEach("no"), kind)
		}

		By("naming the other namespace and the operator's account in a pod template")
		ns.ApplyYAML(manifest("kubeflow.org/v2beta1", "MPIJob", "stray", fmt.Sprintf(`{mpiReplicaSpecs: {Launcher: {%s}, Worker: {replicas: 1, %[1]s}}}`,
			"template: {metadata: {namespace: "+other.Name+"}, spec: {serviceAccountName: quintet-mpi-operator, containers: [{name: main, image: unused}]}}")))
		Eventually(ns.Field("mpijob/stray", harness.Condition("Blocked", "message"))).Should(ContainSubstring("service account " + ns.Name + "/quintet-mpi-operator"))
		Expect(other.Kubectl("get", "pods,jobs,services,secrets", "--output=name")).To(BeEmpty())
	})

	It("fits Helm's limit with room to spare", func() {
		encoded := release.Namespace.Get("secret/sh.helm.release.v1.quintet.v1", "{.data.release}")
		AddReportEntry("release bytes", len(encoded)*3/4)
		Expect(len(encoded) * 3 / 4).To(BeNumerically("<", 1<<20*8/10))
	})
})
