//go:build e2e

package mpi_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestMPI(t *testing.T) { harness.Run(t, "MPIJob on real pods") }

const (
	launchers = "training.kubeflow.org/job-role=launcher"
	workers   = "training.kubeflow.org/job-role=worker"
)

var (
	operator *harness.Release
	ns       *harness.Namespace
)

var _ = BeforeSuite(func() {
	harness.LoadImages("mpi-operator", "example-openmpi5")
	operator = harness.InstallChart("mpi-operator")
})

var _ = BeforeEach(func() { ns = harness.NewNamespace("mpi") })
