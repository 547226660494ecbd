// Command seldon-operator serves Models, Pipelines and Experiments.
package main

import (
	"context"
	"flag"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/quintet-ml/quintet/seldon-operator/controllers"
	"github.com/quintet-ml/quintet/shared/operator"
)

func main() {
	options := controllers.DefaultOptions()
	operator.Operator{
		Name:        "seldon-operator",
		AddToScheme: controllers.AddToScheme,
		Flags:       func(flags *flag.FlagSet, _ *operator.Options) { options.Bind(flags) },
		Setup: func(_ context.Context, mgr ctrl.Manager, common operator.Options) error {
			options.Namespace, options.PodNamespace = common.Namespace, common.PodNamespace
			reconcilers, err := controllers.New(mgr, options)
			if err != nil {
				return err
			}
			return reconcilers.SetupWithManager(mgr)
		},
	}.Main()
}
