"""Runs an ONNX result."""

from __future__ import annotations

from pathlib import Path

import onnxruntime

from conversion import Arrays, Model

FILE_NAME = "model.onnx"


def load(path: Path, names: list[str] | None = None) -> Model:
    """With names, takes arrays in that order and passes over those whose input was optimised away."""
    options = onnxruntime.SessionOptions()
    # The default is a thread for each core of the node, whatever the pod's limit.
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    needed = [tensor.name for tensor in session.get_inputs()]

    def run(inputs: Arrays) -> Arrays:
        return session.run(None, {name: array for name, array in zip(names or needed, inputs) if name in needed})

    return run
