// Package testenv gives Ginkgo suites a real API server, managers that run under a chart's own RBAC,
// a view of their traffic with faults on demand, and a stand-in for the kubelet.
package testenv
