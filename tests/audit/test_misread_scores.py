import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.audit.building import READY, built, findings, honest, noise, scored

PAIR = {"m": {"predictions": {"score": "p", "label": "guess"}}}


def test_a_reversed_score_is_found_with_its_auc():
    table = scored().assign(p=lambda rows: 700 - 100 * rows.p)
    (found,) = findings(table, "score_inverted", READY, metrics=["roc_auc"])
    assert f"AUC is {roc_auc_score(table.y, table.p):.3f}" in found.message


@pytest.mark.parametrize("seed", range(5))
def test_noise_does_not_run_backwards(seed):
    assert not findings(scored(200).assign(p=noise(200, seed)), "score_inverted", READY, metrics=["roc_auc"])


def test_reversed_labels_and_values_are_found():
    table = honest().assign(guess=lambda rows: (rows.a < 0) * 1)
    assert findings(table, "score_inverted", {"m": {"predictions": {"label": "guess"}}})
    table = honest("regression").assign(guess=lambda rows: -rows.a)
    assert findings(table, "score_inverted", {"m": {"predictions": {"value": "guess"}}})


def three_classes():
    y = np.arange(300) % 3
    logits = 2 * np.eye(3)[y] + noise(900).reshape(300, 3)
    return pd.DataFrame(logits, columns=list("abc")).assign(y=y, guess=logits.argmax(axis=1))


@pytest.mark.parametrize("code", ["score_inverted", "score_mismatch"])
def test_swapped_columns_of_scores_are_found(code):
    def model(columns):
        return {"m": {"predictions": {"scores": dict(enumerate(columns)), "label": "guess"}}}

    assert findings(three_classes(), code, model("acb"))
    assert not findings(three_classes(), code, model("abc"))


@pytest.mark.parametrize("shift", [0, -4, 4])
def test_the_confidence_in_the_label_is_no_score(shift):
    p = 1 / (1 + np.exp(-2 * noise(1000) - shift))
    table = scored().assign(guess=(p >= 0.5) * 1, p=np.maximum(p, 1 - p))
    (found,) = findings(table, "score_mismatch", PAIR)
    assert "confidence" in found.message


def test_labels_from_any_threshold_agree_and_unrelated_ones_do_not():
    table = scored()
    assert not findings(table.assign(guess=(table.p > 0.2) * 1, p=table.p.round(1)), "score_mismatch", PAIR)
    assert findings(table.assign(guess=(noise(1000) > 0) * 1), "score_mismatch", PAIR)


@pytest.mark.parametrize("code", ["score_inverted", "score_mismatch"])
def test_a_score_that_is_declared_to_run_downwards_is_in_order(code):
    table = scored().assign(guess=lambda rows: (rows.p > 0.5) * 1, p=lambda rows: 700 - 100 * rows.p)
    assert findings(table, code, PAIR)
    assert not findings(
        table, code, {"m": {"predictions": PAIR["m"]["predictions"] | {"direction": "lower"}}}
    )


@pytest.mark.parametrize(
    ("key", "y", "p"),
    [
        ("score", [0, 0, 0, 1, 1], [0.9, 0.8, 0.7, 0.2, 0.1]),
        ("value", [1.5, 2.5, 3.5, 4.5], [4.0, 3.0, 2.0, 1.0]),
        ("label", list("aabbcc"), list("bbccaa")),
    ],
)
def test_a_backward_output_on_too_few_rows_is_not_cleared(key, y, p):
    results = built(pd.DataFrame({"y": y, "p": p}), {"m": {"predictions": {key: "p"}}})
    assert results.datasets["d"].checked["score_inverted"] == "not_checked"


@pytest.mark.parametrize("code", ["score_inverted", "near_duplicates", "undeclared_groups"])
def test_a_check_that_samples_the_folds_says_so(code):
    table = honest().assign(**{f"x{seed}": noise(seed=seed) for seed in range(1, 7)})
    table["shop"] = [f"s{row % 60}" for row in range(len(table))]
    dataset = built(table, split={"folds": 3, "repeats": 2}).datasets["d"]
    assert ("clear", "in 3 of 6 folds") in [(note.outcome, note.reason) for note in dataset.check_notes[code]]
