"""The edits that a bias allows at a blamed element, as proposals that have not been tried."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from ilp.revision.bias.preconditions import Call, holds
from ilp.revision.bias.tables import Bias, TableRow
from ilp.revision.elements import Change, Edits, Fault, Trial
from ilp.revision.induction import Inducer
from ilp.revision.operators import OPERATORS
from ilp.revision.prolog_source import renamed_apart
from ilp.revision.proposals import Proposal
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.sites import Site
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
        self.trial, self.support = trial, support

    def sites(self, faults: Sequence[Fault], joint: bool) -> Iterator[Site]:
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

    def allowed(self, site: Site, rows: Iterable[TableRow]) -> Iterator[TableRow]:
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

    def drafts(self, site: Site, row: TableRow) -> Iterator[tuple[Change, Proposal]]:
        call, confidence = row.call, self.table(site.element).priority
        arguments = [str(each) if isinstance(each, Call) else each for each in call.arguments]
        for change in OPERATORS[call.name].changes(site, *arguments):
            cost = self.bias.cost(call.name) + change.extra
            support = max(change.support, self.support)
            about = change.title, (site.element,), (row,), change.edits
            yield change, Proposal(*about, confidence, cost, support)

    def combined(self, parts: Sequence[tuple[Change, Proposal]]) -> Proposal:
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
