"""Fits round by round until the loss on some held-back rows stops falling, and keeps the best round."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.metrics.arrays import Array
from reportgen.models.estimators import WEIGHTS, is_pipeline, signature
from reportgen.models.isolation import interruptible
from reportgen.models.preprocessing import Matrix
from reportgen.models.traits import Stopping, traits_of_class

# LightGBM's names for one setting each.
_LIGHTGBM_BOOSTING = ("boosting_type", "boosting", "boost")
_LIGHTGBM_BALANCED = ("is_unbalance", "unbalance", "unbalanced_sets")
_LIGHTGBM_ROUNDS = (
    *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees"),
    *("num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter"),
)


@dataclass(frozen=True, eq=False)
class Part:
    X: Matrix
    y: Array
    weights: Array | None


def fit_with_stopping(estimator: Any, train: Part, watched: Part, patience: int) -> tuple[int, int]:
    """The best round and the last one, from 1. The estimator then predicts as it did at the best."""
    if not is_pipeline(estimator):
        stopping = traits_of_class(type(estimator)).stopping
        assert stopping is not None
        return _FITTERS[stopping](estimator, train, watched, patience)
    if len(estimator.steps) > 1:
        from sklearn.pipeline import Pipeline

        head = Pipeline(estimator.steps[:-1])
        train = replace(train, X=head.fit_transform(train.X, train.y))
        for _, step in head.steps:
            watched = replace(watched, X=step.transform(watched.X)) if hasattr(step, "fit") else watched
        estimator.steps[:-1] = head.steps
    return fit_with_stopping(estimator.steps[-1][1], train, watched, patience)


def _lightgbm(estimator: Any, train: Part, watched: Part, patience: int) -> tuple[int, int]:
    import lightgbm

    given: dict[str, Any] = {"eval_set": [(watched.X, watched.y)]}
    if "eval_X" in signature(estimator.fit)[0]:  # from 4.7 on
        given = {"eval_X": watched.X, "eval_y": watched.y}
    best, best_results, last = 0, list[Any](), 0

    def stop(env: Any) -> None:
        """LightGBM's own callback does nothing under dart."""
        nonlocal best, best_results, last
        if not (results := env.evaluation_result_list):
            raise ValueError("LightGBM cannot stop early without a metric")
        last, sign = env.iteration + 1, 1 if results[0][3] else -1
        if not best or sign * results[0][2] > sign * best_results[0][2]:
            best, best_results = last, results
        if last in (best + patience, env.end_iteration):
            raise lightgbm.callback.EarlyStopException(best - 1, best_results)

    weights = [_watched_weights(estimator, watched)]
    estimator.fit(
        train.X, train.y, sample_weight=train.weights, eval_sample_weight=weights, callbacks=[stop], **given
    )
    settings = estimator.get_params()
    if best < last and "dart" in (str(settings.get(name)).lower() for name in _LIGHTGBM_BOOSTING):
        rounds = {name: best for name in _LIGHTGBM_ROUNDS if name in settings}
        estimator.set_params(**rounds).fit(train.X, train.y, sample_weight=train.weights)
    return best, last


def _xgboost(estimator: Any, train: Part, watched: Part, patience: int) -> tuple[int, int]:
    estimator.set_params(early_stopping_rounds=patience).fit(
        train.X,
        train.y,
        sample_weight=train.weights,
        eval_set=[(watched.X, watched.y)],
        sample_weight_eval_set=[_watched_weights(estimator, watched)],
        verbose=False,
    )
    best, last = estimator.best_iteration + 1, estimator.get_booster().num_boosted_rounds()
    # Later rounds overwrite a linear model's weights, and rescale dart's earlier trees.
    if best < last and estimator.booster not in (None, "gbtree"):
        estimator.set_params(early_stopping_rounds=None, n_estimators=best)
        estimator.fit(train.X, train.y, sample_weight=train.weights)
    return best, last


def _watched_weights(estimator: Any, watched: Part) -> Array | None:
    """With the class weights that the estimator trains on, which its library ignores here."""
    from sklearn.base import is_classifier

    if not is_classifier(estimator):
        return watched.weights
    settings = estimator.get_params()
    classes, places, counts = np.unique(watched.y, return_inverse=True, return_counts=True)
    by_class, factors = settings.get("class_weight"), np.ones(len(classes))
    if isinstance(by_class, Mapping):
        factors *= [by_class.get(each, 1) for each in classes.tolist()]
    elif by_class == "balanced":
        factors *= counts.mean() / counts
    if len(classes) == 2:
        factors[1] *= float(settings.get("scale_pos_weight") or 1)
        if any(settings.get(name) for name in _LIGHTGBM_BALANCED):
            factors *= counts.mean() / counts
    if (factors == 1).all():
        return watched.weights
    return np.asarray(factors[places] * (1 if watched.weights is None else watched.weights))


def _catboost(estimator: Any, train: Part, watched: Part, patience: int) -> tuple[int, int]:
    from catboost import Pool

    typed = {name: estimator.get_params().get(name) for name in ("cat_features", "text_features")}
    estimator.fit(
        train.X,
        train.y,
        sample_weight=train.weights,
        eval_set=Pool(watched.X, watched.y, weight=watched.weights, thread_count=1, **typed),
        early_stopping_rounds=patience,
        use_best_model=True,
    )
    return estimator.tree_count_, max(map(len, estimator.get_evals_result()["validation"].values()))


def _histograms(estimator: Any, train: Part, watched: Part, patience: int) -> tuple[int, int]:
    weights = _watched_weights(estimator, watched)
    estimator.set_params(early_stopping=True, n_iter_no_change=patience).fit(
        train.X, train.y, train.weights, X_val=watched.X, y_val=watched.y, sample_weight_val=weights
    )
    best, last = int(np.argmax(estimator.validation_score_[1:])) + 1, estimator.n_iter_
    if best < last:  # it keeps the trees after the best round, and has no public way to drop them
        estimator.set_params(early_stopping=False, max_iter=best).fit(train.X, train.y, train.weights)
    return best, last


def _network(estimator: Any, train: Part, watched: Part, patience: int) -> tuple[int, int]:
    """scikit-learn's own stopping draws its rows at random, and watches accuracy rather than the loss."""
    from sklearn.utils import check_random_state

    if not hasattr(estimator, "partial_fit"):
        raise ValueError("the solver lbfgs has no epochs, so it cannot stop early")
    classes = {"classes": np.unique(train.y)} if hasattr(estimator, "predict_proba") else {}
    weights = {} if train.weights is None else {WEIGHTS: train.weights}
    seed = estimator.random_state
    estimator.set_params(random_state=check_random_state(seed))  # or each epoch would shuffle alike
    lowest, best, epoch, kept = np.inf, 0, 0, None
    while epoch < min(estimator.max_iter, best + patience):
        with interruptible():
            estimator.partial_fit(train.X, train.y, **weights, **classes)
        epoch += 1
        if (loss := network_loss(estimator, watched)) < lowest:
            lowest, best, kept = loss, epoch, deepcopy((estimator.coefs_, estimator.intercepts_))
    if kept is None:
        raise ValueError("the network's loss on the held-back rows is not finite")
    estimator.coefs_, estimator.intercepts_ = kept
    estimator.set_params(random_state=seed)
    del estimator._random_state, estimator._optimizer  # only further training needs them
    return best, epoch


def network_loss(network: Any, part: Part) -> float:
    """What the network minimises, less its penalty."""
    if hasattr(network, "predict_proba"):
        chances = (network.predict_proba(part.X) * (part.y[:, None] == network.classes_)).sum(axis=1)
        losses = -np.log(np.maximum(chances, np.finfo(np.float64).eps))
    elif getattr(network, "loss", None) == "poisson":
        predicted = network.predict(part.X)
        losses = part.y * np.log(np.where(part.y > 0, part.y, 1) / predicted) - part.y + predicted
    else:
        losses = (network.predict(part.X) - part.y) ** 2 / 2
    return float(np.average(losses, weights=part.weights))


_FITTERS: Mapping[Stopping, Callable[[Any, Part, Part, int], tuple[int, int]]] = {
    "lightgbm": _lightgbm,
    "xgboost": _xgboost,
    "catboost": _catboost,
    "histograms": _histograms,
    "network": _network,
}
