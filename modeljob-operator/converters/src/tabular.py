"""What scikit-learn's and XGBoost's conversions share."""

from __future__ import annotations

from typing import Any

import numpy as np

import onnx_model
from conversion import Arrays, ConversionError, Report, Request, Tensor, compare

OPSET = 15
ROWS = 64


def table_input(request: Request, estimator: Any) -> Tensor:
    """The one input: rows of float32 features."""
    declared = request.inputs[0] if len(request.inputs) == 1 else Tensor("")
    features = getattr(estimator, "n_features_in_", None) or (declared.size or [0])[-1]
    if features < 1:
        raise ConversionError(
            f"{request.files[0].name} doesn't say how many features it takes; give its size in spec.conversion.inputs",
            "InputsUnknown",
        )
    return Tensor(declared.name or "input", [-1, int(features)])


def save_and_compare(request: Request, estimator: Any, converted: Any, table: Tensor) -> Report:
    path = request.target / onnx_model.FILE_NAME
    path.write_bytes(converted.SerializeToString())
    methods = [name for name in ("predict", "predict_proba") if hasattr(estimator, name)] or ["transform"]
    result = onnx_model.load(path)

    def run_source(inputs: Arrays) -> Arrays:
        outputs = [getattr(estimator, method)(inputs[0]) for method in methods]
        return [output.toarray() if hasattr(output, "toarray") else output for output in outputs]

    # A tree's thresholds lie on its features' own scales, so samples come in several.
    random = np.random.RandomState(0)
    trials = [[(scale * random.standard_normal((ROWS, table.shape[1]))).astype(np.float32)] for scale in (0.1, 1, 10)]
    return compare(run_source, lambda inputs: result(inputs)[: len(methods)], trials)
