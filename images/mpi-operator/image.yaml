chart: mpi-operator
binaries:
  - package: mpi-operator/cmd/mpi-operator
entrypoint: [/mpi-operator]
