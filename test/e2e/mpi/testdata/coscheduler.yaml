apiVersion: v1
kind: ServiceAccount
metadata:
  name: coscheduler
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: coscheduler
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection: {leaderElect: false}
    profiles:
      - schedulerName: coscheduler
        plugins:
          multiPoint:
            enabled: [{name: Coscheduling}]
            disabled: [{name: PrioritySort}]
        pluginConfig:
          - name: Coscheduling
            args: {permitWaitingTimeSeconds: 10}
---
apiVersion: v1
kind: Pod
metadata:
  name: coscheduler
spec:
  serviceAccountName: coscheduler
  containers:
    - name: scheduler
      image: registry.quintet.internal/coscheduler:1
      args: [--config=/config/config.yaml, --secure-port=0]
      volumeMounts: [{name: config, mountPath: /config}]
  volumes:
    - name: config
      configMap: {name: coscheduler}
