"""The example, topology and hierarchy preconditions of a bias (Feldman et al., section 4.3)."""

import operator
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ilp.revision.elements import Example, named
from ilp.revision.sites import PRECONDITIONS, Site, precondition
from prolog.errors import SortalError

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda name, names: any(named(name, str(each)) or name == each for each in names),
}


class Call(NamedTuple):
    """A name, a relation or a list (named `[]`), with its arguments."""

    name: str
    arguments: tuple["Call | int | float", ...] = ()

    def __str__(self) -> str:
        parts = list(map(str, self.arguments))
        if self.name in RELATIONS:
            return f" {self.name} ".join(parts)
        if self.name == "[]":
            return f"[{', '.join(parts)}]"
        return f"{self.name}({', '.join(parts)})" if parts else self.name


@precondition("examples")
def n(site: Site) -> frozenset[Example]:
    return site.needed


@precondition("examples")
def o(site: Site) -> frozenset[Example]:
    return site.obstructive


@precondition("topology")
def mindepth(site: Site) -> int:
    return site.graph.depth(site.element, longest=False)


@precondition("topology")
def maxdepth(site: Site) -> int:
    return site.graph.depth(site.element, longest=True)


@precondition("topology")
def minheight(site: Site) -> int:
    return site.graph.height(site.element, longest=False)


@precondition("topology")
def maxheight(site: Site) -> int:
    return site.graph.height(site.element, longest=True)


@precondition("hierarchy")
def ancestors(site: Site, steps: int = 1) -> list[str]:
    return site.graph.relatives(site.element, int(steps), up=True)


@precondition("hierarchy")
def parents(site: Site, steps: int = 1) -> list[str]:
    return ancestors(site, steps)


@precondition("hierarchy")
def descendants(site: Site, steps: int = 1) -> list[str]:
    return site.graph.relatives(site.element, int(steps), up=False)


def is_open(condition: Call) -> bool:
    """True for `X`, and for `N = X`: the paper's "don't care"."""
    return Call("X") in (condition, *condition.arguments[1:])


def holds(condition: Call, site: Site) -> bool:
    try:
        return is_open(condition) or bool(_value(condition, site))
    except (TypeError, ValueError) as error:
        cause = f"the precondition {condition} compares things of different kinds"
        raise SortalError(cause, remedy="Compare size(...) with a number.") from error


def _value(term: Call | int | float, site: Site) -> Any:
    if not isinstance(term, Call):
        return term
    name = term.name.lower()
    if name == "[]":
        return frozenset(map(str, term.arguments))
    values = [_value(argument, site) for argument in term.arguments]
    if name in ("=", "!=") and all(isinstance(value, frozenset) for value in values):
        found, written = values
        same = len(found) == len(written) and all(RELATIONS["in"](w, found) for w in written)
        return (same or found == written) == (name == "=")
    if name in RELATIONS:
        if name != "in" and isinstance(values[0], frozenset) != isinstance(values[1], frozenset):
            raise TypeError
        return RELATIONS[name](*values)
    if name == "size":
        return len(*values)
    if name in PRECONDITIONS:
        value: Any = PRECONDITIONS[name].value(site, *values)
        is_set = isinstance(value, Collection) and not isinstance(value, str)
        return frozenset(value) if is_set else value
    return frozenset() if name == "empty" else term.name
