"""See samples.py. Needs conda-forge's gguf, mlflow-skinny and pandas."""

import gguf
import mlflow.models
import numpy as np
from mlflow.types import ColSpec, Schema, TensorSpec

from samples import expect, folder, tensor

model = folder("gguf")
writer = gguf.GGUFWriter(model / "model.gguf", "llama")
writer.add_token_list(["a", "bb"])
writer.add_token_scores([0.5, 1.0])
writer.add_tensor("output_norm.weight", np.ones(32, np.float16))
quantized = gguf.GGMLQuantizationType.Q8_0
writer.add_tensor("token_embd.weight", gguf.quantize(np.ones((16, 32), np.float32), quantized), raw_dtype=quantized)
writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file(), writer.close()
tensors = gguf.GGUFReader(model / "model.gguf").tensors
expect(model, "GGUF", architecture="llama", tensors=len(tensors), parameters=sum(t.n_elements for t in tensors))

model = folder("mlflow")
columns = Schema([ColSpec("long", "age"), ColSpec("double", "height")])
scores = Schema([TensorSpec(np.dtype("float32"), (-1, 3), "scores")])
described = mlflow.models.Model(signature=mlflow.models.ModelSignature(columns, scores))
described.add_flavor("python_function", loader_module="scorer").save(model / "MLmodel")
signature = mlflow.models.Model.load(model / "MLmodel").signature
inputs = [tensor(column.name, [None], column.type.to_numpy().name) for column in signature.inputs.inputs]
outputs = [tensor(spec.name, spec.shape, spec.type.name) for spec in signature.outputs.inputs]
expect(model, "MLflow", inputs, outputs, flavors="python_function")
