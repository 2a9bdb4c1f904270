"""The claims that the scores, or features, have drifted little from the training rows to the test rows.

Of several folds, the one that drifted most is judged.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from reportgen.analyses import DatasetContext
from reportgen.analyses.drift import feature_drifts, indexed_features
from reportgen.analyses.stability import score_drift
from reportgen.errors import NotApplicableError
from reportgen.evaluate.model import model_context
from reportgen.evaluate.requirements.scope import named_features
from reportgen.evaluate.requirements.subject import Subject, value_limit
from reportgen.results import Claim, decide
from reportgen.results.analyses.drift import Drift


def drift_claims(subject: Subject) -> Iterator[Claim]:
    evaluation, written = subject.evaluation, subject.requirement.psi or ""
    if written == "score":
        for model in evaluation.models:
            if model.name == subject.model:
                for run, own in model.runs.items() or [(None, model)]:
                    measure = partial(score_drift, model_context(evaluation, own), max)
                    yield _measured(subject, measure, model=model.name, run=run)
        if subject.model is None:
            yield decide(_claim(subject), "no_leader")
        return
    context = DatasetContext(subject.dataset, evaluation.split, evaluation.metrics, evaluation.design)
    indexed = set(indexed_features(subject.dataset))
    for name in named_features(subject.dataset, written):
        if name in indexed:
            yield _measured(subject, partial(_feature_drift, context, name), column=name)
        else:
            yield decide(_claim(subject, column=name, exempt="free_text"))


def _feature_drift(context: DatasetContext, name: str) -> Drift:
    return feature_drifts(context, [name], max)[name]


def _measured(subject: Subject, measure: Callable[[], Drift], **fields: Any) -> Claim:
    try:
        found = measure()
    except NotApplicableError as reason:
        return decide(_claim(subject, detail=str(reason), **fields))
    return decide(_claim(subject, value=found.psi, low=found.low, high=found.high, **fields))


def _claim(subject: Subject, **fields: Any) -> Claim:
    requirement = subject.requirement
    return Claim(
        dataset=subject.dataset.name,
        quantity="psi",
        limit=value_limit(requirement),
        warn=requirement.warn and value_limit(requirement.warn),
        bound=requirement.bound,
        **fields,
    )
