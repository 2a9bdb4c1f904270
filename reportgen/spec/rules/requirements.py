"""Rules for requirements, and for the keys that name a model or a dataset."""

from collections.abc import Collection

from reportgen.errors import suggestion
from reportgen.spec.model import RequirementSpec, Spec
from reportgen.spec.rules.metrics import check_metric_name, needs_and_better
from reportgen.spec.rules.models import check_limits
from reportgen.spec.rules.violation import Violation, Violations, non_default_keys, reject_unused
from reportgen.spec.tree import KeyPath

_GAP_LIMITS = ("min_ratio", "max_gap")


def check_references(spec: Spec) -> Violations:
    models = dict.fromkeys([*spec.models, *["baseline"] * spec.baseline])
    for name, model in spec.models.items():
        for index, dataset in enumerate(model.datasets or ()):
            yield from _check_name("dataset", dataset, spec.datasets, ("models", name, "datasets", index))
    if spec.compare:
        yield from _check_name("model", spec.compare.against, models, ("compare", "against"))
    for section in ("requirements", "acknowledge"):
        for index, entry in enumerate(getattr(spec, section)):
            yield from _check_name("dataset", entry.dataset, spec.datasets, (section, index, "dataset"))
            for key in ("model", "beats", "not_worse_than"):
                yield from _check_name("model", getattr(entry, key, None), models, (section, index, key))


def _check_name(kind: str, name: str | None, known: Collection[str], path: KeyPath) -> Violations:
    if name is not None and name not in known:
        yield Violation(path, f'there is no {kind} "{name}"', suggestion(name, known), refers_to=name)


def check_requirement(spec: Spec, requirement: RequirementSpec, path: KeyPath) -> Violations:
    kinds = non_default_keys(requirement, ("metric", "beats", "not_worse_than", "no_findings"))
    if requirement.metric:
        yield from check_metric_name(spec, requirement.metric, (*path, "metric"))
        kinds = kinds[1:] if requirement.rival else kinds
    if len(kinds) != 1:
        message = "a requirement has exactly one of `metric`, `beats`, `not_worse_than` and `no_findings`"
        yield Violation(path, message, "write each by itself, like {metric: recall, min: 0.8}")
        return
    if kinds == ["metric"] and requirement.across:
        yield from _check_across(requirement, path)
    elif kinds == ["metric"] and non_default_keys(requirement, _GAP_LIMITS):
        message = "`min_ratio` and `max_gap` compare groups, and no column is named"
        yield Violation(path, message, "add `across: COLUMN`")
    elif kinds == ["metric"]:
        yield from check_limits(requirement, path)
        yield from _check_slices(spec, requirement, (*path, "slices"))
    else:
        unused = ("min", "max", "bound", "slices", "across", *_GAP_LIMITS)
        yield from reject_unused(requirement, path, unused, f"with `{kinds[0]}`")
    if not requirement.rival:
        yield from reject_unused(requirement, path, ("margin",), "without `beats` or `not_worse_than`")
    elif requirement.rival == requirement.model:
        what = "beat" if requirement.beats else "be compared with"
        yield Violation((*path, kinds[0]), f"a model cannot {what} itself", "name another model")
    elif requirement.metric and needs_and_better(spec, requirement.metric)[1] == "neither":
        message = f"no value of {requirement.metric} is best, so no model is better or worse in it"
        yield Violation((*path, "metric"), message, "limit it with `min` or `max`, or name another metric")
    elif requirement.not_worse_than and not requirement.margin:
        message = "`not_worse_than` needs a `margin` above 0, since no test can show two models to be equal"
        yield Violation(path, message, "add the largest loss that you accept, as in `margin: 0.02`")


def _check_across(requirement: RequirementSpec, path: KeyPath) -> Violations:
    hint = "use `min_ratio` or `max_gap`; a limit on each group is a requirement of its own, with `slices`"
    yield from reject_unused(requirement, path, ("min", "max", "slices"), "with `across`", hint)
    if not non_default_keys(requirement, (*_GAP_LIMITS, "min", "max")):
        yield Violation(path, "there is no limit to meet", "add `min_ratio` or `max_gap`")


def _check_slices(spec: Spec, requirement: RequirementSpec, path: KeyPath) -> Violations:
    covered = [dataset for name, dataset in spec.datasets.items() if requirement.dataset in (None, name)]
    if requirement.slices == []:
        yield Violation(path, "must not be empty", "write `each`, or name the columns")
    elif (
        requirement.slices and covered and not any(dataset.slices or dataset.protected for dataset in covered)
    ):
        hint = "add `slices: [COLUMN]` to the dataset"
        yield Violation(path, "there are no slices to check", hint, refers_to="slices")
