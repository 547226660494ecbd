// Package artifacttest runs an in-memory OCI registry on loopback, with TLS, a login and faults on demand.
package artifacttest

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/quintet-ml/quintet/shared/artifact"
)

// The login that every Registry demands.
const (
	Username = "tester"
	Password = "s3cret-for-tests"
)

// Interceptor answers a request itself, or passes it to the registry as next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Registry is a running registry.
type Registry struct {
	Host string
	// CA is its certificate, as PEM.
	CA []byte

	mu          sync.Mutex
	interceptor Interceptor
	requests    []string
}

// Start runs a registry until the test ends. It takes a *testing.T or GinkgoT().
func Start(t interface{ Cleanup(func()) }) *Registry {
	quiet := log.New(io.Discard, "", 0)
	store := registry.New(registry.Logger(quiet))
	r := &Registry{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if username, password, _ := request.BasicAuth(); username != Username || password != Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.mu.Lock()
		interceptor := r.interceptor
		r.requests = append(r.requests, request.Method+" "+request.URL.Path)
		r.mu.Unlock()
		if interceptor != nil {
			interceptor(w, request, store)
		} else {
			store.ServeHTTP(w, request)
		}
	}))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	r.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return r
}

// Client returns a client that trusts the registry and has its login.
func (r *Registry) Client() *artifact.Client {
	return &artifact.Client{CA: r.CA, RetryFor: time.Minute, Credentials: artifact.Credentials{r.Host: {Username: Username, Password: Password}}}
}

// Intercept sends later requests, once logged in, through an Interceptor. Nil ends that.
func (r *Registry) Intercept(interceptor Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.interceptor = interceptor
}

// Requests lists the logged-in requests so far as "METHOD path".
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}
