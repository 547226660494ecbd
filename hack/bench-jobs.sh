#!/usr/bin/env bash
# Measures the job operators beside Kubeflow's. Arguments go to test/bench; -help lists them.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
cd "$QUINTET_ROOT"

[[ $(uname) == Linux ]] || die "the benchmark needs Linux, for its private network"
hack/tool.sh kubeflow-mpi-operator kubeflow-training-operator
KUBEBUILDER_ASSETS=$(hack/envtest-assets.sh)
export KUBEBUILDER_ASSETS

module_folder() { GOWORK=off go -C "hack/tools/kubeflow-$1" list -m -f '{{.Dir}}' "github.com/kubeflow/$1"; }

out=$QUINTET_CACHE/bench
say "Building the operators and the benchmark"
go build -tags bench -o "$out/" ./mpi-operator/cmd/mpi-operator ./training-operator/cmd/training-operator ./test/bench
"$out/bench" -binaries "$out" -plot "$out/jobs.svg" \
  -mpi-crd "$(module_folder mpi-operator)/manifests/base/kubeflow.org_mpijobs.yaml" \
  -training-crd "$(module_folder training-operator)/manifests/base/crds/kubeflow.org_pytorchjobs.yaml" "$@"
