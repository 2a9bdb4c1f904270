"""Plans the fits, tunes, and runs them here or on a cluster. It returns answers by row, never scores."""

from reportgen.models.catalogue import model_types
from reportgen.runner.planning.dataset import idle_models, plan_dataset
from reportgen.runner.planning.resolving import Resolved, resolve
from reportgen.runner.plans import DatasetPlan
from reportgen.runner.running import run

__all__ = ["DatasetPlan", "Resolved", "idle_models", "model_types", "plan_dataset", "resolve", "run"]
