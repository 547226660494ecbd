# Runs the converters' own tests, which need the frameworks.
tag: "1"
testOnly: true
base: debian
conda: [pytorch]
files:
  /converters: ../../modeljob-operator/converters/src
  /tests: ../../modeljob-operator/converters/tests
entrypoint: [/opt/pytorch/bin/python, -m, unittest, discover, --verbose, --start-directory, /tests]
env:
  PYTHONPATH: /converters
