from pathlib import Path

import pandas as pd
import pytest


def rows(*values):
    return "x,y\n" + "".join(f"{value},{'ab'[at % 2]}\n" for at, value in enumerate(values))


def parquet(name, **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"y": ["a", "b"], **columns}).to_parquet(name)


def test_a_pattern_is_read_in_natural_order_and_a_list_in_its_own(load):
    files = {
        "m10.csv": rows(5.5, 6.5),
        "m2.csv": "Y;X\na;3,5\nb;4,5\n",
        "m1.csv": rows(1.5),
        "m3.csv": rows(),
    }
    dataset = load(files=files, path="m*.csv")
    assert dataset.features["x"].tolist() == [1.5, 3.5, 4.5, 5.5, 6.5]
    assert (dataset.row_numbers.tolist(), dataset.parts) == ([1, 2, 3, 4, 5], None)
    assert [(each.name, each.rows) for each in dataset.sources] == [
        ("m1.csv", 1),
        ("m2.csv", 2),
        ("m3.csv", 0),
        ("m10.csv", 2),
    ]
    assert load(path=["m10.csv", "m1.csv"]).features["x"].tolist() == [5.5, 6.5, 1.5]


def test_a_path_that_exists_is_no_pattern(load):
    Path("t[1]").mkdir()
    files = {"d[1].csv": rows(1.5, 2.5), "d1.csv": rows(8, 9), "t[1]/a.csv": rows(3.5, 4.5)}
    assert load(files=files, path=["d[1].csv", "t[1]/*.csv"]).features["x"].tolist() == [1.5, 2.5, 3.5, 4.5]


def test_an_index_that_starts_again_in_each_part_is_no_feature(load):
    files = dict.fromkeys(("m1.csv", "m2.csv"), "Unnamed: 0,x,y\n0,1.5,a\n1,2.5,b\n2,0.5,a\n")
    assert load(files=files, path="m*.csv").kinds == {"x": "numeric"}


def test_each_part_of_a_split_may_have_many_files(load):
    files = {f"a{number}.csv": rows(number + 0.5) for number in range(130)}
    dataset = load(rows(0.1, 0.2), files=files, path={"train": "a*.csv", "test": "d.csv"})
    assert (dataset.parts.names, dataset.parts.codes.tolist()) == (("train", "test"), [0] * 130 + [1, 1])


def test_a_folder_from_spark_gives_its_partitions_and_not_its_bookkeeping(load):
    parquet("lake/city=New%20York/zip=007/part-0.snappy.parquet", x=[1, 2])
    parquet("lake/city=__HIVE_DEFAULT_PARTITION__/zip=010/000000_0", x=[3.5, None])
    parquet("lake/_temporary/part-1.parquet", x=[8, 9])
    files = {"lake/_SUCCESS": "", "lake/city=New%20York/.part-0.crc": "crc"}
    for path in ("lake", "lake/city=*", "lake/**"):
        found = load(files=files, path=path).features.astype(object).fillna("gap")
        assert found.to_dict("list") == {
            "x": [1, 2, 3.5, "gap"],
            "city": ["New York", "New York", "gap", "gap"],
            "zip": ["007", "007", "010", "010"],
        }


@pytest.mark.parametrize(
    ("second", "path", "expected"),
    [
        (rows(1.5, "inf"), "m*.csv", 'm2.csv:3: column "x": "inf" is infinite'),
        ("y\na\n", "m*.csv", 'm2.csv:1: this file lacks columns that m1.csv has: "x"'),
        ("", "n*.csv", 'no file matches "n*.csv"'),
        ("", ["m1.csv", "m3.csv"], 'there is no file "m3.csv"'),
        (rows(1), ["m*.csv", "./m2.csv"], "m2.csv would be read twice"),
        (rows(1), {"train": "m*.csv", "test": "m2.csv"}, "m2.csv would be read twice"),
        ("", ".", 'with a pattern, like "*.csv"'),
    ],
)
def test_a_faulty_part_is_named(refusal, second, path, expected):
    assert expected in refusal(files={"m1.csv": rows(1.5, 2.5), "m2.csv": second}, path=path)


def test_parts_with_numbers_and_words_in_one_column_are_refused(load, refusal):
    parquet("lake/a.parquet", x=[0, 1], z=[0.5, 0.7])
    parquet("lake/b.parquet", x=[True, False], z=[None, None])
    assert 'b.parquet, row 1: column "x": it holds cells such as "true" here' in refusal(path="lake")
    assert load(path="lake", drop="x").kinds == {"z": "numeric"}
    Path("lake/_delta_log").mkdir()
    assert "Delta table" in refusal(path="lake")


def test_parts_with_different_decimal_marks_keep_their_units_and_labels(load):
    files = {
        "m1.csv": "y;share;fee;stay\n2,10;1,5%;1.200,5 €;0:00:01.5\n2,1;2,5%;3,5 €;1:00:00\n",
        "m2.csv": "y,share,fee,stay\n2.10,3.5%,4.5 €,0:00:02.5\n",
    }
    dataset = load(files=files, path="m*.csv", labels=["2.1", "2.10"], features=["share", "fee", "stay"])
    assert dataset.truth.tolist() == [1, 0, 1]
    assert dataset.features.to_dict("list") == {
        "share": [0.015, 0.025, 0.035],
        "fee": [1200.5, 3.5, 4.5],
        "stay": [1.5, 3600, 2.5],
    }


def test_the_totals_of_many_parts_are_one_finding_that_names_each_line(load):
    files = {f"m{n}.csv": "x,y\n" + "a,1.5\nb,2\nc,4\n" * n + f"Total,{7.5 * n}\n" for n in range(1, 8)}
    dataset = load(files=files, path="m*.csv", task="regression")
    (decision,) = dataset.decisions
    assert dataset.rows_dropped == 7
    assert all(f"line {3 * n + 2} of m{n}.csv" in decision.message for n in range(1, 8))
