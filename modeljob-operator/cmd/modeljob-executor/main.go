// Command modeljob-executor runs a step of a ModelJob's pod. The operator writes its arguments.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/quintet-ml/quintet/modeljob-operator/internal/executor"
	"github.com/quintet-ml/quintet/shared/version"
)

func main() {
	step := &executor.Executor{Log: os.Stdout}
	flag.StringVar(&step.Root, "root", "", "A folder that holds the pod's /models, to run a step outside a pod.")
	outcomeFile := flag.String("outcome", "/dev/termination-log", "Where to write the outcome, as JSON.")
	showVersion := flag.Bool("version", false, "Print the version and exit.")
	flag.Parse()
	if *showVersion {
		fmt.Println("modeljob-executor", version.String())
		return
	}
	if flag.NArg() != 2 || json.Unmarshal([]byte(flag.Arg(1)), &step.Task) != nil || (step.Source == nil) == (step.Volume == nil) {
		fmt.Fprintln(os.Stderr, "usage: modeljob-executor [FLAG...] fetch|publish TASK_AS_JSON")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	outcome, status := step.Run(ctx, flag.Arg(0))
	stop()
	if file, err := os.Create(*outcomeFile); err != nil {
		fmt.Fprintln(os.Stderr, "the outcome is lost:", err)
	} else {
		encoder := json.NewEncoder(file)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(outcome)
		file.Close()
	}
	os.Exit(status)
}
