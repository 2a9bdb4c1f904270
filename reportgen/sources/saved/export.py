"""A saved model for `export`: as it is, inside the report's calibration and threshold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from reportgen.errors import InputError, listing
from reportgen.models.assembly import around_saved
from reportgen.predictions import ModelPredictions
from reportgen.sources.base import FinalModel
from reportgen.sources.calibration import apply_calibrator
from reportgen.sources.saved.objects import PythonModel
from reportgen.sources.saved.outputs import codes_of
from reportgen.tuning.experiment import Experiment

if TYPE_CHECKING:
    from reportgen.sources.saved.source import SavedSource

_MARKERS_NOT_APPLIED = "It takes what the saved model takes, so turn the spec's `missing` into gaps yourself."
_SHIP_AS_IT_IS = "ship this file, with the report's threshold"


def final_model(source: SavedSource, experiment: Experiment, tested: ModelPredictions | None) -> FinalModel:
    dataset, saved, model = experiment.dataset, source.saved, source.saved.estimator
    if source.model.loader or not (isinstance(saved, PythonModel) and hasattr(model, "get_params")):
        message = "only a scikit-learn model that opens by itself can be exported"
        raise InputError(source.problem(("file",), message, _SHIP_AS_IT_IS))
    if source.model.logits:
        message = "the exported model would give logits, and not the report's probabilities"
        raise InputError(source.problem(("logits",), message, _SHIP_AS_IT_IS))
    scorer, rule, fold = source.scorer(dataset), source.threshold_rule(experiment), experiment.split.folds[0]
    relabel, features = scorer.decoder.relabel, scorer.inputs.table
    rows = fold.test if tested else fold.pool
    given = source.outputs(experiment, every_row=tested is None)[0]
    calibrator = source.calibrator(experiment, given, 0) if source.calibrates(dataset) else None
    expected = apply_calibrator(calibrator, given.take(rows)) if calibrator else given.take(rows)
    threshold = source.own_threshold(dataset, expected)
    if calibrator or rule.is_tuned or rule.fixed is not None:
        usual = dataset.task.default_threshold(expected.response or "labels")
        threshold = tested.folds[0].threshold if tested else rule.choose(dataset, [expected], usual).value
        codes = codes_of(np.asarray(getattr(model, "classes_", ())), dataset, relabel)
        model = around_saved(model, codes, dataset, given.response or "labels", calibrator, threshold)
        expected = expected.labelled(threshold, dataset.positive)
    kinds = {name: dataset.kinds.get(name) or "categorical" for name in map(str, features)}
    steps = (f"{source.model.calibrate} calibration",) if calibrator else ()
    # A calibrator answers in the data's labels.
    classes = {} if calibrator else _labels_by_class(saved.classes, relabel)
    notes = [_MARKERS_NOT_APPLIED] if experiment.spec.datasets[dataset.name].missing else []
    if classes:
        meanings = listing(f"{name} for {label}" for name, label in classes.items())
        notes.append(f"It answers in its own classes, as `classes` in its .json records: {meanings}.")
    table = saved.with_dropped(features.take(rows))
    return FinalModel(
        model, table, expected, threshold, kinds, steps=steps, relabel=classes, notes=tuple(notes)
    )


def _labels_by_class(classes: Sequence[str], relabel: Mapping[str, str]) -> dict[str, str]:
    """In the model's order. Empty if its classes are the labels."""
    labels = {name: relabel.get(name, name) for name in classes or relabel}
    return {} if list(labels) == list(labels.values()) else labels
