# A TrainingJob that trains a classifier with TensorFlow across two workers.
apiVersion: kubeflow.org/v1beta1
kind: TrainingJob
metadata:
  name: multi-worker
spec:
  type: tfjob
  optionalMap:
    successPolicy: AllWorkers
  replicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.quintet.internal/example-tensorflow:1
              command: [python, /programs/tensorflow_multi_worker.py]
