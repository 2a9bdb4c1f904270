"""Files to a typed Dataset."""

from reportgen.data.dataset import Coded, Dataset, Decision, Timeline
from reportgen.data.load import load_dataset

__all__ = ["Coded", "Dataset", "Decision", "Timeline", "load_dataset"]
