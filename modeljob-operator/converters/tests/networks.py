"""One network twice over: in PyTorch, and as the files that MXNet would save for it."""

import json
import struct

import torch
from torch import nn
from torch.nn import functional as F


class Vision(nn.Module):
    """A residual block, a depthwise block, a gate and two branches."""

    def __init__(self):
        super().__init__()
        self.stem, self.norm = nn.Conv2d(3, 8, 3, 2, 1, bias=False), nn.BatchNorm2d(8, eps=1e-3)
        self.inner, self.inner_norm = nn.Conv2d(8, 8, 3, 1, 2, dilation=2), nn.BatchNorm2d(8, eps=2e-5)
        self.depthwise, self.slopes = nn.Conv2d(8, 8, (3, 1), 1, (1, 0), groups=8), nn.PReLU(8)
        self.up, self.gate = nn.ConvTranspose2d(8, 4, 3, 2, 1, output_padding=1), nn.Linear(8, 8)
        self.head = nn.Linear(12, 5)
        with torch.no_grad():
            for norm in (self.norm, self.inner_norm):
                norm.running_mean.normal_(), norm.running_var.uniform_(0.5, 2), norm.bias.normal_()
            self.inner_norm.weight.uniform_(0.5, 2), self.slopes.weight.uniform_(), self.head.weight.normal_()

    def forward(self, data):
        x = F.max_pool2d(F.relu(self.norm(self.stem(data))), 3, 2, ceil_mode=True)
        x = torch.clamp(x + self.inner_norm(self.inner(x)), -1, 6)
        x = self.slopes(self.depthwise(F.local_response_norm(x, 3, 0.1, 0.75, 2.0)))
        x = x * torch.sigmoid(self.gate(x.mean((2, 3)))).reshape(-1, 8, 1, 1)
        x = F.avg_pool2d(x, 3, 2, 1, ceil_mode=True)
        wide = F.interpolate(F.leaky_relu(x, 0.25), scale_factor=2.0)
        features = F.pad(torch.cat([self.up(x), wide * 0.5], 1), (1, 0, 0, 2), mode="replicate")
        return F.softmax(self.head(F.adaptive_avg_pool2d(features, 1).flatten(1)), 1), features


def vision():
    torch.manual_seed(0)
    return Vision().eval()


class Symbol:
    def __init__(self):
        self.nodes, self.params = [], {}

    def add(self, op, *inputs, name=None, **attrs):
        links = [[self.weight(i) if torch.is_tensor(i) else i, 0, 0] for i in inputs]
        node = {"op": op, "name": name or f"{op.lower()}{len(self.nodes)}", "inputs": links}
        self.nodes.append({**node, "attrs": {key: str(value) for key, value in attrs.items()}})
        return len(self.nodes) - 1

    def weight(self, tensor):
        name = f"weight{len(self.params)}"
        self.params["arg:" + name] = tensor.detach().numpy()
        return self.add("null", name=name)

    def save(self, folder, *heads):
        files = [folder / "net-symbol.json", folder / "net-0000.params"]
        files[0].write_text(json.dumps({"nodes": self.nodes, "heads": [[head, 0, 0] for head in heads]}))
        content = struct.pack("<QQQ", 0x112, 0, len(self.params))
        for a in self.params.values():
            content += struct.pack(f"<IiI{a.ndim}qiii", 0xF993FAC9, 0, a.ndim, *a.shape, 1, 0, 0) + a.tobytes()
        content += struct.pack("<Q", len(self.params))
        files[1].write_bytes(content + b"".join(struct.pack("<Q", len(n)) + n.encode() for n in self.params))
        return files


def save_as_mxnet(net, folder):
    symbol = Symbol()
    add = symbol.add

    def norm(x, layer, gamma, **attrs):
        return add("BatchNorm", x, gamma, layer.bias, layer.running_mean, layer.running_var, **attrs)

    x = add("Convolution", add("null", name="data"), net.stem.weight, kernel=(3, 3), stride=(2, 2), pad=(1, 1))
    # With fix_gamma, which is the default, the stored gamma is ignored.
    x = add("Activation", norm(x, net.norm, torch.full((8,), 7.0)), act_type="relu")
    x = add("Pooling", x, kernel=(3, 3), stride=(2, 2), pooling_convention="full")
    inner = add("Convolution", x, net.inner.weight, net.inner.bias, kernel=(3, 3), pad=(2, 2), dilate=(2, 2))
    x = add("elemwise_add", x, norm(inner, net.inner_norm, net.inner_norm.weight, fix_gamma=False, eps=2e-5))
    x = add("LRN", add("clip", x, a_min=-1, a_max=6), nsize=3, alpha=0.1)
    x = add("Convolution", x, net.depthwise.weight, net.depthwise.bias, kernel="(3L, 1L)", pad=(1, 0), num_group=8)
    x = add("LeakyReLU", x, net.slopes.weight, act_type="prelu")
    gate = add("FullyConnected", add("mean", x, axis=(2, 3)), net.gate.weight, net.gate.bias, flatten=False)
    x = add("broadcast_mul", x, add("Reshape", add("sigmoid", gate), shape=(0, -1, 1, 1)))
    x = add("Pooling", x, pool_type="avg", kernel=(3, 3), stride=(2, 2), pad=(1, 1), pooling_convention="full")
    wide = add("_mul_scalar", add("UpSampling", add("LeakyReLU", x), scale=2, sample_type="nearest"), scalar=0.5)
    up = add("Deconvolution", x, net.up.weight, net.up.bias, kernel=(3, 3), stride=(2, 2), pad=(1, 1), adj=(1, 1))
    features = add("Pad", add("Concat", up, wide), mode="edge", pad_width=(0, 0, 0, 0, 0, 2, 1, 0), name="features")
    x = add("Dropout", add("Pooling", features, pool_type="avg", global_pool=True, kernel=(1, 1)), p=0.5)
    x = add("FullyConnected", x, net.head.weight, net.head.bias)
    return symbol.save(folder, add("SoftmaxOutput", x, add("null", name="softmax_label"), name="softmax"), features)
