"""The elements that patterns are made of, and the candidates that each one holds of.

An element is one of the engine's refinements: a path from the filler to a place in its context,
and a test there. Elements are numbered by their column, and `~n` is the negation of `n`.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import TypeAlias

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.engine.bitsets import pack, unpack
from ilp.induction.clauses import Link, Step
from ilp.induction.refinement.chains import RefinementSpace
from ilp.learners.problem import Problem
from ilp.models.rule_set import SPAN
from ilp.tasks.modes import mode
from prolog.interning import Floats, Ids, Mask
from prolog.terms import Compound, Term, Var

Rows: TypeAlias = int  # A bitset as one integer, which is faster than an array for few rows.
Place: TypeAlias = tuple[Term, ...]
# The tests that say, more or less exactly, which word stands at a place.
_LEXICAL = {"word", "lemma", "wording", "predicate", "head_word"}
_LEXICAL |= {"shape", "form", "pos", "tag", "entity_type", "isa"}


class Elements:
    def __init__(self, space: RefinementSpace, ids: Ids) -> None:
        self._database, self._spans = space.database, Bindings.of({SPAN: ids})
        self._refinements, rows = space.tests("span", ids)
        self._by_row = self._refinements.matrix[rows]
        self._by_column = self._by_row.tocsc()
        self.size, self.width = self._by_row.shape
        self.length: Floats = self._refinements.length
        self._steps: dict[int, Step] = {}
        self._added: dict[tuple[Term, ...], int] = {}
        self._rows: dict[int, Rows] = {}
        self._places: dict[int, int] = {}
        self._place_numbers: dict[Place, int] = defaultdict(count().__next__)

    def add(self, step: Step) -> int:
        """An element that need not be a refinement."""
        if step.goals not in self._added:
            element = self._added[step.goals] = self.width + len(self._added)
            self._steps[element] = step
            self._rows[element] = self.pack(match(self._database, self._spans, step.goals).example)
        return self._added[step.goals]

    def step(self, element: int) -> Step:
        if element < 0:
            return Step(self.step(~element).links, negated=True)
        if element not in self._steps:
            fresh = (Var(f"V{n}") for n in count())
            self._steps[element] = Step(tuple(self._refinements.chain(element, [SPAN], fresh)))
        return self._steps[element]

    def test(self, element: int) -> Compound:
        return self.step(element).links[-1].literal

    def place(self, element: int) -> int:
        """Elements of one place can stand in for each other: a word, its lemma, its sort."""
        if element not in self._places:
            *path, test = (link.literal for link in self.step(element).links)
            aspect = "word" if test.name in _LEXICAL else test.name
            self._places[element] = self._place_numbers[*path, aspect]
        return self._places[element]

    def of(self, row: int) -> frozenset[int]:
        """Those that hold of a candidate."""
        start, end = self._by_row.indptr[row : row + 2]
        return frozenset(self._by_row.indices[start:end].tolist())

    def rows(self, pattern: Iterable[int]) -> Rows:
        """The candidates of which all of these hold."""
        rows: Rows = (1 << self.size) - 1
        for element in pattern:
            if element not in self._rows:
                self._rows[element] = self._look_up(element)
            rows &= self._rows[element]
        return rows

    def sums(self, rows: Ids, weights: Floats) -> Floats:
        """For each element, the two weights of those of these candidates that it holds of."""
        sums: Floats = (self._by_row[rows].T @ weights.T.astype(np.float32)).T
        return sums

    def pack(self, rows: Ids | Mask) -> Rows:
        return int.from_bytes(pack(rows, self.size).tobytes(), "little")

    def unpack(self, rows: Rows) -> Ids:
        words = np.frombuffer(rows.to_bytes(-self.size // 64 * -8, "little"), np.uint64)
        return np.flatnonzero(unpack(words, self.size))

    def _look_up(self, element: int) -> Rows:
        if element < 0:
            return self.rows(()) ^ self.rows([~element])
        start, end = self._by_column.indptr[element : element + 2]
        return self.pack(self._by_column.indices[start:end])


def elements_of(problem: Problem) -> tuple[Elements, Ids, Floats]:
    """With the candidate behind each row, and how many each stands for."""
    search, rows, count = problem.search()
    return Elements(search.refiner.space, problem.examples.candidates.ids[rows]), rows, count


def chain(*goals: tuple[Term, ...]) -> Step:
    """An element from goals, each a name and its arguments. A variable is named after its type."""
    links, known = [], {SPAN}
    for name, *arguments in goals:
        new = {v: v.name for v in arguments if isinstance(v, Var) and v not in known}
        known.update(new)
        links.append(Link(mode(str(name), "+span"), Compound(str(name), tuple(arguments)), new))
    return Step(tuple(links))
