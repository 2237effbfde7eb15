"""Boosted clauses: many short ones, whose weights add up to a candidate's log odds.

Friedman, "Greedy function approximation: a gradient boosting machine" (2001), with a clause in
place of each tree.

Given enough documents, it also uses stacking (Wolpert, "Stacked generalization", 1992): further
clauses test what the base clauses predict for every slot. They are trained on out-of-fold
predictions, so they correct the mistakes that will be made on new text.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.induction.boosting import Boosting, WeightedClause, compressed, weighted_clauses
from ilp.induction.clauses import goals, readable_body
from ilp.induction.foil_loop import SearchLimits
from ilp.learners.problem import Learned, SlotProblem, Training, TupleProblem
from ilp.learners.shared.clausal import Clausal, Draft, Stacked, places_of
from ilp.models.clausal.decoding import chances
from ilp.models.features.modes import STACKED_MODES
from ilp.models.features.stacked_predictions import LEAST_SHORTLISTED, stacked_facts
from prolog.interning import Floats, Ids
from prolog.progress import track

FOLDS = 3
LEAST_DOCUMENTS = 30  # With fewer, out-of-fold predictions are too unlike the full model's.
IN_FOLD = Boosting(rounds=100, rate=0.7)
STACKED = Boosting(25, SearchLimits(beam=1, steps=2, sample=3000), ridge=5.0, min_gain=1.0)


def boost(problem: TupleProblem) -> list[Learned]:
    search, rows, count = problem.search()
    positive, group = problem.examples.positive[rows], problem.examples.group[rows]
    rules = weighted_clauses(search, positive, group, count, Boosting())
    return learned(
        compressed(rules, positive, group, count, problem.clauses or len(rules)), problem
    )


def learned(rules: list[WeightedClause], problem: TupleProblem) -> list[Learned]:
    """The prior, and then the clauses from the heaviest down."""
    rules = sorted(rules, key=lambda rule: (bool(rule.steps), -rule.strength))
    head = problem.examples.types
    return [Learned(readable_body(rule.steps, head), "weight", rule.strength) for rule in rules]


class _Base(NamedTuple):
    """A slot's base clauses, which test only the documents' facts."""

    problem: SlotProblem
    clauses: list[Learned]
    held_out: Floats  # Each candidate's log odds, from clauses learned without its document.

    def chances(self, log_odds: Floats) -> Floats:
        return chances(places_of(self.problem), np.exp(log_odds), self.problem.examples.decoder)


def stacked_boost(training: Training) -> str:
    tagged = sum(bool(document.annotations) for document in training.documents)
    if "stacking" not in training.extensions or tagged < LEAST_DOCUMENTS or training.clauses:
        return Clausal(boost, tuples=boost)(training)
    bases = {problem.examples.name: _base(problem) for problem in training.problems()}
    confidences = {
        slot: (base.problem.examples.candidates.ids, base.chances(base.held_out))
        for slot, base in bases.items()
    }
    training.database.replace(stacked_facts(training.facts, confidences))
    draft = Draft(training)
    for slot, base in track(bases.items(), "Stacking", len(bases)):
        draft.add_slot(base.clauses, base.problem, _stacked(base, confidences[slot][1]))
    return draft.text()


def _folds(problem: SlotProblem) -> Ids:
    return problem.facts.tokens.document[problem.examples.candidates.first] % FOLDS


def _base(problem: SlotProblem) -> _Base:
    examples = problem.examples
    fold = _folds(problem)
    held_out = np.full(len(fold), -np.inf)
    if not examples.positive.any():
        return _Base(problem, [], held_out)
    search, rows, count = problem.search()
    positive, group = examples.positive[rows], examples.group[rows]
    for number in range(FOLDS):
        rules = weighted_clauses(search, positive, group, count * (fold[rows] != number), IN_FOLD)
        left_out = np.flatnonzero(fold == number)
        held_out[left_out] = _log_odds(problem, rules, left_out)
    rules = weighted_clauses(search, positive, group, count, Boosting())
    return _Base(problem, learned(rules, problem), held_out)


def _stacked(base: _Base, confidence: Floats) -> Stacked | None:
    examples, listed = base.problem.examples, confidence >= LEAST_SHORTLISTED
    if not (positive := examples.positive & listed).any():
        return None
    if len(np.unique(_folds(base.problem)[examples.positive])) == 1:
        return None  # The fillers' fold was predicted without any, so the threshold would be 0.
    shortlist = replace(examples, positive=positive, negative=examples.negative & listed)
    problem = replace(base.problem, examples=shortlist, modes=STACKED_MODES, hierarchy=None)
    search, rows, count = problem.search()
    start, group = base.held_out[rows], examples.group[rows]
    rules = weighted_clauses(search, positive[rows], group, count, STACKED, start)
    corrected = base.held_out.copy()
    corrected[listed] += _log_odds(problem, rules, np.flatnonzero(listed))
    return Stacked(learned(rules, problem), problem, base.chances(corrected))


def _log_odds(problem: SlotProblem, rules: list[WeightedClause], rows: Ids) -> Floats:
    spans = Bindings.of({var: ids[rows] for var, ids in problem.examples.columns.items()})
    total = np.zeros(len(rows))
    for rule in rules:
        total[match(problem.database, spans, goals(rule.steps)).example] += rule.strength
    return total
