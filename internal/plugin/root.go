// Package plugin holds the commands of kubectl quintet.
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/quintet-ml/quintet/internal/cluster"
	"github.com/quintet-ml/quintet/internal/terminal"
	"github.com/quintet-ml/quintet/shared/artifact"
	"github.com/quintet-ml/quintet/shared/version"
)

// The exit statuses besides 0.
const (
	exitError    = 1
	exitFailed   = 2
	exitTimeout  = 3
	exitNotFound = 4
)

var (
	errFailed  = errors.New("failed")
	errTimeout = errors.New("timed out")
	// errFailedQuietly sets the exit status after the failure has been shown.
	errFailedQuietly = fmt.Errorf("%w", errFailed)
)

type plugin struct {
	in          io.Reader
	out, errOut io.Writer
	rules       *clientcmd.ClientConfigLoadingRules
	overrides   clientcmd.ConfigOverrides
	format      string
}

// Run runs one command, and returns its exit status.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	p := &plugin{in: in, out: out, errOut: errOut, rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	root := p.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err != nil && !errors.Is(err, errFailedQuietly) && ctx.Err() == nil {
		terminal.Printf(errOut, "error: %v\n", err)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return exitFailed
	case errors.Is(err, errTimeout):
		return exitTimeout
	case errors.Is(err, cluster.ErrNotFound), errors.Is(err, artifact.ErrNotFound):
		return exitNotFound
	}
	return exitError
}

func (p *plugin) root() *cobra.Command {
	root := &cobra.Command{
		Use: "kubectl-quintet", Short: "Look after training jobs, model jobs and served models",
		Long: `Look after training jobs, model jobs and served models.

A RESOURCE is KIND/NAME, KIND NAME, or a NAME that only one resource has.
Exit statuses: 0 fine, 1 error, 2 the resource or request failed, 3 timed out, 4 not found.`,
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl quintet"},
		Version:     version.String(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if p.format = strings.ToLower(p.format); !slices.Contains([]string{"", "json", "yaml"}, p.format) {
				return fmt.Errorf("--output takes json or yaml, not %q", p.format)
			}
			return nil
		},
	}
	root.SetOut(p.out)
	root.SetErr(p.errOut)
	flags := root.PersistentFlags()
	flags.StringVar(&p.rules.ExplicitPath, "kubeconfig", "", "Path of the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&p.overrides, flags, names)
	flags.StringVarP(&p.format, "output", "o", "", "json or yaml, in place of text")
	cobra.CheckErr(root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp)))
	root.AddCommand(p.get(), p.status(), p.why(), p.logs(), p.wait(), p.setSuspended(true), p.setSuspended(false), p.model(), p.infer())
	return root
}

func (p *plugin) connect() (*cluster.Client, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(p.rules, &p.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to talk to: set $KUBECONFIG or pass --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	config.UserAgent = "kubectl-quintet/" + version.String()
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, err
	}
	return cluster.Connect(config, namespace)
}

// onResource makes a command that takes a RESOURCE of one of the kinds.
func (p *plugin) onResource(verb, short string, kinds []cluster.Kind, run func(context.Context, *cluster.Client, cluster.Resource) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " RESOURCE", Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return fmt.Errorf("%s takes one resource: KIND/NAME, KIND NAME or NAME", verb)
			}
			return nil
		},
		ValidArgsFunction: func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return p.complete(command.Context(), kinds, typed), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			client, err := p.connect()
			if err != nil {
				return err
			}
			resource, err := client.Find(command.Context(), kinds, args)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(kinds, func(k cluster.Kind) bool { return k.Name == resource.Kind.Name }) {
				return fmt.Errorf("%s doesn't apply to a %s", verb, resource.Kind.Name)
			}
			return run(command.Context(), client, resource)
		},
	}
}

func (p *plugin) complete(ctx context.Context, kinds []cluster.Kind, typed string) []string {
	client, err := p.connect()
	if err != nil {
		return nil
	}
	all, _, _ := client.List(ctx, kinds, metav1.ListOptions{})
	var names []string
	for _, resource := range all {
		if strings.HasPrefix(resource.String(), typed) {
			names = append(names, resource.String())
		}
	}
	return names
}

func kindsWhere(wanted func(cluster.Kind) bool) []cluster.Kind {
	return slices.DeleteFunc(slices.Clone(cluster.Kinds), func(k cluster.Kind) bool { return !wanted(k) })
}

// print writes a value in the format that was asked for, or calls asText.
func (p *plugin) print(value any, asText func() error) error {
	if p.format == "" {
		return asText()
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	if p.format == "yaml" {
		encoded, err = yaml.Marshal(value)
	}
	if err == nil {
		terminal.Printf(p.out, "%s\n", strings.TrimSuffix(string(encoded), "\n"))
	}
	return err
}
