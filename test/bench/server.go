//go:build bench && linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, resources: [{group: coordination.k8s.io}]}
  - {level: Metadata, users: [operator], verbs: [create, update, patch, delete, deletecollection]}
  - {level: None}
`

// server is an API server that logs what the user "operator" writes.
type server struct {
	env     *envtest.Environment
	client  client.WithWatch
	core    *corev1client.CoreV1Client
	folder  string
	cleanUp []string
}

func startServer(name, crds string) (*server, error) {
	folder, err := os.MkdirTemp(*keepLogs, "bench-"+name+"-")
	if err != nil {
		return nil, err
	}
	s := &server{folder: folder, env: &envtest.Environment{
		CRDDirectoryPaths: []string{crds}, ErrorIfCRDPathMissing: true, UseExistingCluster: new(false),
		ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute,
	}}
	if *keepLogs == "" {
		s.cleanUp = []string{folder}
	}
	if err := os.WriteFile(s.path("policy.yaml"), []byte(auditPolicy), 0o600); err != nil {
		return nil, err
	}
	s.env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "192.0.2.1").Set("audit-log-maxsize", "4096").
		Set("audit-policy-file", s.path("policy.yaml")).Set("audit-log-path", s.path("audit.log"))
	config, err := s.env.Start()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	if s.client, err = client.NewWithWatch(config, client.Options{}); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	s.core = corev1client.NewForConfigOrDie(config)
	user, err := s.env.AddUser(envtest.User{Name: "operator", Groups: []string{"system:masters"}}, config)
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	kubeconfig, err := user.KubeConfig()
	return s, errors.Join(err, os.WriteFile(s.path("kubeconfig"), kubeconfig, 0o600))
}

func (s *server) path(name string) string { return filepath.Join(s.folder, name) }

func (s *server) stop() error {
	err := s.env.Stop()
	for _, path := range s.cleanUp {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

func (s *server) newNamespace(ctx context.Context) (string, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	err := s.client.Create(ctx, namespace)
	return namespace.Name, err
}

var cpuMetric = regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)`)

// serverCPU is the seconds that the API server has used.
func (s *server) serverCPU(ctx context.Context) (float64, error) {
	metrics, err := s.core.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	match := cpuMetric.FindSubmatch(metrics)
	if match == nil {
		return 0, errors.Join(err, errors.New("the API server doesn't report its CPU time"))
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// countWrites counts the operator's writes in a namespace since a moment, and those that met a conflict.
func (s *server) countWrites(namespace string, since time.Time) (writes, conflicts float64, err error) {
	log, err := os.Open(s.path("audit.log"))
	if err != nil {
		return 0, 0, err
	}
	defer log.Close()
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		var entry struct {
			ObjectRef                struct{ Namespace string }
			ResponseStatus           struct{ Code int }
			RequestReceivedTimestamp time.Time
		}
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			return 0, 0, err
		}
		if entry.ObjectRef.Namespace == namespace && entry.RequestReceivedTimestamp.After(since) {
			writes++
			if entry.ResponseStatus.Code == http.StatusConflict {
				conflicts++
			}
		}
	}
	return writes, conflicts, errors.Join(lines.Err(), os.Truncate(s.path("audit.log"), 0))
}
