import numpy as np
import pandas as pd
import pytest

from tests.audit.building import built, findings, honest, noise


def wide(rows=600, columns=8):
    return honest(rows=rows).assign(**{f"x{seed}": noise(rows, seed) for seed in range(1, columns - 1)})


def with_copies(table, change):
    return pd.concat([table, change(table.iloc[::3])], ignore_index=True)


def jittered(rows):
    return rows.assign(**{name: rows[name] + noise(len(rows), 99) / 100 for name in rows if name != "y"})


@pytest.mark.parametrize("change", [jittered, lambda rows: rows.assign(x1=rows.x1 + 3)])
@pytest.mark.parametrize("split", ["holdout", "kfold"])
def test_altered_copies_are_found(change, split):
    assert findings(with_copies(wide(), change), "near_duplicates", split=split)


def test_altered_copies_are_found_in_a_table_too_long_to_compare_whole():
    assert findings(with_copies(wide(30_000), jittered), "near_duplicates")


def test_independent_rows_and_exact_copies_are_clear():
    for table in (wide(), with_copies(wide(), lambda rows: rows)):
        assert built(table).datasets["d"].checked["near_duplicates"] == "clear"


def test_copies_that_a_group_keeps_together_are_clear():
    table = with_copies(wide().assign(source=range(600)), lambda rows: rows.assign(x1=rows.x1 + 0.01))
    assert not findings(table, "near_duplicates", roles={"group": "source"}, split="kfold")


def test_two_columns_cannot_show_an_altered_copy():
    assert built(honest(rows=3000)).datasets["d"].checked["near_duplicates"] == "not_checked"


def test_texts_that_differ_by_a_word_are_found():
    words = np.random.default_rng(0).integers(2000, size=(400, 20))
    table = pd.DataFrame({"note": [" ".join(f"w{word}" for word in row) for row in words], "y": [0, 1] * 200})
    roles = {"text": ["note"]}
    assert findings(
        with_copies(table, lambda rows: rows.assign(note=rows.note + " bye")), "near_duplicates", roles=roles
    )
    assert not findings(table, "near_duplicates", roles=roles)


@pytest.mark.parametrize(("first", "joint"), [(0x4E00, ""), (0x0915, "\u093e ")])
def test_chinese_and_hindi_texts_that_differ_at_the_end_are_found(first, joint):
    letters = np.random.default_rng(0).integers(first, first + 36, size=(400, 30))
    table = pd.DataFrame({"note": [joint.join(map(chr, row)) for row in letters], "y": [0, 1] * 200})
    copied = with_copies(table, lambda rows: rows.assign(note=rows.note + chr(first)))
    assert findings(copied, "near_duplicates", roles={"text": ["note"]})
    assert not findings(table, "near_duplicates", roles={"text": ["note"]})


def test_altered_copies_of_one_class_are_found_though_they_are_few_overall():
    table = wide(2000).assign(y=np.arange(2000) % 10 < 3)
    (found,) = findings(pd.concat([table, jittered(table[table.y][::5])]), "near_duplicates")
    assert "of class" in found.message


def test_many_noisy_copies_of_each_row_of_a_rare_class_are_found():
    table = wide(1500, 7).assign(y=np.arange(1500) % 10 == 0)
    copies = pd.concat([table[table.y]] * 8)
    copies.loc[:, copies.columns != "y"] += np.random.default_rng(0).normal(0, 0.1, (len(copies), 7))
    (found,) = findings(pd.concat([table, copies]), "near_duplicates")
    assert "a few training rows" in found.message


def test_columns_in_which_only_a_nearly_exact_copy_would_stand_out_are_not_checked():
    assert built(wide(3000, 4)).datasets["d"].checked["near_duplicates"] == "not_checked"
