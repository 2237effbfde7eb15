"""Loading a task's background knowledge, and what Prolog noticed on the way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ilp.tasks.program import Program
from prolog.errors import SortalError
from prolog.printing import format_term, quote_atom
from prolog.support.files import read_text
from prolog.terms import Term, subterms

ALEPH_OPERATORS = ":- op(500, fy, #), op(500, fy, *), op(900, xfy, because).\n"
_MODULE_FILE = re.compile(r"^:-\s*module\(", re.MULTILINE).search


@dataclass(frozen=True)
class Declaration:
    term: Term
    file: str
    line: int


def watch(program: Program, *, aleph: bool, lines: bool) -> None:
    """With `aleph`, its directives are noted. With `lines`, every fact remembers its place."""
    program.using("source")
    for option in ["aleph"] * aleph + ["lines"] * lines:
        program.support(f":- sortal_source:turn_on({option}).")
    if aleph:
        program.support(ALEPH_OPERATORS)


def declarations(program: Program) -> list[Declaration]:
    rows: Any = program.prolog.solutions("sortal_source:declaration(Term, File, Line)")
    return [Declaration(row["Term"], shown(program, row["File"]), row["Line"]) for row in rows]


def shown(program: Program, source: Term) -> str:
    """The name that the user gave to the file that Prolog knows as `source`."""
    path = re.sub(r"#\d+$", "", str(source or "the background knowledge"))
    given = (file for _, file in program.sources if file)
    return next((file for file in given if Path(file).resolve() == Path(path).resolve()), path)


def plain_text(program: Program) -> str:
    """The program as one text, with consulted files in place and without Aleph's directives."""
    edits: dict[str, list[Any]] = defaultdict(list)
    for row in program.using("source").solutions("sortal_source:edit(File, Start, End, By)"):
        edits[shown(program, row["File"])].append((row["Start"], row["End"], row["By"]))

    def edited(text: str, file: str | None) -> Iterator[str]:
        done = 0
        for start, end, replacement in sorted(edits.pop(file or "", ()), key=lambda edit: edit[0]):
            yield text[done:start]
            yield from replaced(replacement.name, replacement.args[0])
            done = end
        yield text[done:] + "\n"

    def replaced(how: str, content: Any) -> Iterator[str]:
        if how == "text":
            if any(isinstance(part, str) and part != "true" for part in subterms(content)):
                yield f":- {format_term(content)}."
            return
        for file in content:
            text = read_text(file)
            if how == "modules" or _MODULE_FILE(text):
                yield f":- use_module({quote_atom(file)}).\n"
            else:
                yield from edited(text, file)

    whole = "".join(part for text, file in program.sources for part in edited(text, file))
    if re.search("#|because", whole) and program.prolog.holds("sortal_source:option(aleph)"):
        return ALEPH_OPERATORS + whole
    return whole


def declare_target(program: Program, name: str, arity: int, file: Path | None) -> None:
    if not program.prolog.can_define(name, arity):
        cause = f"the target {quote_atom(name)}/{arity} is built into Prolog"
        raise SortalError(cause, file, remedy="Rename it in the examples and the declarations.")
    program.declare(name, arity)


def sibling(file: Path, name: str) -> Path:
    """The file of that name beside `file`, in whatever letter case it was saved."""
    exact = file.with_name(name)
    others = (path for path in sorted(file.parent.iterdir()) if path.name.lower() == name.lower())
    return exact if exact.exists() else next(others, exact)


def facts_text(name: str, arity: int, rows: Iterable[Sequence[Term]]) -> str:
    """Source text that defines a predicate by its rows, even if there are none."""
    functor = quote_atom(name)
    facts = "".join(f"{functor}({', '.join(map(format_term, row))}).\n" for row in rows)
    return facts or f":- dynamic(({functor})/{arity}).\n"
