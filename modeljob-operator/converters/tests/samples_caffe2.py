"""See samples.py. Caffe can't be installed, so its files are written here and OpenCV reports on them."""

from collections import Counter

import cv2
import numpy as np
from caffe2.python import brew, model_helper, workspace
from caffe2.python.predictor import mobile_exporter

from samples import expect, folder, tensor

random = np.random.RandomState(0)


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number > 0x7F else bytes([number])


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def weights(*shape):
    return random.standard_normal(shape) / 2


def conv(outputs, settings):
    return f"convolution_param {{ num_output: {outputs} {settings} }}"


LAYERS = [
    ("conv1", "Convolution", "data", "a", conv(4, "kernel_size: 3 stride: 2 pad: 1"), weights(4, 3, 3, 3), weights(4)),
    ("norm", "BatchNorm", "a", "a", "", weights(4), np.abs(weights(4)) + 1, np.array([2.0])),
    ("scale", "Scale", "a", "a", "scale_param { bias_term: true }", weights(4), weights(4)),
    ("relu", "ReLU", "a", "a", "relu_param { negative_slope: 0.1 }"),
    ("pool1", "Pooling", "a", "b", "pooling_param { pool: MAX kernel_size: 3 stride: 2 }"),
    ("lrn", "LRN", "b", "c", "lrn_param { local_size: 3 alpha: 0.1 }"),
    (
        "conv2",
        "Convolution",
        "c",
        "d",
        conv(4, "kernel_h: 3 kernel_w: 1 pad_h: 1 pad_w: 0 group: 4 bias_term: false"),
        weights(4, 1, 3, 1),
    ),
    ("sum", "Eltwise", "c d", "e", ""),
    ("join", "Concat", "e b", "f", ""),
    ("pool2", "Pooling", "f", "g", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 }"),
    ("up", "Deconvolution", "g", "h", conv(2, "kernel_size: 2 stride: 2"), weights(8, 2, 2, 2), weights(2)),
    ("mask", "Softmax", "h", "mask", ""),
    ("fc", "InnerProduct", "g", "i", "inner_product_param { num_output: 5 }", weights(5, 72) / 4, weights(5)),
    ("drop", "Dropout", "i", "i", ""),
    ("prob", "Softmax", "i", "prob", ""),
]

model = folder("caffe")
text, binary = 'input: "data"\ninput_shape { dim: [1, 3, 16, 16] }  # a comment\n', b""
for name, kind, bottoms, top, settings, *blobs in LAYERS:
    links = " ".join(f'bottom: "{bottom}"' for bottom in bottoms.split())
    text += f'layer {{ name: "{name}" type: "{kind}" {links} top: "{top}" {settings} }}\n'
    stored = [field(5, b.astype("<f4").tobytes()) + field(7, field(1, b"".join(map(varint, b.shape)))) for b in blobs]
    binary += field(100, field(1, name.encode()) + field(2, kind.encode()) + b"".join(field(7, b) for b in stored))
(model / "deploy.prototxt").write_text(text)
(model / "net.caffemodel").write_bytes(binary)
net = cv2.dnn.readNetFromCaffe(str(model / "deploy.prototxt"), str(model / "net.caffemodel"))
net.setInput(np.ones((1, 3, 16, 16), np.float32))
outputs = [tensor(name, net.forward(name).shape, "float32") for name in ("mask", "prob")]
expect(model, "CaffeModel", [tensor("data", [1, 3, 16, 16], "float32")], outputs, Counter(layer[1] for layer in LAYERS))

helper = model_helper.ModelHelper("lenet")
x = brew.max_pool(helper, brew.conv(helper, "data", "conv", 1, 4, 3), "pool", kernel=2, stride=2)
brew.softmax(helper, brew.fc(helper, brew.relu(helper, x, "relu"), "fc", 100, 10), "softmax")
workspace.RunNetOnce(helper.param_init_net)
workspace.FeedBlob("data", np.ones((1, 1, 12, 12), np.float32))
workspace.RunNetOnce(helper.net)
init, predict = mobile_exporter.Export(workspace, helper.net, helper.params)
model = folder("netdef")
(model / "init_net.pb").write_bytes(init.SerializeToString())
(model / "predict_net.pb").write_bytes(predict.SerializeToString())
# The exporter fills the input with a dummy, so no input can be told from the weights.
expect(
    model,
    "NetDef",
    [],
    [tensor(name, None, "") for name in predict.external_output],
    Counter(op.type for op in predict.op),
)
