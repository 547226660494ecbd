# Runs until deleted, and repeats the allreduce whenever you change the number of workers.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: elastic
spec:
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: registry.quintet.internal/example-openmpi5:1
              command: [/programs/elastic.sh]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            # Without a command, a worker runs sshd.
            - name: worker
              image: registry.quintet.internal/example-openmpi5:1
