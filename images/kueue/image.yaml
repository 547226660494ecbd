# The real program, for the slow end-to-end specs.
tag: "1"
testOnly: true
binaries:
  - tool: kueue
    path: /manager
entrypoint: [/manager]
