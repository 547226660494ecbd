# Two pods of the built-in ONNX server. Models can name the files of model-files.yaml, because
# a path in storageUri is a path in the rclone container.
apiVersion: mlops.seldon.io/v1alpha1
kind: Server
metadata:
  name: onnx
spec:
  serverConfig: onnx
  replicas: 2
  podSpec:
    containers:
      - name: onnx
        resources:
          requests: {cpu: 20m, memory: 256Mi}
      - name: rclone
        volumeMounts:
          - {name: files, mountPath: /models}
    volumes:
      - name: files
        configMap: {name: model-files}
