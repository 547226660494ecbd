# Trains a small digit classifier and saves it as TorchScript on a volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: digits
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: digits-train
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      volumes:
        - name: digits
          persistentVolumeClaim: {claimName: digits}
      containers:
        - name: train
          image: registry.quintet.internal/modeljob-pytorch:0.1.0
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: digits, mountPath: /digits}
          env:
            - {name: OMP_NUM_THREADS, value: "1"}
          command: [python, -W, ignore, -c]
          args:
            - |
              import pathlib, sklearn.datasets, torch
              from torch import nn

              digits = sklearn.datasets.load_digits()
              images = torch.tensor(digits.images / 16, dtype=torch.float32).unsqueeze(1)
              labels = torch.tensor(digits.target)
              torch.manual_seed(0)
              net = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(72, 10))
              optimizer = torch.optim.Adam(net.parameters(), 0.03)
              for _ in range(80):
                  optimizer.zero_grad()
                  nn.functional.cross_entropy(net(images[:1500]), labels[:1500]).backward()
                  optimizer.step()
              print(f"accuracy on unseen digits: {(net(images[1500:]).argmax(1) == labels[1500:]).float().mean():.0%}")

              torch.jit.script(net.eval()).save("/digits/model.pt")
              pathlib.Path("/digits/ormbfile.yaml").write_text("""
              description: Tells handwritten digits apart
              signature:
                inputs: [{name: image, size: [-1, 1, 8, 8], dType: float32}]
                outputs: [{name: scores, size: [-1, 10], dType: float32}]
              """)
