"""FEx's rules, which are sets of elements, and their scores on one slot's candidates."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np

from ilp.induction.clauses import Link, Step, Steps
from ilp.induction.scores import Information
from ilp.learners.fex.verification import Verdicts
from ilp.learners.shared.elements import Elements, Rows
from ilp.models.rule_set import SPAN
from ilp.tasks.modes import mode
from prolog.interning import Floats
from prolog.terms import Compound, Term, Var

M, VERDICTS_M = 2.0, 4.0  # Of the m-estimate. Verdicts are a biased sample, so get more.
LITERAL_COST = 0.03
LEAST_SUPPORT = 2.0  # The distinct right extractions that a rule must add to the others'.
BEST_ELEMENTS, ELEMENT_WEIGHT = 200, 0.2  # For the `priority` of a question.
LONGEST_PATTERN = 10  # The most elements in the pattern of one instance.


def chain(*goals: tuple[Term, ...]) -> Step:
    """An element from goals, each a name and its arguments. A variable is named after its type."""
    links, known = [], {SPAN}
    for name, *arguments in goals:
        new = {v: v.name for v in arguments if isinstance(v, Var) and v not in known}
        known.update(new)
        links.append(Link(mode(str(name), "+span"), Compound(str(name), tuple(arguments)), new))
    return Step(tuple(links))


@dataclass(frozen=True)
class FexRule:
    pattern: frozenset[int]
    rows: Rows = field(compare=False, repr=False)  # What it extracts.
    common: frozenset[int] = field(compare=False, repr=False)  # All that holds of its instances.
    predecessors: tuple["FexRule", ...] = field(default=(), compare=False, repr=False)


class Scorer:
    """Makes rules from elements, and scores them against the verdicts so far."""

    def __init__(self, elements: Elements, verdicts: Verdicts, tagged: int = 0) -> None:
        self.elements, self.verdicts, self._tagged = elements, verdicts, tagged
        self.recount()

    def recount(self) -> None:
        """Update the statistics from the verdicts so far."""
        elements, self.weights = self.elements, self.verdicts.weights()
        self._strata = [
            [(elements.pack(side == value), value) for value in np.unique(side).tolist() if value]
            for side in self.weights
        ]
        self.good = elements.pack(self.weights[0] > 0)
        self.expected = self._tagged or self.distinct(self.good) or 1.0
        self.least_support = min(LEAST_SUPPORT, self.expected / 20)
        total = self.weights.sum(axis=1)
        self.score = Information(max(total[0], 1e-3) / max(total.sum(), 1), M, LITERAL_COST)
        sums = elements.sums(np.arange(elements.size), self.weights)
        # An element's gain alone is the heuristic for its contribution to a pattern.
        gain = self.score.gain(sums, elements.length, total) / np.sqrt(1 + sums[0])
        self.contribution: dict[int, float] = defaultdict(float, enumerate(gain.tolist()))

    def rule(
        self, pattern: Iterable[int], common: frozenset[int], predecessors: tuple[FexRule, ...] = ()
    ) -> FexRule:
        pattern = frozenset(pattern)
        return FexRule(pattern, self.elements.rows(pattern), common, predecessors)

    def encode(self, row: int) -> FexRule:
        """The pattern of an instance: the most informative element at each place around it."""
        common = self.elements.of(row)
        return self.rule(list(self.by_place(common).values())[:LONGEST_PATTERN], common)

    def described(self, steps: Steps) -> FexRule:
        """A rule from the schema. What most of its instances satisfy counts as `common`."""
        added = [self.elements.add(Step(step.links)) for step in steps]
        pattern = [~n if step.negated else n for n, step in zip(added, steps, strict=True)]
        rows = self.elements.unpack(self.elements.rows(pattern))
        holds = self.elements.sums(rows, np.ones((1, len(rows))))[0]
        return self.rule(pattern, frozenset(np.flatnonzero(holds > len(rows) * 0.8).tolist()))

    def steps(self, rule: FexRule) -> Steps:
        return tuple(map(self.elements.step, self.ranked(rule.pattern)))

    def priority(self, rules: Iterable[FexRule]) -> Floats:
        """For each candidate, its best rule's confidence, plus a little for its best elements."""
        elements = self.elements
        support, best = np.zeros((2, elements.size))
        for element in self.by_place(self.ranked(range(elements.width))[:BEST_ELEMENTS]).values():
            support[elements.unpack(elements.rows([element]))] += self.contribution[element]
        for rule in rules:
            rows = elements.unpack(rule.rows)
            best[rows] = np.maximum(best[rows], self.confidence(rule.rows))
        priority: Floats = best + ELEMENT_WEIGHT * support / support.max(initial=1)
        return priority

    def verified(self, rule: FexRule, trust: float) -> float:
        """The m-estimate of precision from verdicts alone, counting a document once each way."""
        verdicts, found = self.verdicts, self.elements.unpack(rule.rows)
        sides = verdicts.right, verdicts.wrong
        sums = np.array([len(np.unique(verdicts.group[found[side[found]]])) for side in sides])
        return float(Information(trust, VERDICTS_M, 0).precision(sums))

    def by_place(self, elements: Collection[int]) -> dict[int, int]:
        """The most informative of these elements at each place, from the best down."""
        best: dict[int, int] = {}
        for element in self.ranked(elements):
            if self.contribution[element] > 0:
                best.setdefault(self.elements.place(element), element)
        return best

    def ranked(self, elements: Collection[int]) -> list[int]:
        return sorted(sorted(elements), key=self.contribution.__getitem__, reverse=True)

    def right(self, rows: Rows) -> float:
        return sum((rows & bits).bit_count() * value for bits, value in self._strata[0])

    def wrong(self, rows: Rows) -> float:
        return sum((rows & bits).bit_count() * value for bits, value in self._strata[1])

    def precision(self, rows: Rows) -> float:
        right = self.right(rows)
        return right and right / (right + self.wrong(rows))

    def distinct(self, rows: Rows) -> float:
        """The right extractions, with a document's repeats of its one filler counted once."""
        found = self.elements.unpack(rows & self.good)
        _, first = np.unique(self.verdicts.group[found], return_index=True)
        return float(self.weights[0, found[first]].sum())

    def confidence(self, rows: Rows) -> float:
        facts = self.distinct(rows)
        sums: Floats = np.array([facts, facts and self.wrong(rows) * facts / self.right(rows)])
        return float(self.score.precision(sums))

    def uncovered(self, rules: Iterable[FexRule]) -> Rows:
        """The right candidates whose answer none of these rules extracts."""
        group = self.verdicts.group
        found = group[self.elements.unpack(extractions(rules) & self.good)]
        return self.good & ~self.elements.pack(np.isin(group, found))


def extractions(rules: Iterable[FexRule]) -> Rows:
    return reduce(or_, (rule.rows for rule in rules), 0)
