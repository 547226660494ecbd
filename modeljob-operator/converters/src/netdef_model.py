"""Runs a Caffe2 net."""

from __future__ import annotations

from typing import Any

from caffe2.python import workspace

from conversion import Arrays, Model


def load(init: Any, predict: Any, inputs: list[str]) -> Model:
    def run(arrays: Arrays) -> Arrays:
        workspace.ResetWorkspace()
        workspace.RunNetOnce(init)
        for name, array in zip(inputs, arrays):
            workspace.FeedBlob(name, array)
        workspace.RunNetOnce(predict)
        return [workspace.FetchBlob(name) for name in predict.external_output]

    return run
