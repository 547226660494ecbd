#!/usr/bin/env bash
# Trains a model, pushes it to a registry, extracts its signature and converts it to ONNX.
set -euo pipefail
# shellcheck source=hack/demo/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

load_images modeljob-operator modeljob-executor modeljob-pytorch
# The models go beside the images. A registry of your own must take anonymous pushes over TLS; see docs/modeljob.md for logins.
registry=(--set "registry.host=$PULL_REGISTRY")
[[ -n ${KUBE_CONTEXT:-} ]] || registry+=(--set "registry.plainHTTP={$PULL_REGISTRY}")
install_chart modeljob-operator "${registry[@]}"

# Finished pods of an earlier run would keep its volume from being replaced.
k delete modeljobs digits-push digits-extract digits-convert --ignore-not-found --cascade=foreground >/dev/null
apply examples/modeljob/train.yaml
wait_for job/digits-train Complete
show k logs job/digits-train

for step in push extract convert; do
  apply "examples/modeljob/$step.yaml"
  wait_for "modeljob/digits-$step" Succeeded
  echo "    $(k get "modeljob/digits-$step" -o jsonpath='{.status.message}')"
done
show k get modeljobs
farewell
