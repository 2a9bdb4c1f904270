"""The audit's findings, with the author's acknowledgements."""

from __future__ import annotations

from collections.abc import Iterator

from reportgen.audit import CHECKS, AuditContext, audit
from reportgen.errors import Problem, suggestion
from reportgen.evaluate.comparisons import against_baseline
from reportgen.evaluate.evaluation import Evaluation
from reportgen.results import DatasetResult, Finding
from reportgen.spec import SpecFile
from reportgen.spec.tree import KeyPath


def findings(evaluation: Evaluation, result: DatasetResult) -> list[Finding]:
    context = AuditContext(
        dataset=evaluation.dataset,
        split=evaluation.split,
        result=result,
        predictions={model.name: model for model in evaluation.models},
        metrics=evaluation.metrics,
        against_baseline=against_baseline(evaluation, result.models, result.comparisons),
        confidence=evaluation.spec.confidence,
        seed=evaluation.spec.seed,
    )
    return [
        finding.model_copy(update={"acknowledged": _reason(evaluation, finding)})
        for finding in audit(context)
    ]


def _reason(evaluation: Evaluation, finding: Finding) -> str | None:
    for entry in evaluation.spec.acknowledge:
        if (
            entry.code == finding.code
            and entry.dataset in (None, evaluation.dataset.name)
            and entry.model in (None, finding.model)
            and (entry.column is None or entry.column.casefold() == (finding.column or "").casefold())
        ):
            return entry.reason
    return None


def unknown_codes(spec_file: SpecFile) -> Iterator[Problem]:
    """A misspelt code would make a requirement that can never fail."""
    spec = spec_file.spec
    named: list[tuple[KeyPath, str]] = [
        (("acknowledge", index, "code"), entry.code) for index, entry in enumerate(spec.acknowledge)
    ]
    for index, requirement in enumerate(spec.requirements):
        codes = enumerate(requirement.no_findings or ())
        named += [(("requirements", index, "no_findings", place), code) for place, code in codes]
    for path, code in named:
        if code not in CHECKS:
            yield spec_file.problem(path, f'there is no finding "{code}"', suggestion(code, CHECKS))
