.PHONY: bench bench-jobs bench-startup

bench: bench-jobs bench-startup ## Run every benchmark; see docs/performance.md

bench-jobs: ## Measure the job operators beside Kubeflow's (BENCHFLAGS=-help for its options)
	@hack/bench-jobs.sh $(BENCHFLAGS)

bench-startup: ## Measure the time from apply to the first collective call on real pods, beside Kubeflow's operators
	@hack/e2e.sh bench startup
