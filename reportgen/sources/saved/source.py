"""A fitted model in a file. It is scored in this process, and never fitted."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reportgen.activity import doing
from reportgen.data.dataset import Dataset, ModelSignature
from reportgen.errors import InputError, Problem, RunError, listing
from reportgen.execution.fingerprints import digest
from reportgen.metrics.arrays import Array
from reportgen.metrics.definition import Needs
from reportgen.models.fits import FitResult, Partition, Rounds, Rows
from reportgen.models.isolation import describe, gathered_warnings, one_thread, seeded_globals, silence
from reportgen.models.saved import EXTRAS, OPENERS, PythonModel, SavedModel
from reportgen.models.saved_output import OtherClassesError, codes_of
from reportgen.predictions import ModelPredictions, Predictions
from reportgen.results import SavedFile
from reportgen.sources.base import Effort, FinalModel
from reportgen.sources.calibration import apply_calibrator, fit_calibrator
from reportgen.sources.importing import Importer, distributions
from reportgen.sources.pretrained import PretrainedSource, set_aside
from reportgen.sources.saved.exported import Exported
from reportgen.sources.saved.scoring import SavedScorer
from reportgen.spec.files import files_at
from reportgen.spec.paths import path_from
from reportgen.tuning.diagnostics import diagnose_saved
from reportgen.tuning.experiment import Experiment

_TRIAL_ROWS = 20
_OTHER_VERSION = re.compile(r"InconsistentVersionWarning: .*from version (\S+) when using version (\S+?)\.? ")
_UNKNOWN_TRAINING = "The build cannot know what a saved model was trained on."
_OWN_LABELS = "The labels are those of the model's own `predict`, which is not a cut at the usual threshold."
_MARKERS_NOT_APPLIED = "It takes what the saved model takes, so turn the spec's `missing` into gaps yourself."
_CLASSES_HINT = "if they are the same classes, give the data the model's names with the dataset's `relabel`"


class SavedSource(PretrainedSource):
    kind = "saved"
    saved: SavedModel

    @property
    def _path(self) -> Path:
        return self.spec_file.folder / str(self.model.file)

    def load(self, importer: Importer) -> None:
        if not (self._path.exists() and files_at(self.spec_file.folder, str(self.model.file))):
            hint = "give its path from the spec's folder"
            raise InputError(self.problem(("file",), f'there is no file at "{self.model.file}"', hint))
        super().load(importer)
        self._scorers, self._trials = dict[str, SavedScorer](), dict[str, FitResult]()
        opener = self._opener()
        self._warnings: list[str] = []
        try:
            with self._running("loading") as self._warnings:
                self.saved = opener(self._path)
        except (Exception, SystemExit) as error:
            raise InputError(self._failure_to_open(error)) from None
        self.families = self.saved.families
        if self.saved.columns and self.model.features:
            message = f"the saved model names its own columns: {listing(self.saved.columns)}"
            raise InputError(self.problem(("features",), message, "remove `features`"))
        columns = self.saved.columns or (tuple(self.model.features) if self.model.features else None)
        self.signature = ModelSignature(columns, self.saved.classes)
        importer.versions.update(distributions(importer.code.libraries | self.saved.libraries, importer.code))
        code = (self.model.loader, importer.code.digests, importer.versions)
        self._identity = digest(self.file_hashes, code, self.spec_file.spec.seed)
        self._exported = Exported.beside(self._path)

    def _opener(self) -> Callable[[Path], SavedModel]:
        if self.model.loader is None:
            if opener := OPENERS.get(self._path.suffix.lower()):
                return opener
            hint = "add `loader: my_module.load`, a function that gets the path and returns the model"
            raise InputError(
                self.problem(("file",), f"only {listing(OPENERS)} files open by themselves", hint)
            )
        loader = self.importer.load(("models", self.name, "loader"), self.model.loader)
        return lambda path: PythonModel(loader(str(path)))

    def _failure_to_open(self, error: BaseException) -> Problem:
        message = f'"{self.model.file}" cannot be opened: {describe(error)}'
        hint = "the file may be damaged, cut short or a Git LFS pointer; save or fetch it again"
        if self._other_version:
            hint = f"{self._other_version}; install the version that saved it"
        elif isinstance(error, ModuleNotFoundError) and error.name in EXTRAS:
            hint = f'install it with: pip install "reportgen[{EXTRAS[error.name]}]"'
        elif isinstance(error, ImportError | AttributeError) and "__main__" in str(error):
            hint = "its class comes from a script or notebook; move that into a module, and save it again"
        elif isinstance(error, ImportError | AttributeError):
            hint = (
                "install the libraries that saved it, in the same versions, or put its module beside the spec"
            )
        elif isinstance(error, TypeError) or self.model.loader:
            hint = "it must give a fitted model; a `loader` can take one out of any file"
        return self.problem(("file",), message, hint)

    @property
    def _other_version(self) -> str | None:
        found = next(filter(None, map(_OTHER_VERSION.match, self._warnings)), None)
        return found and f"it was saved with scikit-learn {found[1]}, but this is {found[2]}"

    @contextmanager
    def _running(self, verb: str, owner: str | None = None) -> Iterator[list[str]]:
        code, seed = self.importer.code, self.spec_file.spec.seed
        with (
            doing(f'{verb} model "{self.name}"'),
            silence(),
            code.active(owner),
            seeded_globals(seed % 2**32),
            one_thread(),
            gathered_warnings() as warnings,
        ):
            yield warnings

    def _scorer(self, dataset: Dataset) -> SavedScorer:
        if dataset.name not in self._scorers:
            table, relabel = (
                dataset.inputs[self.name].table,
                self.spec_file.spec.datasets[dataset.name].relabel,
            )
            if self._exported and self._exported.was_trained_here:
                table = self._exported.as_trained(table, dataset)
            elif self.saved.columns is None and self.saved.width == len(
                names := dataset.features_of(table.columns)
            ):
                # It takes one matrix, so each number of a list is a column.
                table = pd.DataFrame(
                    {name: (table if name in table else dataset.features)[name] for name in names}
                )
            running = partial(self._running, "scoring", self._identity)
            code, cache = self.importer.code, self.importer.cache
            self._scorers[dataset.name] = SavedScorer(
                self.saved, dataset, table, relabel, running, code, cache, self._identity
            )
        return self._scorers[dataset.name]

    def _trial(self, dataset: Dataset) -> FitResult:
        """A few rows show what the model gives, and let `check` find what would fail."""
        if dataset.name not in self._trials:
            rows = np.unique(np.linspace(0, len(dataset) - 1, _TRIAL_ROWS, dtype=np.intp))
            self._trials[dataset.name] = self._scorer(dataset).score(_only(rows))
        return self._trials[dataset.name]

    def title(self, dataset: Dataset) -> str:
        return f"{self.saved.title} from {self._path.name}"

    def gives(self, dataset: Dataset) -> set[Needs]:
        has_scores = self._trial(dataset).response not in ("labels", "values") or self._trial(dataset).error
        return {"labels", "values", "scores"} if has_scores else {"labels", "values"}

    def problems(self, experiment: Experiment) -> Iterator[Problem]:
        dataset, width = experiment.dataset, self.saved.width
        columns = self._scorer(dataset).as_read.columns
        if dataset.task.family not in self.families:
            (family,) = self.families
            message = f'the model is for {family}, but the task of "{dataset.name}" is {dataset.task}'
            yield self.problem(("file",), message, "check the dataset's `target` and `task`")
        elif self.saved.is_outlier_detector and not dataset.task.has_threshold:
            yield self.problem(("file",), "an outlier detector needs two classes", "set `task: binary`")
        elif self.saved.columns is None and width not in (None, len(columns)):
            message = f"the model takes {width} columns without naming them, but would get {listing(columns)}"
            yield self.problem(
                ("file",), message, "list its columns, in its order, under the model's `features`"
            )
        elif error := self._trial(dataset).error:
            yield self._failure_to_score(dataset, error)
        else:
            yield from super().problems(experiment)
            if self._trial(dataset).response == "probabilities" and not self.calibrates(dataset):
                yield from self.probability_threshold_problems(experiment)

    def _failure_to_score(self, dataset: Dataset, error: str) -> Problem:
        kind, _, cause = error.partition(": ")
        if kind == OtherClassesError.__name__:
            return self.problem(("file",), cause, _CLASSES_HINT)
        if kind == "NotFittedError":
            hint = "save the model after its `fit`; to have it trained here, give its `type` or a `factory`"
            return self.problem(("file",), f'the model in "{self.model.file}" is not fitted', hint)
        types = listing(
            f"{name} ({each})" for name, each in self._scorer(dataset).as_read.dtypes.items()
        ).replace('"', "")
        hint = self._other_version or f"it was given {types}; a `loader` can adapt a model's input"
        return self.problem(("file",), f'the model cannot score "{dataset.name}": {error}', hint)

    def effort(self, experiment: Experiment) -> Effort:
        if not self._other_version:
            return Effort()
        hint = "its predictions may be wrong here; install the version that saved it"
        return Effort(warnings=(self.problem(("file",), self._other_version, hint),))

    def predict(self, experiment: Experiment) -> Rounds[ModelPredictions]:
        yield from ()
        dataset, scorer = experiment.dataset, self._scorer(experiment.dataset)
        every_row = bool(experiment.spec.diagnostics.stability)
        given, result = self._given(experiment, every_row)
        predictions = replace(self.by_fold(experiment, given), given=given if every_row else None)
        notes = [*self._notes(dataset), *result.notes, *predictions.notes]
        keeps_labels = self.model.threshold is None and not self.calibrates(dataset)
        if dataset.task.has_threshold and keeps_labels and result.probed is not None:
            cut = self._own_threshold(dataset, given.take(experiment.split.tested_rows))
            predictions = replace(
                predictions, folds=tuple(replace(each, threshold=cut) for each in predictions.folds)
            )
            notes += [_OWN_LABELS] * (cut is None)
        warnings = tuple(
            each for each in (*self._warnings, *result.warnings) if not _OTHER_VERSION.match(each)
        )
        predictions = replace(predictions, saved=self._record(dataset), notes=tuple(notes), warnings=warnings)
        calibrator = cache(lambda fold: self._calibrator(experiment, given, fold))

        def calibrate(fold: int, part: Predictions) -> Predictions:
            return apply_calibrator(calibrator(fold), part)

        columns, later = list(scorer.features.columns), calibrate if self.calibrates(dataset) else None
        return diagnose_saved(experiment, predictions, columns, scorer.score, later)

    def _given(self, experiment: Experiment, every_row: bool = False) -> tuple[Predictions, FitResult]:
        """With an entry for every row, of which those that no fold needs are zero."""
        dataset, split = experiment.dataset, experiment.split
        is_tuned = self.calibrates(dataset) or self.threshold_rule(experiment).is_tuned
        rows = np.union1d(split.tested_rows, set_aside(split.folds[0])) if is_tuned else split.tested_rows
        if every_row or (is_tuned and len(split.folds) > 1):
            rows = np.arange(len(dataset))
        result = self._scorer(dataset).score(_only(rows))
        if result.error:
            raise RunError(self._failure_to_score(dataset, result.error))

        def spread(values: Array | None) -> Array | None:
            if values is None:
                return None
            whole = np.zeros((len(dataset), *values.shape[1:]), values.dtype)
            whole[rows] = values
            return whole

        given = Predictions.of(np.arange(len(dataset)), result.response, spread(result.held_out))
        return given if result.probed is None else replace(given, predicted=spread(result.probed)), result

    def _calibrator(self, experiment: Experiment, given: Predictions, fold: int) -> Any:
        rows = set_aside(experiment.split.folds[fold])
        return fit_calibrator(self.model.calibrate, experiment.dataset, given.take(rows))

    def _own_threshold(self, dataset: Dataset, tested: Predictions) -> float | None:
        """The cut of its scores that gives the model's own labels, if there is one."""
        for cut in (
            *self.saved.own_thresholds(),
            dataset.task.default_threshold(tested.response or "labels"),
        ):
            labels = tested.labelled(cut, dataset.positive).predicted
            if (
                labels is not None
                and tested.predicted is not None
                and np.array_equal(labels, tested.predicted)
            ):
                return cut
        return None

    def _notes(self, dataset: Dataset) -> Iterator[str]:
        if self._exported:
            yield self._exported.note
        yield _UNKNOWN_TRAINING
        scorer = self._scorer(dataset)
        if self.saved.columns is None:
            yield f"It does not name its columns, so it was given {listing(scorer.features)}, in that order."
        yield from scorer.notes

    def _record(self, dataset: Dataset) -> SavedFile:
        path = path_from(self.spec_file.folder, self._path)
        return SavedFile(
            path=path,
            sha256=self.file_hashes.get(path),
            columns=list(dataset.inputs[self.name].columns),
            other_version=self._other_version,
            exported_from=self._exported.origin(dataset) if self._exported else None,
        )

    def rows_to_refit_on(self, experiment: Experiment) -> Rows:
        """Beside a validation part, the training rows are left out: the model may have learnt them."""
        if not (self.calibrates(experiment.dataset) or self.threshold_rule(experiment).is_tuned):
            return np.empty(0, dtype=np.intp)
        return np.union1d(experiment.split.tested_rows, set_aside(experiment.split.folds[0]))

    def final_model(self, experiment: Experiment, tested: ModelPredictions | None) -> Rounds[FinalModel]:
        from reportgen.models.assembly import around_saved

        yield from ()
        dataset, model, scorer = (
            experiment.dataset,
            getattr(self.saved, "model", None),
            self._scorer(experiment.dataset),
        )
        if self.model.loader or not hasattr(model, "get_params"):
            message = "only a scikit-learn model that opens by itself can be exported"
            raise InputError(self.problem(("file",), message, "ship this file, with the report's threshold"))
        rule, fold = self.threshold_rule(experiment), experiment.split.folds[0]
        rows = fold.test if tested else fold.pool
        given = self._given(experiment, every_row=tested is None)[0]
        calibrator = self._calibrator(experiment, given, 0) if self.calibrates(dataset) else None
        expected = apply_calibrator(calibrator, given.take(rows)) if calibrator else given.take(rows)
        threshold = self._own_threshold(dataset, expected)
        if calibrator or rule.is_tuned or rule.fixed is not None:
            usual = dataset.task.default_threshold(expected.response or "labels")
            threshold = tested.folds[0].threshold if tested else rule.choose(dataset, [expected], usual).value
            codes = codes_of(np.asarray(getattr(model, "classes_", ())), dataset, scorer.relabel)
            model = around_saved(model, codes, dataset, given.response or "labels", calibrator, threshold)
            expected = expected.labelled(threshold, dataset.positive)
        kinds = {name: dataset.kinds.get(name) or "categorical" for name in map(str, scorer.features)}
        steps = (f"{self.model.calibrate} calibration",) if calibrator else ()
        described = experiment.spec.datasets[dataset.name]
        notes = (_MARKERS_NOT_APPLIED,) if described.missing else ()
        table = scorer.features.take(rows)
        return FinalModel(
            model, table, expected, threshold, kinds, steps=steps, relabel=scorer.relabel, notes=notes
        )


def _only(rows: Rows) -> Partition:
    return Partition(rows, rows, rows, seed=0)
