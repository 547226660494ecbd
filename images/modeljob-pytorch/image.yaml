# Converts TorchScript, MXNet, scikit-learn and XGBoost to ONNX.
chart: modeljob-operator
base: debian
conda: [pytorch]
files:
  /converters: ../../modeljob-operator/converters/src
entrypoint: [/opt/pytorch/bin/python, /converters/convert.py]
env:
  PYTHONUNBUFFERED: "1"
