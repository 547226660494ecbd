# A TFJob with a chief, a parameter server and a worker. It ends with the chief, and the others are then removed.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: parameter-server
spec:
  runPolicy:
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Chief:
      replicas: 1
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.quintet.internal/example-tensorflow:1
              command: [python, /programs/tensorflow_parameter_server.py]
    PS:
      replicas: 1
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.quintet.internal/example-tensorflow:1
              command: [python, /programs/tensorflow_parameter_server.py]
    Worker:
      replicas: 1
      template:
        spec:
          containers:
            - name: tensorflow
              image: registry.quintet.internal/example-tensorflow:1
              command: [python, /programs/tensorflow_parameter_server.py]
