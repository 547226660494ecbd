tag: test
testOnly: true
binaries:
  - package: seldon-operator/internal/samples/caller
entrypoint: [/caller]
