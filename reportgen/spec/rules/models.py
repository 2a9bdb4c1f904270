"""Rules for models and their tuning."""

from reportgen.spec.grid import MOST_CANDIDATES, grid_size
from reportgen.spec.model import Limits, ModelSpec, PredictionsSpec, ReadingSpec, Spec, ThresholdSpec
from reportgen.spec.rules.fault import Fault, Faults, changed, without_effect
from reportgen.spec.rules.metrics import metric_name_faults, needs_and_better
from reportgen.spec.tree import KeyPath

_TRAINING_KEYS = ("params", "grid", "preprocess", "balance", "calibrate", "seeds")


def tuning_faults(spec: Spec) -> Faults:
    tuning = spec.tuning
    yield from metric_name_faults(spec, tuning.metric, ("tuning", "metric"))
    if tuning.search == "grid":
        hint = "remove it, or write `search: random`"
        yield from without_effect(tuning, ("tuning",), ["trials"], "with `search: grid`", hint)
    elif tuning.trials > MOST_CANDIDATES:
        yield Fault(
            ("tuning", "trials"), f"exceeds the limit of {MOST_CANDIDATES:,} candidates", "draw fewer"
        )


def model_faults(spec: Spec, name: str) -> Faults:
    model, path = spec.models[name], ("models", name)
    if name == "baseline" and spec.baseline:
        message = 'the name "baseline" is taken by the model that reportgen adds'
        yield Fault(path, message, "rename it, or write `baseline: false` at the top level")
    if model.predictions and model.type:
        yield Fault(path, "a model has either `type` or `predictions`", "remove one")
    elif model.predictions:
        yield from without_effect(model, path, _TRAINING_KEYS, "for ready predictions, which are not trained")
        yield from _predictions_faults(model.predictions, (*path, "predictions"))
        if (model.predictions.label or model.predictions.value) and not changed(
            model.predictions, ("score", "scores")
        ):
            yield from without_effect(model, path, ["threshold"], "for predictions without scores")
    else:
        yield from _grid_faults(spec, model, (*path, "grid"))
    if isinstance(model.threshold, ThresholdSpec):
        yield from _threshold_faults(spec, model.threshold, (*path, "threshold"))


def _predictions_faults(predictions: PredictionsSpec, path: KeyPath) -> Faults:
    given = changed(predictions, ("score", "scores", "value", "label"))
    if not given:
        yield Fault(path, "no column of predictions is named", "add `score`, `label`, `scores` or `value`")
    elif len(given) > 1 and given not in (["score", "label"], ["scores", "label"]):
        message = f"{' and '.join(f'`{key}`' for key in given)} cannot stand together"
        yield Fault(path, message, "keep one; only `label` may stand beside a score")
    if predictions.path is None:
        hint = "add the `path` of the file that holds the predictions, or remove it"
        yield from without_effect(
            predictions, path, ("id", *ReadingSpec.model_fields), "without `path`", hint
        )


def _grid_faults(spec: Spec, model: ModelSpec, path: KeyPath) -> Faults:
    size = grid_size(model.grid)
    if size > MOST_CANDIDATES and spec.tuning.search == "grid":
        count = f"{size:,}" if size < 10**18 else "more than 1e18"
        message = f"the grid has {count} candidates, and the limit is {MOST_CANDIDATES:,}"
        yield Fault(path, message, "list fewer values, or write `tuning: {search: random, trials: 50}`")
    if model.preprocess == "none":
        for index, block in enumerate(model.grid):
            for key in (key for key in block if key.startswith("preprocess.")):
                message = f'"{key}" cannot be searched with `preprocess: none`'
                yield Fault((*path, index, key), message, "remove one of the two", at_key=True)


def _threshold_faults(spec: Spec, threshold: ThresholdSpec, path: KeyPath) -> Faults:
    if (threshold.maximize is None) == (threshold.minimize is None):
        yield Fault(
            path, "a tuned threshold needs either `maximize` or `minimize`", "write {maximize: f1}, say"
        )
    for key, wrong, other in (("maximize", "lower", "minimize"), ("minimize", "higher", "maximize")):
        if name := getattr(threshold, key):
            yield from _threshold_metric_faults(spec, name, (*path, key))
            if needs_and_better(spec, name) == ("labels", wrong):
                message = f"{wrong} values of {name} are better, so this would choose the worst threshold"
                yield Fault((*path, key), message, f"write `{other}: {name}`")
    for name, limits in threshold.subject_to.items():
        yield from _threshold_metric_faults(spec, name, (*path, "subject_to", name), at_key=True)
        yield from limit_faults(limits, (*path, "subject_to", name))


def _threshold_metric_faults(spec: Spec, name: str, path: KeyPath, at_key: bool = False) -> Faults:
    if needs_and_better(spec, name)[0] not in ("labels", None):
        message = f"{name} does not change with the threshold"
        yield Fault(path, message, "name a metric of labels, such as f1, recall or cost", at_key)
    else:
        yield from metric_name_faults(spec, name, path, at_key)


def limit_faults(limits: Limits, path: KeyPath) -> Faults:
    if limits.min is None and limits.max is None:
        yield Fault(path, "there is no limit to meet", "add `min` or `max`")
    elif limits.min is not None and limits.max is not None and limits.min > limits.max:
        yield Fault(
            path, f"no value is at least {limits.min:g} and at most {limits.max:g}", "swap `min` and `max`"
        )
