# Converts Keras files to SavedModel.
chart: modeljob-operator
base: debian
conda: [tensorflow]
files:
  /converters: ../../modeljob-operator/converters/src
entrypoint: [/opt/tensorflow/bin/python, /converters/convert.py]
env:
  PYTHONUNBUFFERED: "1"
