package controllers

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// The reason is no label, since a converter can make one up.
var finishedJobs = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "quintet_modeljobs_finished_total", Help: "ModelJobs that succeeded or failed.",
}, []string{"namespace", "phase"})

func init() { metrics.Registry.MustRegister(finishedJobs) }
