"""What a saved model returned, in the dataset's terms. A mismatch raises ValueError."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.ready import clipping_note
from reportgen.errors import listing
from reportgen.metrics.arrays import Array
from reportgen.metrics.inputs import clip_rounding_errors, in_unit_interval, rows_not_summing_to_one
from reportgen.models.classes import ClassCoding, code_of_label, typed_labels
from reportgen.models.fits import FitResult
from reportgen.models.saved import RawOutput
from reportgen.tasks import Response


class OtherClassesError(ValueError):
    """The model's classes are not the data's."""


def decode_output(
    raw: RawOutput, rows: int, dataset: Dataset, relabel: Mapping[str, str], is_outlier_detector: bool
) -> FitResult:
    """Scores are in `held_out`, with the model's own labels beside them in `probed`."""
    for values in (raw.predicted, raw.scores):
        if values is not None and values.shape[:1] != (rows,):
            raise ValueError(f"it gave an answer of shape {values.shape} for {rows:,} rows")
    if not dataset.task.has_classes:
        if raw.predicted is None or raw.predicted.size != rows:
            raise ValueError("it does not give one number for each row")
        return FitResult("values", _finite(raw.predicted.astype(np.float64).ravel()))
    if raw.scores is None and raw.predicted is not None and _are_scores(raw.predicted, dataset):
        raw = replace(raw, predicted=None, scores=raw.predicted)
    outliers = ClassCoding.for_outliers(dataset, dataset.truth) if is_outlier_detector else None
    own = None
    if raw.predicted is not None:
        own = (
            outliers.decode(raw.predicted) if outliers else codes_of(raw.predicted.ravel(), dataset, relabel)
        )
    if raw.scores is None:
        return FitResult("labels", own)
    codes = outliers.codes if outliers else _column_codes(raw, dataset, relabel)
    given = _finite(raw.scores.astype(np.float64))
    scores = given if raw.response == "decisions" else clip_rounding_errors(given)
    clipped = () if scores is given else (clipping_note("The model", given),)
    sums_to_one = scores.size == rows or not rows_not_summing_to_one(scores).any()
    response: Response = raw.response or (
        "probabilities" if in_unit_interval(scores) and sums_to_one else "decisions"
    )
    if response == "decisions" and scores.shape[1:] == (2,) == codes.shape:
        scores = scores[:, 1] - scores[:, 0]
    scores = ClassCoding(dataset.labels, dataset.positive, codes, codes).decode_scores(scores, response)
    unknown = [label for code, label in enumerate(dataset.labels) if code not in codes]
    never_right = f"The model does not know the data's {listing(unknown)}, so it is never right there."
    notes = (*clipped, *[never_right] * bool(unknown))
    return FitResult(
        response, scores if dataset.positive is None else scores[:, dataset.positive], probed=own, notes=notes
    )


def codes_of(names: Array, dataset: Dataset, relabel: Mapping[str, str]) -> Array:
    distinct, places = np.unique(names, return_inverse=True)
    texts = [f"{name:.15g}" if isinstance(name, float) else str(name) for name in distinct.tolist()]
    try:
        codes = [code_of_label(dataset.labels, relabel.get(text, text).strip()) for text in texts]
    except ValueError:
        message = f"the model has the classes {listing(texts)}, but the data has {listing(dataset.labels)}"
        raise OtherClassesError(message) from None
    return np.asarray(np.array(codes, dtype=np.intp)[places])


def _column_codes(raw: RawOutput, dataset: Dataset, relabel: Mapping[str, str]) -> Array:
    if raw.classes is not None:
        codes = codes_of(raw.classes, dataset, relabel)
        if len(set(codes)) < len(codes):
            raise OtherClassesError("`relabel` merges classes that the model scores apart")
        return codes
    labels = typed_labels(dataset.labels)
    # A model that answers with labels, or whose labels are numbers, has learnt them in sorted order.
    if raw.predicted is not None or labels.dtype != object:
        return np.argsort(labels)
    return np.array(sorted(range(len(labels)), key=lambda code: code == dataset.positive))


def _are_scores(predicted: Array, dataset: Dataset) -> bool:
    """A booster's `predict`, or a network's, gives scores."""
    if predicted.size > len(predicted):
        return True
    if predicted.dtype.kind != "f":
        return False
    return not {f"{value:.15g}" for value in np.unique(predicted)[: len(dataset.labels) + 1]} <= set(
        dataset.labels
    )


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise ValueError("it predicted values that are missing or infinite")
    return values
