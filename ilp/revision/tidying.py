"""Tidying a theory: fold and unfold wherever the bias allows, until it is no shorter for it."""

from collections.abc import Iterator

from ilp.revision.bias.preconditions import Call
from ilp.revision.bias.tables import TableRow
from ilp.revision.elements import Example, Fault, all_elements
from ilp.revision.hill_climbing import Session
from ilp.revision.operators import OPERATORS
from ilp.revision.proposals import Proposal


def tidy(session: Session) -> None:
    """Each step removes literals, so this ends. Folding goes first, since it adds calls."""
    for name in "fold", "unfold":
        while any(_is_made(session, draft) for draft in _drafts(session, name)):
            pass


def _is_made(session: Session, draft: Proposal) -> bool:
    """The examples check the edit too, since the background may have side effects."""
    trial = session.search.trial(draft.edits)
    return trial is not None and not trial.fixes and not trial.breaks and session.attempt(draft)


def _drafts(session: Session, name: str) -> Iterator[Proposal]:
    drafter = session.search.drafter
    for element in (
        each for each in all_elements(session.rules.clauses) if each.kind != "argument"
    ):
        declared = drafter.table(element).rows
        for site in drafter.sites(
            [Fault(element, True, Example(True, ""))], False, is_blamed=False
        ):
            rows = drafter.allowed(site, [TableRow(Call(name))] if declared is None else declared)
            for row in (row for row in rows if row.call.name == name and not row.asks):
                for change in drafter.changes(site, row, OPERATORS[name].changes):
                    gone = change.deletes.walk() if change.deletes else ()
                    if all(drafter.table(each).confidence < 1 for each in gone):
                        yield drafter.draft(site, row, change)
