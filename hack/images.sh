#!/usr/bin/env bash
# Builds the images under images/ and prints each one's name and digest.
#   images.sh build [FLAG...] [NAME...]   as released: compressed, for ARCHES; pushed if REGISTRY is set
#   images.sh load NAME...                for the cluster that tests and demos use (see target.sh)
#   images.sh load-local NAME...          for the local cluster
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need go "Install Go 1.26 or later."
mkdir -p "$QUINTET_BIN"
with_lock imagebuild go -C "$QUINTET_ROOT" build -buildvcs=false -ldflags='-s -w' -o "$QUINTET_BIN/imagebuild" ./hack/imagebuild

build() {
  local arches=amd64,arm64
  [[ $(go env GOHOSTARCH) != arm64 ]] || arches=arm64,amd64
  # A release must build from each module's own go.mod.
  GOWORK=off imagebuild -arch "${ARCHES:-$arches}" -push "${REGISTRY:-}" "$@"
}

load_local() {
  local address built image problem
  [[ -f $QUINTET_CACHE/cluster/registries.env ]] || die "the local cluster is not running: make cluster-up"
  address=$(sed -n 's/^REGISTRY_ADDRESS=//p' "$QUINTET_CACHE/cluster/registries.env")
  built=$(imagebuild -gzip=false -push "$address" "$@")
  # Pulling now moves the tag on the node, which would otherwise keep running an earlier build.
  while read -r image _; do
    say "Loading $image onto the node"
    problem=$(local-cluster ctr images pull --plain-http "registry.quintet.internal/$image" 2>&1 >/dev/null) ||
      die "the node could not pull $image: $problem"
  done <<<"$built"
  echo "$built"
}

load() {
  if [[ -z ${KUBE_CONTEXT:-} ]]; then
    load_local "$@"
  else
    # shellcheck source=hack/target.sh
    source "$QUINTET_ROOT/hack/target.sh"
    imagebuild -arch "$(node_architectures)" -push "$REGISTRY" "$@"
  fi
}

verb=${1:-}
shift || true
case $verb in
  build) build "$@" ;;
  load) load "$@" ;;
  load-local) load_local "$@" ;;
  *) die "usage: images.sh build [NAME...] | load NAME... | load-local NAME..." ;;
esac
