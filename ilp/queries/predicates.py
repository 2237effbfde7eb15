"""The predicates that a goal may call, with what they mean, and their clauses."""

import re
from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any, NamedTuple

from ilp.queries.goal_text import tokens
from ilp.queries.meanings import meanings
from ilp.queries.program import QueryProgram
from ilp.tasks.isa import GENERATED
from prolog.errors import SortalError, suggestion
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    Term,
    Var,
    format_clause,
    format_indicator,
    format_term,
    legible,
    quote_atom,
    substitute,
    subterms,
)

ASSERTED = "Asserted, or without clauses"

_INDICATOR = re.compile(r"(.+?)\s*(//?)\s*(\d{1,4})", re.DOTALL)
_DECLARATION = re.compile(r":-\s*(dynamic|table|discontiguous|multifile|mode[bh]?)\b.*")
_PLDOC_HEADER = re.compile(r"%[!%]\s+(\w+\(.*\)(?://)?)(?:\s+is\s+\w+)?\.?\s*")


class Predicate(NamedTuple):
    """`source` is a user's file, or the heading that the manual has for a built-in predicate."""

    name: str
    arity: int
    source: str
    usage: str  # Its signatures, modes or documented call. It is empty if there are none.
    meaning: str
    clauses: int | None  # None for a built-in predicate.

    @property
    def indicator(self) -> str:
        return legible(format_indicator(self.name, self.arity))


def predicates(program: QueryProgram, word: str = "") -> list[Predicate]:
    """The user's predicates in the order of their files, and then the built-in ones.

    `word` keeps those that have it in their name, usage, meaning or source, in any letter case.
    """
    found = [*_own(program), *_built_in(program)]
    word = word.casefold()
    if _INDICATOR.fullmatch(word) and (exact := [p for p in found if _is_named(p, word)]):
        return exact
    return [p for p in found if word in "\n".join((p.indicator, *p[2:5])).casefold()]


def named(program: QueryProgram, name: str) -> list[Predicate]:
    """Those of a `name`, `name/arity` or `name//arity`. It is an error if there are none."""
    known = predicates(program)
    if found := [each for each in known if _is_named(each, name)]:
        return found
    library = program.inspect("library_predicates", Var("All"))[0]["All"]
    if any(_is_named(Predicate(own, arity, "", "", "", None), name) for own, arity in library):
        raise SortalError(f"{name} is part of SWI-Prolog, whose manual describes it")
    remedy = suggestion(name, (p.indicator if "/" in name else p.name for p in known))
    raise SortalError(f"these sources have no predicate {name}", remedy=remedy)


def clauses(program: QueryProgram, predicate: Predicate) -> Iterator[str]:
    """Each clause of a user's predicate as it stands now. A rule is shown as it is written."""
    wanted = Var("Term"), Var("File"), Var("Line")
    places = set()
    for row in program.inspect("program_clause", predicate.name, predicate.arity, *wanted):
        term, place = row["Term"], program.place(row["File"], row["Line"])
        is_rule = isinstance(term, Compound) and term.name in (":-", "=>")
        written = is_rule and place not in places and _written(program, predicate.name, *place)
        places.add(place)
        yield written or printed_clause(term)


def lettered(term: Term) -> Term:
    """The term with A, B and so on for its variables, and `_` for each that occurs once."""
    uses = Counter(part for part in subterms(term) if isinstance(part, Var))
    shared = (var for var, times in uses.items() if times > 1 and var != ANONYMOUS)
    names = {var: Var(f"{ascii_uppercase[n % 26]}{n // 26 or ''}") for n, var in enumerate(shared)}
    return substitute(term, {var: names.get(var, ANONYMOUS) for var in uses})


def printed_clause(term: Term) -> str:
    term = lettered(term)
    if isinstance(term, Compound) and term.name == "=>":
        return f"{legible(format_term(term))}."
    return legible(format_clause(Clause.from_term(term)))


def _is_named(predicate: Predicate, text: str) -> bool:
    parts = _INDICATOR.fullmatch(text)
    name, arity = (parts[1], int(parts[3]) + 2 * (parts[2] == "//")) if parts else (text, None)
    spellings = predicate.name, legible(quote_atom(predicate.name))
    return name in spellings and arity in (None, predicate.arity)


def _own(program: QueryProgram) -> list[Predicate]:
    columns = map(Var, ("Name", "Arity", "Clauses", "File", "Line"))
    found: list[tuple[Any, Predicate]] = []
    order = {file: number for number, (_, file) in enumerate(program.program.sources)}
    supplied = {*program.supplied(), *program.built_in(), *GENERATED}
    for row in program.inspect("program_predicate", *columns):
        key, (file, line) = (row["Name"], row["Arity"]), program.place(row["File"], row["Line"])
        is_sortals = key in supplied or key[0].startswith("sortal_") or file == "runtime.pl"
        if key in program.own or (row["Clauses"] and not is_sortals):
            header, meaning = _comment(program.lines(file), line) if line else ("", "")
            usage = " or ".join(program.usages(key)) or header
            source = file or (ASSERTED if key not in program.targets else "To be learned")
            place = order.get(file, len(order)), not file, source, line or 0, key
            found.append((place, Predicate(*key, source, usage, meaning, row["Clauses"])))
    return [predicate for _, predicate in sorted(found)]


def _built_in(program: QueryProgram) -> Iterator[Predicate]:
    available = program.built_in() - program.own
    for key, row in meanings().items():
        if key in available:
            usage = re.search(rf"\b{key[0]}\([^)]*\)", row.calls)
            yield Predicate(*key, row.section, usage[0] if usage else "", row.text, None)


def _comment(lines: list[str], line: int) -> tuple[str, str]:
    """The PlDoc header and the words of the comment above a line."""
    end = min(line - 1, len(lines))
    while end > 0 and _DECLARATION.match(lines[end - 1]):
        end -= 1
    apart = end > 0 and not lines[end - 1].strip()  # PlDoc leaves a blank line.
    start = end = end - apart
    while start > 0 and lines[start - 1].startswith("%"):
        start -= 1
    block = lines[max(start, 0) : max(end, 0)]
    if not block and end > 0 and not apart and lines[end - 1].rstrip().endswith("*/"):
        before, opened, inside = "\n".join(lines[max(end - 30, 0) : end]).rpartition("/*")
        alone = opened and not before.rpartition("\n")[2].strip()
        block = inside.rstrip().removesuffix("*/").split("\n") if alone else []
    headers = [found[1] for found in map(_PLDOC_HEADER.fullmatch, block) if found]
    if apart and not headers:
        return "", ""
    rest = (text for text in block if not _PLDOC_HEADER.fullmatch(text))
    return " or ".join(headers), " ".join(" ".join(t.strip("%*-= \t") for t in rest).split())


def _written(program: QueryProgram, name: str, file: str | None, line: int | None) -> str | None:
    """The text of a clause that has its lines to itself."""
    lines = program.lines(file)[line - 1 : line + 500] if line else []
    text = "\n".join(lines).lstrip()
    read = tokens(text)
    if not text or next(read).text != legible(quote_atom(name)):
        return None
    end = next((token.start + 1 for token in read if token.kind == "end"), None)
    after = next((token.kind for token in read if token.kind != "layout"), "newline")
    return text[:end] if end and after == "newline" else None
