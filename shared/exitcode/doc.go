// Package exitcode turns an ended pod into a verdict: who ended, with which code or signal,
// and whose fault that is.
package exitcode
