"""The part of the catalogue that says what is peculiar to each library's estimators."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal

from reportgen.spec.instances import public_path

InputForm = Literal["any", "dense", "full_rank", "counts"]
"""What an estimator can take: sparse input too; dense only; no redundant column; no negative value."""
Stopping = Literal["lightgbm", "xgboost", "catboost", "histograms", "network"]


@dataclass(frozen=True)
class ByColumn:
    """A parameter that refers to the estimator's input columns by position."""

    kind: Literal["directions", "values", "groups", "columns", "types"]
    """A sign or a value for each column; lists of columns; one list; or what says how columns are read."""
    neutral: float | None = None
    """The value for a column that is not named."""
    as_text: bool = False
    """The library takes positions only in a string."""


@dataclass(frozen=True)
class Traits:
    """How an estimator must be treated. The defaults are safe for an unknown one."""

    input_form: InputForm | None = None
    """None leaves it to the estimator's tags."""
    shared_size: str | None = None
    """The parameter in which candidates can differ and still share one fit."""
    slow_to_predict: bool = False
    """Each prediction takes a pass over the training rows, or a good part of them."""
    compares_rows: Literal["to_fit", "to_predict"] | None = None
    """The step whose time grows with the number of pairs of rows."""
    holds_rows_by_classes: bool = False
    holds_rows_by_rows: bool = False
    """The arrays that a fit keeps in memory, beside its input."""
    layer_sizes: str | None = None
    """The parameter that lists a network's hidden layers."""
    has_loss_curve: bool = False
    is_least_squares: bool = False
    scales_target: bool = False
    """A network starts near 0 and takes small steps, so it would never reach a target such as a price."""
    if_singular: Mapping[str, Any] = field(default_factory=dict)
    """Parameters for a second try after a singular covariance, unless the spec sets one of `regularisers`."""
    regularisers: tuple[str, ...] = ()
    refused_in_names: str = ""
    """Characters that a column's name must not have."""

    # The traits below also hold for a subclass, and for a part of a pipeline.
    per_class_lists: tuple[str, ...] = ()
    """Parameters that list a number for each class, and may instead map each class to one."""
    class_names: tuple[str, ...] = ()
    """Parameters that name one class."""
    by_column: Mapping[str, ByColumn] = field(default_factory=dict)
    functions: Mapping[str, str] = field(default_factory=dict)
    """Parameters that take a function, and the module in which a spec's name for one is looked up."""
    regression_defaults: Mapping[str, Any] = field(default_factory=dict)
    seed_names: tuple[str, ...] = ("random_state",)
    """Names for the same seed. The first is set where none is given."""
    further_seeds: tuple[str, ...] = ()
    """Seeds of single random choices, which follow the main one unless they are given."""
    thread_names: tuple[str, ...] = ()
    """Names for the number of threads, beside `n_jobs`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    listed_parameters: str | None = None
    """For a class that ignores unknown parameters: the function that maps each real one to its aliases."""
    stopping: Stopping | None = None
    """The way in which it is stopped early."""
    stopping_parameters: tuple[str, ...] = ()
    """Its own settings for that, which cannot stand beside `early_stopping`."""
    stops_itself: bool = False
    """Those settings work without being given rows to watch."""
    passes_weights: Literal["last_step", "members", "estimator", "never"] | None = None
    """Where a composite's `fit` sends row weights."""
    picks_columns: bool = False
    follows_conventions: bool = False
    """It behaves as a scikit-learn estimator does, without deriving from one."""
    randomised_by: Mapping[str, Any] = field(default_factory=dict)
    """If it averages its members, the settings that can make them differ, with their defaults."""
    is_frozen: bool = False
    """It wraps a fitted model, and its `fit` does nothing."""


_DIRECTIONS, _GROUPS, _TYPES = ByColumn("directions", 0), ByColumn("groups"), ByColumn("types")
_FACTORS, _PENALTIES = ByColumn("values", 1.0), ByColumn("values", 0.0)
_MONOTONE_TREES = {"by_column": {"monotonic_cst": _DIRECTIONS}}
_FOREST = {"shared_size": "n_estimators", **_MONOTONE_TREES}
_PRIORS = {"per_class_lists": ("priors", "class_prior")}

# By patterns of the class's dotted path. Every entry that matches applies.
_TRAITS: Mapping[str, Mapping[str, Any]] = {
    "catboost.*": {
        "per_class_lists": ("class_weights",),
        "by_column": {
            "monotone_constraints": _DIRECTIONS,
            "feature_weights": _FACTORS,
            "first_feature_use_penalties": _PENALTIES,
            "per_object_feature_penalties": _PENALTIES,
            "ignored_features": ByColumn("columns"),
            **dict.fromkeys(("cat_features", "text_features"), _TYPES),
        },
        "seed_names": ("random_state", "random_seed"),
        "thread_names": ("thread_count",),
        "defaults": {"allow_writing_files": False},
        "follows_conventions": True,
        "stopping": "catboost",
        "stopping_parameters": ("early_stopping_rounds", "od_wait", "od_pval", "od_type"),
    },
    "lightgbm.*": {
        # It turns a space into an underscore itself, and then refuses two names that have become one.
        "refused_in_names": '[]{}":, \t\r\n\0',
        "holds_rows_by_classes": True,
        "by_column": {
            **dict.fromkeys(
                ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc"), _DIRECTIONS
            ),
            **dict.fromkeys(("feature_contri", "feature_contrib", "feature_penalty", "fc", "fp"), _FACTORS),
            **dict.fromkeys(("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"), _PENALTIES),
            **dict.fromkeys(("categorical_feature", "categorical_features", "categorical_column"), _TYPES),
            **dict.fromkeys(("cat_feature", "cat_column"), _TYPES),
            "max_bin_by_feature": ByColumn("values", 255),
            "interaction_constraints": _GROUPS,
        },
        "seed_names": ("random_state", "seed", "random_seed"),
        "further_seeds": (
            *("bagging_seed", "bagging_fraction_seed", "feature_fraction_seed", "extra_seed"),
            *("drop_seed", "data_random_seed", "data_seed", "objective_seed"),
        ),
        "thread_names": ("num_threads", "num_thread", "nthread", "nthreads"),
        "listed_parameters": "lightgbm.basic:_ConfigAliases._get_all_param_aliases",
        "stopping": "lightgbm",
        "stopping_parameters": (
            *("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
        ),
    },
    "sklearn.compose.ColumnTransformer": {"picks_columns": True},
    "sklearn.compose.TransformedTargetRegressor": {"passes_weights": "estimator"},
    "sklearn.discriminant_analysis.*": _PRIORS,
    "sklearn.dummy.DummyClassifier": {"class_names": ("constant",)},
    "sklearn.ensemble.Bagging[CR]*": {
        "randomised_by": {
            "bootstrap": True,
            "bootstrap_features": False,
            "max_samples": 1.0,
            "max_features": 1.0,
        }
    },
    "sklearn.ensemble.ExtraTrees[CR]*": {**_FOREST, "randomised_by": {"splitter": "random"}},
    "sklearn.ensemble.GradientBoosting[CR]*": {"shared_size": "n_estimators", "holds_rows_by_classes": True},
    "sklearn.ensemble.HistGradientBoosting[CR]*": {
        "shared_size": "max_iter",
        "holds_rows_by_classes": True,
        "by_column": {
            "monotonic_cst": _DIRECTIONS,
            "interaction_cst": _GROUPS,
            "categorical_features": _TYPES,
        },
        "stopping": "histograms",
        "stopping_parameters": ("early_stopping", "n_iter_no_change", "validation_fraction"),
        "stops_itself": True,
    },
    "sklearn.ensemble.RandomForestC*": {
        **_FOREST,
        "randomised_by": {"bootstrap": True, "max_features": "sqrt"},
    },
    "sklearn.ensemble.RandomForestR*": {**_FOREST, "randomised_by": {"bootstrap": True, "max_features": 1.0}},
    "sklearn.ensemble.Stacking[CR]*": {"passes_weights": "members"},
    "sklearn.ensemble.Voting[CR]*": {"passes_weights": "members"},
    "sklearn.feature_selection.*": {
        "functions": {"score_func": "sklearn.feature_selection"},
        "regression_defaults": {"score_func": "f_regression"},  # its own would take each value for a class
    },
    "sklearn.frozen.FrozenEstimator": {"is_frozen": True},
    "sklearn.gaussian_process.*": {"holds_rows_by_rows": True},
    "sklearn.kernel_ridge.*": {"holds_rows_by_rows": True},
    "sklearn.linear_model.LogisticRegression*": {"holds_rows_by_classes": True},
    "sklearn.linear_model.RidgeClassifier*": {"holds_rows_by_classes": True},
    "sklearn.model_selection.*SearchCV": {"passes_weights": "estimator"},
    # These two kinds pass weights on only under metadata routing.
    "sklearn.model_selection.*ThresholdClassifier*": {
        "passes_weights": "never",
        "class_names": ("pos_label",),
    },
    "sklearn.multiclass.*": {"passes_weights": "never"},
    "sklearn.naive_bayes.*": _PRIORS,
    "sklearn.naive_bayes.ComplementNB": {"input_form": "counts"},
    "sklearn.naive_bayes.MultinomialNB": {"input_form": "counts"},
    "sklearn.neighbors.*": {"slow_to_predict": True},
    "sklearn.neighbors.KNeighbors[CR]*": {"shared_size": "n_neighbors", "compares_rows": "to_predict"},
    "sklearn.neighbors.NearestCentroid": _PRIORS,
    "sklearn.neural_network.MLP*": {
        "has_loss_curve": True,
        "layer_sizes": "hidden_layer_sizes",
        "stopping": "network",
        "stopping_parameters": ("early_stopping", "n_iter_no_change", "validation_fraction"),
        "stops_itself": True,
    },
    "sklearn.pipeline.Pipeline": {"passes_weights": "last_step"},
    "sklearn.svm.Nu*": {"slow_to_predict": True, "compares_rows": "to_fit"},
    "sklearn.svm.SV*": {"slow_to_predict": True, "compares_rows": "to_fit"},
    "sklearn.tree.*": _MONOTONE_TREES,
    "xgboost.*": {
        "refused_in_names": "[]<",
        "holds_rows_by_classes": True,
        "by_column": {
            "monotone_constraints": ByColumn("directions", 0, as_text=True),
            "interaction_constraints": ByColumn("groups", as_text=True),
            "feature_weights": _FACTORS,
        },
        "seed_names": ("random_state", "seed"),
        "thread_names": ("nthread",),
        "stopping": "xgboost",
        "stopping_parameters": ("early_stopping_rounds",),
    },
    "xgboost.*XGBRF*": {
        "randomised_by": {"subsample": 0.8, "colsample_bynode": 0.8, "colsample_bytree": 1.0}
    },
}
REPLACED_SETTINGS: Mapping[tuple[str, str], str] = {
    # The fit is the same, but "ovo" scores pairs of classes, and three classes make three pairs.
    ("decision_function_shape", "ovo"): "ovr",
}
COPY_SWITCHES = frozenset({"copy", "copy_X"})
"""With one of these set, scikit-learn may write to its input."""
VALIDATING_LIBRARIES = ("sklearn.", "imblearn.")
"""Their estimators check each parameter at the start of `fit`, before they look at the data."""
FORKABLE_LIBRARIES = frozenset({"lightgbm", "xgboost", "xgboost-cpu"})
"""Beside scikit-learn, those that work on one thread in a forked process."""
MESSAGE_NOISE = re.compile(r"\[\d\d:\d\d:\d\d\] (WARNING: )?(\S+:\d+: )?| ?Stack trace:.*")
"""XGBoost's clock time, source line and addresses, which would differ between two builds of one report."""


def traits_at(*paths: str) -> dict[str, Any]:
    """The fields of `Traits` for these dotted paths. A later path wins."""
    matched = (traits for path in paths for pattern, traits in _TRAITS.items() if fnmatchcase(path, pattern))
    return {name: value for traits in matched for name, value in traits.items()}


def traits_of_class(cls: type) -> Traits:
    """With those of the classes that it derives from."""
    return _traits_of_lineage(cls.__mro__)


@lru_cache(maxsize=256)
def _traits_of_lineage(classes: tuple[type, ...]) -> Traits:
    return Traits(**traits_at(*map(public_path, reversed(classes))))
