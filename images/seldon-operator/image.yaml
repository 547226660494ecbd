chart: seldon-operator
certificates: true
binaries:
  - package: seldon-operator/cmd/seldon-operator
  - package: seldon-operator/cmd/seldon-agent
  - package: seldon-operator/cmd/seldon-gateway
entrypoint: [/seldon-operator]
