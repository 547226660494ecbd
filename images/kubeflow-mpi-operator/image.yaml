# The real program, for the slow end-to-end specs.
tag: "1"
testOnly: true
binaries:
  - tool: kubeflow-mpi-operator
    path: /manager
entrypoint: [/manager]
