package marsjob

import (
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ml/quintet/mars-operator/api/v1alpha1"
	"github.com/quintet-ml/quintet/shared/scheduling"
)

const ownAddressVariable = "MARS_CONTAINER_IP"

// MarsConfig is the JSON that tells a pod about its cluster and its place in it.
type MarsConfig struct {
	Cluster ClusterSpec `json:"cluster"`
	Task    TaskSpec    `json:"task"`
}

// ClusterSpec lists addresses by role.
type ClusterSpec map[string][]string

// TaskSpec is one pod's place.
type TaskSpec struct {
	Type      string           `json:"type"`
	Index     int              `json:"index"`
	Resources *workerResources `json:"resources,omitempty"`
}

type workerResources struct {
	Cores  int64 `json:"cpu_procs"`
	Memory int64 `json:"phy_mem"`
}

// discoveryEnv never lists other workers, so that resizing changes no running pod's view.
func (j *job) discoveryEnv(pod *corev1.PodSpec, role string, index int) ([]corev1.EnvVar, error) {
	kubedl := MarsConfig{Cluster: ClusterSpec{"scheduler": j.addresses(j.scheduler)}, Task: TaskSpec{Type: strings.ToLower(role), Index: index}}
	for _, other := range []string{v1alpha1.Supervisor, v1alpha1.WebService} {
		if j.replicas(other) > 0 {
			kubedl.Cluster[strings.ToLower(other)] = j.addresses(other)
		}
	}
	if role == v1alpha1.Worker {
		asked := scheduling.Requests(pod.Containers...)
		kubedl.Task.Resources = &workerResources{Cores: asked.Cpu().Value(), Memory: asked.Memory().Value()}
	}
	clusterDetail, err := json.Marshal(kubedl)
	env := []corev1.EnvVar{{Name: "MARS_CLUSTER_DETAIL", Value: string(clusterDetail)}}
	// A supervisor would take its own host:port from the variable that Mars reads, and bind to that as a host.
	if role == j.scheduler {
		return env, err
	}

	// Mars binds to cluster[task.type][task.index], so each pod is the only one of its role.
	taskDetail, taskErr := json.Marshal(MarsConfig{
		Cluster: ClusterSpec{
			"scheduler": j.addresses(j.scheduler), "supervisor": j.addresses(j.scheduler), kubedl.Task.Type: {"$(" + ownAddressVariable + ")"},
		},
		Task: TaskSpec{Type: kubedl.Task.Type},
	})
	return append(env, corev1.EnvVar{Name: "MARS_TASK_DETAIL", Value: string(taskDetail)}), errors.Join(err, taskErr)
}
