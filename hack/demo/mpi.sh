#!/usr/bin/env bash
# Runs an MPIJob whose ranks, in three worker pods, compute an allreduce.
set -euo pipefail
# shellcheck source=hack/demo/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

load_images mpi-operator example-openmpi5
install_chart mpi-operator

apply examples/mpi/allreduce.yaml
wait_for mpijob/allreduce Succeeded
show k logs job/allreduce-launcher -c launcher
show k get mpijob allreduce
farewell
