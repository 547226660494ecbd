"""Runs in the image modeljob-converter-tests."""

import tempfile
import unittest
from pathlib import Path

import joblib
import numpy as np
import onnx
import torch
import xgboost
from sklearn import datasets, ensemble, linear_model, pipeline, preprocessing

import mxnet_to_onnx
import networks
import onnx_model
import sklearn_to_onnx
import torchscript_to_onnx
import xgboost_to_onnx
from conversion import ConversionError, Request, Tensor, compare, samples

IMAGES = [Tensor("data", [-1, 3, 34, 34])]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.result = self.folder / onnx_model.FILE_NAME

    def signature(self):
        graph = onnx.load(self.result).graph
        return {
            v.name: [d.dim_value or -1 for d in v.type.tensor_type.shape.dim] for v in [*graph.input, *graph.output]
        }


class MXNet(Case):
    def test_matches_the_same_network_in_pytorch(self):
        net = networks.vision()
        report = mxnet_to_onnx.convert(Request(networks.save_as_mxnet(net, self.folder), self.folder, IMAGES))
        self.assertIsNone(report.difference)

        def reference(arrays):
            return [output.detach().numpy() for output in net(torch.tensor(arrays[0]))]

        self.assertLess(compare(reference, onnx_model.load(self.result), samples(IMAGES)).difference, 1e-5)
        self.assertEqual(self.signature()["softmax_output"], [-1, 5])

    def test_names_every_unsupported_operator(self):
        symbol = networks.Symbol()
        head = symbol.add("RNN", symbol.add("ROIPooling", symbol.add("null", name="data")))
        with self.assertRaisesRegex(ConversionError, "not supported: RNN, ROIPooling"):
            mxnet_to_onnx.convert(Request(symbol.save(self.folder, head), self.folder, IMAGES))

    def test_names_an_unsupported_setting(self):
        symbol = networks.Symbol()
        head = symbol.add("Pooling", symbol.add("null", name="data"), pool_type="lp")
        with self.assertRaisesRegex(ConversionError, "Pooling with pool_type=lp"):
            mxnet_to_onnx.convert(Request(symbol.save(self.folder, head), self.folder, IMAGES))


class Named(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"difference": x - y, "total": (x + y).sum(0)}


class TorchScript(Case):
    def convert(self, module, inputs):
        module.save(str(self.folder / "model.pt"))
        return torchscript_to_onnx.convert(Request([self.folder / "model.pt"], self.folder, inputs))

    def test_keeps_the_batch_open(self):
        module = torch.jit.trace(networks.vision(), torch.ones(1, 3, 38, 38))
        self.assertLess(self.convert(module, [Tensor("data", [-1, 3, 38, 38])]).difference, 1e-5)
        self.assertEqual(self.signature()["output_0"], [-1, 5])

    def test_exports_attention(self):
        encoder = torch.nn.Sequential(torch.nn.Embedding(9, 8), torch.nn.TransformerEncoderLayer(8, 2, 16)).eval()
        module = torch.jit.trace(encoder, torch.ones(2, 4, dtype=torch.int64))
        self.assertLess(self.convert(module, [Tensor("tokens", [-1, 4], "int64")]).difference, 1e-4)

    def test_takes_inputs_by_name_and_names_outputs_by_key(self):
        self.assertEqual(
            self.convert(torch.jit.script(Named()), [Tensor("y", [1, 4]), Tensor("x", [-1, 4])]).difference, 0
        )
        self.assertEqual(self.signature(), {"x": [-1, 4], "y": [1, 4], "difference": [-1, 4], "total": [4]})

    def test_asks_for_what_it_cannot_know(self):
        with self.assertRaisesRegex(ConversionError, r"takes \['x', 'y'\]"):
            self.convert(torch.jit.script(Named()), IMAGES)
        with self.assertRaisesRegex(ConversionError, "size of the input 'x' is not known"):
            self.convert(torch.jit.script(Named()), [Tensor("x"), Tensor("y")])


class Tables(Case):
    features, labels = datasets.load_iris(return_X_y=True)

    def test_scikit_learn(self):
        names = np.array(["a", "b", "c"])[self.labels]
        for estimator, targets in [
            (pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()), names),
            (ensemble.RandomForestClassifier(5, random_state=0), self.labels),
            (ensemble.GradientBoostingRegressor(n_estimators=5), self.labels),
            (preprocessing.MinMaxScaler(), None),
        ]:
            with self.subTest(type(estimator).__name__):
                joblib.dump(estimator.fit(self.features, targets), self.folder / "model.joblib")
                report = sklearn_to_onnx.convert(Request([self.folder / "model.joblib"], self.folder))
                self.assertLess(report.difference, 1e-4)
                self.assertEqual(self.signature()["input"], [-1, 4])

    def test_xgboost(self):
        for objective, targets, more in [
            ("multi:softprob", self.labels, {"num_class": 3}),
            ("binary:logistic", self.labels == 1, {}),
            ("reg:squarederror", self.labels, {}),
        ]:
            with self.subTest(objective):
                table = xgboost.DMatrix(self.features, targets, feature_names=list("abcd"))
                booster = xgboost.train({"objective": objective, "nthread": 1, **more}, table, 4)
                (self.folder / "model.xgboost").write_bytes(booster.save_raw())
                report = xgboost_to_onnx.convert(Request([self.folder / "model.xgboost"], self.folder))
                self.assertLess(report.difference, 1e-4)


class Comparison(unittest.TestCase):
    def compare(self, wanted, got):
        return compare(lambda _: [np.array(wanted)], lambda _: [np.array(got)], [[]]).difference

    def test_is_relative_only_above_one(self):
        self.assertAlmostEqual(self.compare([0.5, 0.0], [0.5, 0.1]), 0.1)
        self.assertAlmostEqual(self.compare([100.0, 0.0], [100.0, 1.0]), 0.01)

    def test_does_not_pass_what_it_cannot_measure(self):
        self.assertIsNone(self.compare([np.nan], [np.nan]))
        for wanted, got in [([1.0], [np.nan]), ([1.0, 2.0], [1.0]), ([1, 2], [1, 3]), (["a"], ["b"])]:
            with self.subTest(got), self.assertRaises(ConversionError):
                self.compare(wanted, got)
