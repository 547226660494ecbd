# A long job that starts again as a whole when any of its pods fails, at most twice.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: restart
spec:
  runPolicy:
    cleanPodPolicy: Running
    backoffLimit: 2
    failurePolicy:
      restartScope: Group
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - name: launcher
              image: registry.quintet.internal/example-openmpi5:1
              command: [mpirun, --allow-run-as-root, -n, "2", python, /programs/allreduce.py, --linger, "3600"]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            # Without a command, a worker runs sshd.
            - name: worker
              image: registry.quintet.internal/example-openmpi5:1
