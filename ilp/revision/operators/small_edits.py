"""The smallest edits of a Prolog clause: another predicate, variable or constant, and a swap.

Each operator lists all of its edits, whatever the examples are. At a clause it edits the head.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

from ilp.patterns.syntax.edits import Edit, apply
from ilp.revision.elements import Change, Edits
from ilp.revision.prolog_source import is_anonymous, is_editable, plain
from ilp.revision.sites import Site
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.occurrences import Occurrence, calls_in, clause_variables, occurrences
from ilp.revision.theory.vocabulary import Vocabulary
from ilp.tasks.program import indicator
from prolog.calls import GOALS
from prolog.reading import Position
from prolog.terms import (
    LIST_CELL,
    Clause,
    Compound,
    Term,
    Var,
    format_term,
    quote_atom,
    subterms,
)

MOST_CONSTANTS = 40  # That are tried in one place.
_ALIKE = [  # Built-in predicates and functions that are easily mistaken for one another.
    ("<", "=<", ">", ">=", "=:=", "=\\="),
    ("=", "\\=", "==", "\\=="),
    ("@<", "@=<", "@>", "@>="),
    ("+", "-", "*", "/", "//", "mod"),
    ("max", "min"),
]
_LIBRARY = {  # What a call of one of these, or of a predicate without clauses, may become.
    1: ("atom", "number", "integer", "var", "nonvar", "is_list"),
    2: (
        *("member", "memberchk", "length", "reverse", "last", "sort", "msort", "succ"),
        *("sum_list", "max_list", "min_list", "list_to_set", "flatten"),
    ),
    3: ("append", "select", "delete", "nth0", "nth1", "subtract", "union", "intersection"),
}


def change_predicate(site: Site) -> Iterator[Change]:
    """Another predicate of the same types, another comparison or function, or the opposite test."""
    if (words := vocabulary_at(site)) is None or site.element.kind in ("clause", "argument"):
        return
    literal: Position = site.element.node
    modes = words.calls(own := indicator(site.element.clause.node.clause.head))
    known = clause_variables(site.element.clause, words)
    types: dict[Term, set[str]] = {each.var: each.types for each in known}
    for call in calls_in(literal):
        name, arity = indicator(call.term)
        others = dict.fromkeys(m.goal.indicator for m in modes if len(m.goal.args) == arity)
        for other in others if not isinstance(call.term, Var) else ():
            places = ((words.types_at((other, n)), at) for n, at in enumerate(call.args))
            if other[0] != name and all(words.agree(k, types.get(at.term, ())) for k, at in places):
                # Of two edits that are equally good, the one that calls the background is plainer.
                yield _change(site, _renamed(site, call, other[0]), other in words.rules.defined)
        if name in _LIBRARY.get(arity, ()) or words.rules.defined.get((name, arity)) == []:
            for other_name in (each for each in _LIBRARY.get(arity, ()) if each != name):
                yield _change(site, _renamed(site, call, other_name), True)
        if (name, arity) in (("=", 2), ("is", 2)) and call.args[1].args:
            yield _change(site, _renamed(site, call, "is" if name == "=" else "="))
        for part in (call, *(each.at for each in occurrences(call))):
            for names in _ALIKE if isinstance(part.term, Compound) and len(part.args) == 2 else ():
                if (old := indicator(part.term)[0]) in names:
                    yield from (_change(site, _renamed(site, part, n)) for n in names if n != old)
    if site.element.negated:
        inner = plain(literal)
        text = site.rules.text[inner.start : inner.end]
        yield _change(site, (Edit(literal.start, literal.end, _bracketed(text, inner.term)),))
    elif site.element.kind != "constraint" and indicator(literal.term) not in words.rules.above(
        [own]
    ):
        negated = Edit(literal.start, literal.end, f"\\+ {site.element.text}")
        yield _change(site, (negated,))._replace(extra=1)


def change_variable(site: Site) -> Iterator[Change]:
    """Another of the clause's variables, or `_`, in the place of one variable or constant."""
    if (words := vocabulary_at(site)) is None:
        return
    known = clause_variables(site.element.clause, words)
    for at, place in _editable(site):
        if at.args or isinstance(at.term, Compound):
            continue
        kinds = words.types_at(place)
        for var, types, naming in known:
            is_itself = var == at.term or any(edit.start == at.start for edit in naming)
            if not is_itself and words.agree(kinds, types):
                # Of two spellings, the first is likelier to be the right one.
                is_later = var.name not in site.rules.text[site.element.clause.start : at.start]
                yield _change(site, (Edit(at.start, at.end, var.name), *naming), is_later)
        if not is_anonymous(at.term) and place[0][1] != 1:  # `p(_)` would test nothing.
            yield _change(site, (Edit(at.start, at.end, "_"),), True)


def swap_arguments(site: Site) -> Iterator[Change]:
    if (words := vocabulary_at(site)) is None:
        return
    text, editable = site.rules.text, {each.at.start for each in _editable(site)}
    for call in _calls(site):
        for part in (call, *(each.at for each in occurrences(call))):
            if not isinstance(part.term, Compound) or part.term.name == LIST_CELL:
                continue
            for (m, one), (n, other) in combinations(enumerate(part.args), 2):
                kinds = (words.types_at((part.term.indicator, at)) for at in (m, n))
                # A variable may be out of its type just because of the swap.
                if one.term != other.term and {one.start, other.start} <= editable:
                    edits = (
                        Edit(one.start, one.end, _argument(text, other, part)),
                        Edit(other.start, other.end, _argument(text, one, part)),
                    )
                    yield _change(site, edits, not words.agree(*kinds))


def change_constant(site: Site) -> Iterator[Change]:
    """Another atom that the facts or examples have in that place, or a number close by."""
    if (words := vocabulary_at(site)) is None:
        return
    for at, place in _editable(site):
        values: Iterable[Term] = ()
        if isinstance(at.term, int):
            values = (each for each in (at.term - 1, at.term + 1, 0, 1) if min(at.term, 0) <= each)
        elif isinstance(at.term, str) and place[0] != ("isa", 2):
            atoms = [each for each in words.values_at(place) if isinstance(each, str)]
            values = [*atoms, *words.namesakes(at.term)][:MOST_CONSTANTS]
        for value in dict.fromkeys(values):
            if value != at.term:
                yield _change(site, (Edit(at.start, at.end, format_term(value)),))


def vocabulary_at(site: Site) -> Vocabulary | None:
    """None unless the site is in a plain clause of a theory.

    Where a variable is called, an edit could make a goal of any data.
    """
    clause = site.element.clause
    if not isinstance(site.inducer, TheoryInducer) or not is_editable(clause):
        return None
    return None if _calls_a_variable(clause.node.clause) else site.inducer.vocabulary


def _calls_a_variable(clause: Clause) -> bool:
    calls = (each for each in subterms(clause.body) if isinstance(each, Compound) and each.args)
    inner = (
        each.args[0] for each in calls if each.name in ("call", "once", "ignore", "\\+", "not")
    )
    return any(isinstance(goal, Var) for goal in (*clause.body, *inner))


def _calls(site: Site) -> list[Position]:
    whole = site.element.whole
    return list(calls_in(whole.node.literal_positions[0] if whole.kind == "clause" else whole.node))


def _editable(site: Site) -> Iterator[Occurrence]:
    """What is written in the head, or in the arguments that come under the site's bias."""
    is_head = site.element.kind == "clause"
    whole = site.element.whole
    for each in occurrences(whole.node.literal_positions[0] if is_head else plain(whole.node)):
        if each.place[1] in GOALS.get(each.place[0], ()):
            continue
        if is_head or any(a.start <= each.at.start < a.end for a in site.arguments):
            yield each


def _renamed(site: Site, call: Position, name: str) -> Edits:
    """Only the name is replaced, unless just one of the two names is an operator."""
    text, old = site.rules.text, indicator(call.term)[0]
    new = format_term(Compound(name, tuple(each.term for each in call.args))) if call.args else ""
    head = text[call.start : call.args[0].start] if call.args else ""
    if head.strip("( \n") and new.startswith(f"{quote_atom(name)}("):
        return (
            (Edit(call.start, call.start + head.index("("), quote_atom(name)),)
            if "(" in head
            else ()
        )
    at = text.find(old, call.args[0].end, call.args[-1].start) if call.args else -1
    beside = text[: call.start].rstrip().removesuffix(":-")[-1:] + text[call.end :].lstrip()[:1]
    is_operand = not set(beside).isdisjoint("+-*/")
    is_plain = not is_operand and name != "mod" and not any(each.args for each in call.args)
    if at >= 0 and {old, name} == {"=", "is"}:
        return (Edit(at, at + len(old), name if text[at - 1] == " " else f" {name} "),)
    if at >= 0 and any(old in names and name in names for names in _ALIKE[: 3 + is_plain]):
        return (Edit(at, at + len(old), name),)
    return (Edit(call.start, call.end, f"({new})" if is_operand else new or quote_atom(name)),)


def _argument(text: str, at: Position, parent: Position) -> str:
    """An operand may need brackets in the other place."""
    written = text[at.start : at.end]
    is_infix = not text[parent.start : parent.args[0].start].strip("( \n")
    is_sum = isinstance(at.term, Compound) and at.args[:1] and at.args[0].start == at.start
    return (
        f"({written})"
        if is_infix and is_sum and indicator(parent.term)[0] in _ALIKE[3]
        else written
    )


def _bracketed(text: str, goal: Term) -> str:
    return f"({text})" if indicator(goal) in ((";", 2), ("->", 2), ("*->", 2)) else text


def _change(site: Site, edits: Edits, is_unusual: bool = False) -> Change:
    """Tenths of the cost break ties: for a deletion, then for the body, and against the unusual."""
    whole = site.element.whole
    part = whole.node.literal_positions[0] if whole.kind == "clause" else whole.node
    old = site.rules.text[part.start : part.end]
    inside = (e for e in edits if part.start <= e.start < part.end)
    new = apply(old, (Edit(e.start - part.start, e.end - part.start, e.text) for e in inside))
    title = f"change {' '.join(old.split())} to {' '.join(new.split())} in {whole.clause.name}"
    return Change(
        tuple(sorted(edits)), title, extra=0.1 * (1 + is_unusual + (whole.kind == "clause"))
    )
