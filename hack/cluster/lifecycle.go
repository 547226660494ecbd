//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience bounds every wait. It is long because compilers often share the machine.
const patience = 5 * time.Minute

var errNotRunning = errors.New("the local cluster is not running: make cluster-up")

// cluster is the view from outside the namespaces. All its state is in one folder of the cache.
type cluster struct{ cache string }

func (c cluster) path(elements ...string) string {
	return filepath.Join(append([]string{c.cache, "cluster"}, elements...)...)
}

func (c cluster) up() error {
	// A reboot or an interrupted start leaves a folder that is of no use.
	if err := c.down(); err != nil {
		return err
	}
	say("Starting the node")
	if err := os.Mkdir(c.path(), 0o700); err != nil {
		return err
	}
	ports, err := listenOnLoopback()
	if err != nil {
		return err
	}
	if err := c.configure(ports); err != nil {
		return err
	}
	if err := c.spawn(ports); err != nil {
		return err
	}
	for _, service := range services {
		if err := c.await(service); err != nil {
			return err
		}
	}
	return nil
}

// finish completes a cluster whose registry holds the pause image.
func (c cluster) finish() error {
	say("Waiting for the node to take pods")
	if err := c.awaitSchedulable(); err != nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, c.path("logs"))
	}
	return os.WriteFile(c.path("ready"), nil, 0o600)
}

func (c cluster) ready() error {
	if _, err := c.pid(); err != nil || !exists(c.path("ready")) {
		return errQuiet
	}
	return nil
}

func (c cluster) spawn(ports loopbackPorts) error {
	groups, err := planCgroups("/", fmt.Sprintf("quintet-%d", os.Getpid()))
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path("cgroups"), []byte(strings.Join(groups, "\n")), 0o600); err != nil {
		return err
	}
	log, err := os.Create(c.path("logs", "node.log"))
	if err != nil {
		return err
	}
	defer log.Close()

	first := exec.Command("/proc/self/exe", "init")
	first.Args[0] = "local-cluster"
	first.Dir = "/"
	first.Env = []string{"QUINTET_CACHE=" + c.cache}
	first.Stdout, first.Stderr = log, log
	first.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	if first.ExtraFiles, err = ports.files(); err != nil {
		return err
	}
	proceed, err := first.StdinPipe()
	if err != nil {
		return err
	}
	defer proceed.Close()
	if err := first.Start(); err != nil {
		return fmt.Errorf("this machine doesn't let root make namespaces (a container must be privileged): %w", err)
	}
	pid := first.Process.Pid
	if err := os.WriteFile(c.path("process"), fmt.Appendf(nil, "%d %s", pid, birth(pid)), 0o600); err != nil {
		return err
	}
	if err := joinCgroups(groups, pid); err != nil {
		return err
	}
	_, err = proceed.Write([]byte{1})
	return err
}

// birth tells a live process from any other that has had, or will have, its id. It is empty for a dead one.
func birth(pid int) string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ""
	}
	const state, startTime = 0, 19 // counted from the field after the name
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if fields[state] == "Z" {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(boot)) + "/" + fields[startTime]
}

func (c cluster) pid() (int, error) {
	record, _ := os.ReadFile(c.path("process"))
	var pid int
	var born string
	if _, err := fmt.Sscan(string(record), &pid, &born); err != nil || birth(pid) != born {
		return 0, errNotRunning
	}
	return pid, nil
}

func (c cluster) down() error {
	if pid, err := c.pid(); err == nil {
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			return err
		}
	}
	// A cgroup can be removed only once its processes are gone, so this also waits for them.
	groups, _ := os.ReadFile(c.path("cgroups"))
	for group := range strings.Lines(string(groups)) {
		if err := poll(patience, func() error { return removeCgroup(strings.TrimSuffix(group, "\n")) }); err != nil {
			return err
		}
	}
	return os.RemoveAll(c.path())
}

// enter replaces this process with a command in some of the node's namespaces.
func (c cluster) enter(namespaces, command []string) error {
	pid, err := c.pid()
	if err != nil {
		return err
	}
	if len(command) == 0 {
		return errors.New("name a command to run")
	}
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return err
	}
	args := append([]string{"nsenter", "--target", strconv.Itoa(pid)}, namespaces...)
	return syscall.Exec(nsenter, append(append(args, "--"), command...), os.Environ())
}
