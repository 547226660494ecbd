//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Inside the node, the cache appears at these short paths, wherever the clone is.
const (
	stateDir    = "/run/node/state"
	packagesDir = "/run/node/packages"
	toolsDir    = "/run/node/bin"
)

var tools = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "coredns"}

// kubelet sets these for the whole machine, so it gets private files in their place.
var machineSysctls = []string{
	"vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
	"kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes",
}

// runInit is the first process of the namespaces. It reaps orphans for as long as the node runs.
func runInit() error {
	if os.Getpid() != 1 {
		return errors.New("init runs only in namespaces of its own")
	}
	// The byte comes once we are in our cgroups, which then become the top of the cgroup namespace.
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	node := exec.Command("/proc/self/exe", "node")
	node.Args[0] = "local-cluster"
	node.Stdout, node.Stderr, node.ExtraFiles = os.Stdout, os.Stderr, inheritedPorts()
	node.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWCGROUP}
	if err := node.Start(); err != nil {
		return err
	}
	for {
		if pid, _ := syscall.Wait4(-1, nil, 0, nil); pid == node.Process.Pid {
			return errQuiet
		}
	}
}

func runNode(c cluster) error {
	if os.Getppid() != 1 || os.Getpid() > 100 {
		return errors.New("node runs only as the child of init")
	}
	for _, step := range []func() error{forwardPorts, c.mountFiles, mountCgroups, maskSysctls, shareMounts, setEnvironment, setUpNetwork} {
		if err := step(); err != nil {
			return err
		}
	}
	failed := make(chan error)
	for _, s := range services {
		go func() { failed <- s.supervise() }()
	}
	go func() { failed <- runAddons() }()
	return <-failed
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := syscall.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}

func (c cluster) mountFiles() error {
	if err := mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return err
	}
	sources := map[string]string{
		stateDir: c.path(), packagesDir: filepath.Join(c.cache, "node-packages"),
		"/var/lib": c.path("var-lib"), "/var/log": c.path("var-log"), "/etc/hosts": c.path("config", "hosts"),
	}
	for _, tool := range tools {
		sources[filepath.Join(toolsDir, tool)] = filepath.Join(c.cache, "bin", tool)
	}
	// Open all sources first: the cache may be beneath a folder that is about to be covered.
	opened := map[string]*os.File{}
	for target, source := range sources {
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		opened[target] = file
	}
	if err := errors.Join(mount("proc", "/proc", "proc", 0, ""), mount("tmpfs", "/run", "tmpfs", 0, "mode=755")); err != nil {
		return err
	}
	for target, source := range opened {
		if err := bind(source, target); err != nil {
			return err
		}
	}
	return nil
}

func bind(source *os.File, target string) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	switch {
	case exists(target):
	case info.IsDir():
		err = os.MkdirAll(target, 0o755)
	default:
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return mount(fmt.Sprintf("/proc/self/fd/%d", source.Fd()), target, "", syscall.MS_BIND, "")
}

func maskSysctls() error {
	for _, name := range machineSysctls {
		sysctl, private := "/proc/sys/"+name, "/run/node/"+strings.ReplaceAll(name, "/", ".")
		value, err := os.ReadFile(sysctl)
		if err != nil {
			continue
		}
		if err := errors.Join(os.WriteFile(private, value, 0o644), mount(private, sysctl, "", syscall.MS_BIND, "")); err != nil {
			return err
		}
	}
	return nil
}

// shareMounts lets volumes propagate to containers. The link to the machine's mounts was cut before.
func shareMounts() error { return mount("", "/", "", syscall.MS_REC|syscall.MS_SHARED, "") }

func setEnvironment() error {
	path := []string{toolsDir}
	for _, root := range []string{packagesDir, ""} {
		path = append(path, root+"/usr/sbin", root+"/usr/bin", root+"/sbin", root+"/bin")
	}
	libraries, _ := filepath.Glob(packagesDir + "/usr/lib/*-linux-gnu")
	older, _ := filepath.Glob(packagesDir + "/lib/*-linux-gnu")
	return errors.Join(
		os.Setenv("PATH", strings.Join(path, ":")),
		os.Setenv("LD_LIBRARY_PATH", strings.Join(append(libraries, older...), ":")),
		os.Setenv("HOME", "/var/lib/home"),
		os.Setenv("TMPDIR", "/run/node"),
		syscall.Sethostname([]byte(nodeName)),
	)
}

// setUpNetwork gives the node its addresses and a default route, on a bridge that leads nowhere.
func setUpNetwork() error {
	ip := exec.Command("ip", "-batch", stateDir+"/config/network")
	if output, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("setting up the node's network: %w: %s", err, output)
	}
	return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0)
}
