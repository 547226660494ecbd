package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ml/quintet/internal/cluster"
	"github.com/quintet-ml/quintet/internal/terminal"
	"github.com/quintet-ml/quintet/shared/exitcode"
	"github.com/quintet-ml/quintet/shared/jobapi"
)

const (
	maxCauseDepth = 6
	maxLogBytes   = 64 << 10
)

type explanation struct {
	Resource string `json:"resource"`
	cluster.State
	FirstFailure *jobapi.Failure `json:"firstFailure,omitempty"`
	// Exit is the first failure's exit code in words.
	Exit string `json:"exit,omitempty"`
	// LogLines are from LogPod: the first failure's pod or, if that is gone, the last one's.
	LogPod   string   `json:"logPod,omitempty"`
	LogLines []string `json:"logLines,omitempty"`
	Advice   string   `json:"advice,omitempty"`
	// Cause explains a resource that this one depends on and that isn't well.
	Cause *explanation `json:"cause,omitempty"`
}

type explainer struct {
	client *cluster.Client
	all    []cluster.Resource
	tail   int64
}

func (p *plugin) why() *cobra.Command {
	var tail int64
	command := p.onResource("why", "Say why a resource is pending or has failed, and what to try", cluster.Kinds,
		func(ctx context.Context, client *cluster.Client, r cluster.Resource) error {
			all, _, err := client.List(ctx, cluster.Kinds, metav1.ListOptions{})
			if err != nil {
				return err
			}
			told := explainer{client, all, tail}.explain(ctx, r, 0)
			return cmp.Or(p.print(told, func() error {
				p.printExplanation(told)
				return nil
			}), exitFor(r))
		})
	command.Flags().Int64Var(&tail, "tail", 15, "How many log lines to show")
	return command
}

func (e explainer) explain(ctx context.Context, r cluster.Resource, depth int) *explanation {
	told := &explanation{Resource: r.String(), State: r.State(), FirstFailure: cmp.Or(r.Failure("firstFailure"), r.Failure("failure"))}
	if failure := told.FirstFailure; failure != nil {
		if failure.ExitCode != nil {
			told.Exit = exitcode.Describe(*failure.ExitCode)
		}
	}
	for _, failure := range []*jobapi.Failure{told.FirstFailure, r.Failure("lastFailure")} {
		if failure != nil && told.LogLines == nil {
			if told.LogLines = e.lastLines(ctx, failure); told.LogLines != nil {
				told.LogPod = failure.Pod
			}
		}
	}
	if isFine(told.State) {
		return told
	}
	for _, link := range r.Links(e.all) {
		linked, exists := link.In(e.all)
		switch {
		case !exists && link.Role != "trained by":
			told.Cause = &explanation{Resource: link.String(), State: cluster.State{State: "Missing"}, Advice: "Create it, or correct its name in " + r.String() + "."}
			return told
		case exists && depth < maxCauseDepth && !linked.Conditions().IsTrue(linked.Kind.Goal):
			told.Cause = e.explain(ctx, linked, depth+1)
			return told
		}
	}
	told.Advice = advise(r, told.State, cmp.Or(r.Failure("lastFailure"), told.FirstFailure))
	return told
}

// lastLines reads the log of the very run that failed, and not that of a pod which has replaced it.
func (e explainer) lastLines(ctx context.Context, failure *jobapi.Failure) []string {
	pods := e.client.Core.Pods(e.client.Namespace)
	pod, err := pods.Get(ctx, failure.Pod, metav1.GetOptions{})
	if err != nil || e.tail <= 0 || failure.Container == "" || !failure.Time.IsZero() && failure.Time.Before(&pod.CreationTimestamp) {
		return nil
	}
	restarted := slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(s corev1.ContainerStatus) bool {
		return s.Name == failure.Container && s.State.Terminated == nil && s.LastTerminationState.Terminated != nil
	})
	log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{
		Container: failure.Container, TailLines: &e.tail, Previous: restarted, LimitBytes: new(int64(maxLogBytes)),
	}).DoRaw(ctx)
	if err != nil || len(log) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(log), "\n"), "\n")
}

func (p *plugin) printExplanation(told *explanation) {
	headline := told.Resource + " is " + told.State.State
	if told.State.State == "Failed" || told.State.State == "Succeeded" {
		headline = told.Resource + " has " + strings.ToLower(told.State.State)
	}
	if told.Message != "" && !isFine(told.State) {
		headline += ": " + told.Message
	}
	terminal.Printf(p.out, "%s\n", terminal.Line(headline))
	if failure := told.FirstFailure; failure != nil {
		where := "pod " + failure.Pod
		if failure.Node != "" {
			where += " on node " + failure.Node
		}
		if !failure.Time.IsZero() {
			where += fmt.Sprintf(", at %s", failure.Time.UTC().Format("2006-01-02 15:04:05 UTC"))
		}
		terminal.Printf(p.out, "\nFirst failure: %s\n  %s\n", terminal.Line(where), terminal.Line(cmp.Or(failure.Message, told.Exit, failure.Reason)))
		if len(told.LogLines) > 0 {
			terminal.Printf(p.out, "\nThe last log lines of %s:\n  | %s\n", told.LogPod, strings.Join(told.LogLines, "\n  | "))
		}
	}
	if told.Advice != "" {
		terminal.Printf(p.out, "\nWhat to try: %s\n", told.Advice)
	}
	if told.Cause != nil {
		terminal.Printf(p.out, "\nThe cause: ")
		p.printExplanation(told.Cause)
	}
}
