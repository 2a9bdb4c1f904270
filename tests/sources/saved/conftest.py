import importlib
import os

import pytest

import reportgen
from reportgen.sources.saved.formats import turn_off_telemetry

turn_off_telemetry()  # the tests import the libraries before any build does


@pytest.fixture
def need():
    """Imports an optional library. Without it the test is skipped, except under `make conformance`."""
    return importlib.import_module if os.environ.get("REPORTGEN_CONFORMANCE") else pytest.importorskip


@pytest.fixture
def review(bench):
    """Builds a report of the model "m" on a table, written as CSV, and returns the dataset's results."""

    def build(data, model, dataset=None, encoding="utf-8", **keys):
        data.to_csv("d.csv", index=False, encoding=encoding)
        datasets = {"d": {"path": "d.csv", "target": "y", **(dataset or {})}}
        spec = {"datasets": datasets, "models": {"m": model}} | keys
        return reportgen.build(spec, "out", formats="json", jobs=1).datasets["d"]

    return build


@pytest.fixture
def scored(bench):
    """The test predictions of a saved model on a table, written as CSV."""

    def predictions(data, model, dataset=None):
        data.to_csv("d.csv", index=False)
        return bench.model("d.csv", model, dataset, baseline=False)[1].folds[0].test

    return predictions
