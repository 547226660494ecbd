chart: mars-operator
binaries:
  - package: mars-operator/cmd/mars-operator
entrypoint: [/mars-operator]
