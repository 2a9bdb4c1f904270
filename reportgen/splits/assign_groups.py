"""Assign whole groups to parts: a stratified draw, then swaps that improve size and class balance."""

from collections.abc import Sequence

import numpy as np

from reportgen.metrics.arrays import Floats, renumbered
from reportgen.splits.assign_rows import Codes, first_rows

_EXCHANGED_GROUPS = 96
_BALANCED_STRATA = 24
_MOST_ROUNDS = 3
_MOST_EXCHANGES = 40
_SIZE_WEIGHT = 2.0
"""A part's size weighs more than its class balance, since the user asked for that size."""


def assign_groups(
    groups: Codes, strata: Codes, sizes: Sequence[float], generator: np.random.Generator | None
) -> Codes:
    """Each row's part, for parts of about these sizes. No part is empty if there are enough groups."""
    groups, strata = renumbered(groups), renumbered(strata)
    group_sizes = np.bincount(groups)
    shares = np.array(sizes) / sum(sizes)
    order = _interleaved(groups, strata, generator)
    edges = np.concatenate([[0], np.cumsum(group_sizes[order])])
    cuts = nearest_cuts(edges, np.cumsum(shares)[:-1] * len(groups), first=1)
    parts = np.empty(len(order), dtype=np.intp)
    parts[order] = np.searchsorted(cuts, np.arange(len(order)), side="right")
    if generator is not None and len(order) > len(shares):
        contents = _scaled_counts(groups, strata)
        for _ in range(min(1 + len(order) // _EXCHANGED_GROUPS, _MOST_ROUNDS)):
            _exchange(parts, contents, shares, generator)
    return parts[groups]


def nearest_cuts(edges: Codes, targets: Floats | Codes, first: int) -> Codes:
    """The index of the edge nearest to each ascending target: distinct, from `first`, never the last."""
    after = np.searchsorted(edges, targets).clip(1, len(edges) - 1)
    nearest = after - (targets - edges[after - 1] <= edges[after] - targets)
    steps = np.arange(len(targets))
    slack = np.maximum.accumulate(nearest - steps).clip(first, len(edges) - 1 - len(targets))
    return np.asarray(slack + steps)


def _interleaved(groups: Codes, strata: Codes, generator: np.random.Generator | None) -> Codes:
    """Order the groups so that any run of them has about the overall share of each stratum."""
    sizes = np.bincount(groups)
    # A group counts under the rarest stratum that it holds, which is the hardest one to spread.
    rarity = np.bincount(strata).argsort(kind="stable").argsort()
    kinds = np.full(len(sizes), len(rarity))
    np.minimum.at(kinds, groups, rarity[strata])
    tie_breaks = first_rows(groups) if generator is None else generator.permutation(len(sizes))
    order = np.lexsort((tie_breaks, kinds))
    kinds, sizes = kinds[order], sizes[order]
    totals = np.bincount(kinds, sizes)
    places = (np.cumsum(sizes) - sizes / 2 - (np.cumsum(totals) - totals)[kinds]) / totals[kinds]
    if generator is not None:
        places = (places + generator.random(len(totals))[kinds]) % 1
    return order[np.argsort(places, kind="stable")]


def _scaled_counts(groups: Codes, strata: Codes) -> Floats:
    """Each group's row counts by stratum and in total, scaled so that squared errors form a chi-square."""
    commonness = (-np.bincount(strata)).argsort(kind="stable").argsort()
    columns = np.minimum(commonness, _BALANCED_STRATA - 1)[strata]
    width = columns.max() + 1
    counts = np.bincount(groups * width + columns, minlength=(groups.max() + 1) * width).reshape(-1, width)
    sizes = counts.sum(axis=1) * _SIZE_WEIGHT / np.sqrt(len(groups))
    return np.column_stack([counts / np.sqrt(counts.sum(axis=0)), sizes])


def _exchange(parts: Codes, contents: Floats, shares: Floats, generator: np.random.Generator) -> None:
    """Greedily swap or move a sample of the groups, as long as that reduces the chi-square."""
    errors = np.column_stack([np.bincount(parts, column) for column in contents.T])
    errors -= shares[:, None] * contents.sum(axis=0)
    members = np.bincount(parts)
    chosen = generator.permutation(len(parts))[:_EXCHANGED_GROUPS]
    # A move is a swap with an empty group, of which each part has one.
    hosts = np.unique(parts[chosen])
    homes = np.concatenate([parts[chosen], hosts])
    is_real = np.arange(len(homes)) < len(chosen)
    loads = np.vstack([contents[chosen], np.zeros((len(hosts), contents.shape[1]))])
    gains = loads[None, :, :] - loads[:, None, :]
    squares = np.einsum("ijk,ijk->ij", gains, gains)
    for _ in range(_MOST_EXCHANGES):
        pulls = np.einsum("ik,jk->ij", errors[homes], loads)
        change = (2 * (pulls - pulls.diagonal()[:, None]) + squares) / shares[homes, None]
        change[np.ix_(members[homes] == 1, ~is_real)] = np.inf
        change[homes[:, None] == homes] = np.inf
        change = np.round(change + change.T, 9)
        one, other = divmod(int(change.argmin()), len(homes))
        if change[one, other] >= 0:
            break
        for group, source, target in ((one, homes[one], homes[other]), (other, homes[other], homes[one])):
            if is_real[group]:
                errors[source] -= loads[group]
                errors[target] += loads[group]
                members[source] -= 1
                members[target] += 1
                homes[group] = target
    parts[chosen] = homes[is_real]
