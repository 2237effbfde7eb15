"""Seeded, stratified divisions of examples. A stratum is a class, such as the positives."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

Item = TypeVar("Item")
Strata = Sequence[Sequence[Item]]


def fold(strata: Strata[Item], count: int, index: int, seed: int) -> tuple[Strata[Item], ...]:
    """Training and test strata. Folds differ in size by one at most, in each stratum and in all."""
    held, dealt = [], 0
    for order in _orders(strata, f"folds {seed}"):
        held.append(set(order[(index - dealt) % count :: count]))
        dealt += len(order)
    return _divided(strata, held)


def split(strata: Strata[Item], share: float, index: int, seed: int) -> tuple[Strata[Item], ...]:
    """Training and test strata, with `share` held out. A stratum of two or more is in both."""
    orders = _orders(strata, f"split {index} {seed}")
    counts = [min(max(1, round(share * len(order))), len(order) - 1) for order in orders]
    return _divided(strata, [set(o[:count]) for o, count in zip(orders, counts, strict=True)])


def sample(strata: Strata[Item], size: int | float, index: int, seed: int) -> Strata[Item]:
    """A count or a share of the examples. A smaller sample is part of every larger one.

    Each stratum gives one example first, and then its proportion.
    """
    orders = _orders(strata, f"sample {index} {seed}")
    queue = sorted(
        (rank / len(order), stratum, item)
        for stratum, order in enumerate(orders)
        for rank, item in enumerate(order)
    )
    count = size if isinstance(size, int) else max(len(strata), round(size * len(queue)))
    kept = [{item for _, own, item in queue[:count] if own == n} for n in range(len(strata))]
    return _divided(strata, kept)[1]


def _orders(strata: Strata[Item], seed: str) -> list[list[int]]:
    random = Random(seed)
    return [random.sample(range(len(items)), len(items)) for items in strata]


def _divided(strata: Strata[Item], held: Sequence[set[int]]) -> tuple[Strata[Item], ...]:
    return tuple(
        [
            tuple(item for n, item in enumerate(items) if (n in chosen) == side)
            for items, chosen in zip(strata, held, strict=True)
        ]
        for side in (False, True)
    )
