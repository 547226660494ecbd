package scheduling

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// PodGroupControl speaks one gang scheduler's language. PodGroups are unstructured, so that fields
// which a newer scheduler adds survive, and no operator links a scheduler's code.
type PodGroupControl interface {
	// SchedulerName is what the gang's pods name in spec.schedulerName.
	SchedulerName() string
	// NewPodGroup returns an empty PodGroup of the scheduler's API.
	NewPodGroup() *unstructured.Unstructured
	// Fill writes the group into a PodGroup's spec and reports whether that changed it.
	Fill(podGroup *unstructured.Unstructured, group Group, priorities Priorities) bool
	// Mark makes a pod a member of the named group. The task, which may be empty, is its role.
	Mark(pod *metav1.ObjectMeta, group, task string)
	// Admitted reports whether the scheduler is ready for the group's pods to be created.
	Admitted(podGroup *unstructured.Unstructured) bool
}

// New returns the control for "volcano", for scheduler-plugins under any other scheduler name, and
// nil for an empty name.
func New(schedulerName string) PodGroupControl {
	switch name := strings.TrimSpace(schedulerName); strings.ToLower(name) {
	case "":
		return nil
	case volcanoName:
		return volcano{}
	default:
		return coscheduling{schedulerName: name}
	}
}

const volcanoName = "volcano"

// VolcanoQueueAnnotation names a job's queue where its spec doesn't.
const VolcanoQueueAnnotation = "scheduling.volcano.sh/queue-name"

type volcano struct{}

func (volcano) SchedulerName() string { return volcanoName }

func (volcano) NewPodGroup() *unstructured.Unstructured {
	return newPodGroup("scheduling.volcano.sh/v1beta1")
}

func (volcano) Fill(podGroup *unstructured.Unstructured, group Group, priorities Priorities) bool {
	fields := minimums(group, priorities)
	fields["priorityClassName"] = nil
	if group.PriorityClass != "" {
		fields["priorityClassName"] = group.PriorityClass
	}
	// Without one, the queue that Volcano's default or webhook chose stays.
	if group.Queue != "" {
		fields["queue"] = group.Queue
	}
	return setSpec(podGroup, fields)
}

func (volcano) Mark(pod *metav1.ObjectMeta, group, task string) {
	metav1.SetMetaDataAnnotation(pod, "scheduling.k8s.io/group-name", group)
	if task != "" {
		metav1.SetMetaDataAnnotation(pod, "volcano.sh/task-spec", task)
	}
}

func (volcano) Admitted(podGroup *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(podGroup.Object, "status", "phase")
	return phase != "" && phase != "Pending"
}

type coscheduling struct{ schedulerName string }

func (c coscheduling) SchedulerName() string { return c.schedulerName }

func (coscheduling) NewPodGroup() *unstructured.Unstructured {
	return newPodGroup("scheduling.x-k8s.io/v1alpha1")
}

func (coscheduling) Fill(podGroup *unstructured.Unstructured, group Group, priorities Priorities) bool {
	fields := minimums(group, priorities)
	fields["scheduleTimeoutSeconds"] = nil
	if group.TimeoutSeconds != nil {
		fields["scheduleTimeoutSeconds"] = int64(*group.TimeoutSeconds)
	}
	return setSpec(podGroup, fields)
}

func (coscheduling) Mark(pod *metav1.ObjectMeta, group, _ string) {
	metav1.SetMetaDataLabel(pod, "scheduling.x-k8s.io/pod-group", group)
}

func (coscheduling) Admitted(*unstructured.Unstructured) bool { return true }

func newPodGroup(apiVersion string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": "PodGroup"}}
}

func minimums(group Group, priorities Priorities) map[string]any {
	fields := map[string]any{"minMember": nil, "minResources": nil}
	// scheduler-plugins' schema refuses 0, and both read a missing count as no minimum.
	if members := group.MinMember(); members > 0 {
		fields["minMember"] = int64(members)
	}
	if resources := group.Resources(priorities); len(resources) > 0 {
		fields["minResources"] = asJSON(resources)
	}
	return fields
}

func asJSON(resources corev1.ResourceList) map[string]any {
	encoded := map[string]any{}
	for name, quantity := range resources {
		encoded[string(name)] = quantity.String()
	}
	return encoded
}

// setSpec sets fields of a PodGroup's spec, removes those that are nil, and reports any change.
func setSpec(podGroup *unstructured.Unstructured, fields map[string]any) bool {
	spec, _ := podGroup.Object["spec"].(map[string]any)
	if spec == nil {
		spec = map[string]any{}
		podGroup.Object["spec"] = spec
	}
	changed := false
	for name, value := range fields {
		changed = changed || !reflect.DeepEqual(spec[name], value)
		spec[name] = value
		if value == nil {
			delete(spec, name)
		}
	}
	return changed
}
