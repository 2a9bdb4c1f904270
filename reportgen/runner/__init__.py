"""Plans each dataset's models, and runs them. It returns predictions by row, never scores."""

from reportgen.runner.planning import DatasetPlan, idle_models, plan_dataset
from reportgen.runner.resolving import Resolved, resolve
from reportgen.runner.running import run, run_rounds

__all__ = ["DatasetPlan", "Resolved", "idle_models", "plan_dataset", "resolve", "run", "run_rounds"]
