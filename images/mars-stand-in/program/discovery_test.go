package main

import (
	"strings"
	"testing"
)

func TestDiscoveryFailsWhereMarsDoes(t *testing.T) {
	for name, c := range map[string]struct{ detail, problem string }{
		"KubeDL's JSON": {`{"cluster":{"scheduler":["s:1"]},"task":{"type":"worker","index":0}}`, "cluster.supervisor"},
		"no own entry":  {`{"cluster":{"supervisor":["s:1"]},"task":{"type":"worker","index":0}}`, "cluster.worker[0]"},
		"host and port": {`{"cluster":{"supervisor":["s:1"]},"task":{"type":"supervisor","index":0}}`, `bind host "s:1"`},
		"what works":    {`{"cluster":{"supervisor":["s:1"],"worker":["10.0.0.2"]},"task":{"type":"worker","index":0}}`, ""},
	} {
		env := map[string]string{"MARS_TASK_DETAIL": c.detail, "MARS_CONTAINER_IP": "10.0.0.2", "MARS_BIND_PORT": "11111"}
		_, err := discover(func(name string) string { return env[name] }, false)
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: got %v, want %q", name, err, c.problem)
		}
	}
}
