//go:build e2e

package harness

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// KubeflowMPI is Kubeflow's MPI operator, with further arguments.
func KubeflowMPI(args ...string) Peer {
	return Peer{
		Tool: "kubeflow-mpi-operator", Module: "github.com/kubeflow/mpi-operator", Kustomization: "manifests/overlays/standalone",
		Kinds: []string{"mpijobs"}, Args: args,
	}
}

// KubeflowTraining is Kubeflow's training operator for PyTorchJob and TFJob, with further arguments.
func KubeflowTraining(args ...string) Peer {
	GinkgoHelper()
	return Peer{
		Tool: "kubeflow-training-operator", Module: "github.com/kubeflow/training-operator", Kustomization: "manifests/overlays/standalone",
		Kinds: []string{"pytorchjobs", "tfjobs"},
		Args:  append([]string{"--enable-scheme=pytorchjob", "--enable-scheme=tfjob", "--pytorch-init-container-image=" + Image("shell")}, args...),
	}
}

// ApplyWhenServed waits out the moment between a webhook's pod turning ready and its Service routing to it.
// It returns when the accepted attempt began.
func (n *Namespace) ApplyWhenServed(manifest string) (began time.Time) {
	GinkgoHelper()
	Eventually(func() error {
		began = time.Now()
		return n.TryApplyYAML(manifest)
	}).WithPolling(2 * time.Second).Should(Succeed())
	return began
}
