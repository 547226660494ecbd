// Command modeljob-operator runs ModelJobs.
package main

import (
	"context"
	"flag"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/quintet-ml/quintet/modeljob-operator/api/v1alpha1"
	"github.com/quintet-ml/quintet/modeljob-operator/controllers"
	"github.com/quintet-ml/quintet/shared/operator"
)

func main() {
	reconciler := &controllers.ModelJobReconciler{Settings: controllers.SettingsFromEnv()}
	operator.Operator{
		Name:        "modeljob-operator",
		AddToScheme: v1alpha1.AddToScheme,
		Flags: func(flags *flag.FlagSet, options *operator.Options) {
			reconciler.Settings.BindFlags(flags)
			flags.StringVar(&options.MetricsAddress, "metrics-addr", options.MetricsAddress, "Klever's name for --metrics-bind-address.")
			flags.BoolVar(&options.LeaderElect, "enable-leader-election", options.LeaderElect, "Klever's name for --leader-elect.")
		},
		Setup: func(_ context.Context, mgr ctrl.Manager, options operator.Options) error {
			reconciler.Namespace = options.Namespace
			if reconciler.Settings.ImageConfigNamespace == "" {
				reconciler.Settings.ImageConfigNamespace = options.PodNamespace
			}
			return reconciler.SetupWithManager(mgr)
		},
	}.Main()
}
