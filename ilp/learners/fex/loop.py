"""Generate, verify, correct and generalise, until the rules are precise and complete enough."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ilp.learners.fex.correction import correct
from ilp.learners.fex.generalisation import merge, relax, similar_pairs, trimmed
from ilp.learners.fex.rules import Bench, FexRule, extractions
from ilp.learners.fex.variants import Grammar

BARS = 0.85, 0.65, 0.45, 0.3  # The share of a rule's extractions that must be right, in turn.
INSTANCES = 80  # Those that are encoded as patterns for each bar.
MOST_STEPS = 12
SLACK = 0.75  # The share of the bar that a rule's confidence must reach in the end.


@dataclass
class Loop:
    bench: Bench
    grammar: Grammar
    precision: float
    recall: float
    described: Sequence[FexRule] = ()
    accepted: list[FexRule] = field(default_factory=list)
    final: set[FexRule] = field(default_factory=set)  # Those that are as general as they can be.

    def run(self) -> list[FexRule]:
        """While recall is under its threshold, what is missed is learned with a lower bar."""
        for bar in max(BARS[0], self.precision), *BARS[1:]:
            self.final.clear()
            self.verify(())
            rules = self.corrected([*self.described, *self.generate()], bar)
            for _ in range(MOST_STEPS):
                general = self.generalise(rules, bar)
                self.verify([*rules, *general])
                rules = self.needed([*self.corrected(rules, bar), *self.upheld(general, bar)])
                if not general:
                    break
            self.accept(rules, bar)
            if self.recall_reached >= self.recall and not self.bench.verdicts.may_ask:
                break
        return self.accepted

    @property
    def recall_reached(self) -> float:
        return self.bench.facts(extractions(self.accepted)) / self.bench.expected

    def generate(self) -> list[FexRule]:
        """A rule for each of some instances that are still missed. Verified ones come first."""
        bench = self.bench
        missed = bench.verdicts.random.permutation(bench.elements.unpack(bench.open(self.accepted)))
        rows = sorted(missed.tolist(), key=lambda row: -bench.weights[0, row])
        return [bench.encode(row) for row in rows[:INSTANCES]]

    def verify(self, rules: Iterable[FexRule]) -> None:
        bench = self.bench
        if bench.verdicts.may_ask:
            bench.verdicts.verify(bench.appeal([*self.described, *self.accepted, *rules]))
            bench.recount()

    def corrected(self, rules: Iterable[FexRule], bar: float) -> list[FexRule]:
        revised = (correct(rule, self.bench, bar) for rule in dict.fromkeys(rules))
        return [rule for rule in revised if rule is not None]

    def generalise(self, rules: Sequence[FexRule], bar: float) -> list[FexRule]:
        """Each rule is generalised once. If that is undone, it stays as it is."""
        bench, fresh = self.bench, [rule for rule in rules if rule not in self.final]
        self.final.update(fresh)
        merged = [merge(one, other, bench) for one, other in similar_pairs(fresh, bench)]
        relaxed = [general for rule in fresh if (general := relax(rule, bench, bar))]
        variants = [variant for rule in fresh for variant in self.grammar.variants(rule, bench)]
        return [*merged, *relaxed, *variants]

    def upheld(self, general: Iterable[FexRule], bar: float) -> list[FexRule]:
        """Those that can be made correct, and then extract more than each predecessor."""
        right = self.bench.right
        return [
            replace(trimmed(rule, self.bench), predecessors=())
            for rule in self.corrected(general, bar)
            if all(right(rule.rows) > right(earlier.rows) for earlier in rule.predecessors)
        ]

    def needed(self, rules: Iterable[FexRule]) -> list[FexRule]:
        """Without those whose right extractions stronger ones make. A generalisation thus replaces
        its predecessors, unless it was not upheld."""
        bench, kept = self.bench, []
        missed = bench.open(self.accepted)
        gain = {r: bench.right(r.rows & missed) * bench.precision(r.rows) for r in rules}
        for rule in sorted(gain, key=lambda rule: (-gain[rule], len(rule.pattern))):
            if rule.rows & missed:
                kept.append(rule)
                missed &= ~rule.rows
        return kept

    def accept(self, rules: Iterable[FexRule], bar: float) -> None:
        """The well-supported rules join the set, as far as its precision allows."""
        bench = self.bench
        for rule in (trimmed(rule, bench) for rule in rules):
            if (
                bench.confidence(rule.rows) >= SLACK * bar
                and bench.facts(rule.rows & bench.open(self.accepted)) >= bench.least_support
                and bench.precision(extractions([*self.accepted, rule])) >= self.precision
            ):
                self.accepted.append(rule)
