"""The search for repairs: assign blame, apply the operators that the bias allows, try each edit."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice, product
from typing import Any, NamedTuple

from ilp.patterns.syntax.edits import apply
from ilp.revision.bias.preconditions import Call, holds
from ilp.revision.bias.tables import Bias, TableRow, default_rows
from ilp.revision.elements import Change, Edits, Element, Example, Fault, Rules, Trial, in_order
from ilp.revision.identity import History
from ilp.revision.induction import Inducer
from ilp.revision.operators import OPERATORS
from ilp.revision.prolog_source import new_variables, renamed_apart
from ilp.revision.proposals import PRICE, Proposal
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.sites import Site
from prolog.errors import SortalError
from prolog.progress import track

SHARE = 0.3  # A round skips repairs that cannot reach this share of the best gain so far.
MOST_JOINT = 24  # Combinations of edits that are tried in one search.
MOST_GROUPS = 100  # Sets of elements whose edits are combined.
MOST_FOR_A_FAULT = 3  # Changes that go into those combinations.


class OutOfTime(Exception):
    pass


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
    deadline: float = math.inf
    rejected: set[str] = field(default_factory=set)
    failed: set[object] = field(default_factory=set)  # Edits that broke far more than they fixed.


class RepairSearch:
    """Proposals for the rules as they now stand."""

    def __init__(self, inducer: Inducer[Any], bias: Bias, state: SearchState) -> None:
        self.rules: Rules = inducer.rules
        self.inducer, self.bias, self.state = inducer, bias, state
        self.graph = RuleGraph(self.rules)
        self._trials: dict[Edits, Trial | None] = {}
        self.table = cache(bias.table)
        self._floor, self._thorough = 0.0, False

    def proposals(self, examples: Sequence[Example], thorough: bool) -> list[Proposal]:
        """The justified repairs of some examples. Unless `thorough`, only the best are sought."""
        found: dict[Edits, Proposal] = {}
        wanted, trusted, self._floor = frozenset(examples), 1.0, 0.0
        self._thorough = thorough or len(examples) == 1
        attempts = sorted(self._attempts(examples), key=_priority)
        for attempt in track(attempts, "Trying repairs", len(attempts)):
            if not thorough and (attempt.confidence > trusted or attempt.bound < self._floor):
                continue
            if (
                attempt.searches
                and (attempt.joint or not thorough)
                and _is_needless(attempt, found.values())
            ):
                continue
            if attempt.bound >= self.state.support or self._thorough:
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
        if (key := proposal.key or self._key(proposal)) in self.state.rejected:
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

    def _key(self, draft: Proposal) -> str:
        key = draft.title
        for clause in dict.fromkeys(element.clause for element in draft.elements):
            first_name = self.state.history.first_name(clause)
            key = key.replace(clause.name, first_name.replace(" ", "_"))
        return f"{draft.elements[0].predicate}: {key}"

    def trial(self, edits: Edits) -> Trial | None:
        if time.monotonic() > self.state.deadline:
            raise OutOfTime
        if edits not in self._trials:
            try:
                apply(self.rules.text, edits)  # This refuses edits that overlap.
                self._trials[edits] = self.rules.trial(edits) if edits else None
            except SortalError:
                self._trials[edits] = None
        return self._trials[edits]

    def _weight(self, examples: Iterable[Example]) -> float:
        signs = [example.positive for example in examples]
        return sum(signs) + (len(signs) - sum(signs)) * self.rules.negative_cost

    def _attempts(self, examples: Sequence[Example]) -> Iterator[_Attempt]:
        alone: dict[tuple[Element, bool], list[Fault]] = defaultdict(list)
        together: dict[tuple[tuple[Element, bool], ...], list[Sequence[Fault]]] = defaultdict(list)
        for blame in self.rules.blame(examples):
            if len(blame) == 1:
                alone[blame[0][:2]].append(blame[0])
            else:
                together[tuple(fault[:2] for fault in blame)].append(blame)
        for faults in alone.values():
            for site in self._sites(faults, joint=False):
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

    def _sites(self, faults: Sequence[Fault], joint: bool) -> Iterator[Site]:
        """The element, and each of its arguments that has a bias of its own, unless frozen."""
        element = faults[0].element
        arguments = [child for child in element.children if child.kind == "argument"]
        apart = list(filter(self.bias.has_own, arguments))
        inherited = [argument for argument in arguments if argument not in apart]
        for each, own in [(element, inherited), *((argument, [argument]) for argument in apart)]:
            if self.table(each).confidence < 1:
                yield Site(
                    self.rules, self.inducer, self.graph, each, faults, own, self.trial, joint
                )

    def _allowed(self, site: Site, rows: Iterable[TableRow]) -> Iterator[TableRow]:
        """The rows whose preconditions hold, as far as the first such `nop`."""
        for row in rows:
            try:
                if not all(holds(condition, site) for condition in row.conditions):
                    continue
            except SortalError as error:
                file, line = (row.source.file, row.source.line) if row.source else (None, None)
                raise SortalError(error.cause, file, line, error.remedy) from None
            if row.call.name == "nop":
                return
            yield row

    def _drafts(self, site: Site, row: TableRow) -> Iterator[tuple[Change, Proposal]]:
        call, confidence = row.call, self.table(site.element).priority
        arguments = [str(each) if isinstance(each, Call) else each for each in call.arguments]
        for change in OPERATORS[call.name].changes(site, *arguments):
            cost = self.bias.cost(call.name) + change.extra
            support = max(change.support, self.state.support)
            about = change.title, (site.element,), (row,), change.edits
            yield change, Proposal(*about, confidence, cost, support)

    def _first(self, site: Site, rows: Sequence[TableRow]) -> list[Proposal]:
        """The proposals of the first row that is allowed, and has any."""
        for row in self._allowed(site, rows):
            tried = (
                self._try(draft, site.examples if change.aims is None else change.aims)
                for change, draft in self._drafts(site, row)
            )
            if found := list(filter(None, tried)):
                return found
        return []

    def _try(self, draft: Proposal, aims: frozenset[Example]) -> Proposal | None:
        """Try a draft, unless it could fix too few examples, or has failed badly on them."""
        key = draft.title, draft.elements[0].clause.text, aims
        too_few = len(aims) < max(self._floor, draft.support) and not self._thorough
        if too_few or key in self.state.failed:
            return None
        proposal, trial = self.tried(draft), self._trials.get(draft.edits)
        if proposal is None and (trial is None or len(trial.breaks) > 2 * len(trial.fixes) + 2):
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
            for fault in blame:
                if (key := (*fault[:2], *fault[3:])) not in options:
                    options[key] = self._options(fault)
            if (keys := tuple((*fault[:2], *fault[3:]) for fault in blame)) not in combined:
                choices = islice(product(*map(options.__getitem__, keys)), MOST_JOINT)
                combined[keys] = list(map(self._combined, choices))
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
        for site in self._sites([fault], joint=True):
            declared = self.table(site.element).rows
            for row in self._allowed(site, default_rows() if declared is None else declared):
                drafts = [] if OPERATORS[row.call.name].induces else list(self._drafts(site, row))
                found += sorted(drafts, key=lambda pair: pair[1].cost)[:MOST_FOR_A_FAULT]
                if drafts and declared is not None:
                    break
        return found

    def _combined(self, parts: Sequence[tuple[Change, Proposal]]) -> Proposal:
        drafts = [draft for _, draft in parts]
        deleted = [change.deletes for change, _ in parts if change.deletes]
        kept = {change.edits: d.elements[0].clause for change, d in parts if not change.deletes}
        edits = renamed_apart((clause, edits) for edits, clause in kept.items())
        return Proposal(
            "; ".join(draft.title for draft in drafts),
            tuple(draft.elements[0] for draft in drafts),
            tuple(draft.rows[0] for draft in drafts),
            tuple(sorted({*edits, *self.rules.removal(deleted)})),
            max(draft.confidence for draft in drafts),
            sum(draft.cost for draft in drafts),
            max(draft.support for draft in drafts),
        )


def _priority(attempt: _Attempt) -> tuple[float, ...]:
    return attempt.confidence, bool(attempt.searches), -attempt.bound, attempt.cost


def _is_needless(attempt: _Attempt, found: Iterable[Proposal]) -> bool:
    """Whether edits that cost no more, and break nothing, already repair all of its examples."""
    clean = (
        p
        for p in found
        if not p.breaks and not p.asks and p.cost <= attempt.cost + 1 - attempt.joint
    )
    return attempt.searches <= {example for proposal in clean for example in proposal.fixes}
