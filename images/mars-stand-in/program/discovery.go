package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

type address struct{ host, port string }

func (a address) endpoint() string { return net.JoinHostPort(a.host, a.port) }

// process is what a Mars process without arguments knows of itself and its cluster.
type process struct {
	address
	schedulers []string
}

// discover follows Mars 0.6 if older is set, and Mars 0.10 otherwise.
func discover(env func(string) string, older bool) (process, error) {
	p := process{address: address{cmp.Or(env("MARS_BIND_HOST"), env("MARS_CONTAINER_IP")), env("MARS_BIND_PORT")}}
	if text := env("MARS_TASK_DETAIL"); text != "" {
		var detail struct {
			Cluster map[string][]string
			Task    struct {
				Type  string
				Index int
			}
		}
		if err := json.Unmarshal([]byte(text), &detail); err != nil {
			return p, fmt.Errorf("MARS_TASK_DETAIL: %w", err)
		}
		key := "supervisor"
		if older {
			key = "scheduler"
		}
		if p.schedulers = detail.Cluster[key]; len(p.schedulers) == 0 {
			return p, fmt.Errorf("MARS_TASK_DETAIL lacks cluster.%s", key)
		}
		// Mars 0.10 prefers its entry in the list to every variable, and takes all of it as a host.
		if !older || p.host == "" {
			peers := detail.Cluster[detail.Task.Type]
			if detail.Task.Index < 0 || detail.Task.Index >= len(peers) {
				return p, fmt.Errorf("MARS_TASK_DETAIL lacks cluster.%s[%d]", detail.Task.Type, detail.Task.Index)
			}
			p.host = peers[detail.Task.Index]
		}
	}
	if ip := net.ParseIP(p.host); ip == nil || ip.IsUnspecified() {
		return p, fmt.Errorf("peers can't reach the bind host %q", p.host)
	}
	if p.port == "" {
		return p, errors.New("without MARS_BIND_PORT, the port would be random")
	}
	return p, nil
}

// checkResources fails on the settings with which a Mars worker would crash or do no work.
func checkResources(env func(string) string) error {
	for _, name := range []string{"MARS_CPU_TOTAL", "MARS_MEMORY_TOTAL"} {
		if amount, _ := strconv.ParseFloat(env(name), 64); env(name) != "" && amount <= 0 {
			return fmt.Errorf("%s is %q", name, env(name))
		}
	}
	if env("MARS_MEM_USE_CGROUP_STAT") == "1" {
		if _, err := os.Stat("/sys/fs/cgroup/memory/memory.stat"); err != nil {
			return fmt.Errorf("MARS_MEM_USE_CGROUP_STAT needs cgroup v1: %w", err)
		}
	}
	if folders := env("MARS_SPILL_DIRS"); folders != "" {
		for folder := range strings.SplitSeq(folders, ":") {
			if err := os.WriteFile(folder+"/spilled", nil, 0o600); err != nil {
				return fmt.Errorf("MARS_SPILL_DIRS: %w", err)
			}
		}
	}
	if size := env("MARS_CACHE_MEM_SIZE"); size != "" {
		wanted, err := strconv.ParseUint(size, 10, 64)
		var shared syscall.Statfs_t
		if err := errors.Join(err, syscall.Statfs("/dev/shm", &shared)); err != nil {
			return fmt.Errorf("MARS_CACHE_MEM_SIZE: %w", err)
		}
		if available := shared.Blocks * uint64(shared.Bsize); available < wanted {
			return fmt.Errorf("the cache of %d bytes doesn't fit the %d of /dev/shm", wanted, available)
		}
	}
	return nil
}
