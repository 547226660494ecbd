apiVersion: v2
name: modeljob-operator
description: Runs ModelJobs (kleveross.io/v1alpha1), which inspect, convert and package models in OCI registries
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: quintet-common
    version: 0.1.0
