"""The strategies of the heuristic clause search: the default one, FOIL's and Progol's.

A strategy runs FOIL's loop (`foil_loop`) with its own scores and limits. Every clause that it
scores goes into a pool, from which description length chooses the theory (`selection`).
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from math import inf, log2

import numpy as np

from ilp.induction.foil_loop import SearchLimits, cover
from ilp.induction.problem import RelationalProblem
from ilp.induction.scores import Compression
from ilp.induction.separability import inseparable
from prolog.interning import Floats, Mask

STRICT = 4.0  # The cost of a covered negative, in positives, when the aim is a pure clause.
PURE = 100.0  # The same, when the aim is an exact theory.
# The cost of a negative and the width of the search, for each round.
ROUNDS = (
    (STRICT, SearchLimits(beam=2, steps=8)),
    (1.0, SearchLimits(beam=3, steps=8, lookahead=2)),
    (STRICT, SearchLimits(beam=5, steps=8, lookahead=6)),
    (1.5, SearchLimits(beam=8, steps=8, lookahead=12)),
)
# Further rounds, for a task that looks free of noise and is not yet solved.
PERSISTENT_ROUNDS = (
    (STRICT, SearchLimits(beam=16, steps=10, lookahead=30)),
    (STRICT, SearchLimits(beam=40, steps=10, lookahead=100)),
)
WIDTHS = 1, 4, 16  # Of the beam on interpretations, round by round.
NEGATIVE_COSTS = PURE, STRICT, 1.0  # For the three coverings of each of those rounds.
TIE_BREAK = 0.1  # The cost of a literal, in positives, at which one positive pays for a clause.
# A covering is only listing examples, and is cut short, once it has over this many literals and
# takes over this many times the bits of the best description so far.
SHORT_THEORY, SLACK = 60, 1.5
FEW_ERRORS = 0.03  # An error rate up to this suggests a missing clause rather than noise.
LOOKAHEAD_BUDGET = 400_000
FOIL_ACCURACY, FOIL_LITERAL_BITS = 0.8, 4
_MOST_CLAUSES = 100


def default(problem: RelationalProblem) -> Iterator[list[int]]:
    """Fill a pool by covering, and choose from it by description length.

    Each round uses a wider beam. It looks for one clause to replace several, for a replacement
    for each clause, and for clauses that cover the positives that the theory misses.
    """
    if problem.use_interpretations():
        yield from _on_interpretations(problem)
        return
    theory: list[int] = []
    ranks = set()
    for number, (negative_cost, limits) in enumerate(ROUNDS + PERSISTENT_ROUNDS):
        problem.set_lookahead_budget(LOOKAHEAD_BUDGET * max(1 + number, limits.lookahead // 2))
        theory = yield from _round(problem, theory, problem.score(negative_cost), limits)
        if problem.pool.errors(theory)[1] and _looks_solvable(problem, theory):
            theory = _purified(problem, theory, limits)
        yield theory
        if _is_settled(problem, theory):
            return
        ranks.add(problem.pool.rank(theory))
        # A theory with errors that two wider rounds did not improve is not worth the last one.
        is_stable = len(ranks) == 1 and bool(theory) and problem.pool.errors(theory)[1] > 0
        if number + 1 + is_stable >= len(ROUNDS) and not _looks_solvable(problem, theory):
            return


def _on_interpretations(problem: RelationalProblem) -> Iterator[list[int]]:
    """The same on interpretations, where searches are cheap enough to start each covering anew.

    It stops when a wider beam has not helped, but persists while an exact theory may exist.
    """
    pool, searches = problem.pool, [search for _, search in problem.interpretations]
    theory: list[int] = []
    most = inf if pool.mdl.noiseless else SHORT_THEORY
    for width in WIDTHS:
        before, limits, is_first = pool.rank(theory), SearchLimits(beam=width), width == WIDTHS[0]
        for negative_cost in NEGATIVE_COSTS:
            for search in searches:
                search.allow(1 / len(NEGATIVE_COSTS))
            score = replace(problem.score(negative_cost), literal_examples=TIE_BREAK)
            *_, fresh = theory, *_covering(problem, [], score, limits, most_literals=most)
            yield (theory := pool.best([theory, fresh]))
            is_exact = pool.errors(theory) == (0, 0)
            if not _is_settled(problem, theory) and (is_exact or not is_first):
                yield (theory := (yield from _round(problem, theory, score, limits, most)))
            if _is_settled(problem, theory):
                return
            if pool.errors(theory) == (0, 0):
                break
        wrong = pool.covered(theory) != problem.positive
        if all(search.is_spent for search in searches):
            return
        unimproved = pool.rank(theory) == before and width != WIDTHS[-1]
        if unimproved and (not wrong.any() or inseparable(problem, wrong)):
            return
        if not pool.mdl.noiseless:
            most = max(SHORT_THEORY, SLACK * pool.bits(theory) / pool.mdl.literal_bits)


def _is_settled(problem: RelationalProblem, theory: list[int]) -> bool:
    exact = problem.pool.errors(theory) == (0, 0)
    return exact and (len(theory) <= 1 or _is_convincing(problem, theory))


def _round(
    problem: RelationalProblem,
    theory: list[int],
    score: Compression,
    limits: SearchLimits,
    most_literals: float = inf,
) -> Generator[list[int], None, list[int]]:
    pool = problem.pool
    problem.sample_examples(pool.covered(theory) != problem.positive)
    if len(theory) > 1:
        problem.best_clause(problem.positive, score, limits)
    for clause in theory:
        others = pool.covered([other for other in theory if other != clause])
        problem.best_clause(problem.positive & ~others, score, limits)
    extended = theory = pool.best([theory])
    for extended in _covering(problem, theory, score, limits, most_literals=most_literals):
        if pool.rank(extended) < pool.rank(theory):
            yield extended
    return pool.best([theory, extended])


def _purified(problem: RelationalProblem, theory: list[int], limits: SearchLimits) -> list[int]:
    """Try to replace the clauses that cover negatives, each by as many pure ones as it takes."""
    pool = problem.pool
    pure = [clause for clause in theory if pool.errors([clause])[1] == pool.errors([])[1]]
    found = _covering(problem, pure, problem.score(PURE), limits, most_literals=pool.mdl.positives)
    *_, pure = pure, *found
    return pool.best([theory, pure])


def _looks_solvable(problem: RelationalProblem, theory: list[int]) -> bool:
    """True if the errors do not look like noise: they are few, or all uncovered positives.

    A recursive task keeps its time for the search of recursive programs.
    """
    missed, wrong = problem.pool.errors(theory)
    if problem.task.may_recur or problem.mdl.noisy or problem.mdl.unlabelled or missed + wrong < 2:
        return False
    return wrong == 0 or missed + wrong <= FEW_ERRORS * len(problem.positive)


def _is_convincing(problem: RelationalProblem, theory: list[int]) -> bool:
    """True if the theory without any one clause misses two positives for each of its literals."""
    pool = problem.pool
    alone = (pool.errors([other for other in theory if other != n])[0] for n in theory)
    return all(missed >= 2 * pool.sizes[n] for n, missed in zip(theory, alone, strict=True))


def foil(problem: RelationalProblem) -> Iterator[list[int]]:
    """Quinlan's FOIL: greedy clauses of at least 80% accuracy, each shorter than a list of the
    examples that it covers."""
    pool, labelled = problem.pool, not problem.mdl.unlabelled
    score = problem.score(STRICT)
    score = replace(score, min_precision=max(score.min_precision, FOIL_ACCURACY * labelled))
    problem.sample_examples(np.zeros(len(problem.positive), bool))
    before = pool.errors([])[0]
    for theory in _covering(problem, [], score, SearchLimits(beam=1, steps=10)):
        covered, before = before - pool.errors(theory)[0], pool.errors(theory)[0]
        listing = (covered + 1) * log2(len(problem.positive))
        body = FOIL_LITERAL_BITS * (pool.sizes[theory[-1]] - 1)
        if body > listing or _too_many(problem, theory):
            return
        yield theory


def bottom(problem: RelationalProblem) -> Iterator[list[int]]:
    """Progol's and Aleph's covering: the most compressive clause that generalises the bottom
    clause of the first uncovered example. Only literals that hold for that seed are tried."""
    problem.sample_examples(np.zeros(len(problem.positive), bool))
    score, limits = problem.score(1.0), SearchLimits(beam=8, steps=8)
    score = replace(score, literal_examples=1.0, negative_cost=2 * score.negative_cost)
    for theory in _covering(problem, [], score, limits, seeded=True):
        if _too_many(problem, theory):
            return
        yield theory


def _too_many(problem: RelationalProblem, theory: list[int]) -> bool:
    return len(theory) > (problem.task.bias.max_clauses or _MOST_CLAUSES)


def _covering(
    problem: RelationalProblem,
    theory: list[int],
    score: Compression,
    limits: SearchLimits,
    seeded: bool = False,
    most_literals: float = inf,
) -> Iterator[list[int]]:
    """The theory after each clause that is added for the positives still uncovered."""

    def learn_clause(left: Floats) -> tuple[int | None, Mask]:
        found = problem.best_clause(left[0] > 0, score, limits, seeded)
        if found[0] is None and not (limits.lookahead or problem.interpretations):
            problem.set_lookahead_budget(LOOKAHEAD_BUDGET)
            return problem.best_clause(left[0] > 0, score, replace(limits, lookahead=3), seeded)
        return found

    weights = np.array([problem.positive & ~problem.pool.covered(theory), ~problem.positive], float)
    for clause in cover(learn_clause, weights, _MOST_CLAUSES - len(theory), inf if seeded else 0):
        yield (theory := [*theory, clause])
        if problem.pool.size(theory) > most_literals:
            return


# Each yields better and better theories, as the numbers of clauses in the pool.
STRATEGIES: dict[str, Callable[[RelationalProblem], Iterator[list[int]]]] = {
    "default": default,
    "foil": foil,
    "bottom": bottom,
}
