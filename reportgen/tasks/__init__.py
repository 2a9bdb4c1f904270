"""What is predicted: two classes, many classes or a number. Code that differs by task asks a `Task`."""

from collections.abc import Mapping

from reportgen.tasks.base import Family, Response, Task, TaskName
from reportgen.tasks.classification import Binary, Multiclass
from reportgen.tasks.regression import Regression

__all__ = ["BINARY", "MULTICLASS", "REGRESSION", "TASKS", "Family", "Response", "Task", "TaskName"]

BINARY, MULTICLASS, REGRESSION = Binary(), Multiclass(), Regression()
TASKS: Mapping[str, Task] = {task.name: task for task in (BINARY, MULTICLASS, REGRESSION)}
