"""RAPIER: compress a base of most specific rules, by generalising random pairs of them.

Califf and Mooney, "Bottom-up relational learning of pattern matching rules for information
extraction" (2003).
"""

from collections.abc import Iterable, Sequence
from itertools import product
from math import log2
from typing import NamedTuple

import numpy as np

from case_frames.span_facts import WINDOW
from ilp.induction.bitsets import Bits, pack, tally
from ilp.learners.problem import Learned, Problem
from ilp.learners.rapier_rules import Patterns, RapierRule, filler_generalisations, specialisations
from ilp.learners.windows import END, START, Windows

PAIRS = 5  # For each attempt to compress.
BEAM = 6
PATIENCE = 15  # Failures to compress, one after another.
LEAST_ACCURACY = 0.9
SIZE_COST = 0.01
ALTERNATIVE_COST = 2  # In fills, for each further word of a disjunction.
LEAST_COVERED = 2


class Rated(NamedTuple):
    value: float  # The bits that it takes to tell its right fills from its wrong, and its size.
    right: int
    wrong: int
    rule: RapierRule
    parents: tuple[RapierRule, RapierRule]


def rapier(problem: Problem) -> list[Learned]:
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
    clauses = [
        Learned(
            patterns.goals(patterns.simplified(rule)),
            "confidence",
            (right + 1) / (right + wrong + 2),
        )
        for rule, (right, wrong) in counts.items()
        if right >= least
    ]
    return sorted(clauses, key=lambda clause: -clause.strength)
