"""SRV: top-down covering of text fragments, in a language of five kinds of literal.

Freitag, "Machine learning for information extraction in informal domains" (2000).

    length      token_count(X, N), N =< 3
    some        contains(X, T), next_token(T, Word), word(Word, at)
    every       \\+ (contains(X, Each), \\+ shape(Each, 'Xx'))
    position    first_token(X, T)
    relpos      contains(X, A), contains(X, B), next_token(A, B)
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.induction.clauses import PartialClause, Steps
from ilp.induction.foil_loop import Search, SearchLimits, cover
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.induction.scores import Information
from ilp.learners.problem import HEAD, Learned, SlotProblem, by_confidence
from ilp.models.features.modes import FRAME_MODES, LOOKAHEAD, TOKEN_MODES
from ilp.models.rule_set import SPAN
from ilp.tasks.modes import Argument, Mode, mode
from prolog.interning import Floats, Ids, Mask
from prolog.terms import Var, compound, conjunction

FOLDS = 3
MOST_RULES = 15  # In each fold.
GROWTH = SearchLimits(beam=1, steps=6, sample=1500)
LEAST_COVERED = 2
M = 2.0  # Of the m-estimate.
_FRAGMENT = ("token_count", "=<", ">", "first_token", "last_token", "starts_line", "ends_line")
_EACH, _VALUE = Var("Each"), Var("Value")


def srv(problem: SlotProblem) -> list[Learned]:
    """The rules of every fold, each with its accuracy on the documents that it did not see."""
    examples = problem.examples
    rows = np.flatnonzero(examples.positive | examples.negative)
    positive, fragments = examples.positive[rows], examples.candidates.ids[rows]
    language, weights = _Language(problem), np.array([positive, ~positive], float)
    language.admit("span", fragments, positive / min(LEAST_COVERED, int(positive.sum())))
    search = Search(Chains(language, Bindings.of({SPAN: fragments}), HEAD), problem.random)
    document = problem.facts.tokens.document[examples.candidates.first[rows]]
    score = Information(weights[0].sum() / weights.sum(), M, literal_cost=0.01)
    validated: dict[bytes, tuple[Steps, Floats]] = {}
    for held in _folds(document, positive, problem.random):
        seen = ~held if (positive & ~held).any() else held
        for steps, covered in _rules(search, weights * seen, score):
            steps, earlier = validated.get(covered.tobytes(), (steps, np.zeros(2)))
            sums = (weights * held)[:, covered].sum(axis=1)
            validated[covered.tobytes()] = steps, earlier + sums
    rules = [(steps, float(score.precision(sums))) for steps, sums in validated.values() if sums[0]]
    return by_confidence(rules, problem)


def _rules(search: Search, weights: Floats, score: Information) -> Iterator[tuple[Steps, Ids]]:
    """Cover the fillers with rules that are grown by information gain."""
    least = min(LEAST_COVERED, weights[0].sum())

    def learn_clause(left: Floats) -> tuple[PartialClause, Ids]:
        found = [node for node in search.clauses(left, score, GROWTH) if node.sums[0] >= least]
        best = found[0].clause if found else search.refiner.root
        return best, best.covered

    return ((rule.steps, rule.covered) for rule in cover(learn_clause, weights, MOST_RULES))


def _folds(document: Ids, positive: Mask, random: np.random.Generator) -> list[Mask]:
    """Random folds of documents, stratified by whether they have fillers."""
    order = random.permutation(document.max() + 1)
    order = order[np.argsort(~np.isin(order, document[positive]), kind="stable")]
    return [np.isin(document, order[fold::FOLDS]) for fold in range(FOLDS)]


class _Language(RefinementSpace):
    """Features of tokens, paths of up to two tokens from them, and the user's own modes."""

    def __init__(self, problem: SlotProblem) -> None:
        kept = [each for each in problem.modes if _is_allowed(each)]
        paths = [
            mode("contains", "+span", "-token"),
            mode("next_token", "+token", "-word", determinate=True),
            mode("next_token", "-word", "+token", determinate=True),
            mode("token_before", "+span", 2, "-word", determinate=True),
            mode("token_after", "+span", 2, "-word", determinate=True),
            mode("next_token", "+token", "+token"),
        ]
        self._every = {_every(feature): feature for feature in ("shape", "pos", "entity_type")}
        modes = [*kept, *self._every, *paths]
        super().__init__(problem.database, modes, problem.hierarchy, LOOKAHEAD, LOOKAHEAD)

    def answers(
        self, declared: Mode, inputs: Sequence[Ids], count: Floats | None = None
    ) -> tuple[Ids, dict[Var, Ids]]:
        """For `every`, only the first token's value can be that of all the tokens, so try that."""
        if declared not in self._every:
            return super().answers(declared, inputs, count)
        first = Var("First")
        guess = compound("first_token", SPAN, first), compound(self._every[declared], first, _VALUE)
        spans = Bindings.of({SPAN: inputs[0]})
        found = match(self.database, spans, [*guess, declared.goal], [_VALUE])
        return found.example, dict(found.columns)


def _is_allowed(declared: Mode) -> bool:
    if declared not in TOKEN_MODES and declared not in FRAME_MODES:
        return True
    return declared.inputs[0].type in ("token", "word") or declared.goal.name in _FRAGMENT


def _every(feature: str) -> Mode:
    exception = compound("contains", SPAN, _EACH), compound("\\+", compound(feature, _EACH, _VALUE))
    arguments = Argument(SPAN, "+", "span"), Argument(_VALUE, "#", feature)
    return Mode(compound("\\+", conjunction(exception)), arguments, determinate=True)
