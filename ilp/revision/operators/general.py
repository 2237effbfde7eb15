"""The revision operators that every language has (Feldman et al., section 4.2)."""

from collections.abc import Iterable, Iterator

from ilp.patterns.syntax.edits import Edit
from ilp.revision.elements import Change, Element
from ilp.revision.sites import Site, operator

MOST_NUMBERS = 16  # New values that are tried for one number.
MOST_RELATIVES = 12  # Sorts or predicates that are tried at one level.


@operator(cost=3)
def delete(site: Site) -> Iterator[Change]:
    element = site.element
    if element.kind != "argument" and site.generalise != (element.kind == "clause"):
        what = (
            element.name
            if element.kind == "clause"
            else f"{element.brief} from {element.clause.name}"
        )
        if edits := site.rules.removal([element]):
            yield Change(edits, f"delete {what}", extra=element.kind == "clause", deletes=element)


@operator(cost=3, induces=True)
def add_literal(site: Site, *primitives: str) -> Iterable[Change]:
    if site.element.kind != "clause" or site.generalise:
        return ()
    return site.rules.new_literals(site.element, site.faults, primitives)


@operator(cost=4, induces=True)
def add_clause(site: Site, *primitives: str) -> Iterable[Change]:
    if site.element.kind == "argument":
        return ()
    return site.rules.new_clauses(site.element, site.faults, primitives)


@operator(cost=4, induces=True)
def replace(site: Site, *primitives: str) -> Iterable[Change]:
    if "literal" not in site.element.classes:
        return ()
    return site.rules.new_literals(site.element, site.faults, primitives)


@operator(cost=1)
def change_number(site: Site) -> Iterator[Change]:
    """Move a number to, or just past, a value that the examples met. Small moves cost least."""
    for argument in site.arguments:
        if isinstance(old := argument.value, int | float):
            met = {number for fault in site.faults for number in fault.numbers}
            values = {value for number in met for value in _around(number, old)} - {old}
            ordered = sorted(values, key=lambda value: (abs(value - old), value))
            stride = -(-len(ordered) // MOST_NUMBERS) or 1
            for rank, value in enumerate(ordered[::-1][::stride][::-1]):
                title = f"change {old} to {value} in {_whole(argument).brief}"
                gap = " " * (value < 0 and site.rules.text[argument.start - 1] not in " (,")
                edit = Edit(argument.start, argument.end, f"{gap}{value}")
                yield Change((edit,), title, extra=rank / 100)


def _around(number: float, old: float) -> tuple[float, ...]:
    if isinstance(number, int):
        return number - 1, number, number + 1
    step = 10.0 ** -max(1, *(len(f"{n:.6f}".rstrip("0").partition(".")[2]) for n in (number, old)))
    return round(number - step, 6), number, round(number + step, 6)


def _whole(element: Element) -> Element:
    return element.parent if element.kind == "argument" and element.parent else element


@operator(cost=2)
def climb(site: Site, levels: int = 1) -> Iterator[Change]:
    return _moves(site, levels, up=True)


@operator(cost=2)
def descend(site: Site, levels: int = 1) -> Iterator[Change]:
    return _moves(site, levels, up=False)


def _moves(site: Site, levels: int, up: bool) -> Iterator[Change]:
    """In the predicate hierarchy, and in the sort hierarchy of each argument."""
    whole, graph = _whole(site.element), site.graph
    if whole.kind == "clause" or up != (site.generalise != whole.negated):
        return
    movers = [argument for argument in site.arguments if graph.is_sorted(argument)]
    movers += [whole] * (whole is site.element and graph.is_linked(whole))
    for element in movers:
        for level in range(1, levels + 1):
            barred = graph.callers(whole.predicate) if element is whole else ()
            names = [name for name in graph.relatives(element, level, up) if name not in barred]
            for name in names[:MOST_RELATIVES]:
                title = f"{'climb' if up else 'descend'} from {element.brief} to {name}"
                edits = site.rules.renaming(element, name)
                yield Change(edits, f"{title} in {whole.clause.name}", extra=(level - 1) / 2)
