package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ml/quintet/internal/cluster"
	"github.com/quintet-ml/quintet/internal/terminal"
	"github.com/quintet-ml/quintet/shared/conditions"
)

const pollEvery = 500 * time.Millisecond

func (p *plugin) wait() *cobra.Command {
	var goal string
	var timeout time.Duration
	command := p.onResource("wait", "Wait until a job succeeds or a served resource is ready", kindsWhere(func(k cluster.Kind) bool { return k.Goal != "" }),
		func(ctx context.Context, client *cluster.Client, r cluster.Resource) error {
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			r, err := p.await(ctx, client, r, cmp.Or(strings.TrimPrefix(goal, "condition="), r.Kind.Goal))
			return cmp.Or(p.print(summarize(r), func() error { return nil }), err)
		})
	command.Flags().StringVar(&goal, "for", "", "The condition to wait for, such as Running. Default: Succeeded or Ready")
	command.Flags().DurationVar(&timeout, "timeout", 0, "Give up after this long. Default: never")
	return command
}

func (p *plugin) await(ctx context.Context, client *cluster.Client, r cluster.Resource, goal string) (cluster.Resource, error) {
	for reported := ""; ; {
		state := r.State()
		line := r.String() + " " + state.State
		if !isFine(state) && state.Message != "" {
			line += ": " + state.Message
		}
		if line != reported && p.format == "" {
			terminal.Printf(p.out, "%s\n", terminal.Line(line))
		}
		reported = line
		switch {
		case slices.ContainsFunc(r.Conditions(), func(c conditions.Job) bool {
			return strings.EqualFold(c.Type, goal) && c.Status == metav1.ConditionTrue
		}),
			state.State == conditions.Succeeded && strings.EqualFold(goal, conditions.Running):
			return r, nil
		case state.State == conditions.Failed || r.HasEnded():
			return r, fmt.Errorf("waiting for %s to be %s %w; see kubectl quintet why %[1]s", r, goal, errFailed)
		}
		select {
		case <-ctx.Done():
			return r, fmt.Errorf("%w while %s was %s", errTimeout, r, state.State)
		case <-time.After(pollEvery):
		}
		// Any other error may be an API server that is restarting.
		if current, err := client.Get(ctx, r.Kind, r.GetName()); err == nil {
			r = current
		} else if errors.Is(err, cluster.ErrNotFound) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return r, err
		}
	}
}
