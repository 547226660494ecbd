apiVersion: v2
name: mars-operator
description: Runs MarsJobs (training.kubedl.io/v1alpha1)
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: quintet-common
    version: 0.1.0
