//go:build e2e

package modeljob_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/shared/artifact"
	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestModelJob(t *testing.T) { harness.Run(t, "ModelJob") }

var (
	registry harness.Registry
	client   *artifact.Client
	release  *harness.Release
)

var _ = BeforeSuite(func() {
	registry = harness.SecureRegistry()
	client = &artifact.Client{
		CA: must(os.ReadFile(registry.CAFile)), Credentials: artifact.Credentials{registry.Address: {Username: registry.Username, Password: registry.Password}},
	}
	harness.LoadImages("modeljob-operator", "modeljob-executor", "modeljob-pytorch")
	release = harness.InstallChart("modeljob-operator", "registry.host="+registry.Host)
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// team is a namespace that admits only restricted pods, with a login and a path of its own in the registry.
type team struct{ *harness.Namespace }

const withLogin = "registrySecret: {name: login}"

func newTeam() team {
	t := team{harness.NewNamespace("modeljob")}
	t.Kubectl("label", "namespace", t.Name, "pod-security.kubernetes.io/enforce=restricted")
	t.secret("login", artifact.Credentials{registry.Host: {Username: registry.Username, Password: registry.Password}})
	return t
}

func (t team) secret(name string, logins artifact.Credentials) {
	t.ApplyYAML(fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: %s}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: %q, ca.crt: %q}}`,
		name, logins.DockerConfig(), client.CA))
}

// ref is how this process names a model that the team's jobs call TEAM/name.
func (t team) ref(name string) artifact.Reference {
	return must(artifact.ParseReference(t.Name+"/"+name, registry.Address))
}

// push stores a folder as it is, with no signature but the ormbfile's.
func (t team) push(dir, name, ormbfile string) *artifact.Artifact {
	GinkgoHelper()
	packed := must(artifact.Pack(context.Background(), harness.Path(dir), artifact.PackOptions{Metadata: must(artifact.ParseMetadata([]byte(ormbfile)))}))
	return must(client.Push(context.Background(), t.ref(name), packed))
}

func sample(name string) string { return "modeljob-operator/testdata/" + name + "/model" }

func (t team) stored(name string) *artifact.Artifact {
	GinkgoHelper()
	return must(client.Resolve(context.Background(), t.ref(name)))
}

// run creates a ModelJob from fields in flow style, in which TEAM stands for the team's path.
func (t team) run(name string, fields ...string) {
	GinkgoHelper()
	t.ApplyYAML(fmt.Sprintf("---\n{apiVersion: kleveross.io/v1alpha1, kind: ModelJob, metadata: {name: %s}, spec: {%s}}",
		name, strings.ReplaceAll(strings.Join(fields, ", "), "TEAM", t.Name)))
}

// end waits for a ModelJob to end, and returns "REASON: MESSAGE".
func (t team) end(name string) string {
	GinkgoHelper()
	Eventually(t.Field("modeljob/"+name, "{.status.phase}")).Should(BeElementOf("Succeeded", "Failed"))
	return t.Get("modeljob/"+name, "{.status.conditions[0].reason}: {.status.message}")
}
