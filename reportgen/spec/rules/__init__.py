"""What can be wrong in a spec. `faults` gives the mistakes that lie between keys, each right by itself."""

from reportgen.spec.model import Spec
from reportgen.spec.rules.datasets import dataset_faults, split_faults
from reportgen.spec.rules.fault import Fault, Faults
from reportgen.spec.rules.metrics import metric_faults
from reportgen.spec.rules.models import model_faults, tuning_faults
from reportgen.spec.rules.requirements import reference_faults, requirement_faults

__all__ = ["Fault", "faults"]


def faults(spec: Spec) -> Faults:
    yield from split_faults(spec.split, ("split",))
    for name, dataset in spec.datasets.items():
        yield from dataset_faults(dataset, ("datasets", name))
    yield from tuning_faults(spec)
    for name in spec.models:
        yield from model_faults(spec, name)
    yield from metric_faults(spec)
    yield from reference_faults(spec)
    for index, requirement in enumerate(spec.requirements):
        yield from requirement_faults(spec, requirement, ("requirements", index))
