"""See samples.py."""

from collections import Counter

import keras
import tensorflow as tf
import tf_keras
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from samples import LARGE, expect, folder, tensor


def two_towers(k):
    layers = k.layers
    image, words = k.Input((20, 18, 3), name="image"), k.Input((None,), dtype="int32", name="words")
    x = layers.BatchNormalization()(layers.Conv2D(4, 3, 2)(layers.ZeroPadding2D(((0, 1), (2, 1)))(image)))
    x = layers.Add()([x, layers.DepthwiseConv2D(3, padding="same", dilation_rate=2)(x)])
    mask = layers.Conv2DTranspose(1, 3, 2, name="mask")(layers.MaxPooling2D()(x))
    text = k.Sequential([k.Input((None,), dtype="int32"), layers.Embedding(9, 2), layers.Bidirectional(layers.GRU(2))])(
        words
    )
    both = layers.Concatenate()([layers.Flatten()(layers.AveragePooling2D(4)(x)), text])
    return k.Model([image, words], [layers.Dense(3, "softmax", name="classes")(both), mask])


def stack(k):
    layers = k.layers
    body = [
        layers.Conv2D(4, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.BatchNormalization(),
        layers.Flatten(),
    ]
    return k.Sequential([k.Input((12, 12, 1), name="digit"), *body, layers.Dense(10, "softmax", name="classes")])


def leaves(model):
    for layer in model.layers:
        if hasattr(layer, "layers"):
            yield from leaves(layer)
        elif type(layer).__name__ != "InputLayer":
            yield type(layer).__name__


def keras_model(name, k, net, extension):
    model = folder(name)
    net.save(model / f"model.{extension}")
    net = k.models.load_model(model / f"model.{extension}")
    names = getattr(net, "output_names", None) or [net.layers[-1].name]
    inputs = [tensor(t.name, t.shape, tf.as_dtype(t.dtype).name) for t in net.inputs]
    outputs = [tensor(name, t.shape, tf.as_dtype(t.dtype).name) for name, t in zip(names, net.outputs)]
    expect(model, {"h5": "H5", "keras": "Keras"}[extension], inputs, outputs, Counter(leaves(net)))


def graphs(name, net):
    serve = tf.function(
        lambda data: {"classes": net(data)}, input_signature=[tf.TensorSpec(net.input_shape, name="data")]
    )
    model, module = folder("savedmodel-" + name), tf.Module()
    module.weights = list(net.weights)
    tf.saved_model.save(module, str(model), serve)
    loaded = tf.saved_model.load(str(model)).signatures["serving_default"]
    specs = (loaded.structured_input_signature[1], loaded.structured_outputs)
    nodes = saved_model_pb2.SavedModel.FromString((model / "saved_model.pb").read_bytes()).meta_graphs[0].graph_def.node
    inputs, outputs = ([tensor(key, t.shape, t.dtype.name) for key, t in sorted(spec.items())] for spec in specs)
    expect(model, "SavedModel", inputs, outputs, Counter(node.op for node in nodes))

    model, frozen = folder("graphdef-" + name), convert_variables_to_constants_v2(serve.get_concrete_function())
    graph = frozen.graph.as_graph_def()
    for node in graph.node:
        node.attr.pop("_output_shapes", None)
    (model / "model.graphdef").write_bytes(graph.SerializeToString())
    inputs, outputs = ([tensor(t.op.name, t.shape, t.dtype.name) for t in ts] for ts in (frozen.inputs, frozen.outputs))
    expect(model, "GraphDef", inputs, outputs, Counter(node.op for node in graph.node))


for version, k in (("keras2", tf_keras), ("keras3", keras)):
    k.utils.set_random_seed(0)
    keras_model(f"h5-{version}-towers", k, two_towers(k), "h5")
    keras_model(f"h5-{version}-stack", k, stack(k), "h5")
    for network in ["MobileNetV2", "ResNet50", "EfficientNetB0", "InceptionV3"] if LARGE else []:
        keras_model(f"h5-{version}-{network}", k, getattr(k.applications, network)(weights=None), "h5")
keras_model("keras-towers", keras, two_towers(keras), "keras")
graphs("stack", stack(tf_keras))
for network in ["MobileNetV2", "ResNet50"] if LARGE else []:
    graphs(network, getattr(tf_keras.applications, network)(weights=None))
