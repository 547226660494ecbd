# A model in a registry. It waits until a ModelJob, or anyone else, has pushed that tag.
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: from-registry
spec:
  storageUri: oci://registry.quintet.internal/models/iris:v1
  requirements: [onnx]
