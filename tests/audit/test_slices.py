import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.audit.building import READY, built, findings, scored, severities

BY_SITE = {"roles": {"slices": ["site"]}}
SITE = np.arange(3000) % 2


def drawn(odds, says=lambda p: p):
    """True probabilities, which the model changes in site 1."""
    p = special.expit(odds * np.random.default_rng(0).standard_normal(3000))
    y = np.random.default_rng(1).random(3000) < p
    return pd.DataFrame({"y": y * 1, "p": np.where(SITE, says(p), p), "site": SITE})


def test_a_slice_of_reversed_scores_is_weak():
    table = scored().assign(site=list("abcde") * 200)
    table["p"] = table.p.mask(table.site == "c", 1 - table.p)
    (found,) = findings(table, "weak_slice", READY, roles={"slices": ["site"]})
    assert (found.model, found.column) == ("m", "site")
    assert '"site" is "c" (200 rows)' in found.message


def test_the_worst_of_many_equal_slices_is_not_weak():
    table = scored().assign(site=[f"site {row % 25}" for row in range(1000)])
    assert not findings(table, "weak_slice", READY, roles={"slices": ["site"]})


def test_a_harder_slice_is_a_note():
    assert severities(drawn(np.where(SITE, 0.7, 3)), "weak_slice", READY, **BY_SITE) == ["note"]


@pytest.mark.parametrize(
    "says", [lambda p: 0.4 * p, lambda p: 0.01 * p, np.flip], ids=["low", "tiny", "noise"]
)
def test_scores_that_are_off_in_a_slice_are_a_warning_whatever_the_metrics(says):
    (found,) = findings(drawn(2, says), "weak_slice", READY, metrics=["roc_auc"], **BY_SITE)
    assert (found.severity, '"site" is "1"' in found.message) == ("warning", True)


@pytest.mark.parametrize(("scale", "shift", "severity"), [(3, 0, "note"), (1, 1, "warning")])
def test_noisier_values_are_a_note_and_biased_ones_a_warning(scale, shift, severity):
    value, noise = np.random.default_rng(0).standard_normal((2, 3000))
    table = pd.DataFrame(
        {"y": value + np.where(SITE, scale * noise + shift, noise), "v": value, "site": SITE}
    )
    assert severities(table, "weak_slice", {"m": {"predictions": {"value": "v"}}}, **BY_SITE) == [severity]


def test_labels_alone_cannot_clear_a_model():
    table = drawn(np.where(SITE, 0.7, 3)).eval("said = (p > 0.5) * 1")
    (found,) = findings(table, "weak_slice", {"m": {"predictions": {"label": "said"}}}, **BY_SITE)
    assert (found.severity, "it is unknown" in found.message) == ("warning", True)


def test_a_slice_that_differs_only_in_its_class_shares_is_not_weak():
    p = special.expit(np.random.default_rng(0).standard_normal(3000) + np.where(SITE, 1, -1))
    table = pd.DataFrame({"y": (np.random.default_rng(1).random(3000) < p) * 1, "p": p, "site": SITE})
    assert not findings(table, "weak_slice", READY, metrics=["roc_auc"], **BY_SITE)


def test_slices_are_checked_for_a_model_that_lacks_the_primary_metric():
    table = scored().assign(site=list("ab") * 500, guess=lambda rows: (rows.p > 0.5) * 1)
    models = READY | {"labels": {"predictions": {"label": "guess"}}}
    results = built(table, models, **BY_SITE, metrics=["roc_auc", "accuracy"])
    assert results.datasets["d"].checked["weak_slice"] == "clear"
