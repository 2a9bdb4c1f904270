import numpy as np
import pandas as pd
import pytest
import yaml

from tests.audit.building import built, findings, honest, noise

SUBJECT = np.arange(300) // 6


def visits():
    """Fifty subjects, each measured six times."""
    features = {f"x{seed}": noise(50, seed)[SUBJECT] + noise(300, seed + 20) / 3 for seed in range(1, 6)}
    return honest().assign(**features, y=SUBJECT % 2)


@pytest.mark.parametrize(
    ("name", "cells", "roles"),
    [
        ("who", [f"p{subject}" for subject in SUBJECT], {}),
        ("who", [f"p{subject}" for subject in SUBJECT], {"drop": ["who"]}),
        ("mrn", np.random.default_rng(0).permutation(9000)[SUBJECT], {}),
        ("Patient no.", SUBJECT * 7 + 1000, {}),
        ("file", [f"s{subject}_take_{row}" for row, subject in enumerate(SUBJECT)], {}),
        ("scan", [f"{subject}.{row}.png" for row, subject in enumerate(SUBJECT)], {"id": "scan"}),
        ("scan", [f"A{subject}{'abcdef'[row % 6]}" for row, subject in enumerate(SUBJECT)], {}),
    ],
)
def test_the_line_that_is_offered_declares_the_subjects(name, cells, roles):
    table = visits().assign(**{name: cells})
    (found,) = findings(table, "undeclared_groups", roles=roles)
    line = yaml.safe_load(found.message.split("`")[1])
    dataset = built(table, roles=roles | line).datasets["d"]
    assert sum(dict(dataset.split.layout[0].groups).values()) == 50
    assert dataset.checked["undeclared_groups"] == "clear"


def test_an_id_whose_parts_repeat_by_chance_is_no_group():
    assert not findings(
        honest().assign(user_id=[f"{row // 6}-{row}" for row in range(300)]), "undeclared_groups"
    )


def test_a_category_that_predicts_the_target_is_no_group():
    region = np.arange(300) % 12
    table = honest("regression").assign(region=[f"r{each}" for each in region])
    assert not findings(table.assign(y=table.y + region / 2), "undeclared_groups")


def test_a_forecast_is_meant_to_meet_its_subjects_again():
    table = visits().assign(patient=SUBJECT, week=np.arange(300) % 6)
    dataset = built(table, roles={"time": "week"}, split="time").datasets["d"]
    assert dataset.checked["undeclared_groups"] == "not_applicable"


def test_a_measurement_in_whole_numbers_is_no_group():
    age = 20 + SUBJECT
    table = honest("regression").assign(age=age, months=12 * age + noise(), service=age + noise(seed=2) / 9)
    assert not findings(table.assign(y=table.y + age), "undeclared_groups")


@pytest.mark.parametrize("query", [{}, {"query": "SELECT * FROM data"}])
def test_the_whole_part_of_a_decimal_is_no_group(query, tmp_path):
    size = np.random.default_rng(0).uniform(0, 40, 300).round(3)
    honest().assign(size=size, y=size + noise()).to_csv(tmp_path / "d.csv", index=False)
    roles = {"path": str(tmp_path / "d.csv"), "drop": ["size"]} | query
    assert not findings(None, "undeclared_groups", roles=roles)


def test_a_few_subjects_are_found_by_their_name():
    table = honest("regression").assign(patient=[f"p{row % 5}" for row in range(300)])
    assert findings(table.assign(y=table.y + 5 * (table.index % 5)), "undeclared_groups")


def test_exact_copies_of_a_class_do_not_make_a_measurement_a_group():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(
        {name: generator.integers(3000, size=800) for name in ("balance", "seconds", "days")}
    )
    table["y"] = np.arange(800) % 8 == 0
    codes = [each.code for each in findings(pd.concat([table, *[table[table.y]] * 6]))]
    assert "duplicate_rows" in codes
    assert "undeclared_groups" not in codes
