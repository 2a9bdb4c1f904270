import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.audit.building import GIVEN, READY, built, findings, honest, scored

CALIBRATED = {"m": READY["m"] | {"calibrate": "isotonic"}}
TUNED = {"m": READY["m"] | {"threshold": {"maximize": "f1"}}}


def parts(validation, test):
    return pd.concat([validation.assign(part="validation"), test.assign(part="test")])


def graded(seed, rows=600):
    """Five probabilities and two classes, so that all rows repeat."""
    generator = np.random.default_rng(seed)
    p = generator.choice([0.1, 0.3, 0.5, 0.7, 0.9], rows)
    return pd.DataFrame({"p": p, "y": (generator.random(rows) < p) * 1})


@pytest.mark.parametrize(("models", "what"), [(CALIBRATED, "calibration"), (TUNED, "threshold")])
def test_only_the_model_that_was_fitted_on_shared_rows_is_accused(models, what):
    table = parts(scored()[:600], scored()[400:])
    (found,) = findings(table, "test_reused", models | {"plain": READY["m"]}, split=GIVEN)
    assert (found.model, found.severity) == ("m", "warning")
    assert found.message.startswith("200 of 600 test rows")
    assert what in found.message


def test_a_saved_model_that_is_calibrated_on_the_test_rows_is_accused(tmp_path):
    table = honest()
    joblib.dump(LogisticRegression().fit(table[["a", "b"]], table.y), tmp_path / "m.joblib")
    models = {"m": {"file": str(tmp_path / "m.joblib"), "calibrate": "sigmoid"}}
    assert findings(parts(table[:200], table[100:]), "test_reused", models, split=GIVEN)
    assert not findings(parts(table[:150], table[150:]), "test_reused", models, split=GIVEN)


def test_coarse_rows_are_known_by_their_ids_or_by_their_counts():
    table = graded(0).assign(key=range(600))
    assert findings(parts(table[:400], table[300:]), "test_reused", CALIBRATED, {"id": "key"}, split=GIVEN)
    assert findings(parts(graded(0), graded(0)[::-1]), "test_reused", CALIBRATED, split=GIVEN)


@pytest.mark.parametrize("roles", [{}, {"id": "key"}])
def test_other_coarse_rows_are_no_copies_even_if_their_ids_start_again(roles):
    validation, test = (graded(seed).assign(key=range(600)) for seed in (0, 1))
    roles = roles | {"path": {"validation": validation, "test": test}}
    assert "test_reused" not in {each.code for each in built(test, CALIBRATED, roles).datasets["d"].findings}


SAVED_AGAIN = {
    "four decimals": lambda p: p.round(4),
    "ten decimals": lambda p: p.round(10),
    "six digits": lambda p: p.map("{:.6g}".format).astype(float),
    "single precision": lambda p: p.astype("float32").astype(float),
    "single precision as text": lambda p: p.astype("float32").astype(str).astype(float),
}


@pytest.mark.parametrize("saved", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_rows_are_known_at_another_precision(saved):
    table = scored(600)
    coarse = table.assign(p=saved(table.p))
    (found,) = findings(parts(coarse[:300], table[:300]), "test_reused", CALIBRATED, split=GIVEN)
    assert found.message.startswith("300 of 300 test rows")
    assert not findings(parts(coarse[:300], table[300:]), "test_reused", CALIBRATED, split=GIVEN)


def test_training_rows_are_known_at_another_precision():
    table = honest()
    for tested, count in ((table[:100], 1), (table[200:], 0)):
        both = pd.concat([table[:200].assign(part="train"), tested.round(3).assign(part="test")])
        assert len(findings(both, "duplicate_rows", split=GIVEN)) == count
