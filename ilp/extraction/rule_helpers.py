"""The helper predicates that some clauses need, under names that are free in another file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from ilp.extraction.model_checking import loaded_files
from ilp.extraction.rule_set import RuleSet, is_declaration
from ilp.tasks.program import indicator
from prolog.calls import CallGraph
from prolog.interning import Indicator
from prolog.printing import format_clause, format_indicator, format_term
from prolog.reading import read_program
from prolog.terms import Clause, Compound, Term, subterms

_META = ("call", "maplist", "include", "exclude", "partition", "foldl", "phrase", "\\+", "once")

Definitions = Mapping[str, list[Clause]]


def definitions(clauses: Sequence[Clause]) -> Definitions:
    by_name = defaultdict(list)
    for clause in clauses:
        by_name[indicator(clause.head)[0]].append(clause)
    return dict(by_name)


def called(bodies: Sequence[Term], defined: Definitions) -> list[str]:
    """The predicates that these goals may reach."""
    own = {name: clauses for name, clauses in defined.items() if not is_declaration(clauses[0])}
    graph = CallGraph((name, b) for name in own for c in own[name] for b in goal_names(c.body))
    starts = (name for body in bodies for name in goal_names(body))
    return [name for name in graph.reachable(starts) if name in own]


def goal_names(term: Term) -> Iterator[str]:
    for part in subterms(term):
        if isinstance(part, Compound):
            yield part.name
            if part.name in _META and isinstance(part.args[0], str):
                yield part.args[0]
    if isinstance(term, tuple):
        yield from (goal for goal in term if isinstance(goal, str))


def with_helpers(
    names: Mapping[str, str], needed: Sequence[str], theirs: Definitions, ours: Definitions
) -> dict[str, str]:
    """A helper keeps its name, unless the file has another predicate of that name."""
    names = dict(names)
    for name in [name for name in reversed(needed) if name not in names]:
        for variant in variants(name):
            names[name] = variant
            same = [renamed_clause(clause, names) for clause in theirs[name]]
            free = variant == name or variant not in theirs
            if free and _texts(ours.get(variant, same)) == _texts(same):
                break
    return names


def variants(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def _texts(clauses: Sequence[Clause]) -> list[str]:
    return list(map(format_clause, clauses))


def _renamed(term: Term, names: Mapping[str, str]) -> Term:
    if isinstance(term, Compound):
        args = [_renamed(arg, names) for arg in term.args]
        if term.name in _META and isinstance(args[0], str):
            args[0] = names.get(args[0], args[0])
        return Compound(names.get(term.name, term.name), tuple(args))
    return term


def renamed_clause(clause: Clause, names: Mapping[str, str]) -> Clause:
    head, *body = (
        names.get(goal, goal) if isinstance(goal, str) else _renamed(goal, names)
        for goal in (clause.head, *clause.body)
    )
    return Clause(head, tuple(body))


def directives(model: RuleSet, needed: Sequence[str], names: Mapping[str, str]) -> Iterator[str]:
    """The libraries that the model loads, and what it declares about helpers."""
    slots = {part.predicate for part in model.parts}
    for source in read_program(model.text, model.file):
        match source.directive:
            case Compound("use_module" | "ensure_loaded", _) as goal if not loaded_files(goal):
                yield f":- {format_term(goal)}."
            case Compound("dynamic" | "table" as kind, (listed,)):
                for name, arity in _indicators(listed):
                    if name not in slots and (kind == "dynamic" or name in needed):
                        yield f":- {kind} {format_indicator(names.get(name, name), arity)}."


def _indicators(listed: Term) -> Iterator[Indicator]:
    for part in subterms(listed):
        match part:
            case Compound("/", (str(name), int(arity))):
                yield name, arity
