.PHONY: bench bench-modeljob fuzz-modeljob

bench: bench-modeljob

bench-modeljob: ## Measure the executor's memory and packing speed (needs 8 GiB of free disk)
	@go -C modeljob-operator/bench test -tags bench -timeout 30m

fuzz-modeljob: ## Fuzz each model parser for FUZZTIME (default 30s)
	@for package in ./modeljob-operator/internal/inspect ./shared/artifact; do \
	  for target in $$(go test -list '^Fuzz' $$package | grep ^Fuzz); do \
	    echo "==> $$target"; go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(or $(FUZZTIME),30s) -fuzzminimizetime 5x; \
	  done; \
	done
