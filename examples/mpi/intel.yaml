# The allreduce with Intel MPI.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: intel
spec:
  mpiImplementation: Intel
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: registry.quintet.internal/example-intelmpi:1
              command: [mpirun, -n, "2", python, /programs/allreduce.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            # Without a command, a worker runs sshd.
            - name: worker
              image: registry.quintet.internal/example-intelmpi:1
