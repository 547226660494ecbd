"""See samples.py. Needs safetensors besides the pytorch environment."""

import io
import zipfile
from collections import Counter

import joblib
import numpy as np
import onnx
import safetensors.torch
import torch
import xgboost
from sklearn import datasets, ensemble

import networks
from samples import LARGE, expect, folder, tensor


def expect_onnx(model):
    def described(value):
        kind = value.type.tensor_type
        size = [dim.dim_param or dim.dim_value for dim in kind.shape.dim]
        return tensor(value.name, size, onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type).name)

    graph = onnx.load(model / "model.onnx").graph
    layers = Counter(node.op_type for node in graph.node)
    expect(model, "ONNX", map(described, graph.input), map(described, graph.output), layers)


def torch_model(name, net, example, outputs):
    model = folder("torchscript-" + name)
    saved = io.BytesIO()
    torch.jit.save(torch.jit.trace(net, example, check_trace=False), saved)
    # The debugging records hold this machine's paths.
    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(model / "model.pt", "w") as archive:
        for member in whole.infolist():
            if not member.filename.endswith(".debug_pkl"):
                archive.writestr(member, whole.read(member))
    loaded = torch.jit.load(str(model / "model.pt"))
    inputs = [tensor(argument.name, None, "") for argument in loaded.forward.schema.arguments[1:]]
    leaves = Counter(m.original_name for m in loaded.modules() if not list(m.children()))
    expect(model, "TorchScript", inputs, [tensor("", None, "")] * len(outputs), leaves)

    model = folder("onnx-" + name)
    axes = {key: {0: "batch"} for key in ["data", outputs[0]]}
    torch.onnx.export(
        net,
        example,
        str(model / "model.onnx"),
        input_names=["data"],
        output_names=outputs,
        dynamic_axes=axes,
        dynamo=False,
    )
    side_file = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 256}
    onnx.save(onnx.load(model / "model.onnx"), model / "model.onnx", **side_file)
    expect_onnx(model)


net = networks.vision()
torch_model("vision", net, torch.ones(1, 3, 38, 38), ["classes", "features"])
if LARGE:
    block = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
    encoder = torch.nn.Sequential(torch.nn.Embedding(30000, 512), torch.nn.TransformerEncoder(block, 6)).eval()
    torch_model("encoder", encoder, torch.ones(1, 16, dtype=torch.int64), ["states"])

model = folder("safetensors")
safetensors.torch.save_file(net.state_dict(), model / "model.safetensors", {"format": "pt"})
stored = safetensors.torch.load_file(model / "model.safetensors")
expect(model, "Safetensors", tensors=len(stored), parameters=sum(t.numel() for t in stored.values()))

# MXNet can't be installed, so this one's expectation is ours.
model = folder("mxnet")
networks.save_as_mxnet(net, model)
expect(model, "MXNetParams", [tensor("data", None, "")], [tensor(name, None, "") for name in ("softmax", "features")])

features, labels = datasets.load_iris(return_X_y=True)
model = folder("sklearn")
joblib.dump(
    ensemble.RandomForestClassifier(3, random_state=0).fit(features, labels), model / "model.joblib", compress=3
)
expect(model, "SKLearn")

for encoding, objective, targets, more in [
    ("json", "multi:softprob", labels, {"num_class": 3}),
    ("ubj", "binary:logistic", labels == 1, {}),
]:
    model = folder("xgboost-" + encoding)
    booster = xgboost.train({"objective": objective, **more}, xgboost.DMatrix(features, targets), 2)
    (model / "model.xgboost").write_bytes(booster.save_raw(encoding))
    scores = booster.inplace_predict(features.astype(np.float32))
    inputs, outputs = (
        [tensor("", [None, booster.num_features()], "float32")],
        [tensor("", [None, *scores.shape[1:]], scores.dtype.name)],
    )
    expect(model, "XGBoost", inputs, outputs, {"Tree": len(booster.get_dump())}, objective=objective)
