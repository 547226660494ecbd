#!/usr/bin/env bash
# Builds every binary into the given folder.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
shopt -s nullglob

need go "Install Go 1.26 or later."
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$QUINTET_ROOT"
for command in cmd/* ./*-operator/cmd/*; do
  command=${command#./}
  module=${command%%/*}
  [[ $module == cmd ]] && module=quintet
  # A command that needs cgo says so with a file of that name.
  cgo=0
  [[ -f $command/CGO ]] && cgo=1
  say "Building $out/${command##*/}"
  CGO_ENABLED=$cgo go build -ldflags "$(version_ldflags "$module")" -o "$out/${command##*/}" "./$command"
done
install cmd/kubectl-quintet/kubectl_complete-quintet "$out"
