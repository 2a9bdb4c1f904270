"""The rules that involve several keys. Pydantic checks each key by itself."""

from reportgen.spec.model import Spec
from reportgen.spec.rules.datasets import check_dataset, check_splits
from reportgen.spec.rules.metrics import check_metrics
from reportgen.spec.rules.models import check_model, check_tuning
from reportgen.spec.rules.requirements import check_references, check_requirement
from reportgen.spec.rules.violation import Violation, Violations

__all__ = ["Violation", "violations"]


def violations(spec: Spec) -> Violations:
    yield from check_splits(spec)
    for name, dataset in spec.datasets.items():
        yield from check_dataset(dataset, ("datasets", name))
    yield from check_tuning(spec)
    for name in spec.models:
        yield from check_model(spec, name)
    yield from check_metrics(spec)
    yield from check_references(spec)
    for index, requirement in enumerate(spec.requirements):
        yield from check_requirement(spec, requirement, ("requirements", index))
