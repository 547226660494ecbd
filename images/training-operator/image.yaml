chart: training-operator
binaries:
  - package: training-operator/cmd/training-operator
entrypoint: [/training-operator]
