apiVersion: v2
name: quintet
description: Installs any of Quintet's five operators together
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: mpi-operator
    version: ">=0.1.0"
    condition: mpi-operator.enabled
  - name: training-operator
    version: ">=0.1.0"
    condition: training-operator.enabled
  - name: mars-operator
    version: ">=0.1.0"
    condition: mars-operator.enabled
  - name: modeljob-operator
    version: ">=0.1.0"
    condition: modeljob-operator.enabled
  - name: seldon-operator
    version: ">=0.1.0"
    condition: seldon-operator.enabled
