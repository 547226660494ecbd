//go:build e2e

package harness

import (
	"context"
	"io"
	"os"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Namespace is where a spec works. Its methods name objects as kubectl does: "mpijob/pi", "pod/pi-worker-0".
type Namespace struct{ Name string }

// NewNamespace makes a namespace that is deleted when the calling node's scope ends, unless KEEP is set.
// If the spec has failed by then, its state and the operators' logs are shown first.
func NewNamespace(prefix string) *Namespace {
	GinkgoHelper()
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "e2e-" + prefix + "-"}}
	Expect(Client().Create(context.Background(), object)).To(Succeed())
	n := &Namespace{Name: object.Name}
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			n.Dump()
			for name := range operatorNamespaces {
				(&Namespace{Name: name}).dumpLogs()
			}
		}
		if os.Getenv("KEEP") == "" {
			Expect(client.IgnoreNotFound(Client().Delete(context.Background(), object))).To(Succeed())
			// The next spec needs the CPU that these pods hold.
			_ = Client().DeleteAllOf(context.Background(), &corev1.Pod{}, client.InNamespace(n.Name), client.GracePeriodSeconds(1))
		}
	})
	Eventually(n.Exists("serviceaccount/default")).Should(BeTrue())
	return n
}

// Kubectl runs kubectl in the namespace and returns its standard output.
func (n *Namespace) Kubectl(args ...string) string {
	GinkgoHelper()
	output, err := n.TryKubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// TryKubectl is Kubectl for a call that may fail.
func (n *Namespace) TryKubectl(args ...string) (string, error) {
	return TryCommand("kubectl", append([]string{"--namespace", n.Name}, args...)...)
}

// Apply applies a file of the repository, after replacing each old text with its new one. Every old text must occur.
func (n *Namespace) Apply(file string, oldNew ...string) {
	GinkgoHelper()
	n.ApplyYAML(Manifest(file, oldNew...))
}

// Manifest is the text that Apply would apply.
func Manifest(file string, oldNew ...string) string {
	GinkgoHelper()
	text, err := os.ReadFile(Path(file))
	Expect(err).NotTo(HaveOccurred())
	for i := 0; i < len(oldNew); i += 2 {
		Expect(string(text)).To(ContainSubstring(oldNew[i]), "in "+file)
	}
	return strings.NewReplacer(oldNew...).Replace(string(text))
}

// ApplyYAML applies manifests, with the registry of our images set for this cluster.
func (n *Namespace) ApplyYAML(text string) {
	GinkgoHelper()
	Expect(n.TryApplyYAML(text)).To(Succeed())
}

var localImage = regexp.MustCompile(`(image: *)registry\.quintet\.internal/`)

// TryApplyYAML is ApplyYAML for manifests that may be refused.
func (n *Namespace) TryApplyYAML(text string) error {
	text = localImage.ReplaceAllString(text, "${1}"+os.Getenv("PULL_REGISTRY")+"/")
	_, err := run(text, io.Discard, "kubectl", "--namespace", n.Name, "apply", "--filename=-")
	return err
}

// Patch sends a JSON merge patch.
func (n *Namespace) Patch(resource, patch string) {
	GinkgoHelper()
	n.Kubectl("patch", resource, "--type=merge", "--patch", patch)
}
