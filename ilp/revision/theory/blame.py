"""The faults of a theory: the elements in the proofs and near-proofs that `proofs.pl` finds."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any

from ilp.revision.elements import Blame, Element, Example, Fault
from ilp.revision.prolog_source import name_of
from prolog.terms import format_indicator

MOST_JOINT = 30  # Combinations of faults that block all the proofs of one example.
Groups = Mapping[str, Sequence[Element]]  # The clauses of each predicate.


def blames(example: Example, found: Any, groups: Groups) -> Iterator[Blame]:
    proofs = [faults for rows in found if (faults := _faults(example, rows, groups))]
    met = {number for proof in proofs for fault in proof for number in _bound(fault)}
    proofs = [[_with_numbers(fault, met) for fault in proof] for proof in proofs]
    if example.positive:
        yield from (
            (Fault(top, True, example),) for top in groups.get(name_of(example.goal or ""), ())
        )
        yield from map(tuple, proofs)
    else:
        yield from _blocking(proofs)


def _faults(example: Example, rows: Any, groups: Groups) -> list[Fault]:
    faults: dict[tuple[Element, bool], Fault] = {}
    for name, arity, clause, literal, direction, numbers in rows:
        own = groups.get(format_indicator(name, arity), ())
        if clause > len(own) or not own[0].number:  # The theory asserted this clause as it ran.
            continue
        whole = own[clause - 1]
        for element in [c for c in whole.children if c.number == literal] if literal else [whole]:
            fault = Fault(element, direction == "more", example, numbers)
            faults.setdefault(fault[:2], fault)
    return list(faults.values())


def _bound(fault: Fault) -> Iterator[float]:
    """The numbers that a literal was called with, apart from those written in it."""
    written = {argument.value for argument in fault.element.children}
    return (number for number in fault.numbers if number not in written)


def _with_numbers(fault: Fault, met: set[float]) -> Fault:
    """A number that is passed to a predicate of the theory is compared further down."""
    numbers = met if fault.element.kind == "intermediate" else set(_bound(fault))
    return fault._replace(numbers=tuple(sorted(numbers)))


def _blocking(proofs: Sequence[Sequence[Fault]]) -> Iterator[Blame]:
    """Each element of any proof and, if there are several, one unshared element from each."""
    yield from ((fault,) for proof in proofs for fault in proof)
    distinct = list({frozenset(f[:2] for f in proof): proof for proof in proofs}.items())
    if 1 < len(distinct) <= 3:
        shared = frozenset.intersection(*(key for key, _ in distinct))
        own = ([fault for fault in proof if fault[:2] not in shared] for _, proof in distinct)
        yield from (b for b in islice(product(*own), MOST_JOINT) if len(set(b)) == len(b))
