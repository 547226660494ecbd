# sum-diff ─┬─ sums ──────────────────────────────── add10 ─┬─ reply
#           └─ differences ─ by-sign ─ if negative ─ mul10 ─┘
apiVersion: mlops.seldon.io/v1alpha1
kind: Pipeline
metadata:
  name: arithmetic
spec:
  steps:
    - name: sum-diff
    - name: add10
      inputs: [sum-diff.outputs.OUTPUT0]
      tensorMap: {sum-diff.outputs.OUTPUT0: INPUT}
    - name: by-sign
      inputs: [sum-diff.outputs.OUTPUT1]
      tensorMap: {sum-diff.outputs.OUTPUT1: INPUT}
    - name: mul10
      inputs: [by-sign.outputs.OUTPUT0]
      tensorMap: {by-sign.outputs.OUTPUT0: INPUT}
  output:
    steps: [add10, mul10]
    stepsJoin: outer
    tensorMap:
      add10.outputs.OUTPUT: sums_plus_10
      mul10.outputs.OUTPUT: negative_differences_times_10
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: sum-diff
spec:
  storageUri: /models/sum-diff.onnx
  requirements: [onnx]
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: add10
spec:
  storageUri: /models/add10.onnx
  requirements: [onnx]
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: mul10
spec:
  storageUri: /models/mul10.onnx
  requirements: [onnx]
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: by-sign
spec:
  storageUri: /models/by-sign.onnx
  requirements: [onnx]
  # An output with no elements is left out of the reply, so the step that reads it doesn't run.
  parameters:
    - {name: omit_empty_outputs, value: "true"}
