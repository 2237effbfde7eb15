"""The elements that the patterns of CRYSTAL and FEx are made of, and the candidates they cover.

An element is one of the search's refinements: a path from a filler to a place in its context, and
a test there. Elements are numbered by their column, and `~n` is the negation of `n`.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ilp.engine.bindings import match
from ilp.engine.bitsets import pack, unpack
from ilp.induction.clauses import Step
from ilp.induction.refinement.chains import Chains, nonzero
from prolog.interning import Floats, Ids, Mask
from prolog.terms import Compound, Term, fresh_variables

Rows: TypeAlias = int  # A bitset as one integer, which is faster than an array for few rows.
# Tests of the word at a place, from the exact word to its sort.
_LEXICAL = {"word", "lemma", "wording", "predicate", "head_word"}
_LEXICAL |= {"shape", "form", "pos", "tag", "entity_type", "isa"}


class Elements:
    def __init__(self, chains: Chains) -> None:
        self._database, self._spans = chains.space.database, chains.examples
        tests = {v: chains.space.tests(t, self._spans.columns[v]) for v, t in chains.types.items()}
        self._refinements = {var: own for var, (own, _) in tests.items()}
        self.by_row = sparse.hstack([own.matrix[rows] for own, rows in tests.values()], "csr")
        self._by_column = self.by_row.tocsc()
        self.size, self.width = self.by_row.shape
        self.length: Floats = np.concatenate([own.length for own in self._refinements.values()])
        self._steps: dict[int, Step] = {}
        self._added: dict[tuple[Term, ...], int] = {}
        self._rows: dict[int, Rows] = {}
        self._places: dict[int, int] = {}
        self._place_numbers: dict[tuple[Term, ...], int] = defaultdict(count().__next__)

    def add(self, step: Step) -> int:
        """Add an element that need not be a refinement, and return its number."""
        if step.goals not in self._added:
            element = self._added[step.goals] = self.width + len(self._added)
            self._steps[element] = step
            self._rows[element] = self.pack(match(self._database, self._spans, step.goals).example)
        return self._added[step.goals]

    def step(self, element: int) -> Step:
        if element < 0:
            return Step(self.step(~element).links, negated=True)
        column = element
        for var, own in self._refinements.items():  # Their columns stand side by side.
            if element not in self._steps and column < len(own.length):
                self._steps[element] = Step(tuple(own.chain(column, [var], fresh_variables(()))))
            column -= len(own.length)
        return self._steps[element]

    def test(self, element: int) -> Compound:
        return self.step(element).links[-1].literal

    def place(self, element: int) -> int:
        """A number shared by elements that can replace each other: a word, its lemma, its sort."""
        if element not in self._places:
            *path, test = (link.literal for link in self.step(element).links)
            aspect = "word" if test.name in _LEXICAL else test.name
            self._places[element] = self._place_numbers[*path, aspect]
        return self._places[element]

    def of(self, row: int) -> frozenset[int]:
        """The elements that hold of a candidate."""
        return frozenset(nonzero(self.by_row, row).tolist())

    def rows(self, pattern: Iterable[int]) -> Rows:
        """The candidates of which all of these hold."""
        rows: Rows = (1 << self.size) - 1
        for element in pattern:
            if element not in self._rows:
                self._rows[element] = self._look_up(element)
            rows &= self._rows[element]
        return rows

    def sums(self, rows: Ids, weights: Floats) -> Floats:
        """For each element, the summed weights of those of these candidates that satisfy it."""
        sums: Floats = (self.by_row[rows].T @ weights.T.astype(np.float32)).T
        return sums

    def pack(self, rows: Ids | Mask) -> Rows:
        return int.from_bytes(pack(rows, self.size).tobytes(), "little")

    def unpack(self, rows: Rows) -> Ids:
        words = np.frombuffer(rows.to_bytes(-self.size // 64 * -8, "little"), np.uint64)
        return np.flatnonzero(unpack(words, self.size))

    def _look_up(self, element: int) -> Rows:
        if element < 0:
            return self.rows(()) ^ self.rows([~element])
        return self.pack(nonzero(self._by_column, element))
