"""The search for repairs: assign blame, apply the operators that the bias allows, try each edit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple

from ilp.patterns.syntax.edits import apply
from ilp.revision.bias.tables import Bias, TableRow, default_rows
from ilp.revision.drafts import Drafter
from ilp.revision.elements import Change, Edits, Element, Example, Fault, Rules, Trial, in_order
from ilp.revision.identity import History
from ilp.revision.induction import Inducer
from ilp.revision.operators import OPERATORS
from ilp.revision.prolog_source import new_variables
from ilp.revision.proposals import PRICE, Proposal
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.sites import Site
from prolog.deadline import DeadlinePassed, check_deadline, seconds_left
from prolog.errors import SortalError
from prolog.progress import track

SHARE = 0.3  # A round skips repairs that cannot reach this share of the best gain so far.
CHANCE = 0.04  # In a corpus, an edit that fixes under this share of a slot's errors may be luck.
MOST_JOINT = 24  # Combinations of edits that are tried in one search.
MOST_GROUPS = 100  # Sets of elements whose edits are combined.
MOST_FOR_A_FAULT = 3  # Changes that go into those combinations.


class _Attempt(NamedTuple):
    """Operators to apply somewhere. `bound` is the most examples that their edits could fix."""

    confidence: float
    bound: float
    cost: float
    run: Callable[[], Iterable[Proposal]]
    searches: frozenset[Example] = frozenset()  # Its examples, if it is slow to run.
    joint: bool = False


@dataclass
class SearchState:
    """The part of the search that is kept when the rules are edited."""

    history: History
    support: int = 1
    rejected: set[str] = field(default_factory=set)
    failed: set[object] = field(default_factory=set)  # Edits that are not worth another trial.


class RepairSearch:
    """Proposals for the rules as they now stand."""

    def __init__(self, inducer: Inducer[Any], bias: Bias, state: SearchState) -> None:
        self.rules: Rules = inducer.rules
        self.inducer, self.bias, self.state = inducer, bias, state
        self.graph = RuleGraph(self.rules)
        self._trials: dict[Edits, Trial | None] = {}
        self.drafter = Drafter(inducer, bias, self.graph, self.trial, state.support)
        self.table = self.drafter.table
        self._floor, self._thorough, self._by_chance = 0.0, False, 0

    def proposals(self, examples: Sequence[Example], thorough: bool) -> list[Proposal]:
        """The justified repairs of some examples. Unless `thorough`, only the best are sought."""
        found: dict[Edits, Proposal] = {}
        wanted, trusted, self._floor = frozenset(examples), 1.0, 0.0
        self._thorough = thorough or len(examples) == 1
        self._by_chance = 0 if thorough else int(CHANCE * sum(bool(e.slot) for e in examples))
        # A round on a corpus can outlast the deadline, which would lose all that it has found.
        reserve = seconds_left() / 2 if self._by_chance else 0
        attempts = sorted(self._attempts(examples), key=self._priority)
        for attempt in track(attempts, "Trying repairs", len(attempts)):
            if self._floor and seconds_left() < reserve:
                break
            if not thorough and (attempt.confidence > trusted or attempt.bound < self._floor):
                continue
            if (
                attempt.searches
                and (attempt.joint or not thorough)
                and _is_needless(attempt, found.values())
            ):
                continue
            check_deadline()
            least = max(self.state.support, bool(attempt.searches) * (self._by_chance + 1))
            if attempt.bound >= least or self._thorough:
                for proposal in attempt.run():
                    if not wanted.isdisjoint(proposal.fixes):
                        same = found.setdefault(proposal.edits, proposal)
                        found[proposal.edits] = min(same, proposal, key=lambda p: p.rank)
                        if not thorough and not proposal.asks:
                            trusted = min(trusted, proposal.confidence)
                            self._floor = max(self._floor, SHARE * proposal.gain)
        return sorted(found.values(), key=lambda proposal: proposal.rank)

    def tried(self, proposal: Proposal) -> Proposal | None:
        """A proposal with what it fixes and breaks now, if that justifies it."""
        if (key := proposal.key or self.key(proposal)) in self.state.rejected:
            return None
        if (trial := self.trial(proposal.edits)) is None:
            return None
        proposal = replace(
            proposal,
            before=self.rules.text,
            file=self.rules.file,
            fixes=in_order(trial.fixes),
            breaks=in_order(trial.breaks),
            gain=self._weight(trial.fixes) - self._weight(trial.breaks),
            refits=trial.refits,
        )
        if not proposal.is_justified:
            return None
        if proposal.key:  # It was made before other edits, so its elements have moved.
            return proposal
        new = (each for e in proposal.elements for each in new_variables(e.clause, proposal.edits))
        return replace(proposal, key=key, new_variables=frozenset(new))

    def key(self, draft: Proposal) -> str:
        key = draft.title
        for clause in dict.fromkeys(element.clause for element in draft.elements):
            first_name = self.state.history.first_name(clause)
            key = key.replace(clause.name, first_name.replace(" ", "_"))
        return f"{draft.elements[0].predicate}: {key}"

    def trial(self, edits: Edits) -> Trial | None:
        check_deadline()
        if edits not in self._trials:
            try:
                apply(self.rules.text, edits)  # This refuses edits that overlap.
                self._trials[edits] = self.rules.trial(edits) if edits else None
            except DeadlinePassed:
                raise
            except SortalError:
                self._trials[edits] = None
        return self._trials[edits]

    def _weight(self, examples: Iterable[Example]) -> float:
        signs = [example.positive for example in examples]
        return sum(signs) + (len(signs) - sum(signs)) * self.rules.negative_cost

    def _priority(self, attempt: _Attempt) -> tuple[float, ...]:
        """Searches come last, unless errors are so many that their gain will rule out the rest."""
        is_late = bool(attempt.searches) != bool(self._by_chance)
        return attempt.confidence, is_late, -attempt.bound, attempt.cost

    def _attempts(self, examples: Sequence[Example]) -> Iterator[_Attempt]:
        alone: dict[tuple[Element, bool], list[Fault]] = defaultdict(list)
        together: dict[tuple[tuple[Element, bool], ...], list[Sequence[Fault]]] = defaultdict(list)
        for blame in self.rules.blame(examples):
            check_deadline()
            if len(blame) == 1:
                alone[blame[0][:2]].append(blame[0])
            else:
                together[tuple(fault[:2] for fault in blame)].append(blame)
        for faults in alone.values():
            for site in self.drafter.sites(faults, joint=False):
                table, bound = self.table(site.element), len(site.examples)
                groups = [table.rows] if table.rows is not None else [(r,) for r in default_rows()]
                for rows in groups:
                    cost = 0 if table.rows is not None else self.bias.cost(rows[0].call.name)
                    induces = table.rows is None and OPERATORS[rows[0].call.name].induces
                    searches = site.examples if induces else frozenset()
                    yield _Attempt(
                        table.priority, bound, cost, partial(self._first, site, rows), searches
                    )
        yield from self._joint_attempts(together.values())

    def _first(self, site: Site, rows: Sequence[TableRow]) -> list[Proposal]:
        """The proposals of the first row that is allowed, and has any."""
        for row in self.drafter.allowed(site, rows):
            tried = (
                self._try(draft, site.examples if change.aims is None else change.aims)
                for change, draft in self.drafter.drafts(site, row)
            )
            if found := list(filter(None, tried)):
                return found
        return []

    def _try(self, draft: Proposal, aims: frozenset[Example]) -> Proposal | None:
        """Try a draft, unless it could fix too few examples, or has failed badly on them."""
        key = draft.title, draft.elements[0].clause.text, aims
        # A phrase has the evidence of its likeness to the class, as well as its examples.
        if draft.support <= self._by_chance and draft.operator != "add_phrase":
            draft = replace(draft, support=self._by_chance + 1)
        too_few = len(aims) < max(self._floor, draft.support) and not self._thorough
        if too_few or key in self.state.failed:
            return None
        proposal, trial = self.tried(draft), self._trials.get(draft.edits)
        is_bad = trial is None or len(trial.breaks) > 2 * len(trial.fixes) + 2
        if proposal is None and (is_bad or self._by_chance):
            self.state.failed.add(key)
        return proposal

    def _joint_attempts(self, groups: Iterable[list[Sequence[Fault]]]) -> Iterator[_Attempt]:
        """The most promising combinations of one edit for each fault of a near-proof."""
        drafts: dict[Edits, tuple[Proposal, set[Example]]] = {}
        options: dict[object, list[tuple[Change, Proposal]]] = {}
        combined: dict[object, list[Proposal]] = {}
        commonest = sorted(
            groups, key=lambda blames: (-len({b[0].example for b in blames}), len(blames[0]))
        )
        for blame in (blame for blames in commonest[:MOST_GROUPS] for blame in blames):
            check_deadline()
            for fault in blame:
                if (key := (*fault[:2], *fault[3:])) not in options:
                    options[key] = self._options(fault)
            if (keys := tuple((*fault[:2], *fault[3:]) for fault in blame)) not in combined:
                choices = islice(product(*map(options.__getitem__, keys)), MOST_JOINT)
                combined[keys] = list(map(self.drafter.combined, choices))
            for draft in combined[keys]:
                drafts.setdefault(draft.edits, (draft, set()))[1].add(blame[0].example)
        ranked = sorted(
            drafts.values(), key=lambda d: (d[0].confidence, PRICE * d[0].cost - len(d[1]))
        )
        untried = (
            (draft, frozenset(aims))
            for draft, aims in ranked
            if (draft.title, draft.elements[0].clause.text, frozenset(aims))
            not in self.state.failed
        )
        for draft, aims in islice(untried, MOST_JOINT):
            run = partial(self._only, draft, aims)
            yield _Attempt(draft.confidence, len(aims), draft.cost, run, aims, joint=True)

    def _only(self, draft: Proposal, aims: frozenset[Example]) -> list[Proposal]:
        return list(filter(None, [self._try(draft, aims)]))

    def _options(self, fault: Fault) -> list[tuple[Change, Proposal]]:
        """The cheapest changes of one element, among those that need no search."""
        found: list[tuple[Change, Proposal]] = []
        for site in self.drafter.sites([fault], joint=True):
            declared = self.table(site.element).rows
            for row in self.drafter.allowed_rows(site):
                drafts = (
                    [] if OPERATORS[row.call.name].induces else list(self.drafter.drafts(site, row))
                )
                found += sorted(drafts, key=lambda pair: pair[1].cost)[:MOST_FOR_A_FAULT]
                if drafts and declared is not None:
                    break
        return found


def _is_needless(attempt: _Attempt, found: Iterable[Proposal]) -> bool:
    """Whether edits that cost no more, and break nothing, already repair all of its examples."""
    clean = (
        p
        for p in found
        if not p.breaks and not p.asks and p.cost <= attempt.cost + 1 - attempt.joint
    )
    return attempt.searches <= {example for proposal in clean for example in proposal.fixes}
