"""The claims that a check of the audit ran, and found nothing that the author has not acknowledged."""

from __future__ import annotations

from collections.abc import Iterator

from reportgen.evaluate.requirements.subject import Subject
from reportgen.results import Claim, Limit, decide


def finding_claims(subject: Subject) -> Iterator[Claim]:
    """For the model, or without a leader for all of them."""
    result, model = subject.result, subject.model
    for code in dict.fromkeys(subject.requirement.no_findings or ()):
        claim = Claim(
            dataset=subject.dataset.name, model=model, quantity="findings", finding=code, limit=Limit(max=0)
        )
        if model and result.models[model]._is_baseline:
            yield decide(
                claim.model_copy(update={"detail": "the audit does not examine the baseline"}), "not_checked"
            )
            continue
        standing = sum(not each.acknowledged for each in result._findings_of(code, model))
        is_unchecked = any(note.outcome == "not_checked" for note in result._notes_of(code, model))
        counted = claim.model_copy(update={"value": standing, "high": standing})
        yield decide(counted, "not_checked" if is_unchecked or code not in result.checked else None)
