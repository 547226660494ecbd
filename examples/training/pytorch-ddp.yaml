# A TrainingJob that trains a classifier with PyTorch DDP across three pods.
apiVersion: kubeflow.org/v1beta1
kind: TrainingJob
metadata:
  name: ddp
spec:
  type: pytorchjob
  replicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [python, /programs/pytorch_ddp.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: pytorch
              image: registry.quintet.internal/example-pytorch:1
              command: [python, /programs/pytorch_ddp.py]
