"""FEx's main loop and its operators.

It generates, verifies, corrects and generalises rules until they are precise and complete enough.
Correction adds an element that the right extractions share, or negates one that the wrong ones do.
Generalisation merges two rules, relaxes one, or makes its syntactic variants.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from case_frames.facts.tables import WINDOW
from case_frames.graphs import END, START, Graphs
from ilp.induction.clauses import Step
from ilp.learners.fex.rules import FexRule, Scorer, chain, extractions
from ilp.models.rule_set import SPAN
from prolog.interning import Floats, Ids
from prolog.support.grouping import grouped
from prolog.terms import Compound, Var

USUAL = 0.1  # The share of the edges out of a node that a usual one has.
_FUNCTION_WORDS = "/det", "/aux", "/part"
_TOKEN = Var("token")
_SIDES = "token_before", "token_after"

Arrangement = tuple[str, tuple[str, ...]]  # A side, and the tags from the filler to the trigger.

PRECISIONS = 0.85, 0.65, 0.45, 0.3  # The target precision of a rule, for each pass in turn.
INSTANCES = 80  # The instances that are encoded as patterns in each pass.
MOST_STEPS = 12
SLACK = 0.75  # The share of the target precision that a rule's final confidence must reach.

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
    scorer: Scorer
    syntax: "SyntacticVariants"
    precision: float
    recall: float
    described: Sequence[FexRule] = ()
    accepted: list[FexRule] = field(default_factory=list)
    final: set[FexRule] = field(default_factory=set)  # Rules that were generalised in this pass.

    def run(self) -> list[FexRule]:
        """While recall is too low, learn the missed instances with a lower target precision."""
        for target in max(PRECISIONS[0], self.precision), *PRECISIONS[1:]:
            self.final.clear()
            self.verify(())
            rules = self.corrected([*self.described, *self.generate()], target)
            for _ in range(MOST_STEPS):
                general = self.generalise(rules, target)
                self.verify([*rules, *general])
                rules = self.needed([*self.corrected(rules, target), *self.upheld(general, target)])
                if not general:
                    break
            self.accept(rules, target)
            if self.recall_reached >= self.recall and not self.scorer.verdicts.may_ask:
                break
        return self.accepted

    @property
    def recall_reached(self) -> float:
        return self.scorer.distinct(extractions(self.accepted)) / self.scorer.expected

    def generate(self) -> list[FexRule]:
        """A rule for each of some instances that are still missed. Verified ones come first."""
        scorer = self.scorer
        missed = scorer.verdicts.random.permutation(
            scorer.elements.unpack(scorer.uncovered(self.accepted))
        )
        rows = sorted(missed.tolist(), key=lambda row: -scorer.weights[0, row])
        return [scorer.encode(row) for row in rows[:INSTANCES]]

    def verify(self, rules: Iterable[FexRule]) -> None:
        scorer = self.scorer
        if scorer.verdicts.may_ask:
            scorer.verdicts.verify(scorer.priority([*self.described, *self.accepted, *rules]))
            scorer.recount()

    def corrected(self, rules: Iterable[FexRule], target: float) -> list[FexRule]:
        revised = (correct(rule, self.scorer, target) for rule in dict.fromkeys(rules))
        return [rule for rule in revised if rule is not None]

    def generalise(self, rules: Sequence[FexRule], target: float) -> list[FexRule]:
        """The generalisations of those rules that have not yet been generalised."""
        scorer, fresh = self.scorer, [rule for rule in rules if rule not in self.final]
        self.final.update(fresh)
        merged = [merge(one, other, scorer) for one, other in similar_pairs(fresh, scorer)]
        relaxed = [general for rule in fresh if (general := relax(rule, scorer, target))]
        variants = [variant for rule in fresh for variant in self.syntax.variants(rule, scorer)]
        return [*merged, *relaxed, *variants]

    def upheld(self, general: Iterable[FexRule], target: float) -> list[FexRule]:
        """The generalisations that, once corrected, extract more than each predecessor."""
        right = self.scorer.right
        return [
            replace(trimmed(rule, self.scorer), predecessors=())
            for rule in self.corrected(general, target)
            if all(right(rule.rows) > right(earlier.rows) for earlier in rule.predecessors)
        ]

    def needed(self, rules: Iterable[FexRule]) -> list[FexRule]:
        """Drop the rules that add no right extraction to stronger ones.

        An upheld generalisation thus replaces its predecessors.
        """
        scorer, kept = self.scorer, []
        missed = scorer.uncovered(self.accepted)
        gain = {r: scorer.right(r.rows & missed) * scorer.precision(r.rows) for r in rules}
        for rule in sorted(gain, key=lambda rule: (-gain[rule], len(rule.pattern))):
            if rule.rows & missed:
                kept.append(rule)
                missed &= ~rule.rows
        return kept

    def accept(self, rules: Iterable[FexRule], target: float) -> None:
        """Accept each well-supported rule that keeps the whole set precise enough."""
        scorer = self.scorer
        for rule in (trimmed(rule, scorer) for rule in rules):
            if (
                scorer.confidence(rule.rows) >= SLACK * target
                and scorer.distinct(rule.rows & scorer.uncovered(self.accepted))
                >= scorer.least_support
                and scorer.precision(extractions([*self.accepted, rule])) >= self.precision
            ):
                self.accepted.append(rule)


def correct(rule: FexRule, scorer: Scorer, target: float) -> FexRule | None:
    """The rule, specialised if need be until it reaches the target precision, or else None."""
    for _ in range(MOST_ADDED):
        if not HOPELESS < scorer.precision(rule.rows) < target:
            break
        if (element := _distinguishing(rule, scorer)) is None:
            break
        rule = scorer.rule(rule.pattern | {element}, rule.common, rule.predecessors)
    return rule if scorer.precision(rule.rows) >= target else None


def _distinguishing(rule: FexRule, scorer: Scorer) -> int | None:
    """The element that best separates right from wrong, favouring those that suit the errors."""
    elements, random = scorer.elements, scorer.verdicts.random
    covered = elements.unpack(rule.rows)
    weights = scorer.weights[:, covered]
    chance = np.minimum(1, SAMPLE * (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0))
    drawn = random.random(len(covered)) < chance
    weights = weights[:, drawn] / chance[drawn]
    sums, total = elements.sums(covered[drawn], weights), weights.sum(axis=1)
    seen = np.flatnonzero(sums[0] + sums[1] > 0)
    sums, length = sums[:, seen], elements.length[seen]
    rest = np.maximum(total[:, None] - sums, 0)
    gains = [scorer.score.gain(sums, length, total), scorer.score.gain(rest, length + 2, total)]
    gain, options = np.concatenate(gains), np.concatenate([seen, ~seen])
    errors = scorer.verdicts.errors(covered)
    worth = {
        int(options[n]): gain[n] * (1 + _suitability(elements.step(int(options[n])), errors))
        for n in _best(gain)
    }
    return max(worth, key=worth.__getitem__, default=None)


def _best(gain: Floats) -> Ids:
    good = np.flatnonzero(gain > gain.max(initial=0) / 2)
    return good[np.argsort(-gain[good], kind="stable")[:SHORTLIST]]


def _suitability(step: Step, errors: dict[str, float]) -> float:
    """A bonus for an element whose predicates can mend the commonest categories of error."""
    names = {link.literal.name for link in step.links}
    return sum(share for error, share in errors.items() if names & REMEDIES[error]) / 4


def merge(one: FexRule, other: FexRule, scorer: Scorer) -> FexRule:
    """Keep the elements that both rules satisfy. Where they differ, use a more general one."""
    common, both = one.common & other.common, one.pattern | other.pattern
    rows = (one.rows | other.rows) & scorer.good
    kept = {e for e in both if e in common or not rows & ~scorer.elements.rows([e])}
    general = scorer.by_place(common)
    places = {scorer.elements.place(e) for e in both - kept if e >= 0}
    kept |= {general[place] for place in places if place in general}
    return scorer.rule(kept, common, (one, other))


def similar_pairs(rules: Sequence[FexRule], scorer: Scorer) -> Iterator[tuple[FexRule, FexRule]]:
    """Each rule with the unpaired one whose sentences satisfy most of its pattern."""

    def fit(rule: FexRule, other: FexRule) -> float:
        return sum(scorer.contribution[e] for e in sorted(rule.pattern & other.common))

    waiting = list(rules)
    while len(waiting) > 1:
        one = waiting.pop(0)
        other = max(waiting, key=lambda other: fit(one, other) + fit(other, one))
        waiting.remove(other)
        yield one, other


def relax(rule: FexRule, scorer: Scorer, target: float) -> FexRule | None:
    """Remove or replace the one element that costs the most right extractions for what it saves."""
    elements, before = scorer.elements, scorer.right(rule.rows)
    general = grouped((elements.place(e), e) for e in scorer.ranked(rule.common - rule.pattern))
    best, most = None, 0.0
    for element in sorted(rule.pattern):
        rest = rule.pattern - {element}
        rows = elements.rows(rest)
        if scorer.right(rows) <= before:
            continue
        others = general.get(elements.place(element), [])[:3] if element >= 0 else []
        for added in [(), *((other,) for other in others)]:
            wider = rows & elements.rows(added)
            gained = scorer.right(wider) - before
            worth = gained * min(1, scorer.precision(wider) / target) ** 4
            if worth > most:
                best, most = rest.union(added), worth
    return None if best is None else scorer.rule(best, rule.common, (rule,))


def trimmed(rule: FexRule, scorer: Scorer) -> FexRule:
    """The rule without elements that exclude almost no errors, the least informative first."""
    pattern, allowed = set(rule.pattern), scorer.precision(rule.rows) - 0.01
    for element in reversed(scorer.ranked(pattern)):
        if scorer.precision(scorer.elements.rows(pattern - {element})) >= allowed:
            pattern.remove(element)
    return scorer.rule(pattern, rule.common, rule.predecessors)


class SyntacticVariants:
    """Syntactic variants: a pattern's trigger word, in the other places that the corpus allows.

    Each path in the graph of constituents between the trigger's constituent and a noun group gives
    an arrangement: "bought X" gives "bought by X" and "X bought". The graph of words adds what may
    open a constituent: "bought the X" and "X was bought".
    """

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.arrangements = cache(self._arrangements)

    def variants(self, rule: FexRule, scorer: Scorer) -> Iterator[FexRule]:
        """The variants that would extract a right candidate which the rule does not."""
        elements = scorer.elements
        links = {e: elements.step(e).links for e in sorted(rule.pattern)}
        near = {e for e in links if links[e][0].literal.name in _SIDES}
        rest = rule.pattern - near
        missed = elements.rows(rest) & scorer.good & ~rule.rows
        for element in sorted(near) if missed else ():
            test = elements.test(element)
            if element < 0 or test.name not in ("word", "lemma"):
                continue
            for arrangement in self.arrangements(str(test.args[1])):
                placed = map(elements.add, _arranged(test, *arrangement))
                variant = scorer.rule([*rest, *placed], rule.common)
                if variant.rows & missed:
                    yield variant

    def _arrangements(self, trigger: str) -> list[Arrangement]:
        """There are none unless the trigger heads a noun group or a verb group."""
        if (kind := self.graphs.kinds.get(trigger)) not in ("np", "vp"):
            return []
        ahead = [(*tags, *lead) for tags in self._between(kind, "np") for lead in self._leads("np")]
        behind = [
            (*tags, *lead) for tags in self._between("np", kind) for lead in self._leads(kind)
        ]
        sides = [(_SIDES[0], tags[::-1]) for tags in ahead] + [(_SIDES[1], t) for t in behind]
        return [(side, tags) for side, tags in sides if len(tags) < WINDOW]

    def _leads(self, kind: str) -> list[tuple[str, ...]]:
        """Nothing, or a function word that usually opens such a constituent."""
        graph = self.graphs.words
        opening = {n: e["count"] for n, e in graph[START].items() if n.startswith(f"{kind}/")}
        usual = (node for node, count in opening.items() if count >= USUAL * sum(opening.values()))
        return [(), *((n.partition("/")[2],) for n in usual if n.endswith(_FUNCTION_WORDS))]

    def _between(self, start: str, end: str) -> list[tuple[str, ...]]:
        """For each usual path through constituents of one word, their parts of speech."""
        graph, found = self.graphs.constituents, []
        paths: list[tuple[str, tuple[str, ...]]] = [(start, ())] if start in graph else []
        for kind, tags in paths:  # Grows as it is read.
            for following, edge in graph[kind].items():
                if edge["count"] >= USUAL * graph.out_degree(kind, weight="count"):
                    if following == end:
                        found.append(tags)
                    elif following != END and len(tags) + 1 < WINDOW:
                        paths.append((following, (*tags, self._usual_tag(following))))
        return found

    def _usual_tag(self, kind: str) -> str:
        """The part of speech that most often ends a constituent."""
        ends = self.graphs.words.pred[END]
        own = (node for node in ends if node.startswith(f"{kind}/"))
        return max(own, key=lambda node: ends[node]["count"]).partition("/")[2]


def _arranged(trigger: Compound, side: str, tags: tuple[str, ...]) -> Iterator[Step]:
    tests = [*(("pos", tag) for tag in tags), (trigger.name, trigger.args[1])]
    for distance, (name, value) in enumerate(tests, 1):
        yield chain((side, SPAN, distance, _TOKEN), (name, _TOKEN, value))
