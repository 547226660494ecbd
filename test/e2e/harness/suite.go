//go:build e2e

// Package harness is what the end-to-end suites share. Its helpers fail the running spec instead of returning errors.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Patience is how long Eventually waits. Nothing should take that long, even on a loaded machine.
const Patience = 5 * time.Minute

// Slow marks specs that `make e2e-slow` runs and `make e2e` doesn't.
var Slow = Label("slow")

// Run runs the suite. It refuses to outside hack/e2e.sh, which is what keeps tests off the user's current cluster.
func Run(t *testing.T, name string) {
	if os.Getenv("QUINTET_E2E") == "" {
		t.Fatal("run the end-to-end suites with make e2e, or make e2e-NAME")
	}
	log.SetLogger(GinkgoLogr)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(Patience)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(500 * time.Millisecond)
	RunSpecs(t, name)
}

// Path resolves a path from the top of the repository. An absolute one stays as it is.
func Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(os.Getenv("QUINTET_ROOT"), path)
}

// Config reaches the cluster as its administrator.
var Config = sync.OnceValue(func() *rest.Config {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	return config
})

// Client knows the built-in kinds, and any other as unstructured.
var Client = sync.OnceValue(func() client.Client {
	c, err := client.New(Config(), client.Options{})
	Expect(err).NotTo(HaveOccurred())
	return c
})

// Clientset is for logs, evictions and the like.
var Clientset = sync.OnceValue(func() *kubernetes.Clientset { return kubernetes.NewForConfigOrDie(Config()) })

// Command runs a program at the top of the repository and returns its standard output.
func Command(name string, args ...string) string {
	GinkgoHelper()
	output, err := run("", GinkgoWriter, name, args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// TryCommand is Command for a program that may fail. The error holds its standard error.
func TryCommand(name string, args ...string) (string, error) {
	return run("", io.Discard, name, args...)
}

func run(input string, progress io.Writer, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Stdin, command.Stderr = Path("."), strings.NewReader(input), io.MultiWriter(&stderr, progress)
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return string(output), err
}
