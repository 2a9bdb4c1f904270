import pytest

from tests.audit.building import findings, honest

TABLE = honest()
WORDS = TABLE.y.map({0: "stay", 1: "leave"})


@pytest.mark.parametrize(
    ("code", "table"),
    [
        ("id_feature", TABLE.assign(row=range(300))),
        ("positive_inferred", TABLE.assign(y=WORDS)),
        ("rows_dropped", TABLE.assign(y=TABLE.y.mask(TABLE.index < 3))),
        ("labels_merged", TABLE.assign(y=WORDS.mask(TABLE.index < 1, WORDS.str.upper()))),
    ],
)
def test_what_was_decided_while_reading_is_reported(code, table):
    assert len(findings(table, code)) == 1


def test_many_identifiers_end_in_one_finding_that_counts_the_rest():
    found = findings(
        TABLE.assign(**{f"id {start}": range(start, start + 300) for start in range(9)}), "id_feature"
    )
    assert len(found) == 6
    assert "4 more" in found[-1].message
