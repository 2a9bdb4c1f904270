"""A model's search: the candidates, the winner, and who else might have won."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from reportgen.render.context import ViewContext, count_cell, value_cell
from reportgen.render.palette import LineStyle
from reportgen.render.parts import Cell, Column, Footnotes, Panel, Table
from reportgen.render.plots.race import folds_run, race_panels
from reportgen.render.plots.search import search_panels
from reportgen.render.table_layout import shown_count
from reportgen.results import MetricInfo, ModelResult, Params, Search, Trial, merit
from reportgen.text.english import counted, in_prose, joined, shortened
from reportgen.text.numbers import UNDEFINED, format_setting, format_settings, format_short, format_value

MOST_CANDIDATES = 12
MOST_OF_A_RACE = 40
_MOST_SETTING_COLUMNS = 3
_MOST_LISTED_FOLDS = 10


def panels(model: ModelResult, style: LineStyle, recall: str) -> list[Panel]:
    if not (search := model.search):
        return []
    if _has_dropped(model):
        return race_panels(model.tuning, _best_first(model, search), search, style)
    return search_panels(model.tuning, _best_first(model, search), search.chosen, search.title, style, recall)


def search_sentences(model: ModelResult) -> Iterator[str]:
    if not (search := model.search):
        return
    tried = counted(len(model.tuning), "candidate")
    if search.grid_size > len(model.tuning):
        tried += f", drawn at random from {search.grid_size:,},"
    rows = {
        "validation": "the validation rows",
        "inner_folds": f"{search.inner_folds or 'the'} inner folds of the training rows",
        "test": "the test rows, which makes the reported scores optimistic",
    }[search.scored_on]
    yield f"The search scored {tried} by {in_prose(search.title)} on {rows}."
    if search.raced:
        yield from _race_sentences(model, search)
    if failed := sum(trial.error is not None for trial in model.tuning):
        yield f"Of {'the candidates' if search.raced else 'these'}, {failed:,} failed."
    if search.select == "one_se":
        yield "The first within one standard error of the best was taken."
    choice = format_settings(model.params) or "the default settings"
    if len(search.fold_winners) > 1:
        wins = f"{search.fold_winners.count(search.chosen)} of {len(search.fold_winners)}"
        yield f"Each outer fold made its own choice; the commonest, in {wins}, was {choice}."
    else:
        yield f"The choice was {choice}."
    if search.scored_on == "validation":
        yield f"It was {'' if search.refitted else 'not '}refitted with the validation rows included."


def search_table(context: ViewContext, model: ModelResult) -> Iterator[Table]:
    if not (search := model.search) or len(model.tuning) < 2:
        return
    shown = _shown(model, search)
    info, notes = _info(context, search), Footnotes()
    like = model.tuning[search.chosen].score
    trials = [model.tuning[index] for index in shown]
    names = list(dict.fromkeys(name for trial in trials for name in trial.params))
    if len(names) > _MOST_SETTING_COLUMNS or sum(map(len, names)) > 50:
        columns = [(Column("Settings", "prose"), [Cell(format_settings(trial.params)) for trial in trials])]
    else:
        columns = [(Column(name), [_setting(trial.params, name) for trial in trials]) for name in names]
    scores = [
        Cell(
            format_value(t.score, info, like),
            notes=notes.letters([t.error and shortened(f"Failed: {t.error}", 300)]),
            order=t.score,
        )
        for t in trials
    ]
    if not _has_dropped(model) or any(t.score is not None or t.error for t in trials):
        columns.append((Column("Score", "number"), scores))
    for title, values in (
        ("Std. error", [t.std_error for t in trials]),
        ("Training", [t.train_score for t in trials]),
    ):
        if any(value is not None for value in values):
            columns.append((Column(title, "number"), [value_cell(value, info, like) for value in values]))
    reading = f"Scored by {in_prose(search.title)}; the choice is in bold."
    if len(search.fold_winners) > 1:
        columns.append(_wins(search, shown))
        reading += f" {'Numbers' if _has_dropped(model) else 'Scores'} are means over the outer folds."
    if is_raced := _has_dropped(model):
        columns.append((Column("Behind", "number"), [value_cell(t.behind, info, like) for t in trials]))
        columns += _dropped(trials, search)
        reading += (
            " A dropped candidate has no score, as it ran on only some of the inner folds. “Behind” is how"
            " much worse than the winner a candidate scored on the folds that both ran on."
        )
    if len(search.choice_by_metric) > 1:
        columns.append((Column("Best by", "prose"), [_choosers(context, search, index) for index in shown]))
        among = ", among those that finished" if is_raced else ""
        reading += context.once(
            f" The last column names the metrics by which a candidate scored best{among}."
        )
    if len(shown) < len(model.tuning):
        reading += f" Of {len(model.tuning):,}, the winners and the best are shown."
    rows = [[cells[row] for _, cells in columns] for row in range(len(shown))]
    chosen = shown.index(search.chosen)
    yield Table(
        "The search", reading, [column for column, _ in columns], rows, notes.lines(), bold_row=chosen
    )


def _has_dropped(model: ModelResult) -> bool:
    return any(trial.dropped_in for trial in model.tuning)


def _race_sentences(model: ModelResult, search: Search) -> Iterator[str]:
    yield (
        "It was a race: after each fold, it dropped those that a one-sided paired test at 5% put behind "
        "the best."
    )
    dropped, searches = [trial for trial in model.tuning if trial.dropped_in], len(search.fold_winners)
    if not dropped:
        yield "None was dropped."
    elif searches > 1:
        always = sum(trial.dropped_in == searches for trial in dropped)
        yield f"It dropped {always:,} in every outer fold, and {len(dropped) - always:,} in some."
    else:
        counts = sorted(Counter(trial.dropped_after for trial in dropped).items())
        drops = [f"{count:,} after fold {fold:g}" for fold, count in counts]
        yield f"It dropped {joined(drops, len(drops))}."


def _dropped(trials: list[Trial], search: Search) -> Iterator[tuple[Column, list[Cell]]]:
    after = [
        Cell(format_short(t.dropped_after, 2) if t.dropped_after else "", order=folds_run(t, search))
        for t in trials
    ]
    yield Column("Dropped after fold", "number"), after
    if len(search.fold_winners) > 1:
        counts = [count_cell(t.dropped_in) if t.dropped_in else Cell(order=0) for t in trials]
        yield Column("In outer folds", "number"), counts


def _info(context: ViewContext, search: Search) -> MetricInfo | None:
    return context.dataset.metrics.get(search.metric)


def _best_first(model: ModelResult, search: Search) -> list[int]:
    """After those with a score come the dropped ones, the longest lasting first."""

    def loss(index: int) -> tuple[float, ...]:
        trial = model.tuning[index]
        if trial.score is not None:
            return (0, -merit(trial.score, search.better))
        return (1, -folds_run(trial, search), trial.behind or 0) if trial.dropped_in else (2,)

    return sorted(range(len(model.tuning)), key=loss)


def _shown(model: ModelResult, search: Search) -> list[int]:
    """All, in grid order; or the choice, a failure, the other winners and then the best."""
    if shown_count(len(model.tuning), MOST_CANDIDATES) == len(model.tuning):
        return list(range(len(model.tuning)))
    ranked, most = _best_first(model, search), MOST_OF_A_RACE if _has_dropped(model) else MOST_CANDIDATES
    failures = [index for index, trial in enumerate(model.tuning) if trial.error][:1]
    winners = [index for index, _ in Counter(search.fold_winners).most_common()]
    favoured = [index for index in search.choice_by_metric.values() if index is not None]
    notable = list(dict.fromkeys([search.chosen, ranked[0], *failures, *winners, *favoured, *ranked]))
    kept = set(notable[:most])
    return [index for index in ranked if index in kept]


def _setting(params: Params, name: str) -> Cell:
    if name not in params:
        return Cell(UNDEFINED)
    value = params[name]
    return Cell(format_setting(value), order=value if isinstance(value, int | float) else None)


def _wins(search: Search, shown: list[int]) -> tuple[Column, list[Cell]]:
    winners = search.fold_winners
    if len(winners) > _MOST_LISTED_FOLDS:
        return Column("Folds won", "number"), [count_cell(winners.count(index)) for index in shown]
    folds = ([str(fold) for fold, winner in enumerate(winners, 1) if winner == index] for index in shown)
    return Column("Won in fold"), [Cell(", ".join(won), order=len(won)) for won in folds]


def _choosers(context: ViewContext, search: Search, index: int) -> Cell:
    titles = {name: info.title for name, info in context.dataset.metrics.items()} | {
        search.metric: search.title
    }
    chosen = [titles.get(name, name) for name, choice in search.choice_by_metric.items() if choice == index]
    return Cell(", ".join(map(in_prose, chosen)))
