"""The values of one grid key: a list, a single value, {range: [a, b], step} or {log: [a, b], count}."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from reportgen.errors import suggestion
from reportgen.spec.fields import Mistake, number

MOST_STEPS = 10**15
_LISTED_UP_TO = 200
_FORMS = "write a list, {range: [1, 49], step: 2} or {log: [1e-3, 1e2], count: 6}"


@dataclass(frozen=True)
class Steps(Sequence[Any]):
    """Evenly spaced numbers, or their powers of ten, each computed when it is asked for."""

    start: Decimal
    span: Decimal
    size: int
    whole: bool
    """Whether the values are integers. To scikit-learn, 1 often means one column and 1.0 all of them."""
    logarithmic: bool = False

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        position = range(self.size)[index]
        if isinstance(position, range):
            return [self[each] for each in position]
        exact = self.start + self.span * position / max(self.size - 1, 1)
        if self.logarithmic:
            exact = Decimal(f"{10**exact:.10g}")
        return int(exact) if self.whole else float(f"{exact:.12g}")


def expand(written: dict[str, Any]) -> Sequence[Any]:
    kind = next((key for key in ("range", "log") if key in written), None)
    if kind is None:
        hint = f"{_FORMS}; a mapping that is itself a value goes in a list"
        raise Mistake("a mapping here must have `range` or `log`", hint)
    known = (kind, "count", "step") if kind == "range" else (kind, "count")
    if unknown := next((key for key in written if key not in known), None):
        raise Mistake(f'{kind} takes no "{unknown}"', suggestion(unknown, known[1:]))
    if not isinstance(written[kind], list) or len(written[kind]) != 2:
        raise Mistake(f"{kind} takes its first and last value", _FORMS)
    first, last = map(_finite, written[kind])
    if kind == "log" or "count" in written:
        steps = _counted(first, last, written, logarithmic=kind == "log")
    else:
        steps = _stepped(first, last, written.get("step"))
    if steps.size > MOST_STEPS:
        raise Mistake(f"the range has more than {MOST_STEPS:.0e} values", "take fewer, larger steps")
    return list(steps) if steps.size <= _LISTED_UP_TO else steps


def _finite(data: Any) -> float:
    value: float = number(data)
    if not abs(value) < 1e301:
        raise Mistake("a range takes finite numbers", _FORMS)
    return value


def _whole(*values: float) -> bool:
    return all(isinstance(value, int) for value in values)


def _stepped(first: float, last: float, written_step: Any) -> Steps:
    if written_step is None and (first % 1 or last % 1):
        raise Mistake("a range of fractions needs a `step` or a `count`", "add one, such as step: 0.1")
    step = 1 if written_step is None else _finite(written_step)
    if step == 0 or (step < 0 and first < last):
        raise Mistake(f"a step of {step} never leads from {first} to {last}", "make it greater than 0")
    start, span = Decimal(str(first)), Decimal(str(last)) - Decimal(str(first))
    stride = Decimal(str(step)).copy_sign(span)
    strides = int(span / stride)
    return Steps(start, strides * stride, strides + 1, _whole(first, last, step))


def _counted(first: float, last: float, written: dict[str, Any], logarithmic: bool) -> Steps:
    if "step" in written:
        raise Mistake("a range takes `step` or `count`, not both", "remove one")
    count = _finite(written.get("count", 0))
    if count % 1 or count < 2:
        raise Mistake("`count` must give the number of values, at least 2", _FORMS)
    start, end = Decimal(str(first)), Decimal(str(last))
    if logarithmic:
        if min(first, last) <= 0:
            raise Mistake("the ends of `log` must be greater than 0", "give the values, not their exponents")
        start, end = start.log10(), end.log10()
    steps = Steps(start, end - start, int(count), False, logarithmic)
    # Beyond its first few values, a range that starts with whole numbers stays whole.
    is_whole = _whole(first, last) and all(value.is_integer() for value in steps[:_LISTED_UP_TO])
    return replace(steps, whole=is_whole)
