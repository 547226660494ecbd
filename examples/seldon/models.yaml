# Two classifiers of iris flowers: one reads all four measurements, the other only the petals.
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: iris
spec:
  storageUri: /models/iris.onnx
  requirements: [onnx]
  memory: 1Mi
  replicas: 2
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: iris-petals
spec:
  storageUri: /models/iris-petals.onnx
  requirements: [onnx]
  memory: 1Mi
