"""(LP)²: rules that insert a start tag or an end tag, each generalised from one example.

Ciravegna, "(LP)², rule induction for information extraction using linguistic constraints" (2003).
A rule that opens a slot is one of the slot's clauses, and calls the rules that can close it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ilp.engine.bitsets import Bits, pack, tally
from ilp.induction.scores import Information
from ilp.learners.problem import Learned, SlotProblem
from ilp.learners.shared.windows import END, START, Condition, Place, Windows, window
from ilp.models.rule_set import SPAN
from prolog.interning import Floats, Ids, Mask
from prolog.terms import Clause, Term, Var, compound, conjunction, substitute, variables

OUTSIDE, INSIDE = 4, 3  # The tokens of a seed's window, on each side of its tag.
BEST = 3  # The generalisations that are kept of each seed.
MOST_ERROR = 0.2
ERROR_COST = 3  # In matches, when generalisations are ranked.
LEAST_MATCHES = 3  # Fewer if the slot has under 40 fillers.
MOST_CONDITIONS = 4
BREADTH = 8  # The beam width: the patterns of each size that are extended.
SHIFTS = (-2, -1, 1, 2)
M = 2.0  # Of the m-estimate.

Pattern = frozenset[Condition]


@dataclass(frozen=True)
class TagRule:
    goals: tuple[Term, ...]
    covered: Mask  # The candidates at whose boundary it puts a tag.


def lp2(problem: SlotProblem) -> list[Learned]:
    windows, examples = Windows(problem), problem.examples
    best, tagged = {}, {}
    for side in START, END:
        right, wrong = windows.boundaries(side)
        patterns = induce(windows, side, right, wrong)
        best[side] = [r for each in patterns for r in corrected(windows, side, each, right, wrong)]
        tagged[side] = _any(best[side], windows.size)
    contextual = {}
    for side, opposite in (START, END), (END, START):
        unpaired = tagged[opposite] & ~tagged[side]
        right, wrong = unpaired & examples.positive, unpaired & examples.negative
        contextual[side] = [_rule(windows, each) for each in induce(windows, side, right, wrong)]
    end = _helper(problem, "end", best[END])
    close = _helper(problem, "contextual_end", contextual[END])
    pairs = [(rule, end) for rule in (*best[START], *contextual[START])]
    pairs += [(rule, close) for rule in best[START]]
    return sorted(_clauses(problem, pairs), key=lambda clause: -clause.strength)


def induce(windows: Windows, side: str, right: Mask, wrong: Mask) -> list[Pattern]:
    """Keep the best generalisations of a seed, remove the examples that they cover, and repeat."""
    patterns: dict[Pattern, None] = {}
    signs, uncovered = np.array([pack(right), pack(wrong)]), right.copy()
    least = min(LEAST_MATCHES, 1 + int(windows.problem.examples.positive.sum()) // 20)
    places = window(side, OUTSIDE, INSIDE)
    for seed in np.flatnonzero(right).tolist() if right.sum() >= least else ():
        if uncovered[seed]:
            initial = [each for place in places for each in windows.satisfied(seed, place)]
            for pattern in _generalisations(windows, initial, signs, least):
                patterns[pattern] = None
                uncovered &= ~windows.mask(pattern)
    return list(patterns)


def _generalisations(
    windows: Windows, initial: Sequence[Condition], signs: Bits, least: int
) -> list[Pattern]:
    """The best subsets of the seed's conditions: those with many matches and few errors."""
    used = signs.any(axis=0)
    holds = np.array([windows.holds(condition)[used] for condition in initial])
    parts, covers = [frozenset[int]()], signs[None, :, used]
    before = tally(covers[0]).astype(float)
    score = Information(before[0] / before.sum(), M, literal_cost=0)
    accepted: dict[tuple[int, int], frozenset[int]] = {}
    for _ in range(MOST_CONDITIONS):
        sums = np.array([_matches(covers[:, sign], holds) for sign in (0, 1)])
        good = (sums[0] >= least) & (sums[1] <= MOST_ERROR * sums.sum(axis=0))
        for part, added in np.argwhere(good).tolist():
            hits, errors = sums[:, part, added].tolist()
            accepted.setdefault((hits, errors), parts[part] | {added})
        gain = score.gain(sums.astype(float), np.zeros(()), before)
        narrower = sums[1] < tally(covers[:, 1])[:, None]
        promising = _distinct(gain, (sums[0] >= least) & narrower & (sums[1] > 0))
        if not promising:
            break
        covers = np.array([covers[part] & holds[added] for part, added in promising])
        parts = [parts[part] | {added} for part, added in promising]
    ranked = sorted(accepted, key=lambda counts: (ERROR_COST * counts[1] - counts[0], counts[1]))
    return [frozenset(initial[n] for n in accepted[counts]) for counts in ranked[:BEST]]


def _matches(covers: Bits, holds: Bits) -> Ids:
    used = covers.any(axis=0)
    return tally(covers[:, None, used] & holds[None, :, used])


def _distinct(gain: Floats, allowed: Mask) -> list[list[int]]:
    """The indices of the largest gains. Of equal gains, only the first is kept."""
    _, first = np.unique(-gain[allowed], return_index=True)
    places: list[list[int]] = np.argwhere(allowed)[first[:BREADTH]].tolist()
    return places


def _rule(windows: Windows, pattern: Pattern) -> TagRule:
    return TagRule(windows.goals(pattern), windows.mask(pattern))


def corrected(
    windows: Windows, side: str, pattern: Pattern, right: Mask, wrong: Mask
) -> list[TagRule]:
    """A tagging rule with exceptions for its misplaced tags, and correction rules to shift them."""
    rule, shifted = _rule(windows, pattern), []
    token, covered = windows.tokens(Place(side, 0)), rule.covered
    for shift in SHIFTS:
        target = windows.tokens(Place(side, shift))
        misplaced = covered & wrong & np.isin(target, token[right])
        for context in induce(windows, side, misplaced, covered & (right | wrong) & ~misplaced)[:1]:
            when = _rule(windows, pattern | context)
            extra = tuple(goal for goal in when.goals if goal not in rule.goals)
            exception = compound("\\+", conjunction(extra))
            rule = TagRule((*rule.goals, exception), rule.covered & ~when.covered)
            shifted.append(_shifted(windows, Place(side, shift), when))
    return [rule, *shifted]


def _shifted(windows: Windows, target: Place, when: TagRule) -> TagRule:
    """A correction rule: tag this boundary if `when` would tag that of a span at a fixed offset."""
    source = Place(target.side, -target.depth)
    names: dict[Var, Term] = {var: Var(f"Its{var.name}") for var in variables(when.goals)}
    names |= {SPAN: Var("Misplaced"), Place(target.side, 0).variable: source.variable}
    there = (substitute(goal, names) for goal in (*Place(target.side, 0).path(), *when.goals))
    goals = tuple(dict.fromkeys([*source.path(), *there]))
    covered = np.zeros(windows.size, bool)
    covered[windows.problem.matching(goals).example] = True
    return TagRule(goals, covered)


def _any(rules: Sequence[TagRule], size: int) -> Mask:
    tagged: Mask = np.logical_or.reduce([np.zeros(size, bool), *(rule.covered for rule in rules)])
    return tagged


@dataclass(frozen=True)
class _Helper:
    goal: Term
    clauses: tuple[Clause, ...]
    covered: Mask


def _helper(problem: SlotProblem, kind: str, rules: Sequence[TagRule]) -> _Helper:
    name = f"{kind}_of_{problem.examples.name}"
    while problem.database.program.prolog.defines(name, 1):
        name += "_again"
    head = compound(name, SPAN)
    clauses = tuple(Clause(head, rule.goals) for rule in rules)
    return _Helper(head, clauses, _any(rules, len(problem.examples.positive)))


def _clauses(problem: SlotProblem, pairs: Sequence[tuple[TagRule, _Helper]]) -> Iterator[Learned]:
    """A clause for each start rule and set of end rules, with the pair's training precision."""
    examples = problem.examples
    score = Information(float(examples.positive.mean()), M, literal_cost=0)
    for start, end in pairs:
        paired = start.covered & end.covered
        sums = np.array([examples.positive[paired].sum(), examples.negative[paired].sum()], float)
        if sums[0]:
            chance = float(score.precision(sums))
            yield Learned((*start.goals, end.goal), "confidence", chance, end.clauses)
