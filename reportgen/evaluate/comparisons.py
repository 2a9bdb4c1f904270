"""Which model is better: the ranking, paired tests with Holm's adjustment, and ranks across datasets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal

import numpy as np

from reportgen.evaluate.study import Study
from reportgen.inference import compare, friedman, holm
from reportgen.predictions import BASELINE
from reportgen.results import Comparison, DatasetResult, MeanRanks, ModelResult, rounded

FEWEST_FOR_FRIEDMAN = 3

Pair = tuple[str, str]


def merits(study: Study, models: Mapping[str, ModelResult]) -> dict[str, float]:
    """The primary metric as it is stored, with larger being better, of the models that have one."""
    values = {name: model.metrics[study.primary.name].value for name, model in models.items()}
    return {name: study.primary.merit(rounded(value)) for name, value in values.items() if value is not None}


def ranking(study: Study, models: Mapping[str, ModelResult]) -> list[str]:
    """Best first. Ties keep the spec's order, with the baseline behind its equals."""
    merit = merits(study, models)
    return sorted(models, key=lambda name: (-merit.get(name, -np.inf), study.is_baseline(name)))


def leader(study: Study, models: Mapping[str, ModelResult]) -> str | None:
    defined = merits(study, models)
    return next(
        (name for name in ranking(study, models) if name in defined and not study.is_baseline(name)), None
    )


def comparisons(study: Study, models: Mapping[str, ModelResult]) -> list[Comparison]:
    return _family(study, models, _pairs(study, leader(study, models)))


def against_baseline(
    study: Study, models: Mapping[str, ModelResult], reported: Sequence[Comparison]
) -> dict[str, Comparison]:
    """Each model minus the baseline, which the audit needs even where the spec compares otherwise."""
    if not study.spec.baseline:
        return {}
    found = {pair.model: pair for pair in reported if pair.against == BASELINE}
    others = [(name, BASELINE) for name in models if name != BASELINE and name not in found]
    return found | {pair.model: pair for pair in _family(study, models, others)}


def _pairs(study: Study, leading: str | None) -> list[Pair]:
    names = [model.name for model in study.models]
    against = study.spec.compare.against if study.spec.compare else None
    if against is None or against not in names:
        return [(later, earlier) for earlier, later in combinations(names, 2)]
    pairs = [(name, against) for name in names if name != against]
    for requirement in study.spec.requirements:
        model, rival = requirement.model or leading, requirement.beats
        if model is None or rival is None or requirement.dataset not in (None, study.dataset.name):
            continue
        if model != rival and {model, rival} <= set(names) and {model, rival} not in map(set, pairs):
            pairs.append((model, rival))
    return pairs


def _family(study: Study, models: Mapping[str, ModelResult], pairs: list[Pair]) -> list[Comparison]:
    metric, samples, merit = study.primary, study.held_out, merits(study, models)
    differences = [
        compare(metric, samples[model], samples[against], study.design) for model, against in pairs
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
                verdict=_verdict(merit.get(model), merit.get(against), p_adjusted, study.spec.confidence),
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


def mean_ranks(studies: Sequence[Study], datasets: Mapping[str, DatasetResult]) -> MeanRanks | None:
    """The baseline is left out: coming last everywhere, it alone would make the test significant."""
    if len(studies) < FEWEST_FOR_FRIEDMAN:
        return None
    by_dataset = [merits(study, datasets[study.dataset.name].models) for study in studies]
    everywhere = [name for name in by_dataset[0] if all(name in merit for merit in by_dataset)]
    names = [name for name in everywhere if not studies[0].is_baseline(name)]
    too_few = f"fewer than {FEWEST_FOR_FRIEDMAN} models besides the baseline have a value on every dataset"
    if len(names) < 2:
        return MeanRanks(ranks={}, reason=too_few)
    table = [[merit[name] for name in names] for merit in by_dataset]
    means, statistic, p_value, critical = friedman(table, studies[0].spec.confidence)
    ranks = dict(sorted(zip(names, means, strict=True), key=lambda entry: entry[1]))
    if len(names) < FEWEST_FOR_FRIEDMAN:
        return MeanRanks(ranks=ranks, reason=too_few)
    if len({dataset.sha256 for dataset in datasets.values()}) < len(datasets):
        return MeanRanks(ranks=ranks, reason="some datasets share their data, so they are not independent")
    return MeanRanks(ranks=ranks, statistic=statistic, p_value=p_value, critical_difference=critical)
