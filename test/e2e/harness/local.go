//go:build e2e

package harness

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Registry is one of the local cluster's two.
type Registry struct {
	// Host is how pods and the node reach it, and Address how this process does.
	Host, Address string
	// These are empty for the registry without TLS and authentication.
	CAFile, Username, Password string
}

// OpenRegistry speaks plain HTTP and asks for no login.
func OpenRegistry() Registry {
	GinkgoHelper()
	return Registry{Host: "registry.quintet.internal", Address: registrySetting("REGISTRY_ADDRESS")}
}

// SecureRegistry speaks TLS with an authority of its own, and asks for a login.
func SecureRegistry() Registry {
	GinkgoHelper()
	return Registry{
		Host: "secure-registry.quintet.internal", Address: registrySetting("SECURE_REGISTRY_ADDRESS"),
		CAFile:   localFile("secure-registry.crt"),
		Username: registrySetting("SECURE_REGISTRY_USER"), Password: registrySetting("SECURE_REGISTRY_PASSWORD"),
	}
}

// Outage kills a service of the local cluster, such as "kube-apiserver", "registry" or "secure-registry".
// It runs again when restore is called, or else when the spec ends.
func Outage(service string) (restore func()) {
	GinkgoHelper()
	RequireLocalCluster()
	restore = func() { Command("hack/cluster.sh", "start", service) }
	DeferCleanup(restore)
	Command("hack/cluster.sh", "stop", service)
	return restore
}

// RequireLocalCluster skips a spec that must not run on a cluster that the user named. CI names none.
func RequireLocalCluster() {
	GinkgoHelper()
	if os.Getenv("KUBE_CONTEXT") != "" {
		Skip("this spec needs the local cluster, and KUBE_CONTEXT names another")
	}
}

func localFile(name string) string {
	GinkgoHelper()
	RequireLocalCluster()
	return filepath.Join(os.Getenv("QUINTET_CACHE"), "cluster", name)
}

func registrySetting(name string) string {
	GinkgoHelper()
	text, err := os.ReadFile(localFile("registries.env"))
	Expect(err).NotTo(HaveOccurred())
	for line := range strings.Lines(string(text)) {
		if value, found := strings.CutPrefix(strings.TrimSpace(line), name+"="); found {
			return value
		}
	}
	Fail("registries.env has no " + name)
	return ""
}
