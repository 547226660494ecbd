# Converts Caffe to Caffe2, and Caffe2 to ONNX.
chart: modeljob-operator
base: debian
conda: [caffe2]
files:
  /converters: ../../modeljob-operator/converters/src
entrypoint: [/opt/caffe2/bin/python, /converters/convert.py]
env:
  PYTHONUNBUFFERED: "1"
