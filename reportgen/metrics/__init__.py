"""Classification and regression metrics on NumPy alone.

>>> score("recall", ["spam", "spam", "ham"], ["spam", "ham", "ham"], positive="spam").value
0.5
"""

from reportgen.metrics.definition import Score
from reportgen.metrics.roc_pr import Curve
from reportgen.metrics.scorer import Scorer, score

__all__ = ["Curve", "Score", "Scorer", "score"]
