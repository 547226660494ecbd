apiVersion: v2
name: training-operator
description: Runs TrainingJobs, PyTorchJobs and TFJobs (kubeflow.org)
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: quintet-common
    version: 0.1.0
