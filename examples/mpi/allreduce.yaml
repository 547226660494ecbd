# Three Open MPI ranks, one in each worker, compute pi with an allreduce.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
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
              command: [mpirun, --allow-run-as-root, -n, "3", python, /programs/allreduce.py]
    Worker:
      replicas: 3
      template:
        spec:
          containers:
            # Without a command, a worker runs sshd.
            - name: worker
              image: registry.quintet.internal/example-openmpi5:1
