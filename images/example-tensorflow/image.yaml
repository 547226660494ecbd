# TensorFlow with the example training programs.
tag: "1"
base: debian
conda: [tensorflow]
files:
  /programs: ../../examples/training/programs
workingDir: /tmp
env:
  PYTHONUNBUFFERED: "1"
  TF_CPP_MIN_LOG_LEVEL: "2"
