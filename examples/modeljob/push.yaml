# Checks the model that train.yaml left on its volume, and pushes it to the operator's registry.
apiVersion: kleveross.io/v1alpha1
kind: ModelJob
metadata:
  name: digits-push
spec:
  volumeClaim:
    claimName: digits
  desiredTag: demo/digits:torchscript
  extraction: {}
