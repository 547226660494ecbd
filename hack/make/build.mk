.PHONY: build install release
build: ## Build every binary as bin/NAME
	@hack/build.sh bin

install: ## Install every binary into GOBIN
	@hack/build.sh "$$(go env GOBIN | grep . || echo "$$(go env GOPATH | cut -d: -f1)/bin")"

release: ## Push one operator's images and chart: TAG=mpi-operator/v0.1.0 REGISTRY=HOST/PATH
	@hack/release.sh
