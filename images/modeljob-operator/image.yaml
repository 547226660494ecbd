chart: modeljob-operator
binaries:
  - package: modeljob-operator/cmd/modeljob-operator
entrypoint: [/modeljob-operator]
