"""Which model is better: the ranking, paired tests with Holm's adjustment, and ranks across datasets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import Literal

import numpy as np

from reportgen.analyses.curves import ThinnedCurve
from reportgen.evaluate.evaluation import Evaluation
from reportgen.inference import compare, friedman, holm
from reportgen.predictions import BASELINE
from reportgen.results import Comparison, DatasetResult, Lead, MeanRanks, ModelResult, rounded

FEWEST_FOR_FRIEDMAN = 3
LEAD_EDGES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)

Pair = tuple[str, str]


def merits(evaluation: Evaluation, models: Mapping[str, ModelResult]) -> dict[str, float]:
    """The primary metric as it is stored, with larger being better, of the models that have one."""
    values = {name: model.metrics[evaluation.primary.name].value for name, model in models.items()}
    return {
        name: evaluation.primary.merit(rounded(value)) for name, value in values.items() if value is not None
    }


def ranking(evaluation: Evaluation, models: Mapping[str, ModelResult]) -> list[str]:
    """Best first. Ties keep the spec's order, with the baseline behind its equals."""
    merit = merits(evaluation, models)
    return sorted(models, key=lambda name: (-merit.get(name, -np.inf), evaluation.is_baseline(name)))


def leader(evaluation: Evaluation, models: Mapping[str, ModelResult]) -> str | None:
    defined = merits(evaluation, models)
    return next(
        (
            name
            for name in ranking(evaluation, models)
            if name in defined and not evaluation.is_baseline(name)
        ),
        None,
    )


def comparisons(evaluation: Evaluation, models: Mapping[str, ModelResult]) -> list[Comparison]:
    return _family(evaluation, models, _pairs(evaluation, leader(evaluation, models)))


def against_baseline(
    evaluation: Evaluation, models: Mapping[str, ModelResult], reported: Sequence[Comparison]
) -> dict[str, Comparison]:
    """Each model minus the baseline, which the audit needs even where the spec compares otherwise."""
    if not evaluation.spec.baseline:
        return {}
    found = {pair.model: pair for pair in reported if pair.against == BASELINE}
    others = [(name, BASELINE) for name in models if name != BASELINE and name not in found]
    return found | {pair.model: pair for pair in _family(evaluation, models, others)}


def _pairs(evaluation: Evaluation, leading: str | None) -> list[Pair]:
    names = [model.name for model in evaluation.models]
    against = evaluation.spec.compare.against if evaluation.spec.compare else None
    if against is None or against not in names:
        return [(later, earlier) for earlier, later in combinations(names, 2)]
    pairs = [(name, against) for name in names if name != against]
    for requirement in evaluation.spec.requirements:
        model, rival = requirement.model or leading, requirement.beats
        if model is None or rival is None or requirement.dataset not in (None, evaluation.dataset.name):
            continue
        if model != rival and {model, rival} <= set(names) and {model, rival} not in map(set, pairs):
            pairs.append((model, rival))
    return pairs


def _family(evaluation: Evaluation, models: Mapping[str, ModelResult], pairs: list[Pair]) -> list[Comparison]:
    metric, merit = evaluation.primary, merits(evaluation, models)
    samples = {name: evaluation.sample(name, metric) for name in models}
    differences = [
        compare(metric, samples[model], samples[against], evaluation.design) for model, against in pairs
    ]
    adjusted = holm([each.p_value for each in differences])
    family = []
    for (model, against), difference, p_adjusted in zip(pairs, differences, adjusted, strict=True):
        family.append(
            Comparison(
                model=model,
                against=against,
                metric=metric.name,
                difference=difference.difference,
                low=difference.low,
                high=difference.high,
                test=difference.test,
                p_value=difference.p_value,
                p_adjusted=p_adjusted,
                verdict=_verdict(
                    merit.get(model), merit.get(against), p_adjusted, evaluation.spec.confidence
                ),
                approximate=difference.approximate,
                reason=difference.reason,
            )
        )
    return family


def _verdict(
    merit: float | None, rival: float | None, p_adjusted: float | None, confidence: float
) -> Literal["better", "worse", "indistinguishable", "untested"]:
    if merit is None or rival is None or p_adjusted is None:
        return "untested"
    if rounded(p_adjusted) >= rounded(1 - confidence) or merit == rival:
        return "indistinguishable"
    return "better" if merit > rival else "worse"


def leads(models: Mapping[str, ModelResult]) -> list[Lead]:
    """For each range of false positive rates, the model with the highest mean recall there."""
    rocs = {name: each.curves.roc for name, each in models.items() if each.curves and each.kind != "baseline"}
    if len(rocs) < 2:
        return []
    ranges = [(_highest(rocs, low, high), low, high) for low, high in pairwise(LEAD_EDGES)]
    runs = [list(run) for _, run in groupby(ranges, key=lambda entry: entry[0])]
    return [Lead(model=run[0][0], fpr_from=run[0][1], fpr_to=run[-1][2]) for run in runs]


def _highest(rocs: Mapping[str, ThinnedCurve], low: float, high: float) -> str | None:
    rates = np.linspace(low, high, 201)[1::2]
    recalls = {name: round(float(np.interp(rates, roc.x, roc.y).mean()), 3) for name, roc in rocs.items()}
    best = [name for name, recall in recalls.items() if recall == max(recalls.values())]
    return best[0] if len(best) == 1 else None


def mean_ranks(evaluations: Sequence[Evaluation], datasets: Mapping[str, DatasetResult]) -> MeanRanks | None:
    """The baseline is left out: coming last everywhere, it alone would make the test significant."""
    if len(evaluations) < FEWEST_FOR_FRIEDMAN:
        return None
    by_dataset = [merits(evaluation, datasets[evaluation.dataset.name].models) for evaluation in evaluations]
    everywhere = [name for name in by_dataset[0] if all(name in merit for merit in by_dataset)]
    names = [name for name in everywhere if not evaluations[0].is_baseline(name)]
    too_few = f"fewer than {FEWEST_FOR_FRIEDMAN} models besides the baseline have a value on every dataset"
    if len(names) < 2:
        return MeanRanks(ranks={}, reason=too_few)
    table = [[merit[name] for name in names] for merit in by_dataset]
    means, statistic, p_value, critical = friedman(table, evaluations[0].spec.confidence)
    ranks = dict(sorted(zip(names, means, strict=True), key=lambda entry: entry[1]))
    if len(names) < FEWEST_FOR_FRIEDMAN:
        return MeanRanks(ranks=ranks, reason=too_few)
    if len({dataset.sha256 for dataset in datasets.values()}) < len(datasets):
        return MeanRanks(ranks=ranks, reason="some datasets share their data, so they are not independent")
    return MeanRanks(ranks=ranks, statistic=statistic, p_value=p_value, critical_difference=critical)
