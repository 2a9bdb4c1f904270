"""False alarms, power and coverage of the stability index. Run: python -m benchmarks.stability"""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.analyses.drift import drift_of
from reportgen.inference.psi import Population
from reportgen.results.analyses.drift import Drift

Draw = Callable[[int], np.ndarray]
SIZES = (400, 100), (4000, 1000)


def indexes(train: Draw, test: Draw, sizes: tuple[int, int], trials: int) -> list[Drift]:
    sides = Population(None, sizes[0]), Population(None, sizes[1])
    return [drift_of([(train(sizes[0]), test(sizes[1]))], [sides], 0.95) for _ in range(trials)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials, rng = parser.parse_args().trials, np.random.default_rng(0)
    zipf = 1 / np.arange(1, 101)

    def normal(mean: float) -> Draw:
        return lambda size: rng.normal(mean, size=size)

    def categories(shares: np.ndarray) -> Draw:
        return lambda size: rng.choice(len(shares), size, p=shares / shares.sum())

    def partly_new(size: int) -> np.ndarray:
        return rng.integers(0, 100, size) + 100 * (rng.random(size) < 0.2)

    columns = {
        "Numbers": (normal(0),) * 2,
        "5 categories": (categories(np.ones(5)),) * 2,
        "100 categories, most of them rare": (categories(zipf),) * 2,
        "1,000 equally rare categories": (categories(np.ones(1000)),) * 2,
        "100 categories, and new ones in 20% of the test rows": (categories(np.ones(100)), partly_new),
    }
    print("| Above the limit | 400 training and 100 test rows | 4,000 and 1,000 |")
    for name, (train, test) in columns.items():
        rates = (np.mean([e.psi > e.chance for e in indexes(train, test, sizes, trials)]) for sizes in SIZES)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")
    print("| Coverage | 400 training and 100 test rows | 4,000 and 1,000 |")
    for shift in 0.1, 0.3, 0.5, 1.0:
        shares = np.diff(ndtr(ndtri(np.linspace(0, 1, 11)) - shift))
        true = ((shares - 0.1) * np.log(shares / 0.1)).sum()
        found = (indexes(normal(0), normal(shift), sizes, trials) for sizes in SIZES)
        rates = (np.mean([(e.low or 0) <= true <= (e.high or 0) for e in each]) for each in found)
        print(f"| Numbers, true index {true:.2f} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")


if __name__ == "__main__":
    main()
