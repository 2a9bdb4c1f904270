"""Which rows train, validate and test, and the unit that is independent."""

from reportgen.splits.inner import inner_folds, stopping_fold
from reportgen.splits.split import Fold, Split
from reportgen.splits.strategies import make_split
from reportgen.splits.summary import summarise

__all__ = ["Fold", "Split", "inner_folds", "make_split", "stopping_fold", "summarise"]
