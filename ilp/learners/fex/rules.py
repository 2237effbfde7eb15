"""Rules, and the bench on which those of one slot are made and measured."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from ilp.induction.clauses import Step, Steps
from ilp.induction.scores import Information
from ilp.learners.fex.elements import Elements, Rows
from ilp.learners.fex.verification import Verdicts
from prolog.interning import Floats

M, VERDICTS_M = 2.0, 4.0  # Of the m-estimate. A user judges the likeliest, which flatters.
LITERAL_COST = 0.03
LEAST_SUPPORT = 2.0  # The facts that a rule must add to those of the others.
TELLING, LOOKS = 200, 0.2  # The elements that make a candidate look right, and their worth.
LONGEST_PATTERN = 10  # Elements that encode a sentence.


@dataclass(frozen=True)
class FexRule:
    pattern: frozenset[int]
    rows: Rows = field(compare=False, repr=False)  # What it extracts.
    common: frozenset[int] = field(compare=False, repr=False)  # All that its sentences share.
    predecessors: tuple["FexRule", ...] = field(default=(), compare=False, repr=False)


class Bench:
    """Elements and verdicts together: it makes rules and measures them."""

    def __init__(self, elements: Elements, verdicts: Verdicts, tagged: int = 0) -> None:
        self.elements, self.verdicts, self._tagged = elements, verdicts, tagged
        self.recount()

    def recount(self) -> None:
        """Take in the verdicts so far."""
        elements, self.weights = self.elements, self.verdicts.weights()
        self._strata = [
            [(elements.pack(side == value), value) for value in np.unique(side).tolist() if value]
            for side in self.weights
        ]
        self.good = elements.pack(self.weights[0] > 0)
        self.expected = self._tagged or self.facts(self.good) or 1.0
        self.least_support = min(LEAST_SUPPORT, self.expected / 20)
        total = self.weights.sum(axis=1)
        self.score = Information(max(total[0], 1e-3) / max(total.sum(), 1), M, LITERAL_COST)
        sums = elements.sums(np.arange(elements.size), self.weights)
        # What an element tells by itself: the heuristic for its contribution to a pattern.
        gain = self.score.gain(sums, elements.length, total) / np.sqrt(1 + sums[0])
        self.contribution: dict[int, float] = defaultdict(float, enumerate(gain.tolist()))

    def rule(
        self, pattern: Iterable[int], common: frozenset[int], predecessors: tuple[FexRule, ...] = ()
    ) -> FexRule:
        pattern = frozenset(pattern)
        return FexRule(pattern, self.elements.rows(pattern), common, predecessors)

    def encode(self, row: int) -> FexRule:
        """The pattern of an instance: the most telling element at each place of its sentence."""
        common = self.elements.of(row)
        return self.rule(list(self.by_place(common).values())[:LONGEST_PATTERN], common)

    def described(self, steps: Steps) -> FexRule:
        """A description's pattern. What most of its instances share stands for its sentence."""
        added = [self.elements.add(Step(step.links)) for step in steps]
        pattern = [~n if step.negated else n for n, step in zip(added, steps, strict=True)]
        rows = self.elements.unpack(self.elements.rows(pattern))
        holds = self.elements.sums(rows, np.ones((1, len(rows))))[0]
        return self.rule(pattern, frozenset(np.flatnonzero(holds > len(rows) * 0.8).tolist()))

    def steps(self, rule: FexRule) -> Steps:
        return tuple(map(self.elements.step, self.ranked(rule.pattern)))

    def appeal(self, rules: Iterable[FexRule]) -> Floats:
        """For each candidate, its best rule's confidence, and a little for looking right."""
        elements = self.elements
        looks, best = np.zeros((2, elements.size))
        for element in self.by_place(self.ranked(range(elements.width))[:TELLING]).values():
            looks[elements.unpack(elements.rows([element]))] += self.contribution[element]
        for rule in rules:
            rows = elements.unpack(rule.rows)
            best[rows] = np.maximum(best[rows], self.confidence(rule.rows))
        appeal: Floats = best + LOOKS * looks / looks.max(initial=1)
        return appeal

    def verified(self, rule: FexRule, trust: float) -> float:
        """The m-estimate of precision from verdicts alone, counting a document once each way."""
        verdicts, found = self.verdicts, self.elements.unpack(rule.rows)
        sides = verdicts.right, verdicts.wrong
        sums = np.array([len(np.unique(verdicts.group[found[side[found]]])) for side in sides])
        return float(Information(trust, VERDICTS_M, 0).precision(sums))

    def by_place(self, elements: Collection[int]) -> dict[int, int]:
        """The most telling of these at each place, from the best down."""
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

    def facts(self, rows: Rows) -> float:
        """The right extractions, with a document's repeats of its one filler counted once."""
        found = self.elements.unpack(rows & self.good)
        _, first = np.unique(self.verdicts.group[found], return_index=True)
        return float(self.weights[0, found[first]].sum())

    def confidence(self, rows: Rows) -> float:
        facts = self.facts(rows)
        sums: Floats = np.array([facts, facts and self.wrong(rows) * facts / self.right(rows)])
        return float(self.score.precision(sums))

    def open(self, rules: Iterable[FexRule]) -> Rows:
        """The right candidates whose fact none of these rules extracts."""
        group = self.verdicts.group
        found = group[self.elements.unpack(extractions(rules) & self.good)]
        return self.good & ~self.elements.pack(np.isin(group, found))


def extractions(rules: Iterable[FexRule]) -> Rows:
    rows = 0
    for rule in rules:
        rows |= rule.rows
    return rows
