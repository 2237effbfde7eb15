"""FEx's main loop and its operators.

It generates, verifies, corrects and generalises rules until they are precise and complete enough.
Correction adds an element that the right extractions share, or negates one that the wrong ones do.
Generalisation merges two rules, relaxes one, or makes its syntactic variants.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ilp.induction.clauses import Step
from ilp.learners.fex.rules import Bench, FexRule, extractions
from ilp.learners.fex.variants import Grammar
from prolog.interning import Floats, Ids

BARS = 0.85, 0.65, 0.45, 0.3  # The share of a rule's extractions that must be right, in turn.
INSTANCES = 80  # Those that are encoded as patterns for each bar.
MOST_STEPS = 12
SLACK = 0.75  # The share of the bar that a rule's confidence must reach in the end.

MOST_ADDED = 3
SAMPLE = 300  # Right, and wrong, extractions to compare.
SHORTLIST = 8
HOPELESS = 0.02  # A rule of less precision is discarded.

# The predicates of the elements that can mend each category of error.
REMEDIES = {
    "boundary": {
        *("first_token", "last_token", "token_before", "token_after", "token_count", "form"),
        *("starts_mention", "ends_mention", "starts_line", "ends_line", "mention_kind"),
    },
    "sense": {"isa", "entity_type"},
    "role": {"role", "link", "governor", "dependency"},
    "context": {"polarity", "tense", "predicate", "sentence_number", "line_opener"},
}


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


def correct(rule: FexRule, bench: Bench, bar: float) -> FexRule | None:
    """The rule, revised if need be until `bar` of its extractions are right, or else None."""
    for _ in range(MOST_ADDED):
        if not HOPELESS < bench.precision(rule.rows) < bar:
            break
        if (element := _distinguishing(rule, bench)) is None:
            break
        rule = bench.rule(rule.pattern | {element}, rule.common, rule.predecessors)
    return rule if bench.precision(rule.rows) >= bar else None


def _distinguishing(rule: FexRule, bench: Bench) -> int | None:
    """Of the elements that best tell right from wrong, those that suit the errors gain more."""
    elements, random = bench.elements, bench.verdicts.random
    covered = elements.unpack(rule.rows)
    weights = bench.weights[:, covered]
    chance = np.minimum(1, SAMPLE * (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0))
    drawn = random.random(len(covered)) < chance
    weights = weights[:, drawn] / chance[drawn]
    sums, total = elements.sums(covered[drawn], weights), weights.sum(axis=1)
    seen = np.flatnonzero(sums[0] + sums[1] > 0)
    sums, length = sums[:, seen], elements.length[seen]
    rest = np.maximum(total[:, None] - sums, 0)
    gains = [bench.score.gain(sums, length, total), bench.score.gain(rest, length + 2, total)]
    gain, options = np.concatenate(gains), np.concatenate([seen, ~seen])
    errors = bench.verdicts.errors(covered)
    worth = {
        int(options[n]): gain[n] * (1 + _suitability(elements.step(int(options[n])), errors))
        for n in _best(gain)
    }
    return max(worth, key=worth.__getitem__, default=None)


def _best(gain: Floats) -> Ids:
    good = np.flatnonzero(gain > gain.max(initial=0) / 2)
    return good[np.argsort(-gain[good], kind="stable")[:SHORTLIST]]


def _suitability(step: Step, errors: dict[str, float]) -> float:
    names = {link.literal.name for link in step.links}
    return sum(share for error, share in errors.items() if names & REMEDIES[error]) / 4


def merge(one: FexRule, other: FexRule, bench: Bench) -> FexRule:
    """What both sentences satisfy stays. Where they differ, a more general element may stand."""
    common, both = one.common & other.common, one.pattern | other.pattern
    rows = (one.rows | other.rows) & bench.good
    kept = {e for e in both if e in common or not rows & ~bench.elements.rows([e])}
    general = bench.by_place(common)
    places = {bench.elements.place(e) for e in both - kept if e >= 0}
    kept |= {general[place] for place in places if place in general}
    return bench.rule(kept, common, (one, other))


def similar_pairs(rules: Sequence[FexRule], bench: Bench) -> Iterator[tuple[FexRule, FexRule]]:
    """Each rule with the unpaired one whose sentences satisfy most of its pattern."""

    def fit(rule: FexRule, other: FexRule) -> float:
        return sum(bench.contribution[e] for e in sorted(rule.pattern & other.common))

    waiting = list(rules)
    while len(waiting) > 1:
        one = waiting.pop(0)
        other = max(waiting, key=lambda other: fit(one, other) + fit(other, one))
        waiting.remove(other)
        yield one, other


def relax(rule: FexRule, bench: Bench, bar: float) -> FexRule | None:
    """Remove or replace the one element that costs the most right extractions for what it saves."""
    elements, before = bench.elements, bench.right(rule.rows)
    general: dict[int, list[int]] = {}
    for element in bench.ranked(rule.common - rule.pattern):
        general.setdefault(elements.place(element), []).append(element)
    best, most = None, 0.0
    for element in sorted(rule.pattern):
        rest = rule.pattern - {element}
        rows = elements.rows(rest)
        if bench.right(rows) <= before:
            continue
        others = general.get(elements.place(element), [])[:3] if element >= 0 else []
        for added in [(), *((other,) for other in others)]:
            wider = rows & elements.rows(added)
            gained = bench.right(wider) - before
            worth = gained * min(1, bench.precision(wider) / bar) ** 4
            if worth > most:
                best, most = rest.union(added), worth
    return None if best is None else bench.rule(best, rule.common, (rule,))


def trimmed(rule: FexRule, bench: Bench) -> FexRule:
    """Without the elements that keep out next to no wrong extraction, the least telling first."""
    pattern, allowed = set(rule.pattern), bench.precision(rule.rows) - 0.01
    for element in reversed(bench.ranked(pattern)):
        if bench.precision(bench.elements.rows(pattern - {element})) >= allowed:
            pattern.remove(element)
    return bench.rule(pattern, rule.common, rule.predecessors)
