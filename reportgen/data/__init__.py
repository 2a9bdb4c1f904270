"""Files to a typed Dataset."""

from reportgen.data.dataset import CodedColumn, Dataset, LoadDecision, Timeline
from reportgen.data.load import load_dataset

__all__ = ["CodedColumn", "Dataset", "LoadDecision", "Timeline", "load_dataset"]
