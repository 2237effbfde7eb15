"""WHISK: a pattern grown from each filler that no earlier pattern extracts.

Soderland, "Learning information extraction rules for semi-structured and free text" (1999).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ilp.engine.bindings import match
from ilp.induction.clauses import Link, Step, Steps, goals
from ilp.induction.foil_loop import Search, SearchLimits, prune
from ilp.induction.refinement.chains import Chains
from ilp.induction.scores import Information
from ilp.learners.problem import Learned, TupleProblem, by_confidence
from ilp.tasks.modes import mode
from prolog.interning import Floats
from prolog.terms import Term, Var, compound

MOST_SEEDS = 400
GROWTH = SearchLimits(beam=1, steps=6, sample=3000)
MOST_ERROR = 0.5  # A rule is kept if its Laplacian error is below this.
TERM_COST = 1e-4  # Of terms that do equally well, the simplest is taken.

# A term is a word or a class of words, a line break or, in free text, a field of a clause.
_NOT_TERMS = (
    "pos tag dependency lemma alias main_mention mention_count tense polarity indented "
    "first_occurrence occurrences line_number sentence_number paragraph_number token_count "
    "opener_below crosses_sentence crosses_paragraph path path_length path_step"
)
_VALUE = Var("Value")


@dataclass(frozen=True)
class Laplacian(Information):
    """One minus the expected error (e + 1) / (n + 1), of n extractions with e errors."""

    def precision(self, sums: Floats) -> Floats:
        estimate: Floats = sums[0] / (sums[0] + sums[1] + 1)
        return estimate

    def gain(self, sums: Floats, length: Floats, before: Floats) -> Floats:
        return self.value(sums, length) - self.value(before, 0)


def whisk(problem: TupleProblem) -> list[Learned]:
    chains, rows, count = problem.without(_NOT_TERMS.split()).sample()
    search = Search(chains, problem.random)
    positive, group = problem.examples.positive[rows], problem.examples.group[rows]
    weights, score = np.array([positive, ~positive]) * count, Laplacian(0, 1, TERM_COST)
    rules: dict[bytes, tuple[Steps, float]] = {}
    waiting = positive.copy()
    for _ in range(MOST_SEEDS):
        if not waiting.any():
            break
        seed = int(problem.random.choice(np.flatnonzero(waiting)))
        base = _anchored(search, chains, seed, weights)
        # Add the seed's terms one at a time, while the expected error falls.
        matched = match(problem.database, chains.examples, goals(base), chains.types)
        terms = replace(chains, examples=matched, negation=False)
        found = Search(terms, problem.random).clauses(weights, score, GROWTH, seed)
        steps = prune(search, (*base, *found[0].clause.steps) if found else base, weights, score)
        covered = search.bindings(steps).example
        confidence = float(score.precision(weights[:, covered].sum(axis=1)))
        waiting[seed] = False
        if 1 - confidence < MOST_ERROR:
            rules.setdefault(covered.tobytes(), (steps, confidence))
            waiting &= ~np.isin(group, group[covered[positive[covered]]])
    return by_confidence(rules.values(), problem)


def _anchored(search: Search, chains: Chains, seed: int, weights: Floats) -> Steps:
    """The base rule: anchor each slot on its own terms or its neighbours, whichever covers more."""
    steps: Steps = ()
    for span in (var for var, kind in chains.types.items() if kind == "span"):
        inside = tuple(_term(chains, seed, [], "form", span))
        outside = tuple(_neighbours(chains, seed, span))
        bases = [(*steps, *anchor) for anchor in (inside, outside) if anchor] or [steps]
        steps = max(bases, key=lambda base: weights[0, search.bindings(base).example].sum())
    return steps


def _neighbours(chains: Chains, seed: int, span: Var) -> Iterator[Step]:
    for side in "token_before", "token_after":
        token, declared = next(chains.fresh), mode(side, "+span", 1, "-token", determinate=True)
        link = Link(declared, compound(side, span, 1, token), {token: "token"})
        yield from _term(chains, seed, [link], "word", token)


def _term(chains: Chains, seed: int, path: Sequence[Link], name: str, of: Var) -> Iterator[Step]:
    """The test that a feature has the same value as in the seed, if the seed has one."""
    database = chains.space.database
    body: list[Term] = [*(link.literal for link in path), compound(name, of, _VALUE)]
    found = match(database, chains.examples.take(np.array([seed])), body, [_VALUE])
    for value in found.columns[_VALUE][:1]:
        literal = compound(name, of, database.symbols.terms[value])
        yield Step((*path, Link(mode(name, "+any", f"#{name}"), literal, {})))
