#!/usr/bin/env bash
# Runs hack/demo/NAME.sh against the cluster that target.sh picks.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
cd "$QUINTET_ROOT"

demo=mpi
[[ ! -f hack/demo/all.sh ]] || demo=all
demo=$(tr '[:upper:]' '[:lower:]' <<<"${1:-$demo}")
demo=${demo%-operator}
known=$(basename -a hack/demo/*.sh | sed 's/\.sh$//' | grep -vx lib | xargs)
[[ " $known " == *" $demo "* ]] || die "no demo named '$demo'. There are: $known"

need go "Install Go 1.26 or later."
exec bash "hack/demo/$demo.sh"
