"""A search's scores along each hyperparameter."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import JsonValue

from reportgen.render.canvas import Drawing
from reportgen.render.palette import FAINT, TRAINING, LineStyle
from reportgen.render.parts import Panel
from reportgen.render.plots import strokes
from reportgen.results import Trial
from reportgen.text.english import capitalised, shortened
from reportgen.text.numbers import format_setting, format_short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS = 3
_MOST_TICKS = 6
_DOTS_ACROSS = 60
_AXIS_CHARACTERS = 30
"""How many fit side by side under the narrowest panel."""


def search_panels(
    trials: Sequence[Trial], best_first: Sequence[int], chosen: int, title: str, style: LineStyle
) -> list[Panel]:
    """A panel for each of the hyperparameters that take the most values."""
    values: dict[str, dict[str, JsonValue]] = {}
    for trial in trials:
        for name, value in trial.params.items():
            values.setdefault(name, {})[format_setting(value)] = value
    varied = sorted((name for name in values if len(values[name]) > 1), key=lambda name: -len(values[name]))
    ranked = [trials[index] for index in best_first if trials[index].score is not None]
    return [
        _panel(name, values[name], ranked, trials[chosen], title, style, explain=not place)
        for place, name in enumerate(varied[:_MOST_PANELS] if ranked else [])
    ]


def _panel(
    name: str,
    values: dict[str, JsonValue],
    ranked: Sequence[Trial],
    chosen: Trial,
    title: str,
    style: LineStyle,
    explain: bool,
) -> Panel:
    having = [(format_setting(trial.params[name]), trial) for trial in ranked if name in trial.params]
    best = dict(reversed(having))

    def draw(axes: Axes) -> None:
        at = _lay_out_axis(axes, values)
        axes.set(xlabel=name, ylabel=capitalised(title))
        order = sorted(best, key=at.__getitem__)
        x, profile = [at[value] for value in order], [best[value] for value in order]
        if len(having) > len(best):
            others = [(at[value], t.score) for value, t in having if t.score is not None]
            strokes.dots(axes, _thinned(others), FAINT, 1.8, layer=1)
        strokes.line(axes, x, [trial.train_score for trial in profile], TRAINING)
        strokes.line(axes, x, [trial.score for trial in profile], style)
        scored = [(at[v], t.score, t.std_error or 0) for v, t in best.items() if t.score is not None]
        if len(scored) <= 30:
            strokes.whiskers(
                axes, ((x, y - error, y + error) for x, y, error in scored if error), style.colour
            )
            strokes.dots(axes, ((x, y) for x, y, _ in scored), style.colour, 2.4)
        if name in chosen.params:
            strokes.point(axes, at[format_setting(chosen.params[name])], chosen.score, style)

    reading = _reading(list(best.values()), len(having) > len(best)) if explain else f"Likewise for {name}."
    alternative = f"{capitalised(title)} at {len(values):,} values of {name}."
    return Panel(f"Search over {shortened(name, 22)}", reading, alternative, Drawing(draw))


def _thinned(places: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """At most one point in each dot-sized cell, which keeps the picture of a huge search small."""
    (left, right), (bottom, top) = ((min(values), max(values)) for values in zip(*places, strict=True))
    width, height = (right - left or 1) / _DOTS_ACROSS, (top - bottom or 1) / _DOTS_ACROSS
    return list({((x - left) // width, (y - bottom) // height): (x, y) for x, y in places}.values())


def _reading(profile: Sequence[Trial], others: bool) -> str:
    reading = "The best score at each value, over the other candidates (grey dots)" if others else "Scores"
    if any(trial.std_error for trial in profile):
        reading += ", with one standard error"
    reading += "; the large marker is the choice."
    if any(trial.train_score is not None for trial in profile):
        reading += " The dashed grey line is the training score: a wide gap means overfitting."
    return reading


def _lay_out_axis(axes: Axes, values: dict[str, JsonValue]) -> dict[str, float]:
    """Each value's place: by size for numbers, by logarithm if they span decades, or else evenly."""
    numbers = {
        text: float(value)
        for text, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    }
    if len(numbers) < len(values):
        at = {text: float(place) for place, text in enumerate(values)}
        shown = list(values)[:: math.ceil(len(values) / _MOST_TICKS)]
        room = _AXIS_CHARACTERS // len(shown)
        strokes.ticks(axes.xaxis, {at[text]: shortened(text, room) for text in shown})
        axes.set_xlim(-0.5, len(values) - 0.5)
        return at
    low, high = min(numbers.values()), max(numbers.values())
    if low > 0 and high / low >= 100:
        powers = range(math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9) + 1)
        powers = powers[:: math.ceil(len(powers) / 5)]
        strokes.ticks(axes.xaxis, {power: format_short(10.0**power) for power in powers})
        return {text: math.log10(number) for text, number in numbers.items()}
    axes.locator_params(axis="x", integer=all(number.is_integer() for number in numbers.values()))
    return numbers
