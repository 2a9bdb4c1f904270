import pandas as pd
import pytest

from reportgen.models.input_types import input_reader


@pytest.mark.parametrize(
    ("kind", "learnt", "markers", "cells"),
    [
        ("numeric", [1.5], ["-999", "n/k"], ["-999.0", " -999", "-9.99e2", "N/K ", "?", "1.5"]),
        ("numeric", [1.5], ["-999"], [-999, 2]),
        ("categorical", pd.Categorical(["red"]), ["unknown", "-1"], ["UNKNOWN", "-1.0", " -1", "red"]),
        ("categorical", pd.Categorical(["1", "2"]), ["-1.0"], [-1, 2]),
        ("text", ["good dog"], ["no comment"], ["No comment", "", "no comment at all"]),
        ("date", pd.to_datetime(["2024-01-31"]), ["never"], ["Never", "?", "2024-02-01"]),
        ("date", pd.to_datetime(["2024-01-31"]), [], pd.to_datetime([None, "2024-02-01"])),
    ],
)
def test_a_marker_is_a_gap_in_each_spelling_that_the_report_takes(kind, learnt, markers, cells):
    reader = input_reader(pd.DataFrame({"a": learnt}), {"a": kind}, {"a": markers}, None, False)
    read = reader.transform(pd.DataFrame({"a": cells}))
    assert read.a.isna().tolist() == [True] * (len(cells) - 1) + [False]
