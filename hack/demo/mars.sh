#!/usr/bin/env bash
# Runs a MarsJob to its end: with a stand-in for Mars, or with the Mars 0.7 to 0.10 image that MARS_IMAGE names.
set -euo pipefail
# shellcheck source=hack/demo/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

with_mars_image() { awk '{sub(/YOUR_MARS_IMAGE/, ENVIRON["MARS_IMAGE"]); print}'; }

load_images mars-operator
install_chart mars-operator

if [[ -n ${MARS_IMAGE:-} ]]; then
  job=batch leader=batch-supervisor-0
  apply examples/mars/mars-0.10-batch.yaml with_mars_image
else
  say "This runs a stand-in that finds its peers by Mars's rules. For Mars itself, set MARS_IMAGE."
  job=stand-in leader=stand-in-scheduler-0
  load_images mars-stand-in
  apply examples/mars/stand-in.yaml
fi
wait_for "marsjob/$job" Succeeded
show k logs "$leader" -c mars
show k get marsjob "$job"
farewell
