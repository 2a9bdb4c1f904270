"""An ONNX file as a saved model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

from reportgen.metrics.arrays import Array
from reportgen.models.saved import RawOutput, SavedModel

_TYPES: dict[str, Any] = {"float": np.float32, "double": np.float64, "string": object}
_ERRORS_ONLY = 4


class OnnxModel(SavedModel):
    """With an input for each column, by name, or one matrix of all the features."""

    title = "ONNX model"
    libraries = frozenset({"onnxruntime"})

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._inputs = self._session.get_inputs()
        if len(self._inputs) > 1:
            self.columns = tuple(each.name for each in self._inputs)
        elif len(shape := self._inputs[0].shape) == 2 and isinstance(shape[1], int):
            self.width = shape[1]

    def run(self, table: pd.DataFrame) -> RawOutput:
        size = 1 if self._inputs[0].shape[:1] == [1] else len(table)
        batches = [
            self._session.run(None, self._feed(table[at : at + size])) for at in range(0, len(table), size)
        ]
        *labels, last = (np.concatenate(output) for output in zip(*batches, strict=True))
        if isinstance(last.flat[0], dict):  # a ZipMap
            scores = pd.DataFrame(list(last))
            return RawOutput(
                labels[0] if labels else None, scores.to_numpy(), classes=scores.columns.to_numpy()
            )
        return RawOutput(labels[0], last) if labels else RawOutput(last)

    def _feed(self, table: pd.DataFrame) -> dict[str, Array]:
        feed = {}
        for each in self._inputs:
            kind = each.type.removeprefix("tensor(").removesuffix(")")
            part = table[[each.name]] if self.columns else table
            values = (part.astype("str").mask(part.isna(), "") if kind == "string" else part).to_numpy()
            typed = values.astype(_TYPES.get(kind, kind))
            if kind.startswith(("int", "uint")) and not np.array_equal(typed, values):
                raise ValueError(f'the input "{each.name}" takes whole numbers, but gets gaps or fractions')
            feed[each.name] = typed.ravel() if len(each.shape) == 1 else typed
        return feed
