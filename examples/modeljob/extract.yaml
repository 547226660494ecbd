# Reads the signature of a model in a registry, and stores it with the model.
apiVersion: kleveross.io/v1alpha1
kind: ModelJob
metadata:
  name: digits-extract
spec:
  model: demo/digits:torchscript
  extraction:
    format: TorchScript
