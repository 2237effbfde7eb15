"""A rule base as a Prolog program, which plain `swipl` runs over the facts of some documents."""

from collections.abc import Iterator
from pathlib import Path

from ilp.patterns.compile.clauses import Definition
from ilp.patterns.compile.rules import chosen_name
from ilp.patterns.run.matcher import Matcher
from prolog.terms import Compound, compound, format_clause, format_term, quote_atom

RUNTIME = (Path(__file__).parent / "runtime.pl").read_text(encoding="utf-8")


def program(matcher: Matcher) -> Iterator[str]:
    """The lines of the program. It goes with `matcher.tables` and any imported Prolog files."""
    rules = matcher.rules
    yield RUNTIME
    yield ":- dynamic dial_predicate/4, dial_rule/4, dial_output/1.\n"
    for name in rules.names:
        matcher.prepare(chosen_name(name))  # Which gathers what Python functions answer.
        width = 3 + 3 * rules.scope.arities[name]
        yield _fact("dial_predicate", name, chosen_name(name), width, len(rules.ranked(name)))
    for name in rules.names:
        for rank, rule in enumerate(rules.ranked(name)):
            yield _fact("dial_rule", name, rank, rule.slots, rule.confidence)
    yield from (_fact("dial_output", name) for name in rules.outputs)
    for definition in rules.definitions.values():
        yield from _definition(definition, matcher)


def _definition(definition: Definition, matcher: Matcher) -> Iterator[str]:
    name, rows = definition.name, definition.rows
    if definition.kind == "python":
        answers = matcher.python.get(name, {}).items()
        rows = tuple((*inputs, *result) for inputs, result in answers if result)
    if definition.kind in ("stored", "demand") and definition.clauses:
        yield f"\n:- table {quote_atom(name)}/{definition.arity}.\n"
    else:
        yield f"\n:- dynamic {quote_atom(name)}/{definition.arity}.\n"
    yield from (f"{format_term(Compound(name, row))}.\n" for row in rows)
    yield from (f"{format_clause(clause)}\n" for clause in definition.clauses)


def _fact(name: str, *arguments: str | float | tuple[str, ...]) -> str:
    return f"{format_term(compound(name, *arguments))}.\n"
