package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"
)

const heartbeat = 500 * time.Millisecond

var client = http.Client{Timeout: 10 * time.Second}

func get(url string, answer any) error {
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func answer(w http.ResponseWriter, value any) { _ = json.NewEncoder(w).Encode(value) }

// serve listens before it returns, and reports a later failure on the channel.
func serve(endpoint string, handler http.Handler, failed chan<- error) (string, error) {
	listener, err := net.Listen("tcp", endpoint)
	if err != nil {
		return "", err
	}
	go func() { failed <- http.Serve(listener, handler) }()
	return listener.Addr().String(), nil
}

// nodes has the shape of Mars's answer to /api/cluster/nodes. A status of 1 is ready.
type nodes struct {
	Nodes map[string]node `json:"nodes"`
}

type node struct {
	Status int `json:"status"`
	// Pool is a random port of the worker. Mars's processes have those too, and no Service covers them.
	Pool string `json:"pool"`
	seen time.Time
}

func runScheduler(endpoints ...string) error {
	var mutex sync.Mutex
	workers := map[string]node{}
	routes := http.NewServeMux()
	routes.HandleFunc("/register", func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if _, known := workers[r.FormValue("endpoint")]; !known {
			log.Printf("worker %s joined", r.FormValue("endpoint"))
		}
		workers[r.FormValue("endpoint")] = node{Status: 1, Pool: r.FormValue("pool"), seen: time.Now()}
		answer(w, true)
	})
	routes.HandleFunc("/api/cluster/nodes", func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		for endpoint, worker := range workers {
			if time.Since(worker.seen) > 10*heartbeat {
				delete(workers, endpoint)
			}
		}
		answer(w, nodes{workers})
	})
	failed := make(chan error)
	for _, endpoint := range endpoints {
		bound, err := serve(endpoint, routes, failed)
		if err != nil {
			return err
		}
		log.Printf("scheduler listens at %s", bound)
	}
	return <-failed
}

var errNoScheduler = errors.New("no scheduler is known: Mars would ask for --supervisors or --schedulers")

func runWeb(self process) error {
	if len(self.schedulers) == 0 {
		return errNoScheduler
	}
	log.Printf("web service at %s, for the scheduler %s", self.endpoint(), self.schedulers[0])
	return http.ListenAndServe(self.endpoint(), httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: self.schedulers[0]}))
}

func runWorker(self process) error {
	if len(self.schedulers) == 0 {
		return errNoScheduler
	}
	if err := checkResources(os.Getenv); err != nil {
		return err
	}
	sum := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		first, _ := strconv.Atoi(r.FormValue("first"))
		step, _ := strconv.Atoi(r.FormValue("step"))
		total := 0
		for i := first; i <= lastTerm; i += max(step, 1) {
			total += i
		}
		answer(w, total)
	})
	failed := make(chan error)
	_, err := serve(self.endpoint(), sum, failed)
	pool, poolErr := serve(address{self.host, "0"}.endpoint(), sum, failed)
	if err := errors.Join(err, poolErr); err != nil {
		return err
	}
	log.Printf("worker at %s, for the schedulers %v", self.endpoint(), self.schedulers)
	query := url.Values{"endpoint": {self.endpoint()}, "pool": {pool}}.Encode()
	for first := true; ; first = false {
		for _, scheduler := range self.schedulers {
			if err := get("http://"+scheduler+"/register?"+query, new(bool)); err != nil && first {
				return fmt.Errorf("a Mars worker hangs for good if its scheduler doesn't answer the first call: %w", err)
			}
		}
		select {
		case err := <-failed:
			return err
		case <-time.After(heartbeat):
		}
	}
}
