"""Overlap policies: a total order on matches, and what each chosen match takes from the rest.

`dial_select/4` and `dial_total/4` in runtime.pl say the same in Prolog.
"""

from typing import NamedTuple

import numpy as np

from case_frames.facts.overlap import non_overlapping
from ilp.patterns.facts import Positions
from prolog.interning import Ids, number_rows
from prolog.terms import Compound, Term, compound


class Policy(NamedTuple):
    order: tuple[str, ...]
    claim: str  # A chosen match takes its "tokens", its "start", its "document" or "nothing".


POLICIES = {
    "longest": Policy(("leftmost", "longest", "rule"), "tokens"),
    "shortest": Policy(("leftmost", "shortest", "rule"), "tokens"),
    "priority": Policy(("rule", "leftmost", "longest"), "tokens"),
    "one": Policy(("rule", "leftmost", "longest"), "document"),
    "all": Policy(("leftmost", "longest", "rule"), "nothing"),
}


def select(goal: Compound, table: Ids, positions: Positions) -> Ids:
    """The rows of `table` that `dial_select(Name, Claim, Keys, Source)` keeps."""
    _, claim, keys, source = goal.args
    assert isinstance(keys, tuple) and isinstance(source, Compound)
    if claim != "start":
        table = table[table[:, 0] != table[:, 1]]
    columns = [_ranks(key, table, source.args, positions) for key in reversed(keys)]
    table = table[np.lexsort(columns)]
    start, end = positions.numbers(table[:, 0]), positions.numbers(table[:, 1])
    if claim == "nothing":
        return table
    if claim != "tokens":
        taken = start if claim == "start" else positions.document[start]
        return table[np.sort(np.unique(taken, return_index=True)[1])]
    if keys[0] == compound("up", source.args[0]):  # Only the first at each start has a chance.
        firsts = np.flatnonzero(np.diff(start, prepend=-1))
        table, start, end = table[firsts], start[firsts], end[firsts]
    return table[non_overlapping(start, end)]


def _ranks(key: Term, table: Ids, names: tuple[Term, ...], positions: Positions) -> Ids:
    assert isinstance(key, Compound)
    column = table[:, names.index(key.args[0])]
    if key.name != "text":
        return positions.numbers(column) * (1 if key.name == "up" else -1)
    distinct, which = np.unique(column, return_inverse=True)
    texts = [(term != (), str(term)) for term in map(positions.symbols.terms.__getitem__, distinct)]
    return np.argsort(sorted(range(len(texts)), key=texts.__getitem__))[which]


def total(goal: Compound, table: Ids, positions: Positions) -> Ids:
    """One row for each range whose points, in the third column, add up to within the bounds."""
    _, least, most, _ = goal.args
    first, group = number_rows(table.T[:2], len(table))
    sums = np.bincount(group, positions.symbols.numbers(table[:, 2]), len(first))
    return table[first[(sums >= np.float64(str(least))) & (sums <= np.float64(str(most)))]]
