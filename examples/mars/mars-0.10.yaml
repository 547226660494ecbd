# A standing cluster of Mars 0.7 to 0.10. Put in an image that has Mars.
# Clients connect with mars.new_session("http://mars-supervisor-0:7103").
apiVersion: training.kubedl.io/v1alpha1
kind: MarsJob
metadata:
  name: mars
spec:
  workerMemoryTuningPolicy:
    workerCacheSize: 256Mi
    spillDirs: [/spill/a, /spill/b]
  marsReplicaSpecs:
    Supervisor:
      template:
        spec:
          containers:
            - name: mars
              image: YOUR_MARS_IMAGE
              command: [mars-supervisor, -w, "7103"]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: mars
              image: YOUR_MARS_IMAGE
              command: [mars-worker]
              resources:
                requests: {cpu: 100m, memory: 1Gi}
