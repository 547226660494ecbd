# The allreduce with MPICH, two ranks in each of two workers.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: mpich
spec:
  mpiImplementation: MPICH
  slotsPerWorker: 2
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: registry.quintet.internal/example-mpich:1
              command: [mpirun, -n, "4", python, /programs/allreduce.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            # Without a command, a worker runs sshd.
            - name: worker
              image: registry.quintet.internal/example-mpich:1
