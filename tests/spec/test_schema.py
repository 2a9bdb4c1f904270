from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from reportgen.spec.scalars import resolve
from reportgen.spec.schema import json_schema

SCHEMA = json_schema()
PARTS = {"Spec": SCHEMA, **SCHEMA["$defs"]}


def errors(data):
    return [error.message for error in Draft202012Validator(SCHEMA).iter_errors(data)]


def test_the_schema_is_valid_and_describes_every_key():
    Draft202012Validator.check_schema(SCHEMA)
    keys = [(name, key) for name, part in PARTS.items() for key in part["properties"]]
    assert len(keys) > 100
    assert [(name, key) for name, key in keys if not PARTS[name]["properties"][key].get("description")] == []


def test_the_schema_accepts_every_key_and_shorthand(load, every_key):
    assert errors(resolve(load(every_key).document.root.data())) == []


@pytest.mark.parametrize(
    "wrong",
    [
        "metrcs: []",
        "seed: many",
        "split: sideways",
        "split: {folds: 1}",
        "datasets: {d: {builtin: irs}}",
        "models: {knn: {gird: {}}}",
        "models: {knn: {grid: {p: {range: [1]}}}}",
        "report: {formats: [docx]}",
    ],
)
def test_the_schema_refuses_mistakes(wrong):
    sound = {"datasets": {"d": {"builtin": "iris"}}, "models": {"knn": None}}
    assert errors(sound) == []
    assert errors(sound | yaml.safe_load(wrong))


def test_the_reference_pages_name_every_key():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join((docs / name).read_text(encoding="utf-8") for name in ("spec.md", "requirements.md"))
    keys = {key for part in PARTS.values() for key in part["properties"] if "." not in key}
    assert sorted(key for key in keys if f"`{key}`" not in page) == []
