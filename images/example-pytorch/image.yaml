# PyTorch with the example training programs.
tag: "1"
base: debian
conda: [pytorch]
files:
  /programs: ../../examples/training/programs
workingDir: /tmp
env:
  PYTHONUNBUFFERED: "1"
