"""The operators that delete a clause or a literal, add an induced one, or replace a literal."""

from collections.abc import Iterable, Iterator

from ilp.revision.elements import Change
from ilp.revision.sites import Site


def delete(site: Site) -> Iterator[Change]:
    element = site.element
    if element.kind != "argument" and site.generalise != (element.kind == "clause"):
        part = "" if element.kind == "clause" else f"{element.brief} from "
        if edits := site.rules.removal([element]):
            title = f"delete {part}{element.clause.name}"
            yield Change(edits, title, extra=element.kind == "clause", deletes=element)


def add_literal(site: Site, *primitives: str) -> Iterable[Change]:
    if site.element.kind != "clause" or site.generalise:
        return ()
    return site.inducer.literals(site.element, site.faults, primitives)


def add_clause(site: Site, *primitives: str) -> Iterable[Change]:
    element = site.element
    if element.kind not in ("clause", "intermediate") or site.generalise == element.negated:
        return ()
    return site.inducer.clauses(site.element, site.faults, primitives)


def replace(site: Site, *primitives: str) -> Iterable[Change]:
    if "literal" not in site.element.classes:
        return ()
    return site.inducer.literals(site.element, site.faults, primitives)
