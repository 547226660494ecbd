//go:build e2e

package harness

import (
	"context"
	"fmt"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var mapper = sync.OnceValue(func() *restmapper.DeferredDiscoveryRESTMapper {
	return restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(Clientset().Discovery()))
})

// Object reads "kind/name" or "kind.group/name".
func (n *Namespace) Object(resource string) (*unstructured.Unstructured, error) {
	kindName, name, _ := strings.Cut(resource, "/")
	kind, err := mapper().KindFor(schema.ParseGroupResource(kindName).WithVersion(""))
	if err != nil {
		// Its CRD may have been installed since we last looked.
		mapper().Reset()
		if kind, err = mapper().KindFor(schema.ParseGroupResource(kindName).WithVersion("")); err != nil {
			return nil, err
		}
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, Client().Get(context.Background(), client.ObjectKey{Namespace: n.Name, Name: name}, object)
}

// Exists is for Eventually and Consistently.
func (n *Namespace) Exists(resource string) func() (bool, error) {
	return func() (bool, error) {
		_, err := n.Object(resource)
		return err == nil, client.IgnoreNotFound(err)
	}
}

// Field reads a JSONPath such as "{.status.restarts}", for Eventually and Consistently. What is missing reads as "".
func (n *Namespace) Field(resource, template string) func() (string, error) {
	return func() (string, error) {
		path := jsonpath.New(resource).AllowMissingKeys(true)
		if err := path.Parse(template); err != nil {
			return "", StopTrying("bad JSONPath").Wrap(err)
		}
		object, err := n.Object(resource)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		err = path.Execute(&text, object.Object)
		return text.String(), err
	}
}

// Get reads a JSONPath once.
func (n *Namespace) Get(resource, template string) string {
	GinkgoHelper()
	value, err := n.Field(resource, template)()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// Condition is the JSONPath of a field of a condition, such as its "reason".
func Condition(conditionType, field string) string {
	return fmt.Sprintf(`{.status.conditions[?(@.type==%q)].%s}`, conditionType, field)
}

// WaitFor waits until a condition is true. It gives up at once if Failed turns true instead.
func (n *Namespace) WaitFor(resource, conditionType string) {
	GinkgoHelper()
	Eventually(func() ([]string, error) {
		types, err := n.Field(resource, `{.status.conditions[?(@.status=="True")].type}`)()
		if conditionType != "Failed" && strings.Contains(" "+types+" ", " Failed ") {
			return nil, StopTrying(resource + " failed: " + n.Get(resource, Condition("Failed", "message")))
		}
		return strings.Fields(types), err
	}).Should(ContainElement(conditionType), resource+" should be "+conditionType)
}
