# The local cluster's sandbox image.
tag: "1"
testOnly: true
binaries:
  - package: hack/cluster/pause
entrypoint: [/pause]
