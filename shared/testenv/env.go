package testenv

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// Options say what a suite's API server serves.
type Options struct {
	// Chart is a folder under charts/. Its CRDs are installed, and managers run under its RBAC rules.
	// Without one they run as an administrator.
	Chart string
	// CRDPaths are further files or folders of CRDs.
	CRDPaths []string
	// AddToScheme registers kinds beyond Kubernetes' own.
	AddToScheme []func(*runtime.Scheme) error
}

// Env is a running API server. It has no kubelet, scheduler or garbage collector.
type Env struct {
	// Config and Client are an administrator's. Client reads live.
	Config *rest.Config
	Client client.WithWatch
	Scheme *runtime.Scheme

	operatorConfig *rest.Config
	rights         *rights
}

// Start runs an API server until the calling Ginkgo node, usually BeforeSuite, is cleaned up.
func Start(options Options) *Env {
	ginkgo.GinkgoHelper()
	ctrl.SetLogger(zap.New(zap.WriteTo(ginkgo.GinkgoWriter)))
	gomega.SetDefaultEventuallyTimeout(time.Minute)
	gomega.SetDefaultEventuallyPollingInterval(25 * time.Millisecond)

	env := &Env{Scheme: runtime.NewScheme()}
	for _, add := range append(options.AddToScheme, clientgoscheme.AddToScheme) {
		gomega.Expect(add(env.Scheme)).To(gomega.Succeed())
	}
	server := &envtest.Environment{
		BinaryAssetsDirectory: binaries(), CRDDirectoryPaths: options.CRDPaths, ErrorIfCRDPathMissing: true,
		ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute, UseExistingCluster: new(false),
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: time.Minute},
	}
	if options.Chart != "" {
		server.CRDDirectoryPaths = append(server.CRDDirectoryPaths, RepoPath("charts", options.Chart, "generated", "crds"))
	}
	// OpenShift turns this plugin on, and it asks more of an operator's RBAC.
	server.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")

	var err error
	env.Config, err = server.Start()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(server.Stop)
	env.Client, err = client.NewWithWatch(env.Config, client.Options{Scheme: env.Scheme})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())

	env.operatorConfig = env.Config
	if options.Chart != "" {
		env.operatorConfig = env.userWithChartRole(server, options.Chart)
	}
	return env
}

// NewNamespace makes a namespace for one spec.
func (e *Env) NewNamespace(ctx context.Context) string {
	ginkgo.GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	gomega.Expect(e.Client.Create(ctx, namespace)).To(gomega.Succeed())
	return namespace.Name
}

// RepoPath joins path elements to the root of the checkout.
func RepoPath(elements ...string) string {
	ginkgo.GinkgoHelper()
	dir, err := os.Getwd()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return filepath.Join(append([]string{dir}, elements...)...)
		}
	}
	ginkgo.Fail("no go.work above the working directory: run the tests inside a checkout")
	return ""
}

// binaries returns the folder with kube-apiserver and etcd, and fetches them on first use.
func binaries() string {
	ginkgo.GinkgoHelper()
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		return assets
	}
	return folderFrom("envtest-assets.sh")
}

// PodGroupCRDs returns a folder with the real CRDs of Volcano and scheduler-plugins, for Options.CRDPaths.
func PodGroupCRDs() string {
	ginkgo.GinkgoHelper()
	return folderFrom("podgroups/crds.sh")
}

// folderFrom runs a script under hack/ that prints a folder.
func folderFrom(script string) string {
	ginkgo.GinkgoHelper()
	fetch := exec.Command(RepoPath("hack", script))
	fetch.Stderr = os.Stderr
	out, err := fetch.Output()
	gomega.Expect(err).NotTo(gomega.HaveOccurred(), "running hack/%s", script)
	return strings.TrimSpace(string(out))
}
