# One object of each kind, as release 0.1.0 stored them on a real cluster. Never edit them.
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Experiment
metadata:
  name: trial
spec:
  candidates:
  - name: points
    weight: 1
status:
  active:
    candidates:
    - name: points
      weight: 1
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: CandidatesReady
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: ExperimentReady
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: MirrorReady
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: Ready
  observedGeneration: 1
---
apiVersion: training.kubedl.io/v1alpha1
kind: MarsJob
metadata:
  name: standing
spec:
  marsReplicaSpecs:
    Supervisor:
      template:
        spec:
          containers:
          - command:
            - sleep
            - "600"
            image: registry.quintet.internal/example-openmpi5:1
            name: mars
          terminationGracePeriodSeconds: 1
    Worker:
      spotReplicaSpec:
        labels:
          spot: "true"
        spotReplicaNumber: 1
      template:
        spec:
          containers:
          - command:
            - sleep
            - "600"
            image: registry.quintet.internal/example-openmpi5:1
            name: mars
          terminationGracePeriodSeconds: 1
  suspend: false
  webHost: mars.example.com
  workerMemoryTuningPolicy:
    spillDirs:
    - /spill
    workerCacheSize: 16Mi
status:
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    lastUpdateTime: "2026-12-25T06:01:55Z"
    message: MarsJob quintet-demo/standing is created.
    reason: JobCreated
    status: "True"
    type: Created
  ledger:
    roles:
      Supervisor:
        started: "0"
  replicaStatuses:
    Supervisor:
      active: 1
      selector: group-name=training.kubedl.io,job-name=standing,replica-type=supervisor
    Worker:
      selector: group-name=training.kubedl.io,job-name=standing,replica-type=worker
  restarts: 0
  startTime: "2026-12-25T06:01:55Z"
  webServiceAddresses:
  - mars.example.com/mars/quintet-demo/standing-supervisor-0
---
apiVersion: kleveross.io/v1alpha1
kind: ModelJob
metadata:
  name: package-points
spec:
  after:
    kind: TrainingJob
    name: train-points
  conversion:
    inputs:
    - dType: float32
      name: points
      size:
      - -1
      - 2
    mmdnn:
      from: TorchScript
      to: ONNX
  desiredTag: registry.quintet.internal/demo/points:run-1798178444
  volumeClaim:
    claimName: points
    path: model
status:
  completionTime: "2026-12-25T06:01:15Z"
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:15Z"
    message: converted TorchScript to ONNX as registry.quintet.internal/demo/points:run-1798178444;
      the outputs differ by at most 1.8e-07 (tolerance 0.0001)
    observedGeneration: 1
    reason: Completed
    status: "True"
    type: Succeeded
  difference: "1.8e-07"
  message: converted TorchScript to ONNX as registry.quintet.internal/demo/points:run-1798178444;
    the outputs differ by at most 1.8e-07 (tolerance 0.0001)
  phase: Succeeded
  result:
    digest: sha256:88ac0c9aaab91826744c425ce270d3a3e1732299577f49e6f6adce462696bf9c
    format: ONNX
    reference: registry.quintet.internal/demo/points:run-1798178444
  signature:
    inputs: points float32[-1,2]
    layers: 5
    outputs: output float32[-1,2]
  source:
    digest: sha256:5baef098c1c54269967470ec4d0859a4f9f07ecfb8109882cf4095d0c27eefc6
    format: TorchScript
    reference: pvc://quintet-demo/points/model
  startTime: "2026-12-25T06:01:07Z"
  trainedBy: TrainingJob/quintet-demo/train-points
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Model
metadata:
  name: points
spec:
  requirements:
  - onnx
  - points
  storageUri: oci://registry.quintet.internal/demo/points:run-1798178444
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:13Z"
    message: ModelAvailable
    status: "True"
    type: ModelReady
  - lastTransitionTime: "2026-12-25T06:01:13Z"
    message: ModelAvailable
    status: "True"
    type: Ready
  digest: sha256:88ac0c9aaab91826744c425ce270d3a3e1732299577f49e6f6adce462696bf9c
  modelgwReady: "True"
  observedGeneration: 1
  placement:
    server: points-server
    versions:
    - artifact:
        requirements:
        - onnx
        - points
        storageUri: oci://registry.quintet.internal/demo/points:run-1798178444
      digest: sha256:88ac0c9aaab91826744c425ce270d3a3e1732299577f49e6f6adce462696bf9c
      id: 718713d97e664f19
      number: 1
      proven: true
      replicas:
      - pod: points-server-0
        server: points-server
        state: Loaded
  replicas: 1
  selector: seldon-server-name=points-server
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
spec:
  launcherCreationPolicy: AtStartup
  mpiImplementation: OpenMPI
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - command:
            - mpirun
            - --allow-run-as-root
            - -n
            - "3"
            - python
            - /programs/allreduce.py
            image: registry.quintet.internal/example-openmpi5:1
            name: launcher
    Worker:
      replicas: 3
      template:
        spec:
          containers:
          - image: registry.quintet.internal/example-openmpi5:1
            name: worker
  runLauncherAsWorker: false
  runPolicy:
    cleanPodPolicy: Running
    suspend: false
  slotsPerWorker: 1
  sshAuthMountPath: /root/.ssh
status:
  completionTime: "2026-12-25T06:00:43Z"
  conditions:
  - lastTransitionTime: "2026-12-25T06:00:43Z"
    lastUpdateTime: "2026-12-25T06:00:43Z"
    message: MPIJob quintet-demo/allreduce has ended.
    reason: MPIJobRunning
    status: "False"
    type: Running
  - lastTransitionTime: "2026-12-25T06:00:35Z"
    lastUpdateTime: "2026-12-25T06:00:35Z"
    message: MPIJob quintet-demo/allreduce is created.
    reason: MPIJobCreated
    status: "True"
    type: Created
  - lastTransitionTime: "2026-12-25T06:00:43Z"
    lastUpdateTime: "2026-12-25T06:00:43Z"
    message: MPIJob quintet-demo/allreduce successfully completed.
    reason: MPIJobSucceeded
    status: "True"
    type: Succeeded
  ledger:
    roles:
      Launcher:
        succeeded: "0"
      Worker:
        started: 0-2
  replicaStatuses:
    Launcher:
      succeeded: 1
    Worker: {}
  restarts: 0
  startTime: "2026-12-25T06:00:35Z"
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Pipeline
metadata:
  name: one-step
spec:
  output:
    steps:
    - points
  steps:
  - name: points
status:
  active:
    output:
      steps:
      - points
    steps:
    - name: points
  activeVersion: 1
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: ModelsReady
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: PipelineGwReady
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    reason: PipelineReady
    status: "True"
    type: PipelineReady
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    status: "True"
    type: Ready
  observedGeneration: 1
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: train-points
spec:
  nprocPerNode: "1"
  pytorchReplicaSpecs:
    Master:
      template:
        metadata: {}
        spec:
          containers:
          - command:
            - python
            - /programs/pytorch_ddp.py
            - --export=/points/model/model.pt
            image: registry.quintet.internal/example-pytorch:1
            name: pytorch
            resources: {}
            volumeMounts:
            - mountPath: /points
              name: points
          securityContext:
            fsGroup: 65532
          volumes:
          - name: points
            persistentVolumeClaim:
              claimName: points
    Worker:
      replicas: 2
      template:
        metadata: {}
        spec:
          containers:
          - command:
            - python
            - /programs/pytorch_ddp.py
            image: registry.quintet.internal/example-pytorch:1
            name: pytorch
            resources: {}
  runPolicy:
    backoffLimit: 3
    failurePolicy:
      restartScope: Group
    suspend: false
status:
  completionTime: "2026-12-25T06:01:06Z"
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:06Z"
    lastUpdateTime: "2026-12-25T06:01:06Z"
    message: PyTorchJob quintet-demo/train-points has ended.
    reason: PyTorchJobRunning
    status: "False"
    type: Running
  - lastTransitionTime: "2026-12-25T06:00:53Z"
    lastUpdateTime: "2026-12-25T06:00:53Z"
    message: PyTorchJob quintet-demo/train-points is created.
    reason: PyTorchJobCreated
    status: "True"
    type: Created
  - lastTransitionTime: "2026-12-25T06:01:06Z"
    lastUpdateTime: "2026-12-25T06:01:06Z"
    message: PyTorchJob quintet-demo/train-points successfully completed.
    reason: PyTorchJobSucceeded
    status: "True"
    type: Succeeded
  ledger:
    roles:
      Master:
        succeeded: "0"
      Worker:
        started: "1"
        succeeded: "0"
  replicaStatuses:
    Master:
      selector: training.kubeflow.org/job-name=train-points,training.kubeflow.org/operator-name=pytorchjob-controller,training.kubeflow.org/replica-type=master
      succeeded: 1
    Worker:
      selector: training.kubeflow.org/job-name=train-points,training.kubeflow.org/operator-name=pytorchjob-controller,training.kubeflow.org/replica-type=worker
      succeeded: 2
  restarts: 0
  serviceMode: PerPod
  startTime: "2026-12-25T06:00:53Z"
---
apiVersion: mlops.seldon.io/v1alpha1
kind: ServerConfig
metadata:
  name: own
spec:
  podSpec:
    containers:
    - image: registry.example.com/server:1
      name: server
---
apiVersion: serving.quintet.dev/v1alpha1
kind: ServerReplica
metadata:
  name: points-server-0
report:
  capabilities:
  - onnx
  - points
  memoryBytes: 268435456
  models:
    points_1:
      digest: sha256:88ac0c9aaab91826744c425ce270d3a3e1732299577f49e6f6adce462696bf9c
      id: 718713d97e664f19
      state: Loaded
  overcommitPercent: 10
  podUID: b008f1e9-c45a-4457-b1c1-f18c63b190ec
  port: 9001
  serverType: onnx
  workers: 1
---
apiVersion: mlops.seldon.io/v1alpha1
kind: Server
metadata:
  name: points-server
spec:
  extraCapabilities:
  - points
  podSpec:
    containers:
    - name: onnx
      resources:
        requests:
          cpu: 20m
          memory: 256Mi
  replicas: 1
  serverConfig: onnx
status:
  capabilities:
  - onnx
  - points
  conditions:
  - lastTransitionTime: "2026-12-25T06:00:56Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T06:00:56Z"
    status: "True"
    type: StatefulSetReady
  loadedModels: 1
  observedGeneration: 1
  replicas: 1
  selector: seldon-server-name=points-server
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: failing
spec:
  runPolicy:
    backoffLimit: 1
    cleanPodPolicy: Running
    failurePolicy:
      restartScope: Group
      rules:
      - action: FailJob
        onExitCodes:
          containerName: tensorflow
          operator: In
          values:
          - 2
      - action: Ignore
        onPodConditions:
        - type: DisruptionTarget
    suspend: false
  tfReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - command:
            - sh
            - -c
            - echo loss is NaN; exit 3
            image: registry.quintet.internal/example-openmpi5:1
            name: tensorflow
  waitForEvaluator: true
status:
  attempt: 1
  completionTime: "2026-12-25T06:02:00Z"
  conditions:
  - lastTransitionTime: "2026-12-25T06:02:00Z"
    lastUpdateTime: "2026-12-25T06:02:00Z"
    message: TFJob quintet-demo/failing has ended.
    reason: TFJobRunning
    status: "False"
    type: Running
  - lastTransitionTime: "2026-12-25T06:01:55Z"
    lastUpdateTime: "2026-12-25T06:01:55Z"
    message: TFJob quintet-demo/failing is created.
    reason: TFJobCreated
    status: "True"
    type: Created
  - lastTransitionTime: "2026-12-25T06:02:00Z"
    lastUpdateTime: "2026-12-25T06:02:00Z"
    message: 'TFJob quintet-demo/failing has failed because it has reached the specified
      backoff limit of 1: pod failing-worker-1: container tensorflow ended with exit
      code 3'
    reason: TFJobFailed
    status: "True"
    type: Failed
  firstFailure:
    class: ProgramError
    container: tensorflow
    exitCode: 3
    index: 0
    message: container tensorflow ended with exit code 3
    node: node-0
    pod: failing-worker-0
    reason: Error
    role: Worker
    time: "2026-12-25T06:01:56Z"
  lastFailure:
    class: ProgramError
    container: tensorflow
    exitCode: 3
    index: 1
    message: container tensorflow ended with exit code 3
    node: node-0
    pod: failing-worker-1
    reason: Error
    role: Worker
    time: "2026-12-25T06:02:00Z"
  ledger:
    retryTime: "2026-12-25T06:01:58Z"
    roles:
      Worker:
        recovering: 0-1
    stopPods: true
    streak: 1
  replicaStatuses:
    Worker:
      failed: 1
  restarts: 1
  serviceMode: PerPod
  startTime: "2026-12-25T06:01:55Z"
---
apiVersion: kubeflow.org/v1beta1
kind: TrainingJob
metadata:
  name: train-points
spec:
  replicaSpecs:
    Master:
      template:
        spec:
          containers:
          - command:
            - python
            - /programs/pytorch_ddp.py
            - --export=/points/model/model.pt
            image: registry.quintet.internal/example-pytorch:1
            name: pytorch
            volumeMounts:
            - mountPath: /points
              name: points
          securityContext:
            fsGroup: 65532
          volumes:
          - name: points
            persistentVolumeClaim:
              claimName: points
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - command:
            - python
            - /programs/pytorch_ddp.py
            image: registry.quintet.internal/example-pytorch:1
            name: pytorch
  runPolicy:
    backoffLimit: 3
    failurePolicy:
      restartScope: Group
    suspend: false
  type: pytorchjob
status:
  child:
    type: pytorchjob
    uid: 884c48db-fc10-4d12-a1a3-9c0579355790
  conditions:
  - lastTransitionTime: "2026-12-25T06:01:06Z"
    lastUpdateTime: "2026-12-25T06:01:06Z"
    message: PyTorchJob quintet-demo/train-points has ended.
    reason: PyTorchJobRunning
    status: "False"
    type: Running
  - lastTransitionTime: "2026-12-25T06:00:53Z"
    lastUpdateTime: "2026-12-25T06:00:53Z"
    message: PyTorchJob quintet-demo/train-points is created.
    reason: PyTorchJobCreated
    status: "True"
    type: Created
  - lastTransitionTime: "2026-12-25T06:01:06Z"
    lastUpdateTime: "2026-12-25T06:01:06Z"
    message: PyTorchJob quintet-demo/train-points successfully completed.
    reason: PyTorchJobSucceeded
    status: "True"
    type: Succeeded
  restarts: 0
  state: Succeeded
  status:
    completionTime: "2026-12-25T06:01:06Z"
    conditions:
    - lastTransitionTime: "2026-12-25T06:01:06Z"
      lastUpdateTime: "2026-12-25T06:01:06Z"
      message: PyTorchJob quintet-demo/train-points has ended.
      reason: PyTorchJobRunning
      status: "False"
      type: Running
    - lastTransitionTime: "2026-12-25T06:00:53Z"
      lastUpdateTime: "2026-12-25T06:00:53Z"
      message: PyTorchJob quintet-demo/train-points is created.
      reason: PyTorchJobCreated
      status: "True"
      type: Created
    - lastTransitionTime: "2026-12-25T06:01:06Z"
      lastUpdateTime: "2026-12-25T06:01:06Z"
      message: PyTorchJob quintet-demo/train-points successfully completed.
      reason: PyTorchJobSucceeded
      status: "True"
      type: Succeeded
    replicaStatuses:
      Master:
        selector: training.kubeflow.org/job-name=train-points,training.kubeflow.org/operator-name=pytorchjob-controller,training.kubeflow.org/replica-type=master
        succeeded: 1
      Worker:
        selector: training.kubeflow.org/job-name=train-points,training.kubeflow.org/operator-name=pytorchjob-controller,training.kubeflow.org/replica-type=worker
        succeeded: 2
    restarts: 0
    startTime: "2026-12-25T06:00:53Z"
