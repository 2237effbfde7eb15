"""The built-in predicates of runtime.pl, computed for many rows at once.

The Prolog definitions are the oracle for these.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from case_frames.facts.overlap import non_overlapping
from ilp.engine.database import Answers, Columns
from ilp.patterns.compile.clauses import AS_WRITTEN
from ilp.patterns.facts import Positions
from prolog.interning import Ids, number_rows, ranges
from prolog.terms import Compound, Term, Var, compound

SEARCH_COST = 50  # Of one binary search, in cells of a table that would answer at once.


class BuiltIns:
    def __init__(self, positions: Positions, spend: Callable[[int], None]) -> None:
        self.positions, self.symbols, self.spend = positions, positions.symbols, spend
        self.goals: dict[str, Callable[[Compound, Columns, int], Answers]] = {
            "dial_within": self.within,
            "dial_between": self._between,
            "dial_difference": self._difference,
            "dial_same": self._same,
            "dial_text": partial(self.apply, inputs=3, function=lambda *v: (self.text(*v),)),
            "dial_join": partial(self.apply, inputs=7, function=self._join),
        }

    def column(self, term: Term, known: Columns, size: int) -> Ids:
        return known[term] if isinstance(term, Var) else np.full(size, self.symbols.id(term))

    def text(self, start: int, end: int, text: Term) -> Term:
        return " ".join(self.positions.text(start, end).split()) if text == AS_WRITTEN else text

    def apply(
        self,
        goal: Compound,
        known: Columns,
        size: int,
        inputs: int,
        function: Callable[..., Iterable[Term] | None],
    ) -> Answers:
        """Call a function once for each distinct row of inputs. None is no answer."""
        columns = [self.column(term, known, size) for term in goal.args[:inputs]]
        first, which = number_rows(columns, size)
        terms, outputs = self.symbols.terms, goal.args[inputs:]
        calls = np.array([column[first] for column in columns]).reshape(inputs, len(first)).T
        results = [function(*(terms[n] for n in call)) for call in calls.tolist()]
        ids = [[-1] * len(outputs) if r is None else list(map(self.symbols.id, r)) for r in results]
        table = np.array(ids, np.intp)[which]
        holds = table[:, 0] >= 0
        for term, column in zip(outputs, table.T, strict=True):
            if not isinstance(term, Var) or term in known:
                holds &= column == self.column(term, known, size)
        new = zip(outputs, table[holds].T, strict=True)
        return np.flatnonzero(holds), {
            v: c for v, c in new if isinstance(v, Var) and v not in known
        }

    def _numbers(self, term: Term, known: Columns, size: int) -> Ids:
        return self.positions.numbers(self.column(term, known, size))

    def _range(self, var: Term, low: Ids, high: Ids, known: Columns) -> Answers:
        """Enumerate the values of a variable from low to high or, if it is bound, test it."""
        if not isinstance(var, Var) or var in known:
            value = self._numbers(var, known, len(low))
            return np.flatnonzero((low <= value) & (value <= high)), {}
        counts = np.maximum(high - low + 1, 0)
        self.spend(int(counts.sum()))
        rows, values = ranges(low, counts)
        return rows, {var: self.positions.ids(values)}

    def within(
        self, goal: Compound, known: Columns, size: int, among: Ids | None = None
    ) -> Answers:
        """The other end of a range, which may have to be `among` some sorted positions."""
        start, end, least, most = goal.args[:4]
        assert isinstance(least, int) and isinstance(most, int)
        at, other = self._numbers(start if start in known else end, known, size), end
        if start in known:
            low, high = at + least, np.minimum(at + most, self.positions.last[at])
        else:
            low, high, other = np.maximum(at - most, self.positions.first[at]), at - least, start
        if among is None or not isinstance(other, Var):
            return self._range(other, low, high, known)
        first, after = self._ranks(among, low, high + 1)
        self.spend(int(np.maximum(after - first, 0).sum()))
        rows, found = ranges(first, np.maximum(after - first, 0))
        return rows, {other: self.positions.ids(among[found])}

    def _ranks(self, among: Ids, *columns: Ids) -> list[Ids]:
        """How many of some distinct, sorted positions come before each of these."""
        if len(columns[0]) * SEARCH_COST < len(self.positions):
            return [among.searchsorted(column) for column in columns]
        steps = np.diff(among, prepend=-1, append=len(self.positions))
        before = np.repeat(np.arange(len(among) + 1), steps)
        return [before.take(column, mode="clip") for column in columns]

    def _between(self, goal: Compound, known: Columns, size: int) -> Answers:
        start, end = (self._numbers(term, known, size) for term in goal.args[::2])
        return self._range(goal.args[1], start, end - 1, known)

    def clear(self, starts: Ids, goal: Compound, known: Columns, size: int) -> Answers:
        """The rows for which none of some sorted positions is between the first two arguments."""
        low, high = self._ranks(starts, *(self._numbers(t, known, size) for t in goal.args[:2]))
        return np.flatnonzero(low >= high), {}

    def _difference(self, goal: Compound, known: Columns, size: int) -> Answers:
        small, large, difference = goal.args
        low = self._numbers(small, known, size)
        if isinstance(large, Var) and large not in known:
            value = low + self._numbers(difference, known, size)
            return self._range(large, value, value, known)
        value = self._numbers(large, known, size) - low
        return self._range(difference, value, value, known)

    def _same(self, goal: Compound, known: Columns, size: int) -> Answers:
        one, other = (self.column(term, known, size) for term in goal.args)
        return np.flatnonzero(one == other), {}

    def _join(
        self, s1: int, e1: int, x1: Term, s2: int, e2: int, x2: Term, glue: str
    ) -> tuple[Term, ...]:
        if (s1, x1) == (e1, AS_WRITTEN):
            return s2, e2, x2
        if (s2, x2) == (e2, AS_WRITTEN):
            return s1, e1, x1
        if x1 == x2 == AS_WRITTEN and e1 == s2:
            return s1, e2, AS_WRITTEN
        text = f"{self.text(s1, e1, x1)}{glue}{self.text(s2, e2, x2)}"
        if s1 == e1 or s2 == e2:
            return (s2, e2, text) if s1 == e1 else (s1, e1, text)
        return min(s1, s2), max(e1, e2), text


def distinct(columns: Sequence[Ids], size: int) -> Ids:
    """The index of one of each distinct row. As many columns as fit share a sort key."""
    keys, room = [np.zeros(size, np.int64)], 62
    for column in columns if size > 1 else ():
        low = column.min()
        if (bits := int(column.max() - low).bit_length()) > room:
            keys, room = [*keys, np.zeros(size, np.int64)], 62
        keys[-1], room = (keys[-1] << bits) | (column - low), room - bits
    order = np.lexsort(keys) if len(keys) > 1 else np.argsort(keys[0], kind="stable")
    first = np.zeros(size, bool)
    first[:1] = True
    for key in keys:
        first[1:] |= np.diff(key[order]) != 0
    return order[first]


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
