.PHONY: bench bench-jobs

bench: bench-jobs ## Run every benchmark; see docs/performance.md

bench-jobs: ## Measure the job operators beside Kubeflow's (BENCHFLAGS=-help for its options)
	@hack/bench-jobs.sh $(BENCHFLAGS)
