"""FOIL's covering loop (Quinlan 1990): learn a clause, remove what it covers, and repeat."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from prolog.interning import Floats, Ids, Mask

Found = TypeVar("Found")


def cover(
    learn_clause: Callable[[Floats], tuple[Found | None, Ids | Mask]],
    weights: Floats,
    most: int,
    patience: float = 0,
    decay: float = 0.0,
) -> Iterator[Found]:
    """At most `most` clauses. `weights` has a row for the positives and one for the negatives.

    `learn_clause` takes the weights that are left, and gives a clause and the positives to remove.
    It may fail `patience` times, by giving None. A removed positive keeps `decay` of its weight.
    """
    left, clauses, failures = weights.copy(), 0, 0
    while left[0].any() and clauses < most and failures <= patience:
        clause, covered = learn_clause(left)
        left[0, covered] *= decay
        if clause is None:
            failures += 1
        else:
            clauses += 1
            yield clause
