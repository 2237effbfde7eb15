"""The loop of the search over sets of edits: take a step, screen its edits, and queue them.

The cheapest exact repair so far bounds the search, and is the smallest once no waiting step can
lead to a cheaper one. `PartSearch` has the steps that find the edits.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import partial
from itertools import count
from math import inf, log2
from typing import NamedTuple

from ilp.revision.hill_climbing import Session
from ilp.revision.proposals import Proposal
from ilp.revision.repair.agenda import Agenda, Step
from ilp.revision.repair.effort import TIES, patience
from ilp.revision.repair.nodes import Node, Repairs
from ilp.revision.theory.screening import Outcome, Screen
from ilp.tasks.program import Indicator
from ilp.tasks.task import Task
from prolog.deadline import check_deadline
from prolog.support.grouping import grouped
from prolog.terms import Clause

MOST_TIES = 10  # Edits with the same error that are made at once.

# Penalties, in doublings of the work.
ERROR = 6.0  # For all the error of the theory as it was given.
BREAKING = 3.0  # For an edit that breaks as many examples as it fixes, or is likely to be wrong.
EDIT, LARGE_EDIT = 0.3, 0.6  # For an edit, and for each unit of its cost above that of a small one.
NO_PROGRESS = 1.0
FULL_LIMIT = 7.0  # For running an edit again that seems to loop, with the full limit of inferences.


class _Screened(NamedTuple):
    draft: Proposal
    outcome: Outcome
    mends: bool  # Whether it mends a flaw of type or direction.

    @property
    def rank(self) -> tuple[object, ...]:
        """Lower is better."""
        return self.outcome.rank, not self.mends, self.draft.operator != "delete", self.draft.cost


class BestFirstSearch(ABC):
    def __init__(
        self,
        session: Session,
        screen: Screen,
        task: Task,
        part: Collection[Indicator],
        ignored: Collection[Indicator],
    ) -> None:
        self.session, self.screen, self.task = session, screen, task
        self.repairs = Repairs(session, screen, part, ignored)
        self.work = 0  # Beside that of the nodes and their examples.
        self.least_edit = inf  # The lowest price of any edit.
        self.least_untried = inf  # No repair that the steps leave out has a lower price.
        self.penalties = {self.repairs.root: 0.0}
        self.improved: set[Node] = set()  # Those with an edit that helps, and breaks nothing.
        self._agenda, self._work_at_best = Agenda(), 0

    @abstractmethod
    def expand(self, node: Node) -> None:
        """Queue the steps that find a node's edits."""

    @abstractmethod
    def mending(self, node: Node, drafts: Sequence[Proposal]) -> set[Proposal]: ...

    @abstractmethod
    def add_clauses(self, node: Node, clauses: Sequence[Clause]) -> None:
        """Consider adding each of these."""

    def run(self, most_work: float = inf, seconds: float = inf) -> None:
        """Leave the session at the best node, whatever ends the search."""
        end = time.monotonic() + seconds
        try:
            while self._spent < min(most_work, self._patience) and time.monotonic() < end:
                check_deadline()
                if (step := self._agenda.take()) is None:
                    break
                if self._is_useful(step):
                    self._take(step)
        finally:
            self.session.go_to(self.repairs.best.steps)

    def _take(self, step: Step) -> None:
        old, spent = self.repairs.best, self._spent
        step.run()
        self._agenda.charge(self._spent - spent)
        best = self.repairs.best
        if (best.total, best.wrong) != (old.total, old.wrong):
            self._work_at_best = self._spent
            self._agenda.note_progress(is_exact=not best.wrong)

    @property
    def is_smallest(self) -> bool:
        return min([self.least_untried, *map(self._bound, self._agenda)]) >= self._most

    @property
    def is_done(self) -> bool:
        """Whether more work is unlikely to find a better repair."""
        return self._most < inf or self._spent >= self._patience or not any(self._agenda)

    @property
    def _most(self) -> float:
        """The price of the best exact repair."""
        return inf if self.repairs.best.wrong else self.repairs.best.total

    @property
    def _spent(self) -> int:
        return self.work + self.repairs.work

    @property
    def _patience(self) -> float:
        return patience(self.repairs, self.task, self._work_at_best)

    def _bound(self, step: Step) -> float:
        return step.price + (self.least_edit if step.needs_more else 0)

    def _is_useful(self, step: Step) -> bool:
        seeks_ties = step.breaks_ties and self._spent < self._work_at_best + TIES
        return self._bound(step) < self._most or (self._bound(step) == self._most and seeks_ties)

    def _is_affordable(self, node: Node, draft: Proposal) -> bool:
        return node.price + self.repairs.price(draft) <= self._most

    def push(self, node: Node, step: Step, penalty: float, induces: bool = False) -> None:
        priority = self.penalties[node] + self.error_penalty(node.error) + penalty
        self._agenda.push(step, priority, induces)

    def error_penalty(self, error: float) -> float:
        return ERROR * error / self.repairs.root.error

    def consider(self, node: Node, drafts: Sequence[Proposal], patient: bool = False) -> None:
        """Screen some edits of a node, the least trusted elements first, and queue them."""
        for _, same in sorted(grouped((draft.confidence, draft) for draft in drafts).items()):
            own = [draft for draft in same if self._is_affordable(node, draft)]
            own.sort(key=lambda draft: draft.cost)
            self.session.go_to(node.steps)
            outcomes = dict(self.screen.outcomes([draft.edits for draft in own], patient))
            is_settled = any(each.is_exact for each in outcomes.values()) or not node.is_progress
            mending = set() if is_settled else self.mending(node, [own[at] for at in outcomes])
            screened = [
                _Screened(own[at], each, own[at] in mending) for at, each in outcomes.items()
            ]
            screened.sort(key=lambda each: each.rank)
            leading = self._make_the_best(node, screened)
            self._queue(node, screened[leading:], 1 + leading)

    def _make_the_best(self, node: Node, screened: Sequence[_Screened]) -> int:
        """Make the first edits, which tie for the lowest error, and say how many they were."""
        best = screened[0].outcome if screened else Outcome()
        if not best.is_complete or best.error > node.error - 1e-9:
            return 0
        leading = [each for each in screened[:MOST_TIES] if each.outcome.rank == best.rank]
        cheap = (each for each in leading if self._is_affordable(node, each.draft))
        made = filter(None, (self.repairs.child(node, each.draft, each.mends) for each in cheap))
        groups = grouped(((not new.is_progress, not new.mends, new.total), new) for new in made)
        first, *others = [groups[key] for key in sorted(groups)] or [[]]
        if len(first) > 1:
            first.sort(key=self.repairs.bits)
        for rank, child in enumerate(child for group in (first, *others) for child in group):
            self._follow(node, child, 2 * log2(1 + rank))
        return len(leading)

    def _queue(self, node: Node, screened: Sequence[_Screened], first_rank: int) -> None:
        """The edits that mend a flaw are ranked apart from the others."""
        ranks = {True: count(1), False: count(first_rank)}
        for draft, outcome, mends in screened:
            price = node.price + self.repairs.price(draft)
            penalty = log2(next(ranks[mends])) + (
                0 if outcome.is_complete or mends else NO_PROGRESS
            )
            gain = (
                self.error_penalty(max(0, node.error - outcome.error)) if outcome.is_complete else 0
            )
            make = partial(self._make, node, draft, penalty, mends)
            step = Step(make, price, needs_more=not outcome.is_exact, breaks_ties=outcome.is_exact)
            self.push(node, step, penalty + self._edit_penalty(draft) - gain)
            if outcome.overruns:
                again = partial(self.consider, node, [draft], patient=True)
                self.push(node, Step(again, price), FULL_LIMIT, induces=True)

    def _edit_penalty(self, draft: Proposal) -> float:
        trust = log2(max(1, self.repairs.price(draft) / max(1, draft.cost))) / 2
        return EDIT + LARGE_EDIT * max(0, draft.cost - 4) + trust

    def _make(self, node: Node, draft: Proposal, penalty: float, mends: bool) -> None:
        if child := self.repairs.child(node, draft, mends):
            self._follow(node, child, penalty)

    def _follow(self, node: Node, child: Node, penalty: float) -> None:
        step = child.steps[-1]
        if child is self.repairs.best and not child.wrong:
            self.push(node, Step(partial(self._simplify, child), 0), -inf)
        if child.overwrites is not None:
            add = partial(self.add_clauses, node, [child.overwrites])
            self.push(node, Step(add, node.price, needs_more=True), -inf)
            penalty += BREAKING
        if child.error >= 1 and not child.mends:  # It is no better than no clauses at all.
            penalty += BREAKING
        elif child.is_progress and step.fixes and not step.breaks:
            self.improved.add(node)
        elif child.is_progress:
            penalty += BREAKING * min(1, len(step.breaks) / max(1, len(step.fixes))) ** 0.5
        elif child.surcharge > node.surcharge:
            penalty += BREAKING
        self.penalties[child] = self.penalties[node] + penalty + self._edit_penalty(step)
        if child.wrong:
            self.expand(child)

    def _simplify(self, node: Node) -> None:
        """No early edit is final: try the exact repair without each of them."""
        for other in self.repairs.without_one(node):
            assert other.parent is not None
            self.penalties.setdefault(other.parent, 0)
            self._follow(other.parent, other, 0)
