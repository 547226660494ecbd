#!/usr/bin/env bash
# Prints the folder that holds kube-apiserver and etcd for the test suites, and fills it on first use.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
  echo "$KUBEBUILDER_ASSETS"
elif command -v micromamba >/dev/null && [[ $(uname) == Linux ]]; then
  "$QUINTET_ROOT/hack/tool.sh" kubernetes etcd
  echo "$QUINTET_BIN"
else
  "$QUINTET_ROOT/hack/tool.sh" setup-envtest
  setup-envtest use 1.34.x --bin-dir "$QUINTET_CACHE/envtest" --print path ||
    die "setup-envtest could not fetch kube-apiserver and etcd. Install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds both."
fi
