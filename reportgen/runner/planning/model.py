"""Plans one model on one dataset."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reportgen.data.dataset import Dataset
from reportgen.errors import InputError, Problem
from reportgen.models.catalogue import MODEL_TYPES, MULTINOMIAL_BAYES
from reportgen.models.recipe import CLASS_STEPS, Recipe
from reportgen.models.targets import code_of_label
from reportgen.runner.planning.counting import MOST_FITS, count_fits
from reportgen.runner.planning.parameters import named_parameters, scikit_learn_problems
from reportgen.runner.planning.resolving import Resolved
from reportgen.runner.plans import ModelPlan, Training
from reportgen.runner.schedule import Schedule
from reportgen.runner.thresholds import ThresholdRule
from reportgen.spec import SpecFile
from reportgen.spec.grid import Grid, candidates, grid_size
from reportgen.spec.model import ModelSpec, ThresholdSpec
from reportgen.spec.tree import KeyPath


@dataclass(eq=False)
class ModelPlanner:
    spec_file: SpecFile
    resolved: Resolved
    schedule: Schedule
    name: str
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def model(self) -> ModelSpec:
        return self.spec_file.spec.models[self.name]

    @property
    def dataset(self) -> Dataset:
        return self.schedule.dataset

    @property
    def is_meant_for_dataset(self) -> bool:
        """False for a model that only comes here as one that goes to every dataset."""
        return len(self.model.datasets or self.spec_file.spec.datasets) == 1

    def applies(self) -> bool:
        if self.model.predictions is not None:
            return self.name in self.dataset.ready
        if self.model.datasets is not None:
            return self.dataset.name in self.model.datasets
        return (
            self.is_meant_for_dataset or self.dataset.task.family in self.resolved.abilities[self.name].tasks
        )

    def gives(self) -> set[str]:
        if ready := self.dataset.ready.get(self.name):
            if ready.scores is None:
                return {"labels", "values"}
            has_threshold = ready.probabilities or ready.scores.ndim == 2 or self.model.threshold is not None
            return {"scores", "labels"} if has_threshold or ready.predicted is not None else {"scores"}
        return {"labels", "values", *(["scores"] if self.resolved.abilities[self.name].gives_scores else [])}

    def plan(self) -> ModelPlan:
        plan = self._trained() if self.model.predictions is None else self._ready()
        return replace(plan, notes=tuple(self.notes))

    def _refuse(self, path: KeyPath, message: str, hint: str | None = None) -> None:
        self.problems.append(
            self.spec_file.problem(("models", self.name, *path), message, hint, at_key=not path)
        )

    def _unsuited(self, path: KeyPath, key: str, needs: str) -> None:
        message = f'`{key}` needs {needs}, but the task of "{self.dataset.name}" is {self.dataset.task}'
        if self.is_meant_for_dataset:
            self._refuse(path, message, "remove it")
        else:
            self.notes.append(f"{message}, so it was not applied.")

    def _ready(self) -> ModelPlan:
        rule, fold = self._threshold(), self.schedule.split.folds[0]
        if rule.is_tuned and self.schedule.scored_on != "test" and len(fold.pool) == len(fold.test):
            message = "every row is a test row, so none is left to tune the threshold"
            hint = "give `split` a validation part, state a number, or set `tuning: {using: test}`"
            self._refuse(("threshold",), message, hint)
        return ModelPlan(self.name, "ready predictions", rule, is_ready=True)

    def _threshold(self) -> ThresholdRule:
        stated = self.model.threshold
        if stated is None:
            return ThresholdRule()
        if not self.dataset.task.has_threshold:
            self._unsuited(("threshold",), "threshold", "two classes")
            return ThresholdRule()
        if "scores" not in self.gives():
            self._refuse(("threshold",), "this model gives labels only, so it has no threshold", "remove it")
        if not isinstance(stated, ThresholdSpec):
            return ThresholdRule(fixed=stated)
        # The spec's own rules have made sure that these are metrics of labels.
        goal = self.resolved.metric(stated.maximize or stated.minimize or "")
        constraints = tuple(
            (self.resolved.metric(name), limits) for name, limits in stated.subject_to.items()
        )
        return ThresholdRule(None, goal, stated.maximize is not None, constraints)

    def _trained(self) -> ModelPlan:
        spec, model, dataset = self.spec_file.spec, self.model, self.dataset
        kind, abilities = model.type or self.name, self.resolved.abilities[self.name]
        if dataset.task.family not in abilities.tasks:
            (task,) = abilities.tasks
            message = f'{kind} is for {task}, but the task of "{dataset.name}" is {dataset.task}'
            self._refuse((), message, "choose another `type`, or set the dataset's `task`")
            return ModelPlan(self.name, kind)
        recipe, grid = self._recipe(kind), self._grid()
        training = Training(
            recipe=recipe,
            grid=tuple(candidates(grid, spec.tuning, spec.seed)) if grid else (),
            grid_size=grid_size(grid) if grid else 1,
            fixed_params=dict(model.params),
            seeds=model.seeds,
            source=abilities.source,
        )
        title = recipe.estimator.rpartition(".")[2] if recipe.type else kind
        plan = ModelPlan(self.name, title, self._threshold(), training)
        self._check_weights(title, abilities.takes_weights, recipe)
        self._check_class_weight()
        self._check_scores(plan, recipe, abilities.gives_scores)
        return replace(plan, fits=self._fits(plan)) if self._has_rows_and_features() else plan

    def _recipe(self, kind: str) -> Recipe:
        model, known = self.model, MODEL_TYPES.get(kind)
        path, params = kind, model.params
        if known:
            path = known.classes[self.dataset.task.family]
            path = MULTINOMIAL_BAYES if kind == "naive_bayes" and self._has_counts() else path
            params = {**known.defaults_for(self.dataset.task.family), **params}
            self.problems += scikit_learn_problems(self.spec_file, self.name, [path], self.resolved.cache)
        steps = None if model.preprocess == "none" else model.preprocess
        recipe = Recipe(path, params, steps, model.balance, model.calibrate, kind if known else None)
        if self.dataset.task.has_classes:
            return recipe
        for key in CLASS_STEPS:
            if getattr(model, key) != "none":
                self._unsuited((key,), key, "classes")
        return replace(recipe, balance="none", calibrate="none")

    def _has_counts(self) -> bool:
        """Whether naive Bayes is the multinomial one."""
        kinds, named = set(self.dataset.kinds.values()), {name for _, name in named_parameters(self.model)}
        return ("text" in kinds or kinds == {"categorical"}) and not named & {"var_smoothing", "priors"}

    def _grid(self) -> Grid:
        grid = self.model.grid
        for key in CLASS_STEPS if not self.dataset.task.has_classes else ():
            if searched := [index for index, block in enumerate(grid) if key in block]:
                self._unsuited(("grid", searched[0], key), key, "classes")
                grid = [{name: values for name, values in block.items() if name != key} for block in grid]
        return grid if any(grid) else []

    def _asks(self, key: str, *wanted: str) -> KeyPath | None:
        """Where the model asks for one of these ways to balance or calibrate."""
        if not self.dataset.task.has_classes:
            return None
        for index, block in enumerate(self.model.grid):
            if set(wanted).intersection(block.get(key, ())):
                return ("grid", index, key)
        return (key,) if getattr(self.model, key) in wanted else None

    def _check_weights(self, title: str, takes_weights: bool, recipe: Recipe) -> None:
        if not takes_weights and (path := self._asks("balance", "class_weight")):
            message = f"{title} cannot take weights, which `class_weight` needs"
            self._refuse(path, message, "balance with oversample, undersample or smote instead")
        if not takes_weights and self.dataset.weights is not None:
            message = f'{title} cannot take weights, but "{self.dataset.name}" has a `weight` column'
            self._refuse((), message, "use a model whose `fit` takes sample_weight, or remove `weight`")
        if recipe.preprocess is None and (path := self._asks("balance", "smote")):
            self._refuse(
                path, "smote needs numbers, which `preprocess: none` does not give", "use oversample"
            )

    def _check_class_weight(self) -> None:
        weights = self.model.params.get("class_weight")
        if isinstance(weights, Mapping) and self.dataset.task.has_classes:
            try:
                for label in weights:
                    code_of_label(self.dataset.labels, label)
            except ValueError as error:
                self._refuse(("params", "class_weight"), str(error), "key the weights by the target's labels")

    def _check_scores(self, plan: ModelPlan, recipe: Recipe, gives_scores: bool) -> None:
        if not gives_scores and (path := self._asks("calibrate", "sigmoid", "isotonic")):
            self._refuse(path, f"{plan.estimator} gives labels only, which cannot be calibrated", "remove it")
        gives_probabilities = recipe.calibrate != "none" or recipe.type not in (None, "svm", "ridge")
        if gives_probabilities and plan.threshold.fixed is not None and not 0 <= plan.threshold.fixed <= 1:
            self._refuse(("threshold",), "this model gives probabilities", "state a threshold from 0 to 1")

    def _has_rows_and_features(self) -> bool:
        name = self.dataset.name
        if any(len(fold.pool) == len(self.schedule.withheld(fold)) for fold in self.schedule.split.folds):
            self._refuse(
                (), f'this model must be trained, but "{name}" has no training rows', "give it a `split`"
            )
        elif not self.dataset.kinds:
            self._refuse(
                (), f'this model must be trained, but "{name}" has no features', "list some in `features`"
            )
        return not self.problems

    def _fits(self, plan: ModelPlan) -> int:
        try:
            fits = count_fits(plan, self.schedule, self.spec_file.spec.diagnostics)
        except InputError as error:
            for problem in error.problems:
                self._refuse((), problem.message, problem.hint)
            return 0
        if fits > MOST_FITS:
            message = (
                f'this model needs {fits:,} fits on "{self.dataset.name}", and the limit is {MOST_FITS:,}'
            )
            self._refuse((), message, "use fewer folds, seeds or candidates, or `tuning: {search: random}`")
        return fits
