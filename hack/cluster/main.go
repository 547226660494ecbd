//go:build linux

// Command cluster runs a real one-node Kubernetes in private namespaces. Call it through hack/cluster.sh.
//
// "up" starts "init" as the first process of new namespaces, and "init" starts "node", which sets them up
// and supervises the services. Killing "init" therefore ends every process, mount and network device.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		if !errors.Is(err, errQuiet) {
			fmt.Fprintln(os.Stderr, "error:", err)
		}
		os.Exit(1)
	}
}

// errQuiet is an answer of "no", which needs no message.
var errQuiet = errors.New("no")

func run(args []string) error {
	cache := os.Getenv("QUINTET_CACHE")
	if len(args) == 0 || cache == "" {
		return errors.New("run this through hack/cluster.sh")
	}
	cache, err := filepath.Abs(cache)
	if err != nil {
		return err
	}
	c := cluster{cache: cache}
	switch verb, rest := args[0], args[1:]; verb {
	case "up":
		return c.up()
	case "finish":
		return c.finish()
	case "ready":
		return c.ready()
	case "down":
		return c.down()
	case "status":
		return c.status()
	case "stop", "start":
		return c.setRunning(rest, verb == "start")
	case "exec":
		return c.enter([]string{"--net"}, rest)
	case "ctr":
		return c.enter([]string{"--net", "--mount", "--pid"}, append([]string{packagesDir + "/usr/bin/ctr", "--namespace=k8s.io"}, rest...))
	case "init":
		return runInit()
	case "node":
		return runNode(c)
	default:
		return fmt.Errorf("unknown command %q", verb)
	}
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "==> "+format+"\n", args...) }

// poll calls check until it succeeds, and returns its last error if time runs out.
func poll(timeout time.Duration, check func() error) error {
	deadline := time.Now().Add(timeout)
	for {
		err := check()
		if err == nil || errors.Is(err, errNotRunning) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
