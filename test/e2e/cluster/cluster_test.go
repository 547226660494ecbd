//go:build e2e

package cluster_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/test/e2e/harness"
)

func TestCluster(t *testing.T) { harness.Run(t, "The local cluster") }

const shellPod = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: shell}
spec:
  securityContext: {runAsNonRoot: true}
  containers:
    - name: shell
      image: %s
      command: [sleep, infinity]
      resources: {requests: {cpu: 10m}, limits: {memory: 64Mi}}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: data}
`

var _ = Describe("The local cluster", Ordered, ContinueOnFailure, func() {
	var ns *harness.Namespace
	inPod := func(script string) (string, error) { return ns.TryKubectl("exec", "shell", "--", "bash", "-c", script) }
	statusInPod := func(arguments string) (string, error) {
		return inPod("curl --silent --max-time 20 --output /dev/null --write-out '%{http_code}' " + arguments)
	}

	BeforeAll(func() {
		ns = harness.NewNamespace("cluster")
		ns.ApplyYAML(fmt.Sprintf(shellPod, harness.Image("shell")))
		ns.WaitFor("pod/shell", "Ready")
	})

	It("binds a claim that a non-root pod can write to", func() {
		Expect(inPod("id -u > /data/user && cat /data/user")).To(Equal("65532\n"))
	})

	It("resolves and routes Services", func() {
		Expect(statusInPod("--cacert /var/run/secrets/kubernetes.io/serviceaccount/ca.crt https://kubernetes.default/readyz")).To(Equal("200"))
	})

	It("serves a registry with TLS and a login, to pods and to this machine", func() {
		registry := harness.SecureRegistry()
		Expect(statusInPod("--insecure https://" + registry.Host + "/v2/")).To(Equal("401"))

		authority, err := os.ReadFile(registry.CAFile)
		Expect(err).NotTo(HaveOccurred())
		trusted := x509.NewCertPool()
		Expect(trusted.AppendCertsFromPEM(authority)).To(BeTrue())
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
		response, err := client.Get(fmt.Sprintf("https://%s:%s@%s/v2/", registry.Username, registry.Password, registry.Address))
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusOK))
	})

	It("stops and starts the registry", harness.Slow, func() {
		url := "http://" + harness.OpenRegistry().Host + "/v2/"
		restore := harness.Outage("registry")
		_, err := statusInPod(url)
		Expect(err).To(MatchError(ContainSubstring("exit code 7")), "curl should fail to connect")
		restore()
		Expect(statusInPod(url)).To(Equal("200"))
	})

	It("keeps pods running while the API server is down", harness.Slow, func() {
		const container = "{.status.containerStatuses[0].containerID}"
		before := ns.Get("pod/shell", container)
		restore := harness.Outage("kube-apiserver")
		Expect(ns.TryKubectl("get", "pods")).Error().To(HaveOccurred())
		restore()
		Expect(inPod("echo alive")).To(Equal("alive\n"))
		Expect(ns.Get("pod/shell", container)).To(Equal(before))
	})

	It("enforces memory limits", func() {
		Expect(inPod("head --bytes 200M /dev/zero | tail --lines 1 > /dev/null")).Error().To(MatchError(ContainSubstring("137")))
	})
})
