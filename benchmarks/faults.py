"""Faults to plant in a clean table. Each names its column "planted", where it has one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd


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

    @property
    def outcome(self) -> np.ndarray:
        """The rows of the rarest class that holds 3% of them, or the top quarter of a numeric target."""
        target = self.table["y"]
        if self.is_regression:
            return np.asarray(target > target.quantile(0.75))
        shares = target.value_counts(normalize=True)
        return np.asarray(target == shares[shares >= 0.03].index[-1])

    @property
    def measured(self) -> pd.DataFrame:
        """The numeric features with more than ten values."""
        numbers = self.table.drop(columns="y").select_dtypes("number")
        return numbers.loc[:, numbers.nunique() > 10]

    def chance(self, share: float) -> np.ndarray:
        return self.generator.random(len(self.table)) < share

    def jittered(self, rows: np.ndarray, names: list[str], size: float) -> pd.DataFrame:
        """These rows, with Gaussian noise of `size` standard deviations in these columns."""
        table = self.table.iloc[rows].reset_index(drop=True)
        noise = {name: self.generator.normal(0, size * self.table[name].std(), len(rows)) for name in names}
        return table.assign(**{name: table[name] + noise[name] for name in names})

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


def shifted_feature(trial: Trial) -> pd.DataFrame | None:
    """A random numeric feature moves up by one standard deviation in the test rows."""
    spreads = trial.table.drop(columns="y").std(numeric_only=True)
    if spreads.empty:
        return None
    name = trial.generator.choice(spreads.index[spreads > 0])
    table = trial.table.assign(planted=trial.table[name] + spreads[name] * trial.is_test)
    return trial.split(table.drop(columns=name))


def filled_afterwards(trial: Trial) -> pd.DataFrame:
    """A reason is given in 60 to 90% of the rows with the outcome, and by mistake in 0.1% of the others."""
    is_given = np.where(trial.outcome, trial.chance(trial.generator.uniform(0.6, 0.9)), trial.chance(0.001))
    reasons = trial.generator.choice(["price", "moved", "service"], len(is_given))
    return trial.table.assign(planted=np.where(is_given, reasons, None))


def amount_afterwards(trial: Trial) -> pd.DataFrame | None:
    """An amount that is 0, except in 70% of the rows of one class."""
    amounts = np.exp(trial.noise(1) + 4).round(2) * (trial.outcome & trial.chance(0.7))
    return None if trial.is_regression else trial.table.assign(planted=amounts)


def flags_of_causes(trial: Trial) -> pd.DataFrame | None:
    """95% of the rows of one class have one of three to six flags."""
    count = trial.generator.integers(3, 7)
    causes = np.where(
        trial.outcome & trial.chance(0.95), trial.generator.integers(count, size=len(trial.table)), -1
    )
    flags = {f"planted{cause or ''}": (causes == cause) * 1 for cause in range(count)}
    return None if trial.is_regression else trial.table.assign(**flags)


def ratio_of_two(trial: Trial) -> pd.DataFrame:
    """The target, or a class's number, over a widely spread quantity, to four digits."""
    quantity = np.exp(trial.noise(1.5))
    ratios = (trial.numbers + (not trial.is_regression)) / quantity
    return trial.table.assign(planted=[float(f"{ratio:.4g}") for ratio in ratios], quantity=quantity)


def _with_copies(trial: Trial, names: list[str], size: float) -> pd.DataFrame | None:
    copies = trial.jittered(np.flatnonzero(trial.chance(0.25)), names, size)
    return pd.concat([trial.table, copies], ignore_index=True) if names else None


def jittered_copies(trial: Trial) -> pd.DataFrame | None:
    """A quarter of the rows stand twice, with noise of 0.02 SD in every measurement."""
    return _with_copies(trial, list(trial.measured), 0.02)


def edited_copies(trial: Trial) -> pd.DataFrame | None:
    """A quarter of the rows stand twice, with noise of 0.5 SD in one measurement."""
    return _with_copies(trial, trial.generator.permutation(list(trial.measured))[:1].tolist(), 0.5)


def _visits(trial: Trial) -> tuple[pd.DataFrame, np.ndarray]:
    """Up to 150 rows become subjects, each measured five times with noise of 0.3 SD, in random order."""
    subjects = trial.generator.permutation(trial.generator.permutation(len(trial.table))[:150].repeat(5))
    texts = trial.table.drop(columns="y").select_dtypes(exclude="number")
    names = texts.columns[texts.nunique() > len(texts) / 2]  # these would name the subjects too
    return trial.jittered(subjects, list(trial.measured), 0.3).drop(columns=names), subjects


def subject_column(trial: Trial) -> pd.DataFrame:
    table, subjects = _visits(trial)
    return table.assign(planted=[f"K{subject}" for subject in subjects])


def subject_in_id(trial: Trial) -> pd.DataFrame:
    table, subjects = _visits(trial)
    return table.assign(planted=[f"rec_K{subject}_{row}" for row, subject in enumerate(subjects)])


def strong_feature(trial: Trial) -> pd.DataFrame:
    """A noisy copy of the target, beside features that have been shuffled in 70% of the rows."""
    rows, is_moved = np.arange(len(trial.table)), trial.chance(0.7)
    rows[is_moved] = trial.generator.permutation(rows[is_moved])
    table = trial.table.iloc[rows].reset_index(drop=True).assign(y=trial.table["y"])
    return table.assign(planted=trial.numbers + trial.noise(0.6 * trial.numbers.std()))


def marked_gaps(trial: Trial) -> pd.DataFrame | None:
    """0, -1 or 999 stands in 5% of the rows of a measurement, one that cannot take that value."""
    marker, numbers = trial.generator.choice([0, -1, 999]), trial.measured
    is_free = {0: numbers.min() > numbers.median() / 4, -1: numbers.min() >= 0, 999: numbers.max() < 500}[
        marker
    ]
    if not is_free.any():
        return None
    name = trial.generator.choice(numbers.columns[is_free])
    return trial.table.assign(planted=numbers[name].mask(trial.chance(0.05), marker)).drop(columns=name)


# A fault returns None for a table in which it cannot be planted.
FAULTS: dict[str, tuple[Callable[[Trial], pd.DataFrame | None], str]] = {
    "exact copy of the target": (exact_copy, "target_leak"),
    "copy with Gaussian noise": (noisy_copy, "target_leak"),
    "copy with 2% of rows spoilt": (flipped_copy, "target_leak"),
    "recoded copy": (recoded_copy, "target_leak"),
    "missing for one class": (missing_for_one_class, "target_leak"),
    "sum of two columns": (sum_of_two, "target_leak"),
    "filled in after the outcome": (filled_afterwards, "target_leak"),
    "0 unless the outcome came": (amount_afterwards, "target_leak"),
    "flags of causes": (flags_of_causes, "target_leak"),
    "ratio of two columns": (ratio_of_two, "target_leak"),
    "5% of test rows copied": (copied_rows, "duplicate_rows"),
    "copies with noise in every number": (jittered_copies, "near_duplicates"),
    "copies with one number changed": (edited_copies, "near_duplicates"),
    "subjects in a column": (subject_column, "undeclared_groups"),
    "subjects inside an ID": (subject_in_id, "undeclared_groups"),
    "one strong feature": (strong_feature, "dominant_feature"),
    "0, -1 or 999 for a gap": (marked_gaps, "disguised_missing"),
    "feature shifted by 1 SD": (shifted_feature, "distribution_shift"),
}
