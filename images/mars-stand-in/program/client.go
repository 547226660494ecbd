package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"time"
)

// lastTerm ends the series 1 + 2 + ... that the workers add up between them.
const lastTerm = 1000

func runClient(web string, wanted int) error {
	var ready nodes
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(heartbeat) {
		ready = nodes{}
		err := get(web+"/api/cluster/nodes?role=1", &ready)
		if err == nil && len(ready.Nodes) == wanted {
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s lists %d of %d workers (last error: %v)", web, len(ready.Nodes), wanted, err) //nolint:errorlint // err may be nil
		}
	}
	total := 0
	for i, endpoint := range slices.Sorted(maps.Keys(ready.Nodes)) {
		var part int
		if err := get(fmt.Sprintf("http://%s/?first=%d&step=%d", ready.Nodes[endpoint].Pool, i+1, wanted), &part); err != nil {
			return err
		}
		log.Printf("worker %s computed %d", endpoint, part)
		total += part
	}
	log.Printf("%d workers, found through %s, say that 1 + ... + %d = %d", wanted, web, lastTerm, total)
	return nil
}
