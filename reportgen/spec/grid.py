"""The candidates of a grid, in grid order: keys as written, the last varying fastest."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.spec.model import TuningSpec

MOST_CANDIDATES = 100_000

Grid = Sequence[Mapping[str, Sequence[Any]]]


def grid_size(grid: Grid) -> int:
    """The number of candidates. A model without a grid has one."""
    return sum(map(_size, grid)) or 1


def candidates(grid: Grid, tuning: TuningSpec, seed: int) -> list[dict[str, Any]]:
    """The candidates to try. A random search draws its `trials` without listing the rest."""
    size = grid_size(grid)
    if tuning.search == "random" and tuning.trials < size:
        return _at(grid, _draw(size, tuning.trials, seed))
    return _at(grid or [{}], range(size))


def _size(block: Mapping[str, Sequence[Any]]) -> int:
    return math.prod(map(len, block.values()))


def _draw(size: int, trials: int, seed: int) -> list[int]:
    """The first distinct draws of one stream, so that more trials keep the earlier ones and their fits."""
    generator = random.Random(seed)
    drawn: set[int] = set()
    while len(drawn) < trials:
        drawn.add(generator.randrange(size))
    return sorted(drawn)


def _at(grid: Grid, rising: Sequence[int]) -> list[dict[str, Any]]:
    blocks = iter(grid)
    block: Mapping[str, Sequence[Any]] = {}
    start = end = 0
    found = []
    for position in rising:
        while position >= end:
            block = next(blocks)
            start, end = end, end + _size(block)
        found.append(_candidate(block, position - start))
    return found


def _candidate(block: Mapping[str, Sequence[Any]], position: int) -> dict[str, Any]:
    chosen = {}
    for key in reversed(list(block)):
        position, index = divmod(position, len(block[key]))
        chosen[key] = block[key][index]
    return {key: chosen[key] for key in block}
