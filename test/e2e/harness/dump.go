//go:build e2e

package harness

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Dump shows the namespace's pods, events and logs, and the status of its custom resources.
func (n *Namespace) Dump() {
	show := func(args ...string) {
		output, err := n.TryKubectl(args...)
		if err != nil {
			output = err.Error()
		}
		GinkgoWriter.Printf("--- %s: %s\n%s\n", n.Name, args[1], output)
	}
	show("get", "pods", "--output=wide")
	show("get", "events", "--sort-by=.lastTimestamp")
	kinds, _ := n.TryKubectl("get", "crds", `--output=jsonpath={.items[?(@.spec.scope=="Namespaced")].metadata.name}`)
	if kinds != "" {
		show("get", strings.ReplaceAll(kinds, " ", ","), `--output=jsonpath={range .items[*]}{.kind}/{.metadata.name}: {.status}{"\n"}{end}`)
	}
	n.dumpLogs()
}

func (n *Namespace) dumpLogs() {
	pods, _ := n.Pods("")()
	for _, pod := range pods {
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			for _, previous := range []bool{true, false} {
				text, err := n.log(pod.Name, &corev1.PodLogOptions{Container: status.Name, Previous: previous, TailLines: ptr.To[int64](40)})
				if err == nil && len(text) > 0 {
					GinkgoWriter.Printf("--- %s: log of %s/%s (previous run: %t)\n%s\n", n.Name, pod.Name, status.Name, previous, text)
				}
			}
		}
	}
}
