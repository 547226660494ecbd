package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quintet-ml/quintet/internal/cluster"
	"github.com/quintet-ml/quintet/internal/terminal"
	"github.com/quintet-ml/quintet/shared/exitcode"
)

// maxAlike is how many children of one kind and state the text shows.
const maxAlike = 10

type node struct {
	// Role is how a node that is no child relates to its parent.
	Role     string `json:"role,omitempty"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	State    string `json:"state,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Children []node `json:"children,omitempty"`
}

type forest struct {
	all    []cluster.Resource
	family cluster.Family
	seen   map[types.UID]bool
}

func (p *plugin) status() *cobra.Command {
	return p.onResource("status", "Show a resource with its children, and where a model came from", cluster.Kinds,
		func(ctx context.Context, client *cluster.Client, r cluster.Resource) error {
			all, _, errAll := client.List(ctx, cluster.Kinds, metav1.ListOptions{})
			family, errFamily := client.Family(ctx)
			if err := errors.Join(errAll, errFamily); err != nil {
				return err
			}
			tree := forest{all, family, map[types.UID]bool{}}.grow(r, true)
			return cmp.Or(p.print(tree, func() error {
				p.printTree(tree, "", "")
				return nil
			}), exitFor(r))
		})
}

// grow shows the children of the resource that was asked for, and of the others only what they depend on.
func (f forest) grow(r cluster.Resource, withChildren bool) node {
	state := r.State()
	n := node{Kind: r.Kind.Name, Name: r.GetName(), State: state.State}
	if !isFine(state) {
		n.Detail = state.Message
	}
	if f.seen[r.GetUID()] {
		return n
	}
	f.seen[r.GetUID()] = true
	if withChildren {
		n.Children = f.childrenOf(r.GetUID())
	}
	for _, placement := range r.Placements() {
		n.Children = append(n.Children, node{Role: "held by", Kind: "Pod", Name: placement.Pod, State: placement.State})
	}
	for _, artifact := range [][3]string{
		{"serves", "spec.storageUri", "status.digest"}, {"wrote", "status.result.reference", "status.result.digest"}, {"read", "status.source.reference", "status.source.digest"},
	} {
		if reference := r.Text(artifact[1]); reference != "" {
			n.Children = append(n.Children, node{Role: artifact[0], Kind: "Artifact", Name: withoutSecrets(reference), Detail: r.Text(artifact[2])})
		}
	}
	for _, link := range r.Links(f.all) {
		linked := node{Kind: link.Kind, Name: link.Name, State: "Missing"}
		if resource, exists := link.In(f.all); exists {
			linked = f.grow(resource, false)
		}
		linked.Role = link.Role
		n.Children = append(n.Children, linked)
	}
	return n
}

// withoutSecrets leaves out what an rclone connection string or a URL may hold of a login.
func withoutSecrets(reference string) string {
	if !strings.HasPrefix(reference, "oci://") && strings.ContainsAny(reference, "=?@") && !strings.Contains(reference, "@sha256:") {
		return "(see spec.storageUri)"
	}
	return reference
}

func (f forest) childrenOf(owner types.UID) []node {
	var nodes []node
	for _, child := range f.family[owner] {
		n := node{Kind: child.GetKind(), Name: child.GetName(), Children: f.childrenOf(child.GetUID())}
		if kind, err := cluster.KindNamed(child.GetKind()); err == nil {
			n.State = cluster.Resource{Unstructured: child, Kind: kind}.State().State
		} else if n.Kind == "Pod" {
			n.State, n.Detail = podState(child)
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func podState(object *unstructured.Unstructured) (state, detail string) {
	pod := &corev1.Pod{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, pod); err != nil {
		return "Unknown", err.Error()
	}
	if pod.DeletionTimestamp != nil {
		return "Terminating", ""
	}
	if verdict, failed := exitcode.OfPod(pod, ""); failed {
		return string(corev1.PodFailed), verdict.Message
	}
	if restarts := exitcode.Restarts(pod); restarts > 0 {
		detail = fmt.Sprintf("restarts: %d", restarts)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			return cmp.Or(waiting.Reason, "Waiting"), cmp.Or(waiting.Message, detail)
		}
	}
	return string(pod.Status.Phase), detail
}

func (p *plugin) printTree(n node, lead, indent string) {
	name := strings.ToLower(n.Kind) + "/" + n.Name
	if n.Kind == "Artifact" || n.Kind == "" {
		name = n.Name
	}
	parts := slices.DeleteFunc([]string{terminal.Line(n.Role + " " + name), n.State, terminal.Line(n.Detail)}, func(part string) bool { return part == "" })
	terminal.Printf(p.out, "%s%s\n", lead, strings.Join(parts, "  "))

	alike := map[[2]string]int{}
	shown := slices.DeleteFunc(slices.Clone(n.Children), func(child node) bool {
		alike[[2]string{child.Kind, child.State}]++
		return alike[[2]string{child.Kind, child.State}] > maxAlike
	})
	if hidden := len(n.Children) - len(shown); hidden > 0 {
		shown = append(shown, node{Name: fmt.Sprintf("and %d more like these (-o yaml lists all)", hidden)})
	}
	for i, child := range shown {
		if i == len(shown)-1 {
			p.printTree(child, indent+"└─ ", indent+"   ")
		} else {
			p.printTree(child, indent+"├─ ", indent+"│  ")
		}
	}
}
