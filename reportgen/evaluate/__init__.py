"""Predictions to Results. Nothing here can fit a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from reportgen.audit import CHECKS
from reportgen.evaluate.comparisons import mean_ranks
from reportgen.evaluate.dataset import evaluate_dataset
from reportgen.evaluate.findings import unknown_codes
from reportgen.evaluate.predictions_csv import predictions_csv
from reportgen.evaluate.requirements import Scope, idle_requirements, judge, with_required
from reportgen.evaluate.study import Study
from reportgen.inference import METHODS
from reportgen.results import FORMAT, DatasetResult, Presentation, Provenance, Results
from reportgen.spec import Spec

__all__ = [
    "Scope",
    "Study",
    "evaluate",
    "idle_requirements",
    "predictions_csv",
    "unknown_codes",
    "with_required",
]

DEFAULT_TITLE = "Model evaluation"


def evaluate(
    spec: Spec, studies: Sequence[Study], presentation: Presentation, provenance: Provenance
) -> Results:
    datasets = {study.dataset.name: evaluate_dataset(study) for study in studies}
    used = set(_methods_used(datasets.values()))
    return Results(
        format=FORMAT,
        title=spec.title or f"{DEFAULT_TITLE}: {', '.join(datasets)}",
        description=spec.description,
        confidence=spec.confidence,
        datasets=datasets,
        mean_ranks=mean_ranks(studies, datasets),
        requirements=judge(spec, datasets),
        methods={name: explanation for name, explanation in METHODS.items() if name in used},
        checks=dict(CHECKS),
        presentation=presentation,
        provenance=provenance,
    )


def _methods_used(datasets: Iterable[DatasetResult]) -> Iterator[str | None]:
    for dataset in datasets:
        yield from (comparison.test for comparison in dataset.comparisons)
        for model in dataset.models.values():
            parts = [part for column in model.slices.values() for part in column.values()]
            for estimates in (model.metrics, *(part.metrics for part in parts)):
                yield from (estimate.method for estimate in estimates.values())
