# The allreduce under the restricted Pod Security profile.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: non-root
spec:
  sshAuthMountPath: /home/nonroot/.ssh
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          securityContext:
            runAsUser: 65532
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: launcher
              image: registry.quintet.internal/example-openmpi5:1
              command: [mpirun, -n, "2", python, /programs/allreduce.py]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
    Worker:
      replicas: 2
      template:
        spec:
          securityContext:
            runAsUser: 65532
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            # Without a command, a worker runs sshd.
            - name: worker
              image: registry.quintet.internal/example-openmpi5:1
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
