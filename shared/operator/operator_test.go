package operator_test

import (
	"context"
	"io"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quintet-ml/quintet/shared/operator"
)

func run(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := operator.Operator{Name: "example", Subcommands: map[string]operator.Subcommand{
		"echo": func(_ context.Context, args []string, out io.Writer) error {
			_, err := io.WriteString(out, args[0])
			return err
		},
	}}.Run(ctx, args, &out)
	return out.String(), err
}

var _ = DescribeTable("Without a cluster, an operator prints", func(ctx context.Context, args []string, text string) {
	Expect(run(ctx, args...)).To(ContainSubstring(text))
},
	Entry("its version, also after klog's flags", []string{"-alsologtostderr", "-v=2", "--version"}, "example "),
	Entry("its flags", []string{"--help"}, "-health-probe-bind-address"),
	Entry("what a subcommand says", []string{"echo", "--hello"}, "--hello"),
)

var _ = DescribeTable("An operator refuses", func(ctx context.Context, args, complaint string) {
	Expect(run(ctx, strings.Fields(args)...)).Error().To(MatchError(ContainSubstring(complaint)))
},
	Entry(nil, "--nope", "--help lists the flags"), Entry(nil, "--leader-elect false", "--name=false"), Entry(nil, "--workers=0", "at least 1"),
	Entry(nil, "--namespace=a,b", "one namespace"), Entry(nil, "--kubeconfig=/no/such/file", "/no/such/file"),
)

var _ = It("checks and trims a cluster domain", func() {
	Expect(operator.ClusterDomain(" .cluster.local. ")).To(Equal("cluster.local"))
	Expect(operator.ClusterDomain("$(reboot)")).Error().To(MatchError(ContainSubstring("not a DNS name")))
})
