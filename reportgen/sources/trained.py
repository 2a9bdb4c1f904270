"""A model that reportgen tunes and fits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from reportgen.activity import doing
from reportgen.data.dataset import Dataset
from reportgen.errors import InputError, Problem, suggestion
from reportgen.metrics.definition import Needs
from reportgen.models import estimators
from reportgen.models.catalogue import MODEL_TYPES, ModelType
from reportgen.models.classes import code_of_label
from reportgen.models.config import CLASS_STEPS, ModelConfig, is_estimator_parameter
from reportgen.models.fits import Rounds
from reportgen.models.isolation import describe, silence
from reportgen.predictions import ModelPredictions
from reportgen.sources.base import Effort, FinalModel, ModelSource, unsuited
from reportgen.sources.feasibility import with_warnings
from reportgen.sources.importing import Importer, code_hash
from reportgen.sources.parameters import named_parameters, parameter_problems, scikit_learn_problems
from reportgen.spec.grid import candidates, grid_size
from reportgen.spec.tree import KeyPath
from reportgen.tuning.experiment import Experiment
from reportgen.tuning.search import SearchSpace
from reportgen.tuning.training import MOST_FITS, count_fits, train

_COST_OF_UNKNOWN_TYPE = 3.0
_USUAL_TREES = 100
_MOST_TRIAL_ESTIMATORS = 20


class TrainedSource(ModelSource):
    _takes_weights = _gives_scores = True
    _detects_outliers = False
    _code_hash: str | None = ""

    @property
    def _type(self) -> str:
        return self.model.type or self.name

    @property
    def _named(self) -> ModelType | None:
        return MODEL_TYPES.get(self._type)

    def load(self, importer: Importer) -> None:
        super().load(importer)
        self._cache = importer.cache
        place: KeyPath = ("type",) if self.model.type else ()
        if named := self._named:
            self.families, self._takes_weights = frozenset(named.tasks), named.takes_weights
            paths = [*named.classes.values(), *filter(None, [named.for_counts])]
            if problems := scikit_learn_problems(self.spec_file, self.name, paths, self._cache):
                raise InputError(*problems)
            return
        if "." not in self._type:
            aside = "" if self.model.type else "; without `type`, a model's name is its type"
            message = f'there is no model type "{self._type}"{aside}'
            raise InputError(self.problem(place, message, suggestion(self._type, MODEL_TYPES)))
        cls = importer.load(("models", self.name, *place), self._type)
        if not estimators.is_estimator_class(cls):
            message = f'"{self._type}" is not an estimator: it must be a class with `fit` and `predict`'
            raise InputError(self.problem(place, message, "name such a class, or a type such as knn"))
        if problems := list(parameter_problems(self.spec_file, self.name, [cls])):
            raise InputError(*problems)
        made = self._trial_estimators(cls, importer)
        self._detects_outliers = estimators.detects_outliers(made[0])
        if self._detects_outliers and not any(hasattr(each, "predict") for each in made):
            message = f"{cls.__name__} cannot score new rows with these parameters"
            raise InputError(self.problem(("params",), message, "add `novelty: true` to `params`"))
        self.families, self._takes_weights = (
            estimators.families_of(made[0]),
            estimators.takes_weights(made[0]),
        )
        self._gives_scores = all(map(estimators.gives_scores, made))
        self._code_hash = code_hash(self._type, cls, importer.code)

    def _trial_estimators(self, cls: type, importer: Importer) -> list[Any]:
        """What an estimator can do may depend on its parameters, so one is made for each grid value."""
        made, failure = [], ""
        for grid in self.model.grid or [{}]:
            lists = {key: values for key, values in grid.items() if is_estimator_parameter(key)}
            for place in range(min(max(map(len, lists.values()), default=1), _MOST_TRIAL_ESTIMATORS)):
                searched = {key: values[place % len(values)] for key, values in lists.items()}
                try:
                    with silence(), importer.code.active(), doing(f'making model "{self.name}"'):
                        made.append(estimators.make_estimator(cls, self.model.params | searched))
                except (Exception, SystemExit) as error:
                    failure = failure or describe(error)
        if not made:
            message = f"{cls.__name__} cannot be made with these parameters: {failure}"
            raise InputError(self.problem(("params",), message, "check `params` and `grid`"))
        return made

    def gives(self, dataset: Dataset) -> set[Needs]:
        return {"labels", "values", "scores"} if self._gives_scores else {"labels", "values"}

    def title(self, dataset: Dataset) -> str:
        return self._class_path(dataset).rpartition(".")[2] if self._named else self._type

    def problems(self, experiment: Experiment) -> Iterator[Problem]:
        dataset = experiment.dataset
        if dataset.task.family not in self.families:
            (family,) = self.families
            message = f'{self._type} is for {family}, but the task of "{dataset.name}" is {dataset.task}'
            yield self.problem((), message, "choose another `type`, or set the dataset's `task`")
            return
        if self._detects_outliers and not dataset.task.has_threshold:
            message = f'an outlier detector needs two classes, but "{dataset.name}" has {len(dataset.labels)}'
            yield self.problem((), message, "merge them into usual and unusual with `relabel`")
        if self._named:
            yield from scikit_learn_problems(
                self.spec_file, self.name, [self._class_path(dataset)], self._cache
            )
        yield from super().problems(experiment)
        if dataset.task.has_classes:
            yield from self._class_problems(experiment)
        if not self._takes_weights and dataset.weights is not None:
            message = f'{self.title(dataset)} cannot take weights, but "{dataset.name}" has a `weight` column'
            yield self.problem((), message, "use a model whose `fit` takes sample_weight, or remove `weight`")
        partitions = map(experiment.final, range(len(experiment.split.folds)))
        if any(len(each.pool) == len(each.withheld) for each in partitions):
            message = f'this model must be trained, but "{dataset.name}" has no training rows'
            yield self.problem((), message, "give it a `split`")
        elif not dataset.kinds:
            message = f'this model must be trained, but "{dataset.name}" has no features'
            yield self.problem((), message, "list some in `features`")

    def _class_problems(self, experiment: Experiment) -> Iterator[Problem]:
        model, title = self.model, self.title(experiment.dataset)
        if not self._takes_weights and (path := self._asks("balance", "class_weight")):
            message = f"{title} cannot take weights, which `class_weight` needs"
            yield self.problem(path, message, "balance with oversample, undersample or smote instead")
        if model.preprocess == "none" and (path := self._asks("balance", "smote")):
            yield self.problem(
                path, "smote needs numbers, which `preprocess: none` does not give", "use oversample"
            )
        if isinstance(weights := model.params.get("class_weight"), Mapping):
            try:
                for label in weights:
                    code_of_label(experiment.dataset.labels, label)
            except ValueError as error:
                yield self.problem(
                    ("params", "class_weight"), str(error), "key the weights by the target's labels"
                )
        if not self._gives_scores and (path := self._asks("calibrate", "sigmoid", "isotonic", "temperature")):
            yield self.problem(path, f"{title} gives labels only, which cannot be calibrated", "remove it")
        gives_probabilities = model.calibrate != "none" or (self._named and self._named.gives_probabilities)
        fixed = self.threshold_rule(experiment).fixed
        if gives_probabilities and fixed is not None and not 0 <= fixed <= 1:
            yield self.problem(
                ("threshold",), "this model gives probabilities", "state a threshold from 0 to 1"
            )

    def _asks(self, key: str, *wanted: str) -> KeyPath | None:
        """Where the model asks for one of these ways to balance or calibrate."""
        for index, block in enumerate(self.model.grid):
            if set(wanted).intersection(block.get(key, ())):
                return ("grid", index, key)
        return (key,) if getattr(self.model, key) in wanted else None

    def unsuited_keys(self, dataset: Dataset) -> Iterator[tuple[KeyPath, str]]:
        for key in () if dataset.task.has_classes else CLASS_STEPS:
            if getattr(self.model, key) != "none":
                yield (key,), unsuited(key, "classes", dataset)
            if searched := [index for index, block in enumerate(self.model.grid) if key in block]:
                yield ("grid", searched[0], key), unsuited(key, "classes", dataset)
        yield from super().unsuited_keys(dataset)

    def effort(self, experiment: Experiment) -> Effort:
        space, dataset = self.search_space(experiment), experiment.dataset
        try:
            fits = count_fits(experiment, space, self.model.seeds)
        except InputError as error:
            raise InputError(
                *(self.problem((), each.message, each.hint) for each in error.problems)
            ) from None
        if fits > MOST_FITS:
            message = f'this model needs too many fits on "{dataset.name}": the limit is {MOST_FITS:,}'
            hint = "use fewer folds, seeds or candidates, or `tuning: {search: random}`"
            raise InputError(self.problem((), message, hint))
        seconds = (self._named.cost if self._named else _COST_OF_UNKNOWN_TYPE) * dataset.features.size / 1e6
        typical = space.configs[len(space.configs) // 2]
        if typical.size and not typical.traits.slow_to_predict:
            seconds *= typical.size / _USUAL_TREES
        return with_warnings(Effort(len(space.configs), fits, seconds), self, experiment, space)

    def predict(self, experiment: Experiment) -> Rounds[ModelPredictions]:
        dataset = experiment.dataset
        predictions = yield from train(
            experiment, self.search_space(experiment), self.name, self.title(dataset)
        )
        return replace(predictions, notes=(*self.notes(dataset), *predictions.notes))

    def final_model(self, experiment: Experiment, tested: ModelPredictions | None) -> Rounds[FinalModel]:
        from reportgen.sources.trained_export import final_model

        return final_model(experiment, self.search_space(experiment), self.name, tested, self.importer.code)

    def search_space(self, experiment: Experiment) -> SearchSpace:
        model, spec, task = self.model, experiment.spec, experiment.dataset.task
        params, grid = model.params, model.grid
        if named := self._named:
            params = {**named.defaults, **({} if task.has_classes else named.regressor_defaults), **params}
        config = ModelConfig(
            estimator=self._class_path(experiment.dataset),
            params=params,
            preprocess=None if model.preprocess == "none" else model.preprocess,
            type=named.name if named else None,
            code_hash=self._code_hash,
            files=self.file_hashes,
        )
        if task.has_classes:
            config = replace(config, balance=model.balance, calibrate=model.calibrate)
        else:
            grid = [
                {key: values for key, values in block.items() if key not in CLASS_STEPS} for block in grid
            ]
        if not any(grid):
            return SearchSpace(config, (), 1, self.threshold_rule(experiment))
        drawn = tuple(candidates(grid, spec.tuning, spec.seed))
        return SearchSpace(config, drawn, grid_size(grid), self.threshold_rule(experiment))

    def _class_path(self, dataset: Dataset) -> str:
        if (named := self._named) is None:
            return self._type
        kinds, given = set(dataset.kinds.values()), {name for _, name in named_parameters(self.model)}
        has_counts = ("text" in kinds or kinds == {"categorical"}) and given.isdisjoint(named.not_for_counts)
        return named.for_counts if named.for_counts and has_counts else named.classes[dataset.task.family]
