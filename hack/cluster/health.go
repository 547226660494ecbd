//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func connect(kubeconfig string, timeout time.Duration) (*kubernetes.Clientset, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout, config.QPS = timeout, -1
	return kubernetes.NewForConfig(config)
}

// await returns once the supervisor has seen the service answer, or with the end of its log.
func (c cluster) await(s service) error {
	err := poll(patience, func() error {
		if _, err := c.pid(); err != nil {
			return err
		}
		if !exists(c.path("serving", s.name)) {
			return fmt.Errorf("%s did not start within %s", s.name, patience)
		}
		return nil
	})
	if errors.Is(err, errNotRunning) {
		return fmt.Errorf("the node stopped%s", c.endOfLog("node"))
	}
	if err != nil {
		return fmt.Errorf("%w%s", err, c.endOfLog(s.name))
	}
	return nil
}

func (c cluster) endOfLog(name string) string {
	path := c.path("logs", name+".log")
	log, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Sprintf(". The end of %s:\n%s", path, strings.Join(lines[max(0, len(lines)-15):], "\n"))
}

func (c cluster) awaitSchedulable() error {
	client, err := connect(c.path("kubeconfig"), 30*time.Second)
	if err != nil {
		return err
	}
	return poll(patience, func() error {
		node, err := client.CoreV1().Nodes().Get(context.Background(), nodeName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		ready := slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
		})
		if !ready || len(node.Spec.Taints) > 0 {
			return fmt.Errorf("the node is not ready: taints %v, conditions %v", node.Spec.Taints, node.Status.Conditions)
		}
		_, err = client.CoreV1().ServiceAccounts("default").Get(context.Background(), "default", metav1.GetOptions{})
		return err
	})
}

func (c cluster) status() error {
	if _, err := c.pid(); err != nil {
		return err
	}
	for _, s := range services {
		state := "starting"
		if exists(c.path("stopped", s.name)) {
			state = "stopped"
		} else if exists(c.path("serving", s.name)) {
			state = "serving"
		}
		fmt.Printf("%-24s %s\n", s.name, state)
	}
	return nil
}

// setRunning asks the supervisor, through a marker file, to stop or start a service, and waits for it.
func (c cluster) setRunning(names []string, running bool) error {
	if _, err := c.pid(); err != nil {
		return err
	}
	index := slices.IndexFunc(services, func(s service) bool { return slices.Equal(names, []string{s.name}) })
	if index < 0 {
		return fmt.Errorf("name one service from `hack/cluster.sh status`, not %q", strings.Join(names, " "))
	}
	s := services[index]
	if running {
		if err := os.RemoveAll(c.path("stopped", s.name)); err != nil {
			return err
		}
		return c.await(s)
	}
	if err := os.WriteFile(c.path("stopped", s.name), nil, 0o600); err != nil {
		return err
	}
	return poll(patience, func() error {
		if exists(c.path("serving", s.name)) {
			return fmt.Errorf("%s did not stop", s.name)
		}
		return nil
	})
}
