"""How often the audit catches a planted fault, and how often it raises a false alarm on clean data.

    python -m benchmarks.planted_faults [--clean FILE TARGET] [--seeds N]

Every trial is a whole `reportgen.build`.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

import reportgen
from benchmarks.table import markdown
from reportgen.results import Finding

BUILT_IN = ("iris", "wine", "breast_cancer", "digits", "diabetes")
FALSE_ALARMS = ("target_leak", "duplicate_rows", "distribution_shift")


@dataclass(frozen=True)
class Trial:
    """A copy of a clean table with the target in `y`, and a random fifth of its rows for testing."""

    table: pd.DataFrame
    is_regression: bool
    is_test: np.ndarray
    generator: np.random.Generator

    @property
    def numbers(self) -> np.ndarray:
        target = self.table["y"]
        return (target if self.is_regression else pd.factorize(target, sort=True)[0]) * np.ones(len(target))

    def noise(self, size: float) -> np.ndarray:
        return self.generator.normal(0, size, len(self.table))

    def split(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(part=np.where(self.is_test, "test", "train"))


def exact_copy(trial: Trial) -> pd.DataFrame:
    return trial.table.assign(planted=trial.table["y"])


def noisy_copy(trial: Trial) -> pd.DataFrame:
    """Gaussian noise of a tenth of the target's standard deviation, or of the step between classes."""
    return trial.table.assign(
        planted=trial.numbers + trial.noise(trial.numbers.std() / 10 if trial.is_regression else 0.1)
    )


def flipped_copy(trial: Trial) -> pd.DataFrame:
    """A copy in which 2% of the rows hold the target of a random row."""
    copy = trial.table["y"].to_numpy(copy=True)
    spoilt = trial.generator.choice(len(copy), round(0.02 * len(copy)), replace=False)
    copy[spoilt] = trial.generator.choice(copy, len(spoilt))
    return trial.table.assign(planted=copy)


def recoded_copy(trial: Trial) -> pd.DataFrame:
    """Arbitrary words for the classes, or the logarithm of a numeric target."""
    if trial.is_regression:
        return trial.table.assign(planted=np.log(trial.numbers - trial.numbers.min() + 1))
    words = trial.generator.permutation(trial.table["y"].nunique())[trial.numbers.astype(int)]
    return trial.table.assign(planted=[f"code {word}" for word in words])


def missing_for_one_class(trial: Trial) -> pd.DataFrame:
    """For a numeric target, missing for its top quarter."""
    numbers = trial.numbers
    gaps = (
        numbers > np.quantile(numbers, 0.75)
        if trial.is_regression
        else numbers == trial.generator.choice(numbers)
    )
    return trial.table.assign(planted=np.where(gaps, np.nan, trial.noise(1)))


def sum_of_two(trial: Trial) -> pd.DataFrame:
    """Two columns that sum to the target, though each alone is almost uncorrelated with it."""
    term = trial.noise(5 * trial.numbers.std())
    return trial.table.assign(planted=term, remainder=trial.numbers - term)


def copied_rows(trial: Trial) -> pd.DataFrame:
    """5% of the test rows, rounded up, are overwritten by training rows."""
    rows, tested = np.arange(len(trial.table)), np.flatnonzero(trial.is_test)
    count = -(-len(tested) // 20)
    rows[tested[:count]] = trial.generator.choice(np.flatnonzero(~trial.is_test), count, replace=False)
    return trial.split(trial.table.iloc[rows].reset_index(drop=True))


def shifted_feature(trial: Trial) -> pd.DataFrame:
    """A random numeric feature moves up by one standard deviation in the test rows."""
    spreads = trial.table.drop(columns="y").std(numeric_only=True)
    name = trial.generator.choice(spreads.index[spreads > 0])
    table = trial.table.assign(planted=trial.table[name] + spreads[name] * trial.is_test)
    return trial.split(table.drop(columns=name))


FAULTS: dict[str, tuple[Callable[[Trial], pd.DataFrame], str]] = {
    "exact copy of the target": (exact_copy, "target_leak"),
    "copy with Gaussian noise": (noisy_copy, "target_leak"),
    "copy with 2% of rows spoilt": (flipped_copy, "target_leak"),
    "recoded copy": (recoded_copy, "target_leak"),
    "missing for one class": (missing_for_one_class, "target_leak"),
    "sum of two columns": (sum_of_two, "target_leak"),
    "5% of test rows copied": (copied_rows, "duplicate_rows"),
    "feature shifted by 1 SD": (shifted_feature, "distribution_shift"),
}


def new_trial(table: pd.DataFrame, seed: int) -> Trial:
    generator = np.random.default_rng(seed)
    is_test = generator.permutation(len(table)) < round(0.2 * len(table))
    return Trial(table, table["y"].nunique() > 20, is_test, generator)


def findings(table: pd.DataFrame, is_regression: bool, seed: int) -> list[Finding]:
    spec = {
        "seed": seed,
        "datasets": {"d": {"path": table, "target": "y"}},
        "split": {"strategy": "predefined", "column": "part"} if "part" in table else {"strategy": "holdout"},
        "models": {"ridge": {}},
        "metrics": ["mae" if is_regression else "accuracy"],
        "baseline": False,
    }
    with tempfile.TemporaryDirectory() as folder:
        return (
            reportgen.build(spec, output=folder, formats=["json"], jobs=1, cache=False).datasets["d"].findings
        )


def is_caught(table: pd.DataFrame, fault: str, seed: int) -> bool:
    """The finding must also name the planted column, where there is one."""
    plant, code = FAULTS[fault]
    trial = new_trial(table, seed)
    return any(
        finding.code == code and (code == "duplicate_rows" or '"planted"' in finding.message)
        for finding in findings(plant(trial), trial.is_regression, seed)
    )


def false_alarms(table: pd.DataFrame, seed: int) -> set[str]:
    """Under a stratified holdout, or under a given split, which the shift check examines too."""
    trial = new_trial(table, seed)
    return {
        finding.code
        for each in (table, trial.split(table))
        for finding in findings(each, trial.is_regression, seed)
    }


def built_in(name: str) -> pd.DataFrame:
    return getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "y"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clean", nargs=2, action="append", default=[], metavar=("FILE", "TARGET"))
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    tables = {name: built_in(name) for name in BUILT_IN}
    tables |= {
        Path(file).name: pd.read_csv(file).rename(columns={target: "y"}) for file, target in arguments.clean
    }
    seeds = range(arguments.seeds)
    counts = {
        fault: [sum(is_caught(table, fault, seed) for seed in seeds) for table in tables.values()]
        for fault in FAULTS
    }
    total = np.sum(list(counts.values()), axis=0)
    alarms = [[false_alarms(table, seed) for seed in seeds] for table in tables.values()]
    trials = len(seeds) * len(tables)
    rows = [[fault, *caught, f"{sum(caught) / trials:.1%}"] for fault, caught in counts.items()]
    rows.append(["**all faults**", *total, f"**{total.sum() / trials / len(FAULTS):.1%}**"])
    for code in FALSE_ALARMS:
        raised = [sum(code in codes for codes in by_seed) for by_seed in alarms]
        rows.append([f"false `{code}` on the clean table", *raised, f"{sum(raised) / trials:.1%}"])
    print(markdown([f"Of {len(seeds)} seeds", *tables, "All"], rows))


if __name__ == "__main__":
    main()
