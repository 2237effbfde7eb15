"""The edits that a bias allows at a blamed element, as proposals that have not been tried."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from ilp.patterns.syntax.edits import Edit
from ilp.revision.bias.preconditions import Call, holds
from ilp.revision.bias.tables import Bias, TableRow, default_rows
from ilp.revision.elements import Change, Edits, Element, Fault, Trial
from ilp.revision.induction import Inducer
from ilp.revision.operators import OPERATORS
from ilp.revision.operators.single_literals import single_literals
from ilp.revision.prolog_source import renamed_apart
from ilp.revision.proposals import Proposal
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.sites import Site
from ilp.revision.theory.runner import CannotRun
from ilp.revision.theory.screening import promising
from prolog.deadline import DeadlinePassed
from prolog.errors import SortalError


class Drafter:
    def __init__(
        self,
        inducer: Inducer[Any],
        bias: Bias,
        graph: RuleGraph,
        trial: Callable[[Edits], Trial | None],
        support: int,
    ) -> None:
        self.rules, self.inducer, self.graph = inducer.rules, inducer, graph
        self.bias, self.table = bias, cache(bias.table)
        self.trial, self.support, self._lists = trial, support, True

    def sites(self, faults: Sequence[Fault], joint: bool, is_blamed: bool = True) -> Iterator[Site]:
        """The element, and each of its arguments that has a bias of its own, unless frozen."""
        element = faults[0].element
        arguments = [child for child in element.children if child.kind == "argument"]
        apart = list(filter(self.bias.has_own, arguments))
        inherited = [argument for argument in arguments if argument not in apart]
        for each, own in [(element, inherited), *((argument, [argument]) for argument in apart)]:
            if self.table(each).confidence < 1:
                yield Site(
                    self.rules,
                    self.inducer,
                    self.graph,
                    each,
                    faults,
                    own,
                    self.trial,
                    joint,
                    is_blamed,
                )

    def allowed(self, site: Site, rows: Iterable[TableRow]) -> Iterator[TableRow]:
        """The rows whose preconditions hold, as far as the first such `nop`."""
        for row in rows:
            try:
                if not all(holds(condition, site) for condition in row.conditions):
                    continue
            except DeadlinePassed:
                raise
            except SortalError as error:
                file, line = (row.source.file, row.source.line) if row.source else (None, None)
                raise SortalError(error.cause, file, line, error.remedy) from None
            if row.call.name == "nop":
                return
            yield row

    def allowed_rows(self, site: Site) -> Iterator[TableRow]:
        """Those of the element's table or, if it has none, one for every operator."""
        declared = self.table(site.element).rows
        return self.allowed(site, default_rows() if declared is None else declared)

    def drafts(self, site: Site, row: TableRow) -> Iterator[tuple[Change, Proposal]]:
        """Of an operator that lists many edits, only the few that do best on their own."""
        operator = OPERATORS[row.call.name]
        for change in () if operator.lists else self.changes(site, row, operator.changes):
            yield change, self.draft(site, row, change)
        if self._lists and not site.joint and (listing := listing_operator(row)):
            for change in promising(self.rules, self.changes(site, row, listing)):
                yield change, self.draft(site, row, change)

    @contextmanager
    def without_listing(self) -> Iterator[None]:
        """For a caller that has screened the listed edits itself."""
        self._lists = False
        try:
            yield
        finally:
            self._lists = True

    def changes(
        self, site: Site, row: TableRow, operator: Callable[..., Iterable[Change]]
    ) -> Iterator[Change]:
        """Those that leave alone the text of every frozen literal and argument in the clause."""
        arguments = [str(each) if isinstance(each, Call) else each for each in row.call.arguments]
        parts = site.element.clause.walk()
        frozen = [e for e in parts if e.kind != "clause" and self.table(e).confidence == 1]
        own = {site.element, *site.arguments}  # These are revised under the bias of the site.
        frozen = [each for each in frozen if own.isdisjoint(each.walk())]
        with suppress(CannotRun):  # An operator may have to run a theory that stops Prolog.
            for change in operator(site, *arguments):
                if not frozen or change.deletes or self._spares(frozen, change.edits):
                    yield change

    def _spares(self, frozen: Sequence[Element], edits: Edits) -> bool:
        old = self.rules.text
        new = "".join(edit.text for edit in edits)
        for each in frozen:
            for edit in (e for e in edits if e.start < each.end and each.start < e.end):
                # An edit may span an element, and write it again as it was.
                if each.text not in old[edit.start : edit.end] or each.text not in new:
                    return False
        return True

    def draft(self, site: Site, row: TableRow, change: Change) -> Proposal:
        cost = self.bias.cost(row.call.name) + change.extra
        about = change.title, (site.element,), (row,), change.edits
        confidence = self.table(site.element).priority
        return Proposal(*about, confidence, cost, max(change.support, self.support))

    def combined(self, parts: Sequence[tuple[Change, Proposal]]) -> Proposal:
        drafts = [draft for _, draft in parts]
        deleted = [change.deletes for change, _ in parts if change.deletes]
        kept = {change.edits: d.elements[0].clause for change, d in parts if not change.deletes}
        edits = renamed_apart((clause, edits) for edits, clause in kept.items())
        return together(drafts, sorted({*edits, *self.rules.removal(deleted)}))


def listing_operator(row: TableRow) -> Callable[..., Iterable[Change]] | None:
    """What gives a row's edits without looking at the examples, if anything does."""
    if row.call.name == "add_literal":
        return single_literals
    return OPERATORS[row.call.name].changes if OPERATORS[row.call.name].lists else None


def together(drafts: Sequence[Proposal], edits: Iterable[Edit]) -> Proposal:
    """One draft for several, whose edits are made at once."""
    return Proposal(
        "; ".join(draft.title for draft in drafts),
        tuple(draft.elements[0] for draft in drafts),
        tuple(draft.rows[0] for draft in drafts),
        tuple(edits),
        max(draft.confidence for draft in drafts),
        sum(draft.cost for draft in drafts),
        max(draft.support for draft in drafts),
    )
