"""Writes the models under testdata/, each with what its own framework says of it.

    python samples_FRAMEWORK.py FOLDER [--large]

Run each script in the environment of its name (images/conda). --large adds full-size networks, for
QUINTET_SAMPLES=FOLDER go test ./internal/inspect.
"""

import json
import shutil
import sys
from pathlib import Path

LARGE = "--large" in sys.argv


def folder(name):
    path = Path(sys.argv[1]) / name
    shutil.rmtree(path, ignore_errors=True)
    (path / "model").mkdir(parents=True)
    return path / "model"


def tensor(name, size, dtype):
    described = {"name": name, "dType": dtype}
    if size is not None:
        described["size"] = [int(d) if d is not None and not isinstance(d, str) else -1 for d in size]
    return described


def expect(model, format, inputs=(), outputs=(), layers=None, **facts):
    signature = {"inputs": list(inputs), "outputs": list(outputs), "layers": dict(layers or {})}
    labels = {"quintet.dev/" + key: str(value) for key, value in facts.items()}
    expected = {"format": format, "signature": signature, "labels": labels}
    (model.parent / "expected.json").write_text(json.dumps(expected, sort_keys=True) + "\n")
