"""The tokens around each candidate's two boundaries, and the conditions that they satisfy.

(LP)², BWI and RAPIER build their token patterns from these. The tests are the columns of the
refinement matrix for tokens, so they include sorts, annotations and the user's own modes.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from case_frames.facts.tables import WINDOW
from ilp.engine.bitsets import Bits, pack, unpack
from ilp.induction.clauses import Link
from ilp.induction.refinement.chains import RefinementSpace, nonzero
from ilp.learners.problem import SlotProblem
from ilp.models.features.modes import LOOKAHEAD
from ilp.models.rule_set import SPAN
from ilp.tasks.modes import mode
from prolog.interning import Ids, Mask
from prolog.terms import Term, Var, compound

START, END = "start", "end"
UNITS = "line", "paragraph", "sentence"
LAYOUT = 100  # A special depth for the boundary itself. Its tests are indexes into `UNITS`.


class Place(NamedTuple):
    """Depth 0 is the candidate's first or last token. Depths below 0 are outside it."""

    side: str
    depth: int

    @property
    def variable(self) -> Var:
        inner, outer = ("First", "Before") if self.side == START else ("Last", "After")
        if self.depth < 0:
            return Var(f"{outer}{-self.depth}")
        return Var(f"{inner}{self.depth + 1}" if self.depth else inner)

    def path(self) -> list[Term]:
        """The goals that lead from the candidate to the token here."""
        start = self.side == START
        if self.depth == LAYOUT:
            return []
        if self.depth == 0:
            return [compound("first_token" if start else "last_token", SPAN, self.variable)]
        if -WINDOW <= self.depth < 0:
            name = "token_before" if start else "token_after"
            return [compound(name, SPAN, -self.depth, self.variable)]
        nearer = Place(self.side, self.depth - 1 if self.depth > 0 else self.depth + 1)
        pair = nearer.variable, self.variable
        onward = start == (self.depth > 0)
        return [*nearer.path(), compound("next_token", *(pair if onward else reversed(pair)))]


class Condition(NamedTuple):
    place: Place
    test: int


def window(side: str, outside: int, inside: int) -> list[Place]:
    """The boundary and its tokens, the nearest first."""
    depths = sorted(range(-outside, inside), key=lambda depth: abs(depth + 0.5))
    return [Place(side, depth) for depth in (LAYOUT, *depths)]


class Windows:
    def __init__(self, problem: SlotProblem) -> None:
        self.problem, self.size = problem, len(problem.examples.positive)
        self.space = RefinementSpace(
            problem.database, problem.modes, problem.hierarchy, LOOKAHEAD, LOOKAHEAD
        )
        self._tests, rows = self.space.tests("token", problem.facts.token_ids)
        beyond = sparse.csr_array((1, self._tests.matrix.shape[1]), dtype=np.float32)
        self.token_tests = sparse.vstack([self._tests.matrix[rows], beyond], format="csr")
        self.tokens, self.holds = cache(self._tokens), cache(self._holds)

    def mask(self, pattern: Iterable[Condition]) -> Mask:
        return unpack(self.covered(pattern), self.size)

    def boundaries(self, side: str) -> tuple[Mask, Mask]:
        """Positive and negative examples of a boundary, with one candidate for each token."""
        examples, token = self.problem.examples, self.tokens(Place(side, 0))
        chosen = np.zeros(self.size, bool)
        chosen[np.unique(token, return_index=True)[1]] = True
        right = np.isin(token, token[examples.positive])
        return chosen & right, chosen & ~np.isin(token, token[~examples.negative])

    def _tokens(self, place: Place) -> Ids:
        """Each candidate's row of `token_tests`. Beyond a document's edge it is the empty one."""
        found = self.problem.matching(place.path(), [place.variable])
        ids = self.problem.facts.token_ids  # They ascend.
        rows = np.full(self.size, len(ids))
        rows[found.example] = ids.searchsorted(found.columns[place.variable])
        return rows

    def passing(self, tests: Iterable[int]) -> Mask:
        """The rows of `token_tests` that pass any of these."""
        mask = np.zeros(self.token_tests.shape[0], bool)
        for test in tests:
            mask[nonzero(self._by_test, test)] = True
        return mask

    def frequency(self, test: int) -> int:
        return len(nonzero(self._by_test, test))

    def passed(self, token: int) -> list[int]:
        return sorted(nonzero(self.token_tests, token).tolist())

    def matrix(self, place: Place) -> sparse.csr_array:
        """A row for each candidate, and a column for each test at this place."""
        if place.depth == LAYOUT:
            return sparse.csr_array(self._layout[place.side], dtype=np.float32)
        return self.token_tests[self.tokens(place)]

    def satisfied(self, candidate: int, place: Place) -> list[Condition]:
        if place.depth == LAYOUT:
            tests = np.flatnonzero(self._layout[place.side][candidate]).tolist()
        else:
            tests = self.passed(self.tokens(place)[candidate])
        return [Condition(place, test) for test in tests]

    def _holds(self, condition: Condition) -> Bits:
        place, test = condition
        if place.depth == LAYOUT:
            return pack(self._layout[place.side][:, test])
        return pack(self.passing([test])[self.tokens(place)])

    def covered(self, pattern: Iterable[Condition]) -> Bits:
        bits = pack(np.ones(self.size, bool))
        for condition in pattern:
            bits &= self.holds(condition)
        return bits

    def chain(self, test: int, token: Var) -> list[Link]:
        fresh = (Var(f"{token.name}Value{test}_{n}") for n in count(1))
        return self._tests.chain(test, [token], fresh)

    def links(self, condition: Condition) -> list[Link]:
        place, test = condition
        if place.depth != LAYOUT:
            return self.chain(test, place.variable)
        name = f"{place.side}s_{UNITS[test]}"
        return [Link(mode(name, "+span"), compound(name, SPAN), {})]

    def goals(self, pattern: Iterable[Condition]) -> tuple[Term, ...]:
        """A pattern's conditions on the candidate, in the order of the text."""
        goals: list[Term] = []
        for condition in sorted(pattern, key=_reading_order):
            goals += [*condition.place.path(), *(link.literal for link in self.links(condition))]
        return tuple(dict.fromkeys(goals))

    @cached_property
    def _by_test(self) -> sparse.csc_array:
        return self.token_tests.tocsc()

    @cached_property
    def _layout(self) -> dict[str, Mask]:
        layout = {side: np.zeros((self.size, len(UNITS)), bool) for side in (START, END)}
        for side, table in layout.items():
            for unit in range(len(UNITS)):
                goals = self.goals([Condition(Place(side, LAYOUT), unit)])
                table[self.problem.matching(goals).example, unit] = True
        return layout


def _reading_order(condition: Condition) -> tuple[bool, float, int]:
    (side, depth), test = condition
    inward = -0.5 if depth == LAYOUT else depth
    return side == END, inward if side == START else -inward, test
