"""Which adapter opens a file or a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from reportgen.sources.saved.adapter import Adapter
from reportgen.sources.saved.catboost import CatBoostModel
from reportgen.sources.saved.huggingface import TextClassifier
from reportgen.sources.saved.lightgbm import LightGbmModel
from reportgen.sources.saved.mlflow import open_mlflow
from reportgen.sources.saved.objects import adapt
from reportgen.sources.saved.xgboost import XgBoostModel

Opener = Callable[[Path], Adapter]

EXTRAS = {
    **{name: name for name in ("catboost", "lightgbm", "mlflow", "onnx", "skops", "statsmodels", "xgboost")},
    "onnxruntime": "onnx",
    "torch": "transformers",
    "transformers": "transformers",
}
"""The extra of reportgen that installs each optional module."""
_TELEMETRY_SWITCHES = ("HF_HUB_DISABLE_TELEMETRY", "MLFLOW_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY")


def _open_pickle(path: Path) -> Adapter:
    import joblib

    return adapt(joblib.load(path))


def _open_skops(path: Path) -> Adapter:
    from skops import io

    # The spec can run any code already, so there is nothing to gain from distrusting the file.
    return adapt(io.load(path, trusted=io.get_untrusted_types(file=path)))


def _open_onnx(path: Path) -> Adapter:
    from reportgen.sources.saved.onnx import OnnxModel

    return OnnxModel(path)


BY_SUFFIX: Mapping[str, Opener] = {
    **dict.fromkeys((".joblib", ".pkl", ".pickle"), _open_pickle),
    ".skops": _open_skops,
    ".onnx": _open_onnx,
    ".txt": LightGbmModel.open,
    ".json": XgBoostModel.open,
    ".ubj": XgBoostModel.open,
    ".cbm": CatBoostModel.open,
}
_BY_CONTENT: Mapping[str, Opener] = {"MLmodel": open_mlflow, "config.json": TextClassifier}


def opener_of(path: Path) -> Opener | None:
    if path.is_dir():
        return next((opener for name, opener in _BY_CONTENT.items() if (path / name).is_file()), None)
    return BY_SUFFIX.get(path.suffix.lower())


def turn_off_telemetry() -> None:
    """Before any library is imported, and for good, since their threads outlive a call."""
    os.environ.update(dict.fromkeys(_TELEMETRY_SWITCHES, "1"))
