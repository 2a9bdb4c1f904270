"""The most important columns, as a table with bars."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reportgen.render import marks
from reportgen.render.analyses.views import view
from reportgen.render.context import ModelViewContext, value_cell
from reportgen.render.parts import Cell, Column, Table
from reportgen.render.table_layout import shown_count
from reportgen.results.analyses.importance import Importance
from reportgen.text.english import in_prose
from reportgen.text.numbers import format_value

MOST_FEATURES = 12


@view(list[Importance], order=20)
def importance_table(importance: Sequence[Importance], context: ModelViewContext) -> Iterator[Table]:
    shown = sorted(importance, key=lambda each: -each.worsening)[
        : shown_count(len(importance), MOST_FEATURES)
    ]
    like = max(abs(shown[0].worsening), shown[0].std)
    ends = (each.worsening + side * each.std for each in shown for side in (-1, 1))
    scale = marks.Scale.around([0, *ends], 170)
    rows = [
        [
            Cell(each.column),
            value_cell(each.worsening, context.primary, like),
            Cell(format_value(each.std, context.primary, like), style="quiet", order=each.std),
            Cell(mark=marks.bar(scale, context.style.colour, each.worsening, each.std)),
        ]
        for each in shown
    ]
    numbers = Column("Worsening", "number"), Column("Std. dev.", "number")
    reading = (
        f"How much {in_prose(context.primary.title)} worsens on the test rows when a column is shuffled."
    )
    reading += context.once(" Correlated columns mask each other, and importance does not show causation.")
    if len(shown) < len(importance):
        reading += f" The first {len(shown)} of {len(importance):,} are shown."
    columns = [Column("Column"), *numbers, Column("", "picture", ends=scale.ends)]
    yield Table("Permutation importance", reading, columns, rows)
