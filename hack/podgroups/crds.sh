#!/usr/bin/env bash
# Prints a folder with the PodGroup CRDs of Volcano and scheduler-plugins, and fills it on first use.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
cd "$QUINTET_ROOT/hack/podgroups"
export GOWORK=off

folder=$QUINTET_CACHE/podgroups/$(cksum <go.mod | cut -d' ' -f1)

fill() {
  [[ -d $folder ]] && return
  "$QUINTET_ROOT/hack/tool.sh" controller-gen
  rm -rf "$folder.new"
  go mod download sigs.k8s.io/scheduler-plugins
  controller-gen crd paths=volcano.sh/apis/pkg/apis/scheduling/v1beta1 output:crd:dir="$folder.new" >&2
  install -m 644 "$(go list -m -f '{{.Dir}}' sigs.k8s.io/scheduler-plugins)/config/crd/bases/scheduling.x-k8s.io_podgroups.yaml" "$folder.new"
  mv "$folder.new" "$folder"
}

with_lock podgroups fill
echo "$folder"
