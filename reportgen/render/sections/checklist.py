"""What the build proved, and what only the author can answer."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from reportgen.render.context import ViewContext
from reportgen.render.parts import Entries, Entry, Heading, Part, Section
from reportgen.results import Results
from reportgen.text.english import joined

_AT_PREDICTION_TIME = "Features at prediction time."
_OWED = (
    (
        "Intended use.",
        "Which decisions will the model make, for whom, and where must it not be used?",
        ("intended use",),
    ),
    (
        "Origin of the data.",
        "Who gathered and labelled the rows, and are they like those to come?",
        ("origin of the data", "data source"),
    ),
    (
        _AT_PREDICTION_TIME,
        "Is each feature known, as it stands here, when the prediction is made?",
        ("prediction time",),
    ),
    (
        "Earlier looks.",
        "Were the test rows used before, to choose features, models or grids?",
        ("earlier looks",),
    ),
)
"""Each with the words that mark one of the author's own sections as its answer."""


def checklist_section(results: Results, contexts: Sequence[ViewContext]) -> Section:
    checked = [
        _disjoint(contexts),
        _tuning(contexts),
        _baseline(contexts),
        _uncertainty(contexts),
        _reproducible(contexts),
    ]
    owed = [_owed(lead, question, words, results.presentation.sections) for lead, question, words in _OWED]
    if _found(contexts, "target_leak"):
        owed = [_doubted(entry) if entry.lead == _AT_PREDICTION_TIME else entry for entry in owed]
    parts: list[Part] = [Heading("What the build checked"), Entries(checked)]
    parts += [Heading("What only the author can answer"), Entries(owed)]
    return Section("checklist", "Review checklist", parts)


def _proved(lead: str, text: str) -> Entry:
    return Entry("Proved", text, lead, style="good")


def _not_met(lead: str, text: str) -> Entry:
    return Entry("Not met", text, lead, style="bad")


def _open(lead: str, text: str) -> Entry:
    return Entry("Open", text, lead, style="warning")


def _doubted(entry: Entry) -> Entry:
    return Entry("Doubted", f"{entry.text} The audit suspects not: see target_leak.", entry.lead, style="bad")


def _found(contexts: Sequence[ViewContext], *codes: str) -> list[str]:
    found = {finding.code for context in contexts for finding in context.dataset.findings}
    return [code for code in codes if code in found]


def _ready(contexts: Sequence[ViewContext]) -> list[str]:
    return list(
        dict.fromkeys(name for context in contexts for name, model in context.ranked if model.kind == "ready")
    )


def _disjoint(contexts: Sequence[ViewContext]) -> Entry:
    lead = "Disjoint split."
    if not all(context.dataset.split.disjoint for context in contexts):
        return _not_met(lead, "Some row stands in two parts of a fold.")
    if codes := _found(contexts, "duplicate_rows", "group_overlap"):
        return _not_met(lead, f"The parts share no row, but they share content: see {joined(codes)}.")
    if ready := _ready(contexts):
        return _open(
            lead, f"The build cannot see which rows trained {joined(ready)}, whose predictions came ready."
        )
    return _proved(lead, "In every fold, no test row is a training or validation row.")


def _tuning(contexts: Sequence[ViewContext]) -> Entry:
    lead = "Tuning apart from testing."
    searches = [model.search for context in contexts for _, model in context.ranked if model.search]
    if _found(contexts, "test_reused") or any(search.scored_on == "test" for search in searches):
        return _not_met(lead, "The test rows chose settings or a threshold, so the scores are optimistic.")
    if ready := _ready(contexts):
        return _open(lead, f"The build cannot see how {joined(ready)} came to be tuned.")
    return _proved(lead, "No test row reached a fit, a preprocessing step, a search or a threshold.")


def _baseline(contexts: Sequence[ViewContext]) -> Entry:
    if all(any(model.kind == "baseline" for _, model in context.ranked) for context in contexts):
        return _proved("Baseline.", "A model that ignores the features was scored on the same rows.")
    return _not_met("Baseline.", "The spec turns it off, so nothing shows what guessing would score.")


def _uncertainty(contexts: Sequence[ViewContext]) -> Entry:
    lead = "Uncertainty."
    estimates = [
        (name, model.metrics[context.dataset.primary_metric])
        for context in contexts
        for name, model in context.ranked
        if model.kind != "baseline"
    ]
    if bare := dict.fromkeys(name for name, estimate in estimates if estimate.low is None):
        return _not_met(lead, f"The primary metric has no valid interval for {joined(bare)}.")
    kind = "an approximate" if any(estimate.approximate for _, estimate in estimates) else "an"
    return _proved(lead, f"Each model’s primary metric has {kind} interval that suits the split.")


def _reproducible(contexts: Sequence[ViewContext]) -> Entry:
    lead = "Reproducibility."
    if any(source.kind == "dataframe" for context in contexts for source in context.dataset.sources):
        return _open(
            lead, "The data came from a DataFrame: its digest is on record, but not how it was made."
        )
    return _proved(lead, "The spec, the seed, the data’s digests and the libraries’ versions are on record.")


def _owed(lead: str, question: str, words: Sequence[str], sections: Collection[str]) -> Entry:
    for title in sections:
        if any(word in title.casefold() for word in words):
            return Entry("Stated", f"{question} See the author’s section “{title}”.", lead, style="note")
    return _open(lead, question)
