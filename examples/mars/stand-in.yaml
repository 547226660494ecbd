# The layout of Mars 0.6 (scheduler, web service, workers), played by a stand-in for Mars.
# The job ends when the scheduler's command does: here, after a client has used both workers.
apiVersion: training.kubedl.io/v1alpha1
kind: MarsJob
metadata:
  name: stand-in
spec:
  cleanPodPolicy: Running
  marsReplicaSpecs:
    Scheduler:
      template:
        spec:
          containers:
            - name: mars
              image: registry.quintet.internal/mars-stand-in:1
              command: [sh, -c, "mars-scheduler & mars-stand-in -web http://stand-in-webservice-0:11111 -workers 2"]
    WebService:
      template:
        spec:
          containers:
            - name: mars
              image: registry.quintet.internal/mars-stand-in:1
              command: [mars-web]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: mars
              image: registry.quintet.internal/mars-stand-in:1
              command: [mars-worker, -layout, "0.6"]
