//go:build e2e

package together_test

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

var _ = Describe("Outside the checkout, the MPI example runs", harness.Slow, func() {
	var folder string
	var ns *harness.Namespace
	BeforeEach(func() {
		harness.RequireLocalCluster()
		harness.LoadImages("example-openmpi5")
		folder, ns = GinkgoT().TempDir(), harness.NewNamespace("elsewhere")
	})
	install := func(chart string, flags ...string) {
		GinkgoHelper()
		harness.Command("helm", append([]string{
			"install", "mine", chart, "--namespace", ns.Name, "--set", "watchNamespace=" + ns.Name, "--wait", "--take-ownership", "--force-conflicts",
		}, flags...)...)
		DeferCleanup(func() { harness.Command("helm", "uninstall", "mine", "--namespace", ns.Name) })
	}

	It("from a copy of dist/", func() {
		harness.Command("env", "ARCHES="+runtime.GOARCH, "make", "dist", "IMAGES=mpi-operator")
		harness.Command("cp", "-r", "dist/.", folder)
		harness.Command("env", "-C", folder, "sha256sum", "--check", "SHA256SUMS")
		only := func(pattern string) string {
			matches, err := filepath.Glob(filepath.Join(folder, pattern))
			Expect(matches, err).To(HaveLen(1))
			return matches[0]
		}
		harness.Command("tar", "-xf", only("images/mpi-operator*"), "-C", folder)
		archive, err := layout.ImageIndexFromPath(folder)
		Expect(err).NotTo(HaveOccurred())
		target, err := name.ParseReference(harness.OpenRegistry().Address + "/" + ns.Name + "/mpi-operator:copied")
		Expect(err).NotTo(HaveOccurred())
		Expect(remote.WriteIndex(target, archive)).To(Succeed())

		install(only("charts/mpi-operator-*.tgz"), "--set", "global.imageRegistry="+harness.OpenRegistry().Host+"/"+ns.Name, "--set", "image.tag=copied")
		ns.Apply("examples/mpi/allreduce.yaml")
		ns.WaitForCleanSuccess("mpijob/allreduce")
	})

	It("from a clone, after make install", func() {
		clone, binaries := filepath.Join(folder, "clone"), filepath.Join(folder, "bin")
		harness.Command("git", "clone", "--quiet", "file://"+harness.Path("."), clone)
		harness.Command("env", "GOBIN="+binaries, "make", "-C", clone, "install")
		harness.Command("env", "REGISTRY=http://"+harness.OpenRegistry().Address+"/"+ns.Name, "ARCHES="+runtime.GOARCH,
			"make", "-C", clone, "images", "IMAGES=mpi-operator")
		install(filepath.Join(clone, "charts/mpi-operator"), "--set", "global.imageRegistry="+harness.OpenRegistry().Host+"/"+ns.Name)
		ns.Apply(filepath.Join(clone, "examples/mpi/allreduce.yaml"))
		Expect(harness.Command("env", "PATH="+binaries+":"+os.Getenv("PATH"), "kubectl", "quintet", "logs", "-f", "allreduce", "-n", ns.Name)).To(ContainSubstring("rank 2 of 3"))
		ns.WaitForCleanSuccess("mpijob/allreduce")
	})
})
