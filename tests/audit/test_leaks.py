import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.audit.building import READY, RIDGE, built, findings, honest, noise

TASKS = ["binary", "multiclass", "regression"]
COPIES = {
    "exact": lambda y: y,
    "noisy": lambda y: y + noise() / 10,
    "spoilt": lambda y: y.mask(y.index < 9, y.iloc[-1]),
    "with gaps": lambda y: (y + noise() / 10).mask(y.index % 4 == 0),
    "words": lambda y: "code " + pd.cut(y, 9, labels=list("qwertyuio")).astype(str),
    "not monotone": lambda y: y * 0 + np.where(y.index % 2, 1, -1) * (y + 9 + noise() / 50),
    "missing": lambda y: pd.Series(noise()).mask(y >= 1),
}


def leaks(table, **keys):
    return findings(table, "target_leak", **keys)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_the_target_is_a_leak(task, copy):
    table = honest(task)
    (found,) = leaks(table.assign(late=COPIES[copy](table.y)))
    assert (found.column, found.severity) == ("late", "warning")
    assert "leak" in found.message
    assert '"late"' in found.message


@pytest.mark.parametrize("task", TASKS)
def test_terms_that_tell_nothing_alone_leak_as_a_sum(task):
    table = honest(task)
    one, two = 9 * noise(seed=2), 9 * noise(seed=3)
    (found,) = leaks(table.assign(one=one, two=two, three=(table.y - one + 2 * two).mask(table.index < 9)))
    assert all(f'"{name}"' in found.message for name in ("one", "two", "three"))
    assert '"a"' not in found.message


@pytest.mark.parametrize("cuts", [[0.5], [-1, 1]])
def test_classes_that_were_cut_from_a_sum_are_a_leak(cuts):
    table = honest().assign(c=noise())
    (found,) = leaks(table.assign(y=np.digitize(table.a - 2 * table.c, cuts)))
    assert 'sum of "c" and "a"' in found.message


def test_two_dates_leak_the_days_between_them():
    days = pd.Series(np.arange(300) * 7 % 41)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300), unit="D")
    (found,) = leaks(
        pd.DataFrame({"start": start, "end": start + pd.to_timedelta(days, unit="D"), "y": days})
    )
    assert found.column in ("start", "end")


def test_one_word_of_a_text_that_marks_a_class_is_a_leak():
    table = honest()
    notes = pd.Series([f"the customer rang {row} times about the last bill" for row in range(300)])
    assert not leaks(
        table.assign(notes=notes.mask((table.y == 1) & (table.index % 5 > 0), notes + ", angrily"))
    )
    (found,) = leaks(table.assign(notes=notes.mask(table.y == 1, notes + ", then Cancelled")))
    assert 'in 100% of the rows of class "1", and in 0% of the others' in found.message


def test_a_leak_in_a_rare_class_is_seen_in_a_sample():
    y = (np.arange(6000) % 300 == 0).astype(int)
    (found,) = leaks(pd.DataFrame({"a": noise(6000), "late": y + noise(6000, 2) / 10, "y": y}))
    assert "a sample of 2,020 rows" in found.message


def test_many_leaks_end_in_one_finding_that_counts_the_rest():
    table = honest()
    found = leaks(table.assign(**{f"copy{number}": table.y * number for number in range(1, 21)}))
    assert len(found) == 6
    assert "and 10 more" in found[-1].message


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_strong_honest_features_are_neither_leaks_nor_duplicates(name):
    assert not {"target_leak", "duplicate_rows"} & {finding.code for finding in findings(name)}


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_wide_table_of_few_rows_does_not_leak_by_chance(task):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 150))).add_prefix("x")
    assert not leaks(table.assign(y=np.arange(10) % 2 if task == "binary" else noise(10)))


def test_repeated_rows_do_not_make_a_fine_grained_column_a_leak():
    table = honest(rows=100).assign(code=[f"c{row}" for row in range(100)])
    assert not leaks(pd.concat([table] * 3))


def test_a_trait_of_each_group_is_no_leak_of_the_groups_class():
    table = honest(rows=30).assign(patient=range(30))
    visits = pd.concat([table] * 8).assign(b=noise(240))
    assert not leaks(visits, roles={"group": "patient"})


def test_one_shared_outlier_is_no_leak():
    table = honest("regression")
    table.loc[0, ["a", "y"]] = 1e6
    assert not leaks(table)


def test_columns_that_no_model_learns_from_are_not_examined():
    table = honest()
    assert not leaks(table.assign(late=table.y, guess=1), models={"m": {"predictions": {"label": "guess"}}})


def test_the_target_of_another_dataset_on_the_same_file_is_no_safe_feature(tmp_path):
    for name, rows in (("one.csv", 300), ("two.csv", 200)):
        honest("regression", rows).to_csv(tmp_path / name, index=False)

    def leaks(file):
        datasets = {"d": ("one.csv", "y"), "e": (file, "a")}
        datasets = {name: {"path": tmp_path / path, "target": y} for name, (path, y) in datasets.items()}
        return [finding.column for finding in findings(honest(), "target_leak", datasets=datasets)]

    assert leaks("one.csv") == ["a"]
    assert not leaks("two.csv")


def some(share, rows=600, seed=3):
    return np.random.default_rng(seed).random(rows) < share


@pytest.mark.parametrize(("given", "otherwise"), [("moved", None), ("moved", "none"), (12.5, 0), (None, 3.0)])
def test_a_cell_that_most_of_one_class_has_and_no_other_leaks(given, otherwise):
    table = honest(rows=600)
    late = pd.Series([given if each else otherwise for each in (table.y == 1) & some(0.65)])
    assert [finding.column for finding in findings(table.assign(late=late), "target_leak")] == ["late"]


def test_a_cell_that_is_merely_commoner_in_one_class_does_not_leak():
    table = honest(rows=600)
    is_filled = np.where(table.y == 1, some(0.8), some(0.1))
    assert not findings(table.assign(test=np.where(is_filled, noise(600), np.nan)), "target_leak")


def test_a_cell_that_is_filled_for_most_high_targets_leaks():
    table = honest("regression", 600)
    late = np.where((table.y > 1) & some(0.7), noise(600), np.nan)
    assert "with a target of at least" in findings(table.assign(late=late), "target_leak")[0].message


@pytest.mark.parametrize(("flagged", "leaks"), [(4, True), (2, False)])
def test_flags_leak_if_together_they_cover_most_of_a_class(flagged, leaks):
    table = honest(rows=600)
    flags = {f"cause{cause}": ((table.y == 1) & (table.index % 4 == cause)) * 1 for cause in range(flagged)}
    assert bool(findings(table.assign(**flags), "target_leak")) == leaks


@pytest.mark.parametrize("form", [np.multiply, np.divide, lambda one, other: one / other**2])
def test_a_product_or_ratio_of_features_that_is_the_target_leaks(form):
    one, other = np.exp(noise(300, 4)) * np.sign(noise(300, 6)) * some(0.9, 300), np.exp(noise(300, 5))
    table = honest().assign(one=one, other=other, y=form(one, other))
    (found,) = findings(table, "target_leak")
    assert all(words in found.message for words in ("product or ratio", '"one"', '"other"'))


def closed_loans():
    """Of 100 bad loans, 80 are closed in ways that no good one is."""
    ways = (
        ["collections"] * 50 + ["legal"] * 30 + ["branch"] * 20 + ["branch", "online", "phone", "post"] * 100
    )
    return honest(rows=500).assign(y=[1] * 100 + [0] * 400, closed_by=ways)


def test_categories_that_only_one_class_has_are_a_leak():
    (found,) = leaks(closed_loans())
    assert 'one of 2 particular values in 80.0% of the rows of class "1", and in 0%' in found.message


def test_categories_that_merely_rule_out_a_rare_class_are_no_leak():
    ways = ["branch", "agent"] * 80 + ["online", "phone", "post", "app"] * 85
    assert not leaks(closed_loans().assign(closed_by=ways))


def test_a_leak_does_not_concern_a_model_that_is_not_known_to_read_its_column(tmp_path):
    table = honest().assign(late=lambda rows: rows.y, p=0.5)
    joblib.dump(LogisticRegression().fit(table[["a", "b"]], table.y), tmp_path / "m.joblib")
    models = RIDGE | READY | {"saved": {"file": str(tmp_path / "m.joblib")}}
    assert [each.model for each in findings(table, "target_leak", models)] == ["ridge"]


def test_a_copy_of_the_target_is_found_within_a_few_groups():
    table, roles = honest().assign(site=np.arange(300) % 5), {"group": "site"}
    assert findings(table.assign(late=table.y), "target_leak", roles=roles)
    assert built(table, roles=roles).datasets["d"].checked["target_leak"] == "not_checked"


@pytest.mark.parametrize(
    ("task", "key"), [("binary", "score"), ("multiclass", "label"), ("regression", "value")]
)
def test_the_target_is_no_prediction_of_itself(task, key):
    table = honest(task).assign(p=lambda table: (table.a > 0) * 1)
    models = {"m": {"predictions": {key: "y"}}, "other": {"predictions": {key: "p"}}}
    (found,) = findings(table, "target_leak", models)
    assert (found.model, found.column, found.severity) == ("m", "y", "warning")
