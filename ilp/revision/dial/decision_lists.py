"""The search for ranked rules that fill a slot better than its present rules do.

Candidate spans compete in groups. For a slot with one fill a group is a document, and a rule
answers with its first span there, and only if no more confident rule answers. So a rule is not
judged by sums over the spans that it covers, as `induction.foil_loop` would judge it.

A new answer is compared with what the present one is expected to be worth, and not with whether it
happens to be right. A precise rule thus earns a place above a vague one that covers its examples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilp.revision.dial.conditions import Condition, Tests
from prolog.deadline import check_deadline
from prolog.interning import Floats, Ids, Mask

BEAM, STEPS, SHORTLIST = 3, 3, 48  # Rules kept, conditions in one, and conditions counted exactly.
MOST_RULES = 14
LEAST_VALUE = 0.5  # In examples, after the cost of the rule's conditions.
BIT = 0.12  # The cost in examples of one bit in the choice of a condition.
PRIOR, PRIOR_WEIGHT = 0.3, 2  # Of the m-estimate of precision.
COVERED_WEIGHT = 0.3  # In the search, that of a group which already has a right answer.
# The share of the groups with a right span that each condition of a filter must keep.
FILTER_KEEPS = 0.97, 0.88
FILTER_STEPS, FILTER_COST = 6, 0.15  # Its conditions, and the cost of each at its first use.
FILTER_GROUPS = 30  # A filter is learned from at least so many of them.


@dataclass
class Answers:
    """For each group: the chance that its answer is right, and whether it is."""

    confidence: Floats  # 0 if it has no answer.
    right: Mask
    negative_cost: float
    compete: bool  # Whether a more confident rule replaces an answer.

    @classmethod
    def none(cls, groups: int, negative_cost: float, compete: bool) -> "Answers":
        return cls(np.zeros(groups), np.zeros(groups, bool), negative_cost, compete)

    def add(self, rule: "RankedRule") -> None:
        rows = rule.candidates.firsts(rule.rows)
        rows = rows[self.confidence[rule.candidates.group[rows]] < rule.confidence]
        groups = rule.candidates.group[rows]
        self.confidence[groups] = rule.confidence if self.compete else 1
        self.right[groups] = rule.candidates.right[rows]


class Candidates:
    """The spans of one pattern, in the order of their groups and then of their precedence."""

    def __init__(self, tests: Tests, order: Ids, group: Ids, right: Mask) -> None:
        """`order` has the rows of `tests` to use. A negated condition follows all the others."""
        self.group, self.right, holds = group[order], right[order], tests.holds[order]
        times = np.array([self.right, np.ones(len(order))], np.float32) @ holds
        least = min(3, 1 + self.right.sum() // 10), min(len(order) // 2, max(2, len(order) // 50))
        kept = np.flatnonzero((times[0] >= least[0]) | (times[1] >= max(1, least[1])))
        self.order, self.holds = order, holds[:, kept]
        self._conditions = [tests.conditions[n] for n in kept.tolist()]
        _, family, size = np.unique(tests.family[kept], return_inverse=True, return_counts=True)
        bits = 3 + np.log2(size[family])
        self.cost: Floats = BIT * np.concatenate([bits, bits + 1])

    def condition(self, column: int) -> Condition:
        negated, number = divmod(column, len(self._conditions))
        return self._conditions[number]._replace(negated=bool(negated))

    def meeting(self, columns: Sequence[int]) -> Ids:
        negated, numbers = np.divmod(np.array(columns, np.intp), self.holds.shape[1])
        return np.flatnonzero((self.holds[:, numbers].toarray() != negated).all(axis=1))

    def firsts(self, rows: Ids) -> Ids:
        return rows.compress(np.diff(self.group[rows], prepend=-1) != 0)

    def refinements(self, rows: Ids, weights: Floats) -> tuple[Ids, Mask]:
        """The conditions with the most FOIL gain, and for each the rows that meet it."""
        check_deadline()
        holds, total = self.holds[rows], weights.sum(axis=1)
        sums = weights.astype(np.float32) @ holds
        sums = np.concatenate([sums, np.maximum(0, total[:, None] - sums)], axis=1)
        before = (total[0] + 0.01) / (total.sum() + 0.02)
        after = (sums[0] + PRIOR_WEIGHT * before) / (sums.sum(axis=0) + PRIOR_WEIGHT)
        gain = sums[0] * np.log2(after / before) - self.cost
        best = np.flatnonzero(gain >= np.sort(gain)[-SHORTLIST:][:1].min(initial=np.inf))
        best = best[np.argsort(-gain[best], kind="stable")][:SHORTLIST]
        negated, numbers = np.divmod(best, max(1, holds.shape[1]))
        return best, (holds[:, numbers].toarray().T > 0) ^ (negated > 0)[:, None]


class RankedRule(NamedTuple):
    candidates: Candidates
    filter: tuple[int, ...]  # Conditions that it shares with other rules.
    own: tuple[int, ...]
    rows: Ids
    confidence: float = 0.0
    value: float = 0.0


def decision_list(patterns: Sequence[Candidates], answers: Answers) -> Iterator[RankedRule]:
    """Rules in the order of their value, each given the answers of those before it."""
    roots = [RankedRule(each, (), (), np.arange(len(each.group))) for each in patterns]
    filtered = (_filtered(root, keeps) for root in roots for keeps in FILTER_KEEPS)
    roots = list({(r.candidates, r.filter): r for r in [*roots, *filtered]}.values())
    values = np.full(len(roots), np.inf)  # The last that each root gave. They seldom rise.
    unpaid = [FILTER_COST * len(root.filter) for root in roots]
    for _ in range(MOST_RULES):
        best, least = None, LEAST_VALUE
        for n in np.argsort(-values, kind="stable").tolist():
            if values[n] > 0.8 * least:
                rule = best_rule(roots[n], answers)
                values[n] = rule.value - unpaid[n]
                best, least = ((n, rule), values[n]) if values[n] > least else (best, least)
        if best is None:
            return
        unpaid[best[0]] = 0
        answers.add(best[1])
        yield best[1]


def _filtered(root: RankedRule, keeps: float) -> RankedRule:
    """The rule with conditions that nearly all fillers meet, such as their form and their place."""
    candidates = root.candidates
    for _ in range(FILTER_STEPS):
        check_deadline()
        rows = root.rows
        group, right = candidates.group[rows], candidates.right[rows]
        groups, which, sizes = np.unique(group[right], return_inverse=True, return_counts=True)
        if len(groups) < FILTER_GROUPS:
            break
        holds = candidates.holds[rows[right]].tocoo()
        counts = sparse.coo_array((holds.data, (which[holds.row], holds.col))).tocsr().tocoo()
        some = np.bincount(counts.col, minlength=holds.shape[1])
        every = np.bincount(counts.col, counts.data == sizes[counts.row], holds.shape[1])
        kept = np.concatenate([some, len(groups) - every])
        # A wrong span matters less the more spans come before it.
        weights = ~right / np.sqrt(1 + np.arange(len(rows)) - group.searchsorted(group))
        wrong = weights.astype(np.float32) @ candidates.holds[rows]
        wrong = np.concatenate([wrong, weights.sum() - wrong])
        before = len(groups) / (len(groups) + weights.sum())
        gain = kept * np.log2((kept + 1) / (kept + wrong + 2) / before) - 4 * candidates.cost
        gain[kept < keeps * len(groups)] = 0
        if gain.max(initial=0) < len(groups) / 25:
            break
        columns = (*root.filter, int(gain.argmax()))
        root = root._replace(filter=columns, rows=candidates.meeting(columns))
    for column in root.filter:  # A later condition may have made it needless.
        rest = tuple(other for other in root.filter if other != column)
        if len(rows := candidates.meeting(rest)) <= 1.03 * len(root.rows):
            root = root._replace(filter=rest, rows=rows)
    return root


def best_rule(root: RankedRule, answers: Answers) -> RankedRule:
    """The refinement of most value that a beam search finds. Its value is 0 if there is none."""
    best, beam = root, [root]
    seen: set[float] = set()
    for _ in range(STEPS):
        children: list[tuple[float, RankedRule]] = []
        for parent in beam:
            for promise, rule in _children(parent, answers):
                best = rule if rule.value > best.value else best
                children += [(promise, rule)] if rule.own != parent.own else []
        beam = []
        for _, rule in sorted(children, key=lambda child: -child[0]):
            if len(beam) < BEAM and (key := hash(rule.rows.tobytes())) not in seen:
                seen.add(key)
                beam.append(rule)
    return best


def _children(parent: RankedRule, answers: Answers) -> Iterator[tuple[float, RankedRule]]:
    """The rule and its best refinements, each with how much a further search promises."""
    candidates, rows, negative_cost = parent.candidates, parent.rows, answers.negative_cost
    right = candidates.right[rows]
    if not right.any():
        return
    starts = np.flatnonzero(np.diff(candidates.group[rows], prepend=-1))
    groups, sizes = candidates.group[rows[starts]], np.diff(starts, append=len(rows))
    was_right, rank = answers.right[groups], answers.confidence[groups]
    gained = np.where(was_right, COVERED_WEIGHT, 1)
    lost = negative_cost + was_right * (1 - rank)
    rights = np.add.reduceat(right * 1, starts)
    shares = gained / np.maximum(rights, 1), lost / np.sqrt(np.maximum(sizes - rights, 1))
    weights = np.repeat(shares, sizes, axis=1) * [right, ~right]
    columns, passes = candidates.refinements(rows, weights)
    passes = np.vstack([np.ones(len(rows), bool), passes])
    cost = candidates.cost[list(parent.own)].sum() + np.append(0, candidates.cost[columns])
    # For each refinement and group, the place of its first span, counted from the end.
    first = np.maximum.reduceat(
        passes * np.arange(len(rows), 0, -1, dtype=np.int32), starts, axis=1
    )
    good = np.append(False, right[::-1])[first]
    bad = (first > 0) & ~good
    fresh = good @ np.where(was_right, 0.5, 1)
    credited = fresh + PRIOR * PRIOR_WEIGHT - cost / 2
    confidence = np.round(credited / (fresh + bad.sum(axis=1) + PRIOR_WEIGHT), 2)
    wins, now = rank < confidence[:, None], (rank - (1 - rank) * negative_cost) * (rank > 0)
    value = (good & wins) @ (1 - now) - (bad & wins) @ (negative_cost + now) - cost
    value[confidence < negative_cost / (1 + negative_cost)] = 0  # It would lose on average.
    found, before = good @ gained, weights[0].sum() / weights.sum()
    precision = (found + PRIOR_WEIGHT * before) / (found + bad @ lost + PRIOR_WEIGHT)
    promise = found * precision**2 - cost
    for n in {int(value.argmax()), *np.argsort(-promise, kind="stable")[: 2 * BEAM + 1].tolist()}:
        own = (*parent.own, *columns[max(0, n - 1) : n].tolist())
        rule = parent._replace(own=own, rows=rows[passes[n]], confidence=float(confidence[n]))
        yield float(promise[n]), rule._replace(value=float(value[n]))
