package operator

import (
	"flag"
	"strconv"

	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// bindLogging adds zap's flags and klog's, because the replaced projects pass one set or the other.
// The returned function starts one logger for both.
func bindLogging(flags *flag.FlagSet) (start func()) {
	options := zap.Options{StacktraceLevel: zapcore.PanicLevel}
	options.BindFlags(flags)
	klog.InitFlags(flags)
	return func() {
		verbosity, _ := strconv.ParseInt(flags.Lookup("v").Value.String(), 10, 8)
		if verbosity > 0 && options.Level == nil {
			options.Level = zapcore.Level(-verbosity)
		}
		logger := zap.New(zap.UseFlagOptions(&options))
		ctrl.SetLogger(logger)
		klog.SetLogger(logger)
	}
}
