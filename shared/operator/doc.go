// Package operator is the process around a set of controllers: flags, logging,
// the manager, leader election, probes and metrics.
package operator
