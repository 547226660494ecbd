# When one rank dies, all restart together as one retry, and go on from their checkpoint.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: resume
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Mi}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: resume
spec:
  runPolicy:
    backoffLimit: 3
    failurePolicy:
      restartScope: Group
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [python, /programs/pytorch_ddp.py, --steps=600, --pause=0.03, --checkpoint=/checkpoints/state.pt]
              volumeMounts:
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - name: checkpoints
              persistentVolumeClaim: {claimName: resume}
    Worker:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [python, /programs/pytorch_ddp.py, --steps=600, --pause=0.03, --checkpoint=/checkpoints/state.pt]
              volumeMounts:
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - name: checkpoints
              persistentVolumeClaim: {claimName: resume}
