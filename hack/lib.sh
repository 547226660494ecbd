# shellcheck shell=bash
# Paths, build settings and messages that every script uses. Source it.

QUINTET_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
QUINTET_CACHE=${QUINTET_CACHE:-$QUINTET_ROOT/.cache}
QUINTET_BIN=$QUINTET_CACHE/bin
export QUINTET_ROOT QUINTET_CACHE QUINTET_BIN

[[ :$PATH: == *:$QUINTET_BIN:* ]] || export PATH=$QUINTET_BIN:$PATH

# Tests, linters, tools and images build with the same settings, so each package compiles once.
export CGO_ENABLED=${CGO_ENABLED:-0}
[[ ${GOFLAGS:-} == *-trimpath* ]] || export GOFLAGS="${GOFLAGS:+$GOFLAGS }-trimpath"

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# need PROGRAM ADVICE
need() { command -v "$1" >/dev/null || die "$1 is not on PATH. $2"; }

# with_lock NAME COMMAND...: runs COMMAND while no other script holds NAME.
with_lock() {
  local name=$1
  shift
  mkdir -p "$QUINTET_CACHE/locks"
  (
    # macOS has no flock; there, two makes must not fill one cache at once.
    if command -v flock >/dev/null; then flock 9; fi
    "$@" 9>&-
  ) 9>"$QUINTET_CACHE/locks/$name"
}

# conda_create PREFIX PACKAGE...: makes PREFIX anew from conda-forge.
conda_create() {
  local prefix=$1
  shift
  rm -rf "$prefix"
  with_lock conda micromamba create --yes --quiet --root-prefix "$QUINTET_CACHE/mamba" \
    --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
    die "could not install $* from conda-forge"
}

# version_of CHART: an operator's version is its chart's appVersion.
version_of() { sed -nE 's/^appVersion: "?([^"]+)"?$/\1/p' "$QUINTET_ROOT/charts/$1/Chart.yaml"; }

version_ldflags() { echo "-s -w -X github.com/quintet-ml/quintet/shared/version.release=$(version_of "$1")"; }
