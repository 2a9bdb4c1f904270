import numpy as np
import pandas as pd

from tests.audit.building import READY, findings, honest, scored, severities

TWO = {name: {"predictions": {"label": name}} for name in ("one", "two")}
FOLDS = {"strategy": "predefined", "column": "fold"}


def test_only_the_model_that_guesses_is_no_better_than_the_baseline():
    table = scored().assign(q=np.random.default_rng(5).random(1000))
    models = READY | {"coin": {"predictions": {"score": "q"}}}
    (found,) = findings(table, "no_better_than_baseline", models, baseline=True, compare={"against": "m"})
    assert found.model == "coin"


def with_errors(one, two):
    """Four folds of 20 rows, with so many errors of each model in each."""
    y, place = np.arange(80) % 2, np.arange(80) % 20
    guesses = {name: y ^ (place < np.repeat(errors, 20)) for name, errors in (("one", one), ("two", two))}
    return pd.DataFrame({"y": y, "fold": np.arange(80) // 20, **guesses})


def test_a_leader_that_loses_folds_is_unstable():
    (found,) = findings(with_errors([0, 0, 3, 3], [4, 4, 2, 2]), "unstable", TWO, split=FOLDS)
    assert 'beaten in 2 of 4 folds, by model "two"' in found.message


def test_a_leader_that_wins_or_ties_every_fold_is_stable():
    assert not findings(with_errors([0, 0, 2, 2], [4, 4, 2, 2]), "unstable", TWO, split=FOLDS)


def test_a_lead_that_depends_on_the_seed_is_unstable():
    tree = {"type": "extra_trees", "params": {"n_estimators": 1}, "seeds": 8}
    (found,) = findings(
        honest("regression"),
        "unstable",
        {"one": tree, "two": tree | {"params": {"n_estimators": 1, "max_features": 1}}},
    )
    assert "of 8 seeds" in found.message


def test_a_search_whose_winner_changes_with_the_fold_is_unstable():
    def unstable(neighbours):
        models, split = {"knn": {"grid": {"n_neighbors": neighbours}}}, {"strategy": "kfold", "folds": 4}
        return findings(honest("regression"), "unstable", models, split=split, tuning={"folds": 2})

    assert "different candidates in 4 folds" in unstable(list(range(8, 24)))[0].message
    assert not unstable([1, 15])


def test_shifted_probabilities_are_miscalibrated_and_true_ones_are_not():
    assert severities(scored(shift=1.5), "miscalibrated", READY) == ["warning"]
    assert not findings(scored(), "miscalibrated", READY)


def test_small_probabilities_are_judged_by_their_ratio_to_the_truth():
    p = np.repeat([0.002, 0.4], [9000, 1000])
    y = np.concatenate([np.arange(9000) < 72, np.arange(1000) < 400])
    (found,) = findings(pd.DataFrame({"p": p, "y": y * 1}), "miscalibrated", READY)
    assert "On 9,000 rows where they average 0.20%, the observed rate is 0.80%" in found.message


def test_one_row_is_never_the_evidence_of_miscalibration():
    table = pd.DataFrame({"p": [0.95] + [0.3] * 200, "y": [0] + [1] * 100 + [0] * 100})
    (found,) = findings(table, "miscalibrated", READY)
    assert "On 201 rows" in found.message


def test_a_perfect_baseline_is_blamed_on_the_metric():
    (found,) = findings(scored(), "no_better_than_baseline", READY, baseline=True, metrics=["recall"])
    assert found.advice.startswith("No model can beat it, since a rule without features has a perfect recall")


def test_the_advice_never_names_the_calibration_that_is_already_set():
    # The scores are too high on the test rows alone, which no calibration on the others can mend.
    table = pd.concat([scored().assign(part="validation"), scored(shift=1.5).assign(part="test")])
    models = {"m": READY["m"] | {"calibrate": "sigmoid"}}
    (found,) = findings(table, "miscalibrated", models, split={"strategy": "predefined", "column": "part"})
    assert "`calibrate: sigmoid` did not correct them. Try `calibrate: isotonic`" in found.advice
