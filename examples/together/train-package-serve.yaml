# One apply: three pods train a classifier, a ModelJob converts it to ONNX and pushes it, and a Model
# serves it. Each step waits for the one before.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: points
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Mi}
---
apiVersion: kubeflow.org/v1beta1
kind: TrainingJob
metadata:
  name: train-points
spec:
  type: pytorchjob
  runPolicy:
    backoffLimit: 3
    failurePolicy: {restartScope: Group}
  replicaSpecs:
    Master:
      template:
        spec:
          securityContext: {fsGroup: 65532}
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [python, /programs/pytorch_ddp.py, --export=/points/model/model.pt]
              volumeMounts:
                - {name: points, mountPath: /points}
          volumes:
            - name: points
              persistentVolumeClaim: {claimName: points}
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [python, /programs/pytorch_ddp.py]
---
apiVersion: kleveross.io/v1alpha1
kind: ModelJob
metadata:
  name: package-points
spec:
  after: {kind: TrainingJob, name: train-points}
  volumeClaim: {claimName: points, path: model}
  desiredTag: registry.quintet.internal/demo/points:v1
  conversion:
    mmdnn: {from: TorchScript, to: ONNX}
    inputs:
      - {name: points, size: [-1, 2], dType: float32}
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Server
metadata:
  name: points-server
spec:
  serverConfig: onnx
  extraCapabilities: [points]
  podSpec:
    containers:
      - name: onnx
        resources:
          requests: {cpu: 20m, memory: 256Mi}
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: points
spec:
  storageUri: oci://registry.quintet.internal/demo/points:v1
  requirements: [onnx, points]
