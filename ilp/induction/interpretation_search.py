"""A beam search for clauses on `Interpretations`, where a clause costs about a millisecond.

Clauses compete only with others that have as many literals and as many free variables. So a
literal that gains nothing by itself, and only introduces variables, still finds a place in the
beam. Of clauses with the same bindings, only the first is refined.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from ilp.engine.bitsets import Bits, tally
from ilp.induction.refinement.interpretations import MAX_JOIN, Body, Interpretations, Rows, TooLarge
from ilp.induction.scores import Compression
from prolog.interning import Floats, Ids, Mask

LOOK_UPS = 150_000  # The most for one clause, times the width of the beam.
CLAUSE_WORK = 40_000  # The work of refining a clause, however small, counted in look-ups.
MAX_ROOT = 10_000_000  # With more for the empty body, it is better to sample the examples.
# All searches together make about this many look-ups, or this many times the empty body's if more.
MOST_WORK, MOST_ROOTS = 400_000_000, 300
MAX_CACHED_WORDS = 10_000_000
_TRIES = 4  # Refinements to try for each place in the beam, since many repeat others.
_FEWEST = 40  # Few clauses have fewer refinements, so that one with too many rows is not made.
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Refinements(NamedTuple):
    """The refinements of a clause that change it and keep a positive."""

    numbers: Ids
    groups: Ids
    positives: Bits  # Refinements by groups.
    negatives: Floats


@dataclass
class _Clause:
    body: Body
    rows: Rows
    space: Interpretations
    refinements: _Refinements | None = None

    @cached_property
    def length(self) -> int:
        return self.space.length(self.body)

    @cached_property
    def applicable(self) -> Ids:
        room = self.space.task.max_body - self.length
        return np.flatnonzero(self.space.applicable(self.rows, room))

    @property
    def look_ups(self) -> int:
        return len(self.applicable) * len(self.rows.bits)

    @cached_property
    def meaning(self) -> frozenset[tuple[str, int]]:
        """A hash of each variable's bindings, which ignores what the variables are called."""
        rows = self.rows
        mixed = (rows.values + 1 + (rows.group[:, None] << 20)).astype(np.uint64) * _MIX
        mixed = (mixed ^ mixed >> 29) * (rows.bits ^ rows.bits >> 31)[:, None]
        sums = (mixed ^ mixed >> 32).sum(axis=0).tolist()
        return frozenset(zip((self.space.types[n] for n in rows.variables), sums, strict=True))


class _Node(NamedTuple):
    clause: _Clause
    gain: float
    free: int  # Variables of the body that no unary predicate introduces.


class _Proposals(NamedTuple):
    """Refinements, each with the node that it refines."""

    node: Ids
    number: Ids
    free: Ids
    gain: Floats
    ceiling: Floats  # The best value that any further refinement could have.

    def take(self, chosen: Ids) -> "_Proposals":
        return _Proposals._make(column[chosen] for column in self)


class InterpretationSearch:
    def __init__(
        self, space: Interpretations, positive: Mask, check_time: Callable[[], None]
    ) -> None:
        self.space, self._check_time = space, check_time
        self._positives, self._negatives = space.words(positive), space.words(~positive)
        self._root = _Clause((), space.root, space)
        self._clauses: dict[Body, _Clause | None] = {}
        self._winners: dict[Body, _Clause] = {}
        self._results: dict[object, list[tuple[Body, float]]] = {}
        self._cached = self._most = 0
        self._overhead = 0
        if self._root.look_ups > MAX_ROOT:
            raise TooLarge
        self._most_work = max(MOST_WORK, MOST_ROOTS * self._root.look_ups)
        self._until: float = self._most_work

    @property
    def is_spent(self) -> bool:
        return self._work > self._most_work

    def allow(self, share: float) -> None:
        """Let the next searches do this share of the most work, and then refine no more."""
        self._until = self._work + share * self._most_work

    @property
    def _work(self) -> int:
        return self.space.look_ups + self._overhead

    def covered(self, body: Body, most_rows: int = MAX_JOIN) -> Ids:
        """The examples that a clause covers, or none if it has too many bindings."""
        self._most = most_rows * _FEWEST
        clause = self._clause(body)
        return np.empty(0, np.intp) if clause is None else self.space.covered(clause.rows)

    def reduced(self, body: Body) -> Body:
        """The clause without the literals that exclude no example."""
        count = len(self.covered(body))
        for literal in reversed(body):
            rest = tuple(other for other in body if other != literal)
            if len(self.covered(rest, LOOK_UPS)) == count:
                body = rest
        return body

    def clauses(self, wanted: Mask, score: Compression, width: int) -> list[tuple[Body, float]]:
        """Good clauses for the wanted positives, the best first, with their values. The best is
        varied by dropping a literal and refining the rest again, while that improves it."""
        words = self.space.words(wanted)
        if (key := (words.tobytes(), score, width)) not in self._results:
            self._most = width * max(LOOK_UPS, 2 * self._root.look_ups)
            found = self._improved(words, score, width)
            self._results[key] = sorted(found.items(), key=lambda item: -item[1])
        return self._results[key]

    def _improved(self, wanted: Bits, score: Compression, width: int) -> dict[Body, float]:
        # The winners of earlier searches give a bound, which spares most of a repeated search.
        known = {
            body: float(score.value(self._sums(clause.rows, wanted), clause.length))
            for body, clause in self._winners.items()
        }
        found = {
            body: known[body] for body in nlargest(1, known, known.__getitem__) if known[body] > 0
        }
        best = max(found.values(), default=0.0)
        starts: list[Body] = [()]
        while True:
            before = best
            for body, value in self._beam(starts, wanted, score, width, best):
                found[body], best = value, max(best, value)
            if best <= before:
                return found
            leader = max(found, key=found.__getitem__)
            if (clause := self._clause(leader)) is not None:
                self._winners[leader] = clause
            starts, width = [leader[:n] + leader[n + 1 :] for n in range(len(leader))], 1

    def _beam(
        self, starts: Sequence[Body], wanted: Bits, score: Compression, width: int, best: float
    ) -> Iterator[tuple[Body, float]]:
        """The best refinement of each clause in the beam, with its value if that is above 0."""
        space, most = self.space, self.space.task.max_body
        nodes: list[_Node] = []
        waiting: dict[int, list[_Proposals]] = defaultdict(list)
        seen: set[object] = set()
        beam = [_Node(clause, 0.0, 0) for clause in map(self._clause, starts) if clause]
        for level in range(most):
            for node in beam:
                clause, length = node.clause, node.clause.length
                sums = self._sums(clause.rows, wanted)
                if (value := float(score.value(sums, length))) > best:
                    yield clause.body, (best := value)
                hopeless = not sums[1] or sums[0] - score.literal_examples * (length + 1) <= best
                if hopeless or self._work > self._until or not 0 < clause.look_ups <= self._most:
                    continue
                offered = self._refinements(clause)
                kept = tally(offered.positives & wanted[offered.groups])
                after = np.array([kept, offered.negatives])
                added = space.lengths[offered.numbers].astype(float)
                values = score.value(after, length + added)
                if len(values) and (value := float(values.max())) > 0:
                    number = int(offered.numbers[values.argmax()])
                    yield clause.body + space.literals(clause.rows, number), value
                    best = max(best, value)
                gain = node.gain + score.gain(after, added, sums)
                gain -= 1e-3 * space.new_variables[offered.numbers]
                ceiling = after[0] - score.literal_examples * (length + added + 1)
                free = node.free + space.untested[offered.numbers]
                parent = np.full(len(gain), len(nodes))
                proposals = _Proposals(parent, offered.numbers, free, gain, ceiling)
                hopeful = (ceiling > best) & (after[1] > 0)
                for total in range(length, most):
                    if (chosen := np.flatnonzero(hopeful & (length + added == total))).size:
                        waiting[max(level + 1, total)].append(proposals.take(chosen))
                nodes.append(node)
            beam = list(self._chosen(waiting.pop(level + 1, []), nodes, width, best, seen))

    def _chosen(
        self,
        parts: list[_Proposals],
        nodes: list[_Node],
        width: int,
        best: float,
        seen: set[object],
    ) -> Iterator[_Node]:
        """For each number of free variables, the clauses with the most gain."""
        if not parts:
            return
        joined = _Proposals(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(-joined.gain, kind="stable")
        order = order[joined.ceiling[order] > best]
        for free in np.unique(joined.free).tolist():
            places = width
            for n in order[joined.free[order] == free][: _TRIES * width].tolist():
                parent = nodes[joined.node[n]].clause
                body = parent.body + self.space.literals(parent.rows, int(joined.number[n]))
                clause = self._clause(body, parent)
                if clause and clause.look_ups <= self._most and clause.meaning not in seen:
                    seen.add(clause.meaning)
                    yield _Node(clause, float(joined.gain[n]), free)
                    if not (places := places - 1):
                        break

    def _sums(self, rows: Rows, wanted: Bits) -> Floats:
        sides = np.array([wanted[rows.groups], self._negatives[rows.groups]])
        return tally(rows.merged(rows.bits) & sides).astype(float)

    def _clause(self, body: Body, parent: _Clause | None = None) -> _Clause | None:
        """The clause with this body, or None if it covers nothing or has too many bindings. It is
        made from `parent`, whose body it starts with."""
        if not body:
            return self._root
        if self._cached > MAX_CACHED_WORDS:
            self._clauses.clear()
            self._cached = 0
        if body not in self._clauses:
            if (parent := parent or self._clause(body[:-1])) is None:
                return None
            rows: Rows | None = parent.rows
            for literal in body[len(parent.body) :]:
                rows = rows and self.space.join(rows, literal, self._most // _FEWEST)
            if rows is None or not len(rows.bits):
                return None
            self._cached += rows.values.size
            self._clauses[body] = _Clause(body, rows, self.space)
        return self._clauses[body]

    def _refinements(self, clause: _Clause) -> _Refinements:
        if clause.refinements is None:
            rows, numbers = clause.rows, clause.applicable
            positives, negatives = self._positives[rows.groups], self._negatives[rows.groups]
            some, total = np.flatnonzero(positives), rows.bits.sum()
            parts = []
            for kept in self.space.look_up(rows, numbers):
                self._check_time()
                covers = rows.merged(kept)
                right, wrong = covers[:, some] & positives[some], tally(covers & negatives)
                parts.append((kept.sum(axis=1) != total, right, wrong))
            changes, right, wrong = map(np.concatenate, zip(*parts, strict=True))
            useful = (changes | (self.space.new_variables[numbers] > 0)) & right.any(axis=1)
            found = numbers[useful], rows.groups[some], right[useful], wrong[useful].astype(float)
            clause.refinements = _Refinements(*found)
            self._cached += clause.refinements.positives.size
        self._overhead += CLAUSE_WORK + clause.refinements.positives.size // 4
        return clause.refinements
