# The real program, for the slow end-to-end specs.
tag: "1"
testOnly: true
binaries:
  - tool: coscheduler
    path: /kube-scheduler
entrypoint: [/kube-scheduler]
