"""Picks the winners from the candidates' scores, and sums the search up for the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from reportgen.metrics.arrays import mean_of_defined
from reportgen.metrics.definition import Metric
from reportgen.results import OperatingPoint, Params, Trial, rounded
from reportgen.tuning.scoring import CandidateScore


class Selection:
    def __init__(
        self,
        scores: Sequence[Sequence[CandidateScore]],
        metrics: Sequence[Metric],
        one_se: bool,
        failed: Mapping[int, str],
    ) -> None:
        """`failed` holds the errors of candidates that passed the search but not their refit."""
        self._scores, self._metrics, self._one_se = scores, metrics, one_se
        self.errors = dict(failed)
        for search in scores:
            for index, score in enumerate(search):
                if score.error:
                    self.errors.setdefault(index, score.error)
        self.eligible = [index for index in range(len(scores[0])) if index not in self.errors]

    @cached_property
    def _by_metric(self) -> list[list[int | None]]:
        return [
            [self._winner(search, place) for search in self._scores] for place in range(len(self._metrics))
        ]

    @cached_property
    def _deciding(self) -> int:
        return next(
            (place for place, winners in enumerate(self._by_metric) if _commonest(winners) is not None), 0
        )

    @property
    def metric(self) -> Metric:
        return self._metrics[self._deciding]

    @cached_property
    def winners(self) -> list[int]:
        """By search. Where the tuning metric has no value the next one decides, and at last the order."""
        return [
            next(pick for pick in (*picks, *self._finishers(search)) if pick is not None)
            for search, *picks in zip(self._scores, *self._by_metric, strict=True)
        ]

    @property
    def chosen(self) -> int:
        return _commonest(self.winners) or 0

    @property
    def choice_by_metric(self) -> dict[str, int | None]:
        """The candidate with the best mean score, which `one_se` or the outer folds may not have chosen."""
        finished = [c for c in self.eligible if not any(search[c].is_dropped for search in self._scores)]
        found = {}
        for place, metric in enumerate(self._metrics):
            means = {c: mean_of_defined(search[c].values[place] for search in self._scores) for c in finished}
            merits = {c: rounded(metric.merit(mean)) for c, mean in means.items() if mean is not None}
            found[metric.name] = max(merits, key=merits.__getitem__, default=None)
        return found

    @property
    def note(self) -> str | None:
        if None not in self._by_metric[0]:
            return None
        where = "" if self._deciding or len(self._scores) == 1 else " in some folds"
        instead = "the next metric with a value chose, or else the first candidate was taken"
        return f"No candidate had a value of {self._metrics[0].name}{where}, so {instead}."

    def trial(self, candidate: int, params: Params) -> Trial:
        if candidate in self.errors:
            return Trial(params=params, score=None, error=self.errors[candidate])
        scores, place = [search[candidate] for search in self._scores], self._deciding
        behind = mean_of_defined(map(self._behind, scores, self._scores, self.winners))
        if dropped := [len(score.running_values) for score in scores if score.is_dropped]:
            # A score on some of the folds cannot stand beside the scores on all of them.
            after = mean_of_defined(dropped)
            return Trial(
                params=params, score=None, behind=behind, dropped_after=after, dropped_in=len(dropped)
            )
        point = [mean_of_defined(values) for values in zip(*(score.point for score in scores), strict=True)]
        has_point = any(value is not None for value in point)
        return Trial(
            params=params,
            score=mean_of_defined(score.values[place] for score in scores),
            std_error=mean_of_defined(score.std_errors[place] for score in scores),
            train_score=mean_of_defined(score.train_values[place] for score in scores),
            point=OperatingPoint(fpr=point[0], recall=point[1], precision=point[2]) if has_point else None,
            behind=behind,
        )

    def _behind(self, score: CandidateScore, search: Sequence[CandidateScore], winner: int) -> float | None:
        """In a race, how much worse than the winner it scored on the folds that both ran on."""
        if not (values := score.running_values):
            return None
        own, winning, merit = (
            values[-1],
            search[winner].running_values[len(values) - 1],
            self._metrics[0].merit,
        )
        return None if own is None or winning is None else merit(winning) - merit(own)

    def _finishers(self, search: Sequence[CandidateScore]) -> list[int]:
        return [index for index in self.eligible if not search[index].is_dropped]

    def _winner(self, search: Sequence[CandidateScore], place: int) -> int | None:
        metric = self._metrics[place]
        values = {index: search[index].values[place] for index in self._finishers(search)}
        # Digits that results.json does not keep are noise, which must not separate tied candidates.
        merits = {index: rounded(metric.merit(value)) for index, value in values.items() if value is not None}
        if not merits:
            return None
        best = max(merits, key=merits.__getitem__)
        margin = (search[best].std_errors[place] or 0) if self._one_se else 0
        return next(index for index, merit in merits.items() if merit >= merits[best] - margin)


def _commonest(winners: Iterable[int | None]) -> int | None:
    counts = Counter(winner for winner in winners if winner is not None)
    return min(counts, key=lambda winner: (-counts[winner], winner), default=None)
