"""The steps that find edits for one part of a theory, from listing them to the program search."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from math import floor, inf, log2

from ilp.induction.programs.space import PrologStopped
from ilp.revision.elements import in_order
from ilp.revision.hill_climbing import Session
from ilp.revision.proposals import Proposal
from ilp.revision.repair.agenda import Step
from ilp.revision.repair.best_first import BestFirstSearch
from ilp.revision.repair.candidates import EXHAUSTIVE, Candidates
from ilp.revision.repair.nodes import Node
from ilp.revision.theory.completion import Completion
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.screening import Screen
from ilp.tasks.program import Indicator, indicator
from prolog.terms import Clause

# The lowest cost of an induced edit that is not a listed one, beyond that of its operator.
INDUCED = {"add_literal": 2, "add_clause": 1, "replace": 1, "find_path": 2, "m_of_n": 0}
USUAL = 0.04  # An added literal that costs this much more than the cheapest is an unusual one.

# Penalties, in doublings of the work.
UNSUSPECTED, ADDITIONS, PATHS = 2.0, 2.0, -1.0
UNSUITED = 4.0  # For the kind of induction that does not suit the task.
LIKELY = 3.0  # A node with a lower penalty has its edits listed at once.

# Work, as effort.py counts it.
LISTING, INDUCTION, PROLOG_START, FIRST_COMPLETION = 30_000, 1_500_000, 3_000_000, 2_000_000
MOST_COMPLETIONS = 3  # Each has Prolog processes of its own.


class PartSearch(BestFirstSearch):
    def __init__(
        self,
        session: Session,
        inducer: TheoryInducer,
        part: Collection[Indicator],
        ignored: Collection[Indicator],
    ) -> None:
        """The `ignored` predicates belong to other faulty parts."""
        super().__init__(session, Screen(inducer.rules, ignored), inducer.task, part, ignored)
        self._inducer, self._ignored = inducer, ignored
        self._candidates: Candidates | None = None
        self._completions: dict[Node, Completion] = {}
        self._cost = session.search.drafter.bias.cost
        self.least_edit = min(map(self._cost, EXHAUSTIVE))
        self._least_induced = min(self._cost(name) + more for name, more in INDUCED.items())
        self.least_untried = self._least_induced
        # The beam is better at choosing constants, and only the program search makes recursion.
        words = inducer.vocabulary
        recurs = self.task.may_recur or any(map(words.is_recursive, part))
        chooses = any(each.constants for each in words.background)
        self._suits_beam, self._suits_programs = chooses and not recurs, recurs and not chooses
        self.expand(self.repairs.root)

    def close(self) -> None:
        for completion in self._completions.values():
            completion.close()

    def expand(self, node: Node) -> None:
        """Only a node that made progress gets induction."""
        self._queue_batch(node, 0)
        if not node.is_progress:
            return
        self._queue_induction(node, partial(self._find_paths, node), PATHS)
        is_first = self._suits_beam and node is self.repairs.root
        penalty = -inf if is_first else UNSUITED / 2 if self._suits_programs else 0
        self._queue_induction(node, partial(self._induce, node), penalty)
        if any(example.positive for example in node.wrong):
            price = node.price + self._least_induced
            self.push(node, Step(partial(self._add_short_clauses, node), price), 0)
            self._queue_completion(node, FIRST_COMPLETION)

    def _at(self, node: Node) -> Candidates:
        """Move the session to a node."""
        self.session.go_to(node.steps)
        drafter = self.session.search.drafter
        if self._candidates is None or self._candidates.drafter is not drafter:
            edited = None if node.is_progress else node.steps[-1].elements[0].clause.name
            self._candidates = Candidates(drafter, self.screen, self._ignored, edited)
            self.work += LISTING
        return self._candidates

    def mending(self, node: Node, drafts: Sequence[Proposal]) -> set[Proposal]:
        return self._at(node).mending(drafts)

    def _queue_batch(self, node: Node, batch: int) -> None:
        run = partial(self._list, node, batch)
        step = Step(run, node.price, needs_more=True, breaks_ties=node.is_progress)
        self.push(node, step, self._urgency(node, batch))

    def _urgency(self, node: Node, batch: int) -> float:
        """A likely node's edits are compared before any is followed, unless one breaks nothing."""
        if batch:
            return UNSUSPECTED + log2(batch)
        is_likely = node.is_progress and self.penalties[node] < LIKELY
        return -inf if is_likely and node not in self.improved else 0

    def _list(self, node: Node, batch: int) -> None:
        if batch + 1 < len(self._at(node).batches):
            self._queue_batch(node, batch + 1)
        self.consider(node, self._listed(node, batch, additions=False))
        price = node.price + self._cost("add_literal") + 1
        step = Step(partial(self._add_literals, node, batch), price, breaks_ties=node.is_progress)
        self.push(node, step, self._urgency(node, batch) + ADDITIONS / (1 + node.is_progress))

    def _add_literals(self, node: Node, batch: int) -> None:
        """Literals that call the theory, or have an unused output, are many and seldom right."""
        drafts = self._listed(node, batch, additions=True)
        least = min((draft.cost for draft in drafts), default=0)
        self.consider(node, [draft for draft in drafts if draft.cost < least + USUAL])
        if unusual := [draft for draft in drafts if draft.cost >= least + USUAL]:
            step = Step(partial(self.consider, node, unusual), node.price + floor(least))
            self.push(node, step, self._urgency(node, batch) + ADDITIONS)

    def _listed(self, node: Node, batch: int, additions: bool) -> list[Proposal]:
        own = self._at(node)
        drafts = own.listed(own.batches[batch], additions)
        self.least_untried = min(self.least_untried, node.price + own.least_unlisted)
        self.least_edit = min([self.least_edit, *map(self.repairs.price, drafts)])
        return drafts

    def _add_short_clauses(self, node: Node) -> None:
        self.add_clauses(node, list(self._at(node).short_clauses()))

    def add_clauses(self, node: Node, clauses: Sequence[Clause]) -> None:
        own = self._at(node)
        allowed = (clause for clause in clauses if indicator(clause.head) in own.open_predicates)
        self.consider(node, [own.completing([clause], ()) for clause in allowed])

    def _queue_induction(self, node: Node, run: partial[None], penalty: float) -> None:
        """A missing clause explains much error, so there the error counts for half."""
        relief = 0 if self._suits_beam else self.error_penalty(node.error) / 2
        self.push(node, Step(run, node.price + self._least_induced), penalty - relief, induces=True)

    def _find_paths(self, node: Node) -> None:
        self.consider(node, self._at(node).paths())

    def _induce(self, node: Node) -> None:
        self.work += INDUCTION
        with self._at(node).drafter.without_listing():
            found = self.session.search.proposals(in_order(node.wrong), thorough=False)
        self.consider(node, [each for each in found if not each.asks], patient=True)

    def _queue_completion(self, node: Node, work: int) -> None:
        penalty = (UNSUITED if self._suits_beam else 0) + log2(work / FIRST_COMPLETION) / 2
        self._queue_induction(node, partial(self._complete, node, work), penalty)

    def _complete(self, node: Node, work: int) -> None:
        """Give the program search more work, and queue it again with twice as much."""
        own = self._at(node)
        if work == FIRST_COMPLETION and own.open_predicates:
            self._start_completion(node, own)
        if (completion := self._completions.get(node)) is None:
            return
        before = completion.work
        program = completion.run(work)
        self.work += completion.work - before
        # Early programs with errors are mostly the examples unrolled, and would mislead the search.
        is_late = completion.is_finished or work > 4 * FIRST_COMPLETION
        if program.clauses and (program.is_exact or is_late):
            self.consider(node, [own.completing(program.clauses, program.tabled)], patient=True)
        if not completion.is_finished:
            self._queue_completion(node, 2 * work)

    def _start_completion(self, node: Node, own: Candidates) -> None:
        if len(self._completions) == MOST_COMPLETIONS:
            least_likely = max(self._completions, key=self.penalties.__getitem__)
            self._completions.pop(least_likely).close()
        self.work += PROLOG_START
        rows = {predicate: row for predicate, (_, row) in own.open_predicates.items()}
        primitives = {each: list(map(str, row.call.arguments)) for each, row in rows.items()}
        with suppress(PrologStopped):
            self._completions[node] = Completion(
                self._inducer.vocabulary, own.predicates, primitives
            )
