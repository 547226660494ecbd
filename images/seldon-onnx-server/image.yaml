chart: seldon-operator
base: debian
conda: [onnxruntime]
binaries:
  - {package: seldon-operator/cmd/seldon-onnx-server, cgo: true}
env:
  ONNXRUNTIME_LIBRARY: /opt/onnxruntime/lib/libonnxruntime.so
entrypoint: [/seldon-onnx-server]
