"""What the signatures of a hierarchy say about the types and modes of a task."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from ilp.tasks.modes import Mode, declared_mode, flat_mode
from ilp.tasks.overlap import comparable
from ilp.tasks.probing import SAMPLES, Samples, SomeTypes
from ilp.tasks.program import Indicator
from prolog.terms import Compound, String, Term, compound

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_CONSTRUCTORS = 10  # With more members than this, those of a sort are not tried one by one.
# For calling a rule whose signature names a built-in sort of which the task has no values.
_VALUES: dict[str, tuple[Term, ...]] = {
    "integer": (0, 1, 2, 3, 10),
    "float": (0.0, 0.5, 2.5, 10.0),
    "atom": ("a", "b"),
    "string": (String("a"), String("b")),
    "list": ((), (1,), (2, 1)),
}


def signature_types(hierarchy: "Hierarchy | None", predicate: Indicator) -> list[SomeTypes]:
    """The argument types of each signature of a predicate, with None for `any`."""
    if hierarchy is None:
        return []
    return [
        tuple(None if s == "any" and hierarchy.is_built_in(s) else s for s in each.arguments)
        for each in hierarchy.signatures.get(predicate, ())
    ]


def full_signatures(hierarchy: "Hierarchy | None", predicate: Indicator) -> list[list[str]]:
    """The same, for the signatures without `any`."""
    found = signature_types(hierarchy, predicate)
    return [list(map(str, types)) for types in found if None not in types]


def is_numeric(hierarchy: "Hierarchy | None", kind: str) -> bool:
    """Whether a type from a signature is one of the built-in sorts of numbers."""
    if hierarchy is None or not hierarchy.axioms.signatures:
        return False
    from sorts.signatures import NUMERIC

    return kind in NUMERIC and hierarchy.is_built_in(kind)


def sample_sorts(hierarchy: "Hierarchy", samples: Samples, sorts: Iterable[str]) -> None:
    """Give each sort some values: those of the task that have it, and then any of its members."""
    from sorts.signatures import built_in_sort, built_in_subsumes

    known = [(kind, value) for kind, values in samples.values.items() for value in values]
    for sort in dict.fromkeys(sorts):
        if hierarchy.is_built_in(sort):
            samples.add(sort, (v for _, v in known if built_in_subsumes(sort, built_in_sort(v))))
            if not samples.values[sort]:
                samples.add(sort, _VALUES.get(sort, _VALUES["integer"]))
            continue

        def has_sort(own: Iterable[str], sort: str = sort) -> bool:
            return any(each in hierarchy and hierarchy.subsumes(sort, each) for each in own)

        samples.add(sort, (v for kind, v in known if has_sort(hierarchy.sorts_of(v) or [kind])))
        members = (member for member, own in hierarchy.members.items() if has_sort(own))
        samples.add(sort, islice(members, SAMPLES))


def has_terms(hierarchy: "Hierarchy | None", kind: str) -> bool:
    """Whether some function makes terms of a type."""
    functions = () if hierarchy is None else hierarchy.axioms.signatures
    return any(each.result and comparable(hierarchy, each.result, kind) for each in functions)


def function_modes(hierarchy: "Hierarchy", heads: Sequence[Mode], used: set[str]) -> list[Mode]:
    """Modes of `=` that take apart and build the terms of these types, and of their parts.

    A target may call itself if it has an argument whose terms nest.
    """
    modes: list[Mode] = []
    nested: list[str] = []
    waiting = [each for several in hierarchy.functions.values() for each in several]
    while ready := [
        f for f in waiting if any(comparable(hierarchy, str(f.result), t) for t in used)
    ]:
        for function in ready:
            waiting.remove(function)
            result, parts = str(function.result), function.arguments
            used = {*used, *parts}
            for whole, each in ("+", "-"), ("-", "+"):
                term = Compound(function.name, tuple(compound(each, part) for part in parts))
                modes.append(_equation(whole, result, term))
            nested += [part for part in parts if has_terms(hierarchy, part)]
    for sort in sorted(kind for kind in used if kind in hierarchy and has_terms(hierarchy, kind)):
        own = hierarchy.members.items()
        constants = [m for m, sorts in own if any(hierarchy.subsumes(sort, s) for s in sorts)]
        if len(constants) <= MAX_CONSTRUCTORS:
            modes += [_equation("-", sort, constant) for constant in constants]
    for head in heads:
        if any(comparable(hierarchy, a.type, part) for a in head.arguments for part in nested):
            modes += _calls(head)
    return modes


def _calls(head: Mode) -> Iterator[Mode]:
    types = [argument.type for argument in head.arguments]
    if head.is_flat and not head.outputs and not head.constants and len(types) > 1:
        yield flat_mode(head.goal.name, "+" * (len(types) - 1) + "-", types)
    else:
        yield head


def _equation(direction: str, sort: str, term: Term) -> Mode:
    return declared_mode(1, compound("=", compound(direction, sort), term))
