"""RAPIER: compress a base of most specific rules, by generalising random pairs of them.

Califf and Mooney, "Bottom-up relational learning of pattern matching rules for information
extraction" (2003).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import log2
from typing import NamedTuple

import numpy as np

from case_frames.facts.tables import WINDOW
from ilp.engine.bitsets import Bits, pack, tally
from ilp.learners.problem import Learned, SlotProblem
from ilp.learners.shared.windows import END, LAYOUT, START, Condition, Place, Windows
from ilp.models.rule_set import SPAN
from ilp.tasks.program import indicator
from prolog.terms import Compound, Term, Var, compound, conjunction

FEATURES = "word", "tag", "shape"  # A token has one value of each. Any other test is a class.
MOST_DISJUNCTS = 4
MOST_ITEMS = 3  # Pattern items at a filler's start. One list element covers all its tokens.
_NO_CLASSES = (*FEATURES, "lemma", "pos", "dependency")
_CHOICES = list(product([False, True], repeat=len(FEATURES) + 1))

Tests = frozenset[int]
_ANY = Tests()
PAIRS = 5  # For each attempt to compress.
BEAM = 6
PATIENCE = 15  # Consecutive failures to compress, after which learning stops.
LEAST_ACCURACY = 0.9
SIZE_COST = 0.01
ALTERNATIVE_COST = 2  # In fills, for each further word of a disjunction.
LEAST_COVERED = 2


class Constraints(NamedTuple):
    """For each feature, the values that a token may have. An empty set allows any."""

    values: tuple[Tests, ...]
    classes: Tests

    @property
    def size(self) -> int:
        return sum(map(len, self.values)) + bool(self.classes)


class Element(NamedTuple):
    """Constraints on the token at one depth or, after a list of wildcards, at any of several."""

    side: str
    depths: tuple[int, ...]  # Empty if the constraints hold of every token of the filler.
    constraints: Constraints


@dataclass(frozen=True)
class RapierRule:
    lengths: tuple[int, int]  # The fewest tokens of the filler, and the most.
    filler: tuple[Element, ...]
    context: tuple[Element, ...] = ()
    breaks: frozenset[Condition] = frozenset()

    @property
    def size(self) -> int:
        elements = (*self.filler, *self.context)
        return len(self.breaks) + sum(e.constraints.size + len(e.depths[1:]) for e in elements)

    @property
    def alternatives(self) -> int:
        """The number of words in its longest disjunction, minus one."""
        items = (each for each in (*self.filler, *self.context) if each.depths)
        return max(1, *(len(each.constraints.values[0]) for each in items)) - 1


class Patterns:
    """Rules over the candidates of one slot."""

    def __init__(self, windows: Windows) -> None:
        self.windows, self.candidates = windows, windows.problem.examples.candidates
        self._length = self.candidates.last - self.candidates.first + 1
        self._holds, self._fits = cache(self._element_bits), cache(self._length_bits)
        self._feature = cache(self._name)

    def most_specific(self, candidate: int) -> RapierRule:
        windows, length = self.windows, int(self._length[candidate])

        def item(place: Place) -> Element:
            token = windows.tokens(place)[candidate]
            return Element(place.side, (place.depth,), self._of_tokens([token]))

        inside = range(self.candidates.first[candidate], self.candidates.last[candidate] + 1)
        items = [*(Place(START, n) for n in range(min(length, MOST_ITEMS))), Place(END, 0)]
        outside = [Place(side, -n) for n in range(1, WINDOW + 1) for side in (START, END)]
        breaks = (windows.satisfied(candidate, Place(side, LAYOUT)) for side in (START, END))
        return RapierRule(
            (length, length),
            (*map(item, items), Element(START, (), self._of_tokens(inside))),
            tuple(map(item, outside)),
            frozenset(each for side in breaks for each in side),
        )

    def covered(self, rule: RapierRule) -> Bits:
        bits = self._fits(*rule.lengths) & self.windows.covered(rule.breaks)
        for element in (*rule.filler, *rule.context):
            bits &= self._holds(element)
        return bits

    def simplified(self, rule: RapierRule) -> RapierRule:
        """The rule without the filler's constraints that make no difference in training."""
        covered = self.covered(rule)
        for number, feature in product(reversed(range(len(rule.filler))), range(len(FEATURES))):
            element = rule.filler[number]
            values, filler = list(element.constraints.values), list(rule.filler)
            values[feature] = _ANY
            looser = Constraints(tuple(values), element.constraints.classes)
            filler[number] = element._replace(constraints=looser)
            other = replace(rule, filler=tuple(filler))
            if np.array_equal(self.covered(other), covered):
                rule = other
        return rule

    def goals(self, rule: RapierRule) -> tuple[Term, ...]:
        """Disjunctions come last: they are the only goals that no table of facts answers."""
        (least, most), length = rule.lengths, Var("Length")
        goals = [*self.windows.goals(rule.breaks)]
        if least == most:
            goals.append(compound("token_count", SPAN, least))
        else:
            goals += [compound("token_count", SPAN, length), compound("=<", length, most)]
            goals += [compound(">=", length, least)] if least > 1 else []
        choices: list[Term] = []
        for element in (*rule.context, *rule.filler):
            for goal in self._element_goals(element):
                (choices if indicator(goal) == ("memberchk", 2) else goals).append(goal)
        return tuple(dict.fromkeys([*goals, *choices]))

    def _of_tokens(self, tokens: Sequence[int]) -> Constraints:
        passed = [frozenset(self.windows.passed(token)) for token in tokens]
        some, common = _ANY.union(*passed), passed[0].intersection(*passed)
        values = (Tests(t for t in some if self._feature(t) == name) for name in FEATURES)
        classes = Tests(test for test in common if self._feature(test) not in _NO_CLASSES)
        return Constraints(tuple(values), classes)

    def _name(self, test: int) -> str:
        link = self.windows.chain(test, Var("Token"))[0]
        return "" if link.outputs else link.literal.name

    def _required(self, constraints: Constraints) -> list[list[int]]:
        """Disjunctions of tests that must all hold. Of the classes, only the rarest is tested."""
        rarest = sorted(constraints.classes, key=lambda t: (self.windows.frequency(t), -t))[:1]
        return [sorted(tests) for tests in (*constraints.values, rarest) if tests]

    def _length_bits(self, least: int, most: int) -> Bits:
        return pack((least <= self._length) & (self._length <= most))

    def _element_bits(self, element: Element) -> Bits:
        windows = self.windows
        if not (required := self._required(element.constraints)):
            return windows.covered(())
        fits = np.logical_and.reduce([windows.passing(tests) for tests in required])
        if not element.depths:
            misfits = np.concatenate([[0], np.cumsum(~fits)])
            return pack(misfits[self.candidates.last + 1] == misfits[self.candidates.first])
        places = (Place(element.side, depth) for depth in element.depths)
        return pack(np.logical_or.reduce([fits[windows.tokens(place)] for place in places]))

    def _element_goals(self, element: Element) -> Iterator[Term]:
        if not (required := self._required(element.constraints)):
            return
        if not element.depths:
            each = Var("Each")
            for tests in required:
                fails = (compound("\\+", conjunction(self._test(test, each))) for test in tests)
                yield compound("\\+", conjunction((compound("contains", SPAN, each), *fails)))
            return
        place = Place(element.side, element.depths[0])
        token = place.variable
        if len(element.depths) == 1:
            yield from place.path()
        else:
            near, far = -element.depths[0], -element.depths[-1]
            token, distance = Var(f"{token.name}to{far}"), Var(f"{token.name}to{far}At")
            name = "token_before" if element.side == START else "token_after"
            yield from [compound(name, SPAN, distance, token), compound("=<", distance, far)]
            yield from [compound(">=", distance, near)] if near > 1 else []
        for tests in required:
            if len(tests) == 1:
                yield from self._test(tests[0], token)
            else:
                name = self._feature(tests[0])
                value = Var(f"{token.name}{name.title()}")
                values = sorted((self._test(test, token)[0].args[1] for test in tests), key=str)
                yield compound(name, token, value)
                yield compound("memberchk", value, tuple(values))

    def _test(self, test: int, token: Var) -> tuple[Compound, ...]:
        return tuple(link.literal for link in self.windows.chain(test, token))


def generalised(one: Constraints, other: Constraints, keep: Sequence[bool]) -> Constraints:
    """Values that differ become a disjunction, and classes those in common, or else are dropped."""
    values = (
        a | b if a == b or (wanted and a and b and len(a | b) <= MOST_DISJUNCTS) else _ANY
        for a, b, wanted in zip(one.values, other.values, keep, strict=False)
    )
    return Constraints(tuple(values), one.classes & other.classes if keep[-1] else _ANY)


def filler_generalisations(one: RapierRule, other: RapierRule) -> list[RapierRule]:
    """Rules with no context: one for each choice of features to keep throughout the filler."""
    lengths = min(one.lengths[0], other.lengths[0]), max(one.lengths[1], other.lengths[1])
    theirs = {element[:2]: element.constraints for element in other.filler}
    shared = [(each, theirs[each[:2]]) for each in one.filler if each[:2] in theirs]
    rules = []
    for keep, breaks in product(_CHOICES, [frozenset(), one.breaks & other.breaks]):
        filler = (a._replace(constraints=generalised(a.constraints, b, keep)) for a, b in shared)
        rules.append(RapierRule(lengths, tuple(filler), (), breaks))
    return list(dict.fromkeys(rules))


def specialisations(
    rule: RapierRule, one: RapierRule, other: RapierRule, side: str, reach: int
) -> Iterator[RapierRule]:
    """The rule with one more element of context, from two items that are up to `reach` away."""
    taken = min((each.depths[-1] for each in rule.context if each.side == side), default=0)
    for a, b in product(one.context, other.context):
        near, far = max(a.depths + b.depths), min(a.depths + b.depths)
        if a.side == b.side == side and far == -reach and near < taken:
            options = (generalised(a.constraints, b.constraints, keep) for keep in _CHOICES)
            for constraints in dict.fromkeys(options):
                # After a list of wildcards, only a single word is selective enough.
                if constraints.size and (near == far or len(constraints.values[0]) == 1):
                    element = Element(side, tuple(range(near, far - 1, -1)), constraints)
                    yield replace(rule, context=(*rule.context, element))


class Rated(NamedTuple):
    value: float  # Lower is better: the information of its precision, plus a cost for its size.
    right: int
    wrong: int
    rule: RapierRule
    parents: tuple[RapierRule, RapierRule]


def rapier(problem: SlotProblem) -> list[Learned]:
    examples, patterns = problem.examples, Patterns(Windows(problem))
    signs = np.array([pack(examples.positive), pack(examples.negative)])
    seeds = map(patterns.most_specific, np.flatnonzero(examples.positive).tolist())
    base = {rule: patterns.covered(rule) & signs[0] for rule in seeds}
    failures = 0
    while failures < PATIENCE and len(base) > 1:
        rules = list(base)
        picks = (problem.random.choice(len(rules), 2, replace=False) for _ in range(PAIRS))
        best = _best_generalisation(patterns, [(rules[a], rules[b]) for a, b in picks], signs)
        failures += 1
        if best is not None:
            fills = patterns.covered(best.rule) & signs[0]
            rest = {rule: own for rule, own in base.items() if (own & ~fills).any()}
            if len(rest) + 1 < len(base):
                base, failures = rest | {best.rule: fills}, 0
    return _clauses(patterns, base, signs)


def _best_generalisation(
    patterns: Patterns, pairs: Sequence[tuple[RapierRule, RapierRule]], signs: Bits
) -> Rated | None:
    """Generalise the fillers, then add context outwards from them until a rule is accurate."""

    def best(
        rules: Iterable[tuple[RapierRule, tuple[RapierRule, RapierRule]]], beam: list[Rated]
    ) -> list[Rated]:
        distinct: dict[tuple[int, int], Rated] = {}
        rated = [_rated(patterns, rule, parents, signs) for rule, parents in rules]
        for each in sorted([*beam, *rated], key=lambda each: each.value):
            distinct.setdefault((each.right, each.wrong), each)
        return list(distinct.values())[:BEAM]

    beam = best(((rule, pair) for pair in pairs for rule in filler_generalisations(*pair)), [])
    for reach, side in product(range(1, WINDOW + 1), (START, END)):
        if not beam[0].wrong:
            break
        longer = (
            (rule, each.parents)
            for each in beam
            for rule in specialisations(each.rule, *each.parents, side, reach)
        )
        beam = best(longer, beam)
    beam = [each for each in beam if each.right > 1 + ALTERNATIVE_COST * each.rule.alternatives]
    accurate = (each for each in beam if each.right >= LEAST_ACCURACY * (each.right + each.wrong))
    return next(accurate, None)


def _rated(
    patterns: Patterns, rule: RapierRule, parents: tuple[RapierRule, RapierRule], signs: Bits
) -> Rated:
    right, wrong = tally(patterns.covered(rule) & signs).tolist()
    earned = max(0, right - ALTERNATIVE_COST * rule.alternatives)
    value = -log2((earned + 1) / (earned + wrong + 2)) + SIZE_COST * rule.size / max(right, 1)
    return Rated(value, right, wrong, rule, parents)


def _clauses(patterns: Patterns, rules: Iterable[RapierRule], signs: Bits) -> list[Learned]:
    counts = {rule: tally(patterns.covered(rule) & signs).tolist() for rule in rules}
    least = min(LEAST_COVERED, max(right for right, _ in counts.values()))
    clauses = []
    for rule, (right, wrong) in counts.items():
        if right >= least:
            goals = patterns.goals(patterns.simplified(rule))
            clauses.append(Learned(goals, "confidence", (right + 1) / (right + wrong + 2)))
    return sorted(clauses, key=lambda clause: -clause.strength)
