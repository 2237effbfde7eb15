"""The variables and constants of a clause where they are written, for edits that move them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from ilp.patterns.syntax.edits import Edit
from ilp.revision.elements import Edits, Element
from ilp.revision.prolog_source import is_anonymous
from ilp.revision.theory.vocabulary import Place, Vocabulary
from ilp.tasks.program import indicator
from prolog.calls import GOALS
from prolog.reading import Position
from prolog.terms import Compound, Term, Var, variables


class Occurrence(NamedTuple):
    at: Position
    place: Place  # The argument that it is, of the compound or the list around it.


class Variable(NamedTuple):
    """One that an edit can write. If it was `_`, the edit has to name that occurrence too."""

    var: Var
    types: set[str]
    naming: Edits = ()


def calls_in(literal: Position) -> Iterator[Position]:
    """A literal or, if it takes goals, the goals inside it."""
    if (places := GOALS.get(indicator(literal.term))) is not None:
        for place in places:
            yield from calls_in(literal.args[place])
    else:
        yield literal


def occurrences(term: Position) -> Iterator[Occurrence]:
    """Everything inside a term. A term without arguments is a variable or a constant."""
    own = term.term.indicator if isinstance(term.term, Compound) else ("[]", 0)
    for number, argument in enumerate(term.args):
        yield Occurrence(argument, (own, number))
        yield from occurrences(argument)


def clause_variables(clause: Element, vocabulary: Vocabulary) -> list[Variable]:
    parts = (each for literal in clause.node.literal_positions for each in occurrences(literal))
    found = [each for each in parts if isinstance(each.at.term, Var)]
    uses = Counter(each.at.term for each in found)
    names = _new_names(variables(clause.node.term))
    named, anonymous = dict[Var, list[Place]](), []
    for at, place in found:
        assert isinstance(at.term, Var)
        if is_anonymous(at.term) and uses[at.term] == 1:
            var = next(names)
            naming = (Edit(at.start, at.end, var.name),)
            anonymous.append(Variable(var, vocabulary.types_at(place), naming))
        else:
            named.setdefault(at.term, []).append(place)
    return [*(Variable(v, vocabulary.types_at(*places)) for v, places in named.items()), *anonymous]


def with_names(term: Position, known: Iterable[Variable]) -> Term:
    """A term in which each `_` has the name that `clause_variables` gave it."""
    names = {edit.start: each.var for each in known for edit in each.naming}

    def named(at: Position) -> Term:
        arguments = tuple(map(named, at.args))
        if isinstance(at.term, Compound):
            return Compound(at.term.name, arguments)
        return names.get(at.start, at.term) if isinstance(at.term, Var) else arguments or at.term

    return named(term)


def _new_names(taken: Iterable[Var]) -> Iterator[Var]:
    used = {var.name for var in taken}
    names = (f"Value{number}" if number > 1 else "Value" for number in count(1))
    return (Var(name) for name in names if name not in used)
