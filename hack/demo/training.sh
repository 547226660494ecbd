#!/usr/bin/env bash
# Trains one model with PyTorch DDP and another with TensorFlow, each across pods, from TrainingJobs.
set -euo pipefail
# shellcheck source=hack/demo/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

load_images training-operator example-pytorch example-tensorflow
install_chart training-operator

apply examples/training/pytorch-ddp.yaml
wait_for trainingjob/ddp Succeeded
show k logs ddp-master-0 -c pytorch

apply examples/training/tensorflow-multi-worker.yaml
wait_for trainingjob/multi-worker Succeeded
# Leave out TensorFlow's own notices.
show k logs multi-worker-worker-0 -c tensorflow | grep -E '^($|\$|worker|step|accuracy)'

show k get trainingjobs,pytorchjobs,tfjobs
farewell
