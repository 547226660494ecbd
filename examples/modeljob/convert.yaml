# Converts a model to ONNX once extract.yaml has succeeded, and compares the two models' outputs.
apiVersion: kleveross.io/v1alpha1
kind: ModelJob
metadata:
  name: digits-convert
spec:
  after: {kind: ModelJob, name: digits-extract}
  model: demo/digits:torchscript
  desiredTag: demo/digits:onnx
  conversion:
    mmdnn: {from: TorchScript, to: ONNX}
    tolerance: 0.0001
  resources:
    limits: {memory: 2Gi}
    requests: {memory: 256Mi}
  activeDeadlineSeconds: 900
