"""Slices on which a model does worse, and whether the model or the rows are the cause."""

from collections.abc import Iterator

from reportgen.analyses.segments import Segments
from reportgen.analyses.slices import MIN_MISFIT, Slice, Weakness
from reportgen.audit.check import AuditContext, Evidence, NotChecked, Observation, check, named
from reportgen.text.english import counted
from reportgen.text.numbers import format_p_statement, format_quantity

_AT_FAULT = "Its predictions are biased there and not on the other rows, so the cause is the model."
_NO_SCORES = "Without scores to test, it is unknown whether the model is at fault or the rows are harder."
_HARDER = "Its outputs are not significantly off there, so these rows may merely be harder."
_HARDER_ADVICE = (
    "Report this slice's score beside the overall one. Only further features are likely to raise it."
)
_SEGMENT_ADVICE = "Let the model learn what sets these rows apart, or do not rely on it for them."


@check(
    looks_for="a slice on which a model does worse than on the other rows, allowing for the number of slices",
    advice="Report this slice's score beside the overall one, and check whether it has few training rows.",
)
def weak_slice(context: AuditContext) -> Iterator[Observation]:
    for name, model in context.models.items():
        if (record := model.analyses.get("segments")) and isinstance(record, Segments) and record.found:
            yield Evidence(_segment_message(name, record), model=name, advice=_SEGMENT_ADVICE)
        elif not context.dataset.slices:
            yield NotChecked("the spec names no slices", "List columns under the dataset's `slices`.", name)
    if not context.dataset.slices:
        return
    level = 1 - context.confidence
    for name, model in context.models.items():
        parts = [
            part for by_value in model.slices.values() if len(by_value) > 1 for part in by_value.values()
        ]
        tests = sum(map(_is_tested, parts))
        if not tests:
            yield NotChecked("no slice could be tested", "Use fewer and larger slices.", name)
        for column, by_value in model.slices.items():
            weak = {
                label: part.weakness
                for label, part in by_value.items()
                if part.weakness and part.weakness.p_value * tests < level
            }
            if not weak:
                continue
            is_cleared = {label: _is_cleared(each, level / tests) for label, each in weak.items()}
            label, *others = sorted(weak, key=lambda each: (is_cleared[each], weak[each].p_value))
            worst, others = weak[label], [each for each in others if is_cleared[each] == is_cleared[label]]
            cause = (
                _HARDER if is_cleared[label] else _NO_SCORES if worst.misfit_p_value is None else _AT_FAULT
            )
            value, elsewhere = (context.format(each, worst.metric) for each in (worst.value, worst.elsewhere))
            message = (
                f'Where "{column}" is "{label}" ({counted(by_value[label].rows, "row")}), "{name}" has '
                f"{worst.metric} {value}, against {elsewhere} on the other rows "
                f"(adjusted {format_p_statement(worst.p_value * tests)}). {cause}"
            )
            if others:
                message += f" It is also weak on {named('slice', others)}."
            advice = _HARDER_ADVICE if is_cleared[label] else None
            yield Evidence(message, not is_cleared[label], name, column, advice)


def _is_tested(part: Slice) -> bool:
    """Where the primary metric has no value, as for a model without scores, the others are still tested."""
    primary, *others = part.metrics.values()
    if part.p_value is not None or part.weakness is not None:
        return True
    return primary.value is None and any(each.low is not None for each in others)


def _segment_message(model: str, record: Segments) -> str:
    worst, *others = record.found
    message = (
        f'The search for weak segments found "{model}" at fault where "{worst.rule}" '
        f"({counted(worst.rows, 'row')}), and unsearched rows confirm it "
        f"({format_p_statement(worst.p_value)})."
    )
    if worst.predicted is not None and worst.fault in ("too_low", "too_high"):
        message += (
            f" There it predicts {format_quantity(worst.predicted)} on average, "
            f"against an actual {format_quantity(worst.actual)}."
        )
    if others:
        message += f" It is also weak on {named('segment', [each.rule for each in others])}."
    return message


def _is_cleared(weakness: Weakness, level: float) -> bool:
    if weakness.misfit_p_value is None or weakness.misfit_share is None:
        return False
    return weakness.misfit_p_value >= level or weakness.misfit_share < MIN_MISFIT
