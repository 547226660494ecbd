apiVersion: v2
name: seldon-operator
description: Serves Models, Pipelines and Experiments (mlops.seldon.io/v1alpha1) with no Kafka, Envoy or scheduler service
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: quintet-common
    version: 0.1.0
