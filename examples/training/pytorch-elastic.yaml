# Elastic torchrun, on one to three workers. Try: kubectl scale pytorchjob/elastic --replicas=2
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: elastic
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Mi}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: elastic
spec:
  nprocPerNode: "1"
  elasticPolicy:
    minReplicas: 1
    maxReplicas: 3
    maxRestarts: 20
    # Notice newcomers and losses within seconds.
    rdzvConf:
      - {key: last_call_timeout, value: "2"}
      - {key: keep_alive_interval, value: "2"}
  pytorchReplicaSpecs:
    Worker:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [torchrun, /programs/pytorch_ddp.py, --steps=20000, --pause=0.05, --checkpoint=/checkpoints/state.pt]
              env:
                # Without this, torchrun 2.13 leaves a worker that joins late waiting for the master's address.
                - {name: TORCH_DISABLE_SHARE_RDZV_TCP_STORE, value: "1"}
              volumeMounts:
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - name: checkpoints
              persistentVolumeClaim: {claimName: elastic}
