.PHONY: build install
build: ## Build every binary as bin/NAME
	@hack/build.sh bin

install: ## Install every binary into GOBIN
	@hack/build.sh "$$(go env GOBIN | grep . || echo "$$(go env GOPATH | cut -d: -f1)/bin")"
