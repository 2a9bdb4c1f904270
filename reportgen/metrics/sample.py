"""One model's predictions and the true values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.metrics.arrays import Array
from reportgen.metrics.counts import Counts, count_classes, count_pairs, count_two_classes
from reportgen.metrics.ranking import Ranking, rank, rank_corners
from reportgen.tasks import Task

_COLUMNS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Sample:
    """What a metric is computed on. Rows are counted once and sorted once, however many metrics ask.

    Classes are codes into `labels`. Binary `scores` are the positive class's, of shape (n,); with many
    classes they have a column for each label. `predicted` is None for scores without a threshold.
    A predicted code beyond `labels` is an answer that is no class, and so is wrong.
    """

    task: Task
    truth: Array
    predicted: Array | None = None
    scores: Array | None = None
    probabilities: bool = False
    weights: Array | None = None
    labels: tuple[str, ...] = ()
    positive: int | None = None
    fixed_classes: bool = False
    """Averages cover the classes that have rows, and so are over the same classes for every model."""
    other_runs: "tuple[Sample, ...]" = ()
    """The same rows, as further runs of the model predict them. Intervals and tests cover all the runs."""
    fits: Array | None = None
    """Which fit scored each row, if the fits' scores cannot be ranked together."""

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, indices: Array) -> "Sample":
        """The rows at these indices, or under this mask."""
        return replace(
            self,
            truth=self.truth[indices],
            predicted=None if self.predicted is None else self.predicted[indices],
            scores=None if self.scores is None else self.scores[indices],
            weights=None if self.weights is None else self.weights[indices],
            other_runs=tuple(run.take(indices) for run in self.other_runs),
            fits=None if self.fits is None else self.fits[indices],
        )

    @property
    def can_be_ranked(self) -> bool:
        return self.fits is None or bool((self.fits == self.fits[:1]).all())

    @property
    def runs(self) -> "tuple[Sample, ...]":
        return (self, *self.other_runs)

    @property
    def no_class(self) -> str:
        """A name for all the predictions that are no class, which is none of the labels."""
        name = "(no class)"
        while name in self.labels:
            name = f"({name})"
        return name

    @cached_property
    def total_weight(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> Array:
        """`weights`, or ones where there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def class_weights(self) -> Array:
        """The rows of each true class, weighted."""
        return np.bincount(self.truth, self.weights, minlength=len(self.labels))

    @cached_property
    def is_positive(self) -> Array:
        return np.asarray(self.truth == self.positive)

    @cached_property
    def errors(self) -> Array:
        """Predicted minus actual values."""
        return np.asarray(np.subtract(self.require_predicted(), self.truth, dtype=np.float64))

    @cached_property
    def matrix(self) -> Array:
        """The confusion matrix, weighted."""
        return count_pairs(self.truth, self.require_predicted(), len(self.labels), self.weights)

    @cached_property
    def counts(self) -> Counts:
        if self.task.has_threshold:
            counts = count_two_classes(self.matrix, self.positive)
        else:
            counts = count_classes(self.truth, self.require_predicted(), len(self.labels), self.weights)
        return replace(counts, fixed_classes=self.fixed_classes)

    @cached_property
    def ranking(self) -> Ranking:
        """Every distinct score of a binary sample."""
        return rank(self.require_scores(), self.is_positive, self.weights)

    @cached_property
    def corners(self) -> Ranking:
        return self.ranking.corners()

    @cached_property
    def class_rankings(self) -> dict[int, Ranking]:
        """Each class that has rows, ranked against the rest."""
        return self._rank_classes(self.weights)

    @cached_property
    def balanced_rankings(self) -> dict[int, Ranking]:
        """As `class_rankings`, with every class given the same total weight."""
        return self._rank_classes(self.balanced_weights)

    @cached_property
    def balanced_weights(self) -> Array:
        weights = 1.0 if self.weights is None else self.weights
        return np.asarray(weights / np.where(self.class_weights > 0, self.class_weights, 1)[self.truth])

    def score_columns(self) -> Iterator[tuple[int, Array]]:
        """The code and the scores of each class that has rows."""
        scores = self.require_scores()
        for start in range(0, scores.shape[1], _COLUMNS_AT_ONCE):
            # Reading one column costs a cache miss for each row, so several are copied at once.
            block = scores[:, start : start + _COLUMNS_AT_ONCE].copy().T.copy()
            for code, column in enumerate(block, start):
                if self.class_weights[code] > 0:
                    yield code, column

    def as_weighted_rows(self) -> "Sample":
        """For a function that reads weighted rows, and not the counts. A subclass may know better rows."""
        return self

    def require_predicted(self) -> Array:
        if self.predicted is None:
            raise ValueError("this needs predicted labels or values")
        return self.predicted

    def require_scores(self) -> Array:
        if self.scores is None:
            raise ValueError("this needs scores")
        return self.scores

    def _rank_classes(self, weights: Array | None) -> dict[int, Ranking]:
        return {
            code: rank_corners(column, self.truth == code, weights) for code, column in self.score_columns()
        }
