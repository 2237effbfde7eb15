"""Correction: add what the right extractions have in common, or negate what the wrong ones do."""

import numpy as np

from ilp.induction.clauses import Step
from ilp.learners.fex.rules import Bench, FexRule
from prolog.interning import Floats, Ids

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
