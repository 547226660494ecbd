# Sends a fifth of the requests for iris to iris-petals.
apiVersion: mlops.seldon.io/v1alpha1
kind: Experiment
metadata:
  name: petals-trial
spec:
  default: iris
  candidates:
    - {name: iris, weight: 80}
    - {name: iris-petals, weight: 20}
