//go:build linux

package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"time"
)

const (
	configDir      = stateDir + "/config"
	pkiDir         = stateDir + "/pki"
	nodeKubeconfig = configDir + "/kubeconfig"
)

// service is a program that the node keeps running.
type service struct {
	name    string
	command []string
	// after names a service that must be serving before this one starts.
	after string
	// health is a URL that answers once the service works.
	health string
}

var services = []service{
	{name: "registry", health: "http://" + registryIP + "/", command: []string{"docker-registry", "serve", configDir + "/registry.yaml"}},
	{name: "secure-registry", health: "https://" + secureRegistryIP + "/", command: []string{"docker-registry", "serve", configDir + "/secure-registry.yaml"}},
	{name: "containerd", health: "http://127.0.0.1:1338/v1/metrics", command: []string{"containerd", "--config", configDir + "/containerd.toml"}},
	{name: "etcd", health: "http://127.0.0.1:2379/health", command: []string{"etcd", "--data-dir=/var/lib/etcd", "--unsafe-no-fsync", "--log-level=warn"}},
	{name: "kube-apiserver", after: "etcd", health: "https://" + nodeIP + ":6443/readyz", command: []string{
		"kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--advertise-address=" + nodeIP,
		"--service-cluster-ip-range=" + serviceSubnet, "--authorization-mode=Node,RBAC", "--allow-privileged",
		"--client-ca-file=" + pkiDir + "/ca.crt",
		"--tls-cert-file=" + pkiDir + "/apiserver.crt", "--tls-private-key-file=" + pkiDir + "/apiserver.key",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=" + pkiDir + "/sa.pub", "--service-account-signing-key-file=" + pkiDir + "/sa.key",
		"--kubelet-client-certificate=" + pkiDir + "/apiserver-kubelet-client.crt",
		"--kubelet-client-key=" + pkiDir + "/apiserver-kubelet-client.key", "--kubelet-preferred-address-types=InternalIP",
		"--requestheader-client-ca-file=" + pkiDir + "/front-proxy-ca.crt", "--requestheader-allowed-names=front-proxy-client",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + pkiDir + "/front-proxy-client.crt", "--proxy-client-key-file=" + pkiDir + "/front-proxy-client.key",
	}},
	{name: "kube-controller-manager", after: "kube-apiserver", health: "https://127.0.0.1:10257/healthz", command: []string{
		"kube-controller-manager", "--kubeconfig=" + nodeKubeconfig, "--leader-elect=false", "--kube-api-qps=100", "--kube-api-burst=200",
		"--service-account-private-key-file=" + pkiDir + "/sa.key", "--root-ca-file=" + pkiDir + "/ca.crt",
		"--flex-volume-plugin-dir=/var/lib/flex",
	}},
	{name: "kube-scheduler", after: "kube-apiserver", health: "https://127.0.0.1:10259/healthz", command: []string{
		"kube-scheduler", "--kubeconfig=" + nodeKubeconfig, "--leader-elect=false",
	}},
	{name: "kubelet", after: "kube-apiserver", health: "http://127.0.0.1:10248/healthz", command: []string{
		"kubelet", "--config=" + configDir + "/kubelet.yaml", "--kubeconfig=" + nodeKubeconfig, "--node-ip=" + nodeIP,
	}},
	{name: "kube-proxy", after: "kubelet", health: "http://127.0.0.1:10256/healthz", command: []string{
		"kube-proxy", "--kubeconfig=" + nodeKubeconfig, "--proxy-mode=nftables", "--cluster-cidr=" + podSubnet, "--oom-score-adj=0",
		// Replies then pass through the node even on a machine that hasn't loaded br_netfilter.
		"--masquerade-all",
		// Zero leaves the machine's connection tracking as it is.
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0",
	}},
	{name: "coredns", after: "kube-apiserver", health: "http://127.0.0.1:8181/ready", command: []string{"coredns", "-conf", configDir + "/Corefile"}},
}

const (
	supervisorPeriod = 250 * time.Millisecond
	// A service that exits this often before it first answers is broken, and takes the node down with its log.
	failedStartLimit = 5
)

// The health checks stay inside the node and carry nothing, so they needn't verify certificates.
var healthClient = &http.Client{
	Timeout:   5 * time.Second,
	Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
}

func (s service) stopped() bool { return exists(stateDir + "/stopped/" + s.name) }

func servingMarker(name string) string { return stateDir + "/serving/" + name }

func (s service) healthy() bool {
	response, err := healthClient.Get(s.health)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// supervise keeps the service running, except while its marker in stopped/ exists.
func (s service) supervise() error {
	logPath := stateDir + "/logs/" + s.name + ".log"
	output, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	for failedStarts, everServed := 0, false; everServed || failedStarts < failedStartLimit; failedStarts++ {
		for s.stopped() || (s.after != "" && !exists(servingMarker(s.after))) {
			time.Sleep(supervisorPeriod)
		}
		served, err := s.runOnce(output)
		log.Printf("%s ended: %v", s.name, err)
		everServed = everServed || served
		time.Sleep(time.Second)
	}
	text, _ := os.ReadFile(logPath)
	return fmt.Errorf("%s does not start:\n%s", s.name, text[max(0, len(text)-1000):])
}

func (s service) runOnce(output *os.File) (served bool, err error) {
	process := exec.Command(s.command[0], s.command[1:]...)
	process.Stdout, process.Stderr = output, output
	if err := process.Start(); err != nil {
		return false, err
	}
	defer os.Remove(servingMarker(s.name))
	ended := make(chan error, 1)
	go func() { ended <- process.Wait() }()
	for {
		select {
		case err := <-ended:
			return served, err
		case <-time.After(supervisorPeriod):
		}
		if s.stopped() {
			// No grace: an outage gives none.
			return served, errors.Join(process.Process.Kill(), <-ended)
		}
		if !served && s.healthy() {
			served = os.WriteFile(servingMarker(s.name), nil, 0o600) == nil
		}
	}
}
