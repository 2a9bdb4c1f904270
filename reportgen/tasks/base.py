"""The questions that every task answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from numpy.typing import NDArray

TaskName = Literal["binary", "multiclass", "regression"]
Family = Literal["classification", "regression"]
Response = Literal["values", "labels", "decisions", "probabilities"]
"""What a model returns for a row: a number, a class, decision values or probabilities."""


@dataclass(frozen=True)
class Task(ABC):
    """Holds no state, so two tasks are equal when their classes are."""

    name: ClassVar[TaskName]
    title: ClassVar[str]
    family: ClassVar[Family]
    """Whether it takes classifiers or regressors."""
    default_metrics: ClassVar[tuple[str, ...]]
    has_classes: ClassVar[bool] = False
    """The truth is a code into the dataset's labels, and not a number."""
    has_threshold: ClassVar[bool] = False
    """A row has one score, the positive class's, which a threshold turns into a label."""
    scores_each_class: ClassVar[bool] = False
    """A row has a score for each class, and the highest gives the label."""
    prior_response: ClassVar[Response]

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def strata(self, truth: NDArray[Any]) -> NDArray[Any]:
        """A small code for each row, whose shares a stratified split keeps alike."""

    @abstractmethod
    def decode(self, predicted: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
        """Truths or predictions as the user writes them."""

    @abstractmethod
    def totals(self, truth: NDArray[Any], weights: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
        """The sums over rows that `prior` needs, ending with the total weight. They add up across rows."""

    @abstractmethod
    def prior(self, totals: NDArray[Any], rows: int, positive: int | None) -> NDArray[Any]:
        """The response for so many rows of a model that knows only these totals."""

    def default_threshold(self, response: Response) -> float | None:
        return None

    def score_columns(self, labels: Sequence[str]) -> list[str]:
        """The columns of predictions.csv that hold a model's scores."""
        return []
