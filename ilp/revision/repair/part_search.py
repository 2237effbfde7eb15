"""The best-first search over sets of edits, for one part of a theory.

A step finds more edits for a node, or makes one of them. The cheapest exact repair so far bounds
the search, and is the smallest once no waiting step can lead to a cheaper one.
"""

import time
from collections.abc import Collection, Sequence
from functools import partial
from itertools import count
from math import floor, inf, log2

from ilp.induction.programs.space import PrologStopped
from ilp.revision.elements import in_order
from ilp.revision.hill_climbing import Session
from ilp.revision.induction import FEW_EXAMPLES
from ilp.revision.proposals import Proposal
from ilp.revision.repair.agenda import Agenda, Step
from ilp.revision.repair.candidates import EXHAUSTIVE, Candidates
from ilp.revision.repair.nodes import Node, Repairs
from ilp.revision.theory.completion import Completion
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.screening import Outcome, Screen
from ilp.tasks.program import Indicator, indicator
from prolog.deadline import check_deadline
from prolog.support.grouping import grouped
from prolog.terms import Clause

MOST_TIES = 10
# The lowest cost of an induced edit that is not a listed one, beyond that of its operator.
INDUCED = {"add_literal": 2, "add_clause": 1, "replace": 1, "find_path": 2, "m_of_n": 0}

# Penalties, in doublings of the work.
ERROR = (
    6.0  # For all the error of the theory as it was given. It is half that for the program search.
)
BREAKING = 3.0  # For an edit that breaks as many examples as it fixes.
EDIT, LARGE_EDIT = 0.3, 0.6  # For an edit, and for each unit of its cost above that of a small one.
NO_PROGRESS, UNSUSPECTED, ADDITIONS, FULL_LIMIT = 1.0, 2.0, 2.0, 7.0
SHORT_CLAUSES, LIKELY = 0.0, 3.0
PATHS, UNSUITED = -1.0, 4.0

# Work, in inferences or what Python does in the same time. Prolog makes several million a second.
LISTING, INDUCTION_WORK, START = 30_000, 1_500_000, 3_000_000
FIRST_COMPLETION, FEW_COMPLETIONS = 2_000_000, 3
TIES, SHORT, LONG, LONGEST = 2_000_000, 6_000_000, 25_000_000, 150_000_000
FEW_ERRORS, EACH_ERROR = 3, 2_500_000
NOISE = 0.15  # The share of the positives that may be missed by noise alone.


class PartSearch:
    def __init__(
        self,
        session: Session,
        inducer: TheoryInducer,
        part: Collection[Indicator],
        ignored: Collection[Indicator],
    ) -> None:
        """The `ignored` predicates belong to other faulty parts."""
        self._session, self._inducer, self._ignored = session, inducer, ignored
        self._screen = Screen(inducer.rules, ignored)
        self.repairs = Repairs(session, self._screen, part, ignored)
        self._agenda, self._work, self._work_at_best = Agenda(), 0, 0
        self._candidates: Candidates | None = None
        self._completions: dict[Node, Completion] = {}
        self._improved: set[Node] = set()  # Those with an edit that helps, and breaks nothing.
        self._penalties: dict[Node, float] = {}
        self._cost = session.search.drafter.bias.cost
        self._least_edit = min(map(self._cost, EXHAUSTIVE))
        self._least_induced = min(self._cost(name) + more for name, more in INDUCED.items())
        self._least_untried = self._least_induced  # No repair that was left out has a lower price.
        # The beam is better at choosing constants, and only the program search makes recursion.
        words = inducer.vocabulary
        recurs = inducer.task.may_recur or any(map(words.is_recursive, part))
        chooses = any(each.constants for each in words.background)
        self._completion = UNSUITED * (chooses and not recurs)
        self._induction = UNSUITED / 2 * (recurs and not chooses)
        self._expand(self.repairs.root, 0)

    @property
    def _most(self) -> float:
        """The price of the best exact repair."""
        return inf if self.repairs.best.wrong else self.repairs.best.total

    @property
    def is_smallest(self) -> bool:
        return min([self._least_untried, *map(self._bound, self._agenda)]) >= self._most

    @property
    def is_done(self) -> bool:
        """Whether more work is unlikely to find a better repair."""
        return (
            not self.repairs.best.wrong or self._spent >= self._patience() or not any(self._agenda)
        )

    def run(self, most_work: float = inf, seconds: float = inf) -> None:
        """Leave the session at the best node, whatever ends the search."""
        end = time.monotonic() + seconds
        try:
            while self._spent < min(most_work, self._patience()) and time.monotonic() < end:
                check_deadline()
                if (step := self._agenda.take()) is None:
                    break
                if self._is_useful(step):
                    best, spent = self.repairs.best, self._spent
                    step.run()
                    self._agenda.charge(self._spent - spent)
                    if (self.repairs.best.total, self.repairs.best.wrong) != (
                        best.total,
                        best.wrong,
                    ):
                        self._work_at_best = self._spent
                        self._agenda.note_progress(not self.repairs.best.wrong)
        finally:
            for completion in self._completions.values():
                completion.close()
            self._session.go_to(self.repairs.best.steps)

    @property
    def _spent(self) -> int:
        return self._work + self.repairs.work

    def _patience(self) -> float:
        """The work after which a better repair is unlikely."""
        best = self.repairs.best
        if not best.wrong:
            # It edits a trusted element, has a useless clause, or replaces a whole one.
            steps = best.steps[len(self.repairs.root.steps) :]
            whole = [step for step in steps if step.elements[0].kind == "clause"]
            deleted = {step.elements[0].predicate for step in whole if step.operator == "delete"}
            replaces = any(
                s.cost >= self._least_induced and s.elements[0].predicate in deleted for s in whole
            )
            is_doubtful = replaces or best.total > sum(step.cost for step in steps)
            return 1.5 * self._work_at_best + (LONG if is_doubtful else SHORT)
        if len(best.wrong) <= FEW_ERRORS and len(self._inducer.rules.examples) >= FEW_EXAMPLES:
            return self._work_at_best + EACH_ERROR * len(best.wrong)  # They justify little.
        missed = sum(example.positive for example in best.wrong)
        is_noise = missed <= max(1, NOISE * self.repairs.mdl.positives)
        if is_noise or self._inducer.task.bias.noise:
            return self._work_at_best + (LONG if len(best.wrong) > 1 else 2 * SHORT)
        return self._work_at_best + LONGEST  # A clause may be missing.

    def _bound(self, step: Step) -> float:
        return step.price + self._least_edit * step.needs_more

    def _is_useful(self, step: Step) -> bool:
        seeks_ties = step.breaks_ties and self._spent < self._work_at_best + TIES
        return self._bound(step) < self._most or (self._bound(step) == self._most and seeks_ties)

    def _push(self, node: Node, step: Step, penalty: float, induces: bool = False) -> None:
        error = (
            ERROR / (1 + (induces and not self._completion)) * node.error / self.repairs.root.error
        )
        self._agenda.push(step, self._penalties[node] + error + penalty, induces)

    def _expand(self, node: Node, penalty: float) -> None:
        """Queue the steps that find a node's edits. Only one that made progress gets induction."""
        if not node.wrong:
            return
        self._penalties[node] = penalty
        self._queue_batch(node, 0)
        if node.is_progress:
            price = node.price + self._least_induced
            induction = -inf if self._completion and node is self.repairs.root else self._induction
            self._push(node, Step(partial(self._find_paths, node), price), PATHS, True)
            self._push(node, Step(partial(self._induce, node), price), induction, True)
            if any(example.positive for example in node.wrong):
                self._push(node, Step(partial(self._add_clauses, node), price), SHORT_CLAUSES)
                step = Step(partial(self._complete, node, FIRST_COMPLETION), price)
                self._push(node, step, self._completion, True)

    def _at(self, node: Node) -> Candidates:
        """Move the session to a node."""
        self._session.go_to(node.steps)
        drafter = self._session.search.drafter
        if self._candidates is None or self._candidates.drafter is not drafter:
            edited = None if node.is_progress else node.steps[-1].elements[0].clause.name
            self._candidates = Candidates(drafter, self._screen, self._ignored, edited)
            self._work += LISTING
        return self._candidates

    def _queue_batch(self, node: Node, batch: int) -> None:
        step = Step(partial(self._list, node, batch), node.price, True, node.is_progress)
        self._push(node, step, self._urgency(node, batch))

    def _urgency(self, node: Node, batch: int) -> float:
        """A likely node's edits are compared before any is followed, unless one breaks nothing."""
        if batch:
            return UNSUSPECTED + log2(batch)
        is_likely = node.is_progress and self._penalties[node] < LIKELY
        return -inf if is_likely and node not in self._improved else 0

    def _list(self, node: Node, batch: int) -> None:
        if batch + 1 < len(self._at(node).batches):
            self._queue_batch(node, batch + 1)
        self._consider(node, self._listed(node, batch, additions=False))
        price = node.price + self._cost("add_literal") + 1
        step = Step(partial(self._add, node, batch), price, False, node.is_progress)
        penalty = self._urgency(node, batch)
        self._push(node, step, penalty + (1 if node.is_progress else ADDITIONS))

    def _add(self, node: Node, batch: int) -> None:
        """Literals that call the theory, or have an unused output, are many and seldom right."""
        drafts = self._listed(node, batch, additions=True)
        least = min((draft.cost for draft in drafts), default=0)
        self._consider(node, [draft for draft in drafts if draft.cost < least + 0.04])
        run = partial(
            self._consider, node, [draft for draft in drafts if draft.cost >= least + 0.04]
        )
        penalty = self._urgency(node, batch)
        self._push(node, Step(run, node.price + floor(least)), penalty + ADDITIONS)

    def _add_clauses(self, node: Node, given: Sequence[Clause] = ()) -> None:
        """Each of these clauses, or else each that has one literal."""
        own = self._at(node)
        clauses = (
            c for c in given or own.short_clauses() if indicator(c.head) in own.open_predicates
        )
        self._consider(node, [own.completing([clause], ()) for clause in clauses])

    def _listed(self, node: Node, batch: int, additions: bool) -> list[Proposal]:
        own = self._at(node)
        drafts = own.listed(own.batches[batch], additions)
        self._least_untried = min(self._least_untried, node.price + own.least_unlisted)
        self._least_edit = min([self._least_edit, *map(self.repairs.price, drafts)])
        return drafts

    def _find_paths(self, node: Node) -> None:
        self._consider(node, self._at(node).paths())

    def _induce(self, node: Node) -> None:
        self._work += INDUCTION_WORK
        with self._at(node).drafter.without_listing():
            found = self._session.search.proposals(in_order(node.wrong), thorough=False)
        self._consider(node, [each for each in found if not each.asks], patient=True)

    def _complete(self, node: Node, work: int) -> None:
        """Give the program search more work, and queue it again with twice as much."""
        own = self._at(node)
        if node not in self._completions:
            if not own.open_predicates or work > FIRST_COMPLETION:
                return
            if len(self._completions) == FEW_COMPLETIONS:
                self._completions.pop(
                    max(self._completions, key=self._penalties.__getitem__)
                ).close()
            self._work += START
            primitives = {
                p: list(map(str, row.call.arguments)) for p, (_, row) in own.open_predicates.items()
            }
            try:
                self._completions[node] = Completion(
                    self._inducer.vocabulary, own.predicates, primitives
                )
            except PrologStopped:
                return
        completion = self._completions[node]
        before = completion.work
        program = completion.run(work)
        self._work += completion.work - before
        is_last = completion.is_finished or program.is_exact
        if program.clauses and (is_last or work > 4 * FIRST_COMPLETION):
            self._consider(node, [own.completing(program.clauses, program.tabled)], patient=True)
        if not completion.is_finished:
            step = Step(partial(self._complete, node, 2 * work), node.price + self._least_induced)
            self._push(node, step, self._completion + log2(2 * work / FIRST_COMPLETION) / 2, True)

    def _consider(self, node: Node, drafts: Sequence[Proposal], patient: bool = False) -> None:
        """Screen some edits of a node, the least trusted elements first, and queue them."""
        price = self.repairs.price
        for _, same in sorted(grouped((draft.confidence, draft) for draft in drafts).items()):
            own = sorted(
                (d for d in same if node.price + price(d) <= self._most), key=lambda d: d.cost
            )
            self._session.go_to(node.steps)
            outcomes = self._screen.outcomes([draft.edits for draft in own], patient)
            screened = [(own[place], outcome) for place, outcome in outcomes]
            self._queue(node, screened)
            for draft in (draft for draft, outcome in screened if outcome.overruns):
                run = partial(self._consider, node, [draft], True)
                self._push(node, Step(run, node.price + price(draft)), FULL_LIMIT, True)

    def _queue(self, node: Node, screened: list[tuple[Proposal, Outcome]]) -> None:
        """The edits with the lowest error are made at once, so that their ties can be broken."""
        is_done = any(each.is_complete and each.error < 1e-9 for _, each in screened)
        mending = (
            set()
            if is_done or not node.is_progress
            else self._at(node).mending([d for d, _ in screened])
        )
        screened.sort(
            key=lambda pair: (
                pair[1].rank,
                pair[0] not in mending,
                pair[0].operator != "delete",
                pair[0].cost,
            )
        )
        first = [pair for pair in screened[:MOST_TIES] if pair[1].rank == screened[0][1].rank]
        leading = [
            draft for draft, each in first if each.is_complete and each.error < node.error - 1e-9
        ]
        cheap = (draft for draft in leading if node.price + self.repairs.price(draft) <= self._most)
        made = (self.repairs.child(node, draft, draft in mending) for draft in cheap)
        children = sorted(
            filter(None, made),
            key=lambda child: (not child.is_progress, not child.mends, child.total),
        )
        tied = [
            child
            for child in children
            if (child.total, child.mends) == (children[0].total, children[0].mends)
        ]
        children = [
            *(sorted(tied, key=self.repairs.bits) if tied[1:] else tied),
            *(c for c in children if c not in tied),
        ]
        for rank, child in enumerate(children):
            self._follow(node, child, 2 * log2(1 + rank))
        ranks = {True: count(1), False: count(1 + len(leading))}
        for draft, outcome in screened[len(leading) :]:
            is_exact, mends = outcome.is_complete and outcome.error < 1e-9, draft in mending
            penalty = log2(next(ranks[mends])) + NO_PROGRESS * (not (outcome.is_complete or mends))
            gain = (node.error - outcome.error) / self.repairs.root.error * outcome.is_complete
            run = partial(self._make, node, draft, penalty, mends)
            step = Step(run, node.price + self.repairs.price(draft), not is_exact, is_exact)
            self._push(node, step, penalty + self._edit_penalty(draft) - ERROR * max(0, gain))

    def _simplify(self, node: Node) -> None:
        for other in self.repairs.without_one(node):
            assert other.parent is not None
            self._penalties.setdefault(other.parent, 0)
            self._follow(other.parent, other, 0)

    def _edit_penalty(self, draft: Proposal) -> float:
        trust = log2(max(1, self.repairs.price(draft) / max(1, draft.cost))) / 2
        return EDIT + LARGE_EDIT * max(0, draft.cost - 4) + trust

    def _make(self, node: Node, draft: Proposal, penalty: float, mends: bool) -> None:
        if child := self.repairs.child(node, draft, mends):
            self._follow(node, child, penalty)

    def _follow(self, node: Node, child: Node, penalty: float) -> None:
        step = child.steps[-1]
        if child is self.repairs.best and not child.wrong:
            self._push(node, Step(partial(self._simplify, child), 0), -inf)
        if child.overwrites is not None:
            price = node.price + self._least_induced
            self._push(
                node, Step(partial(self._add_clauses, node, [child.overwrites]), price), -inf
            )
            penalty += BREAKING
        if child.error >= 1 and not child.mends:  # It is no better than no clauses at all.
            penalty += BREAKING
        elif child.is_progress and step.fixes and not step.breaks:
            self._improved.add(node)
        elif child.is_progress:
            penalty += BREAKING * min(1, len(step.breaks) / max(1, len(step.fixes))) ** 0.5
        elif child.surcharge > node.surcharge:
            penalty += BREAKING
        self._expand(child, self._penalties[node] + penalty + self._edit_penalty(step))
