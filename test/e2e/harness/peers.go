//go:build e2e

package harness

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Peer is another project's controller, built from its pin under hack/tools and installed from its own manifests.
type Peer struct {
	// Tool names both the pin and the image.
	Tool string
	// Module is the Go module that holds the manifests, and Kustomization their folder in it.
	Module, Kustomization string
	// Kinds are the plurals whose CRDs and webhooks to keep, besides those of the peer's own API group.
	Kinds    []string
	OwnGroup string
	// Args are added to the controller's.
	Args []string
	// Edit may change each object further.
	Edit func(*unstructured.Unstructured)
}

// ModuleFile is the path of a file in a module that a pinned tool depends on.
func ModuleFile(tool, module, file string) string {
	GinkgoHelper()
	pin := Path("hack/tools/" + tool)
	Command("env", "GOWORK=off", "go", "-C", pin, "mod", "download", module)
	return filepath.Join(strings.TrimSpace(Command("env", "GOWORK=off", "go", "-C", pin, "list", "-m", "-f", "{{.Dir}}", module)), file)
}

// Install starts the peer, and removes it with its CRDs when the calling node's scope ends.
// The returned function removes all but the CRDs sooner.
func (p Peer) Install() (retire func()) {
	GinkgoHelper()
	// It replaces CRDs, which is not for a cluster that anyone cares about.
	RequireLocalCluster()
	By("installing " + p.Tool)
	var crds, others []*unstructured.Unstructured
	home := &Namespace{}
	retire = sync.OnceFunc(func() {
		if CurrentSpecReport().Failed() {
			home.Dump()
		}
		remove(others)
	})
	DeferCleanup(func() {
		retire()
		remove(crds)
	})
	for _, object := range p.objects() {
		if object.GetKind() == "CustomResourceDefinition" {
			// One that an uninstalled chart of ours left behind.
			remove([]*unstructured.Unstructured{object})
			crds = append(crds, object)
		} else {
			others = append(others, object)
		}
		// As with kubectl apply --server-side, which is how their docs say to install.
		Expect(Client().Apply(context.Background(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"))).To(Succeed())
	}
	deployment := others[slices.IndexFunc(others, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Deployment" })]
	home.Name = deployment.GetNamespace()
	home.WaitFor("deployment/"+deployment.GetName(), "Available")
	return retire
}

func remove(objects []*unstructured.Unstructured) {
	GinkgoHelper()
	for _, object := range slices.Backward(objects) {
		Expect(client.IgnoreNotFound(Client().Delete(context.Background(), object))).To(Succeed())
	}
	// Kubernetes' aggregation controller can make a ClusterRole anew just after it was deleted.
	for _, object := range objects {
		Eventually(Client().Delete).WithArguments(context.Background(), object).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
}

func (p Peer) objects() (objects []*unstructured.Unstructured) {
	GinkgoHelper()
	text := Command("kubectl", "kustomize", ModuleFile(p.Tool, p.Module, p.Kustomization))
	for documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := documents.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		if p.adapt(object) {
			if p.Edit != nil {
				p.Edit(object)
			}
			objects = append(objects, object)
		}
	}
}

// adapt fits an object to the local cluster, and says whether it is needed there.
func (p Peer) adapt(object *unstructured.Unstructured) bool {
	wanted := func(group, plural any) bool {
		return group == p.OwnGroup && group != "" || slices.Contains(p.Kinds, plural.(string))
	}
	first := func(list any) any { return list.([]any)[0] }
	switch object.GetKind() {
	case "APIService":
		return false
	case "CustomResourceDefinition":
		plural, group, _ := strings.Cut(object.GetName(), ".")
		return wanted(group, plural)
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		object.Object["webhooks"] = slices.DeleteFunc(object.Object["webhooks"].([]any), func(webhook any) bool {
			rule := first(webhook.(map[string]any)["rules"]).(map[string]any)
			return !wanted(first(rule["apiGroups"]), first(rule["resources"]))
		})
	case "Deployment":
		containers, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
		controller := first(containers).(map[string]any)
		args, _ := controller["args"].([]any)
		for _, arg := range p.Args {
			args = append(args, arg)
		}
		controller["image"], controller["args"] = Image(p.Tool), args
		delete(controller, "resources")
	}
	return true
}
