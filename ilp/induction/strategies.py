"""Ways to learn a theory. Each yields better and better ones, as numbers of clauses in the pool."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from math import inf, log2

import numpy as np

from ilp.induction.covering import cover
from ilp.induction.problem import Problem
from ilp.induction.scores import Compression
from ilp.induction.search import Limits
from prolog.interning import Floats, Mask

STRICT = 4.0  # The cost of a covered negative, in positives, when the aim is a pure clause.
# The cost of a negative and the width of the search, for each round.
ROUNDS = (
    (STRICT, Limits(beam=2, steps=8)),
    (1.0, Limits(beam=3, steps=8, explorers=2)),
    (STRICT, Limits(beam=5, steps=8, explorers=6)),
    (1.5, Limits(beam=8, steps=8, explorers=12)),
)
# Further rounds, for a task that looks free of noise and is not yet solved.
PERSISTENT_ROUNDS = (
    (STRICT, Limits(beam=16, steps=10, explorers=30)),
    (STRICT, Limits(beam=40, steps=10, explorers=100)),
)
FEW_ERRORS = 0.03  # A share of the examples that is more likely a gap in the theory than noise.
ALLOWANCE = 400_000
FOIL_ACCURACY, FOIL_LITERAL_BITS = 0.8, 4
_MOST_CLAUSES = 100


def default(problem: Problem) -> Iterator[list[int]]:
    """Fill a pool by covering, and choose from it by description length.

    Each further round searches more widely: for the positives that the theory misses, and for a
    replacement for each of its clauses, and for one clause to replace several.
    """
    pool = problem.pool
    theory: list[int] = []
    for number, (negative_cost, limits) in enumerate(ROUNDS + PERSISTENT_ROUNDS):
        problem.allow(ALLOWANCE * max(1 + number, limits.explorers // 2))
        theory = yield from _round(problem, theory, problem.score(negative_cost), limits)
        yield theory
        if pool.errors(theory) == (0, 0) and (len(theory) <= 1 or _is_convincing(problem, theory)):
            return
        if number + 1 >= len(ROUNDS) and not _looks_solvable(problem, theory):
            return


def _round(
    problem: Problem, theory: list[int], score: Compression, limits: Limits
) -> Generator[list[int], None, list[int]]:
    pool = problem.pool
    problem.look_at(pool.covered(theory) != problem.positive)
    if len(theory) > 1:
        problem.best_clause(problem.positive, score, limits)
    for clause in theory:
        others = pool.covered([other for other in theory if other != clause])
        problem.best_clause(problem.positive & ~others, score, limits)
    extended = theory = pool.best([theory])
    for extended in _covering(problem, theory, score, limits):
        if pool.bits(extended) < pool.bits(theory):
            yield extended
    return pool.best([theory, extended])


def _looks_solvable(problem: Problem, theory: list[int]) -> bool:
    """True if several errors remain, and they are few or all of one kind, which noise seldom is.

    A recursive task keeps its time for the search of recursive programs.
    """
    missed, wrong = problem.pool.errors(theory)
    if problem.may_recur or problem.code.noisy or problem.code.unlabelled or missed + wrong < 2:
        return False
    return wrong == 0 or missed + wrong <= FEW_ERRORS * len(problem.positive)


def _is_convincing(problem: Problem, theory: list[int]) -> bool:
    """True if each clause pays for itself many times, so that none is a patch on another."""
    pool = problem.pool
    alone = (pool.errors([other for other in theory if other != n])[0] for n in theory)
    return all(missed >= 2 * pool.sizes[n] for n, missed in zip(theory, alone, strict=True))


def foil(problem: Problem) -> Iterator[list[int]]:
    """Quinlan's FOIL: greedy clauses of at least 80% accuracy, each shorter than a list of the
    examples that it covers."""
    pool, labelled = problem.pool, not problem.code.unlabelled
    score = problem.score(STRICT)
    score = replace(score, min_precision=max(score.min_precision, FOIL_ACCURACY * labelled))
    problem.look_at(np.zeros(len(problem.positive), bool))
    before = pool.errors([])[0]
    for theory in _covering(problem, [], score, Limits(beam=1, steps=10)):
        covered, before = before - pool.errors(theory)[0], pool.errors(theory)[0]
        listing = (covered + 1) * log2(len(problem.positive))
        body = FOIL_LITERAL_BITS * (pool.sizes[theory[-1]] - 1)
        if body > listing or _too_many(problem, theory):
            return
        yield theory


def bottom(problem: Problem) -> Iterator[list[int]]:
    """Progol's and Aleph's covering: the most compressive clause that generalises the bottom
    clause of the first uncovered example. Only literals that hold for that seed are tried."""
    problem.look_at(np.zeros(len(problem.positive), bool))
    score, limits = problem.score(1.0), Limits(beam=8, steps=8)
    score = replace(score, literal_examples=1.0, negative_cost=2 * score.negative_cost)
    for theory in _covering(problem, [], score, limits, seeded=True):
        if _too_many(problem, theory):
            return
        yield theory


def _too_many(problem: Problem, theory: list[int]) -> bool:
    return len(theory) > (problem.task.bias.max_clauses or _MOST_CLAUSES)


def _covering(
    problem: Problem, theory: list[int], score: Compression, limits: Limits, seeded: bool = False
) -> Iterator[list[int]]:
    """The theory after each clause that is added for the positives still uncovered."""

    def learn_clause(left: Floats) -> tuple[int | None, Mask]:
        found = problem.best_clause(left[0] > 0, score, limits, seeded)
        if found[0] is None and not limits.explorers:
            problem.allow(ALLOWANCE)
            return problem.best_clause(left[0] > 0, score, replace(limits, explorers=3), seeded)
        return found

    weights = np.array([problem.positive & ~problem.pool.covered(theory), ~problem.positive], float)
    for clause in cover(learn_clause, weights, _MOST_CLAUSES - len(theory), inf if seeded else 0):
        yield (theory := [*theory, clause])


STRATEGIES: dict[str, Callable[[Problem], Iterator[list[int]]]] = {
    "default": default,
    "foil": foil,
    "bottom": bottom,
}
