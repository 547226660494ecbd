# A model in a bucket. Put in your own endpoint and keys.
apiVersion: v1
kind: Secret
metadata:
  name: bucket
stringData:
  s3: |
    type: s3
    name: s3
    parameters:
      provider: Minio
      env_auth: false
      access_key_id: EXAMPLE-KEY-ID
      secret_access_key: EXAMPLE-SECRET
      endpoint: http://minio.storage:9000
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: from-bucket
spec:
  storageUri: s3://models/iris
  secretName: bucket
  requirements: [onnx]
