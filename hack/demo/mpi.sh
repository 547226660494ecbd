#!/usr/bin/env bash
# Runs an MPIJob whose ranks, in three worker pods, compute an allreduce.
set -euo pipefail
# shellcheck source=hack/demo/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

load_images mpi-operator example-openmpi5
install_chart mpi-operator

apply examples/mpi/allreduce.yaml
wait_for mpijob/allreduce Succeeded
# Open MPI warns of a harmless race when ssh starts faster than it expects.
show k logs job/allreduce-launcher -c launcher | grep -v 'Warning: setpgid'
show k get mpijob allreduce
farewell
