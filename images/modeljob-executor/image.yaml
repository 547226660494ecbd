chart: modeljob-operator
certificates: true
binaries:
  - package: modeljob-operator/cmd/modeljob-executor
entrypoint: [/modeljob-executor]
