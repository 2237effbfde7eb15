"""Source text to terms. SWI-Prolog reads the text, and runs none of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from prolog.errors import Place, SortalError
from prolog.swi.session import PrologError, Request, Session
from prolog.swi.wire import encode
from prolog.terms import Clause, Compound, String, Term, compound, subterms

Operator = tuple[int, str, str]
UNNAMED = "<text>"

_SECONDS = 60
_LOADERS = ("consult", "include", "ensure_loaded", "use_module", "load_files")
_session = Session()


@dataclass(frozen=True, slots=True)
class Position:
    """Where a term is written, without any brackets around it, and where its arguments are.

    The arguments of a proper list are its items.
    """

    term: Term
    start: int
    end: int
    args: tuple["Position", ...]


@dataclass(frozen=True, slots=True)
class SourceTerm:
    """A clause or directive, which is `text[start:end]` with its full stop.

    `comments` are those since the previous full stop, as written: one for each `%` line or block.
    `clause` is None for a directive, and the translation for a grammar rule.
    """

    term: Term
    line: int
    start: int
    end: int
    comments: tuple[str, ...]
    clause: Clause | None
    _offsets: str = field(repr=False)

    @property
    def directive(self) -> Term | None:
        """The goal, if this is a directive."""
        return self.term.args[0] if isinstance(self.term, Compound) and not self.clause else None

    @property
    def position(self) -> Position:
        offsets = [int(offset) for offset in self._offsets.split()]
        built: list[Position] = []
        for part in reversed(list(subterms(self.term))):
            inside = part.args if isinstance(part, Compound) else part
            args = tuple([built.pop() for _ in inside]) if isinstance(inside, tuple) else ()
            end, start = offsets.pop(), offsets.pop()
            built.append(Position(part, start, end, args))
        return built[0]

    @property
    def literal_positions(self) -> tuple[Position, ...]:
        """The positions of the head and then of each goal of the body."""
        whole = self.position
        if not (isinstance(self.term, Compound) and self.term.indicator == (":-", 2)):
            return (whole,)
        literals, pending = [whole.args[0]], [whole.args[1]]
        while pending:
            goal = pending.pop()
            if isinstance(goal.term, Compound) and goal.term.indicator == (",", 2):
                pending.extend(reversed(goal.args))
            else:
                literals.append(goal)
        return tuple(literals)


def read_term(text: str, *, operators: Iterable[Operator] = ()) -> Term:
    """The one term in a text. Its full stop is optional."""
    term: Term = _read("read_one", text, operators, None)
    return term


def read_program(
    text: str, file: Place = None, *, operators: Iterable[Operator] = ()
) -> list[SourceTerm]:
    """The clauses and directives of a text. `operators` are like `(500, "fy", "#")`."""
    if text.startswith("#!"):
        first_line, newline, rest = text.partition("\n")
        text = " " * len(first_line) + newline + rest
    file = file or UNNAMED
    return [_source_term(row) for row in _read("read_program", text, operators, file)]


def declared_operators(sources: Iterable[SourceTerm]) -> list[Operator]:
    """Those of the `op/3` goals and exports among a program's directives."""
    return [
        (part.args[0], str(part.args[1]), str(name))
        for source in sources
        for part in subterms(source.directive or ())
        if isinstance(part, Compound) and part.indicator == ("op", 3)
        if isinstance(part.args[0], int)
        for name in (part.args[2] if isinstance(part.args[2], tuple) else part.args[2:])
    ]


def loaded_files(directive: Term | None) -> list[str]:
    """The files that a directive loads, apart from libraries."""
    match directive:
        case Compound(",", goals):
            return [name for goal in goals for name in loaded_files(goal)]
        case Compound(name, (files, *_)) if name in _LOADERS:
            return loaded_files(files if isinstance(files, tuple) else (files,))
        case tuple(files):
            return list(filter(None, map(_path, files)))
    return []


def _path(term: Term) -> str | None:
    match term:
        case str(name) | String(name):
            return name
        case Compound("/", (folder, file)):
            return f"{_path(folder)}/{_path(file)}"
    return None


@cache
def is_provided(name: str, arity: int) -> bool:
    """Whether SWI-Prolog or its library has the predicate."""
    return bool(_session.ask(Request(encode(compound("defines", name, arity)), _SECONDS)) == "yes")


def _read(how: str, text: str, operators: Iterable[Operator], file: Place) -> Any:
    if text.startswith("\ufeff"):
        text = " " + text[1:]
    declarations = tuple(Compound("op", operator) for operator in operators)
    request = Request(encode(compound(how, String(text), declarations)), _SECONDS, file=file)
    try:
        return _session.ask(request)
    except PrologError as error:
        cause = error.cause if file else f"{error.cause} in {text!r:.80}"
        line = error.line
        if file and not line and "/*" in cause:  # SWI-Prolog gives no line for an open comment.
            line = text.count("\n", 0, text.rfind("/*")) + 1
        raise SortalError(cause, file, line, error.remedy) from None


def _source_term(row: Any) -> SourceTerm:
    term, translation, line, start, end, comments, offsets = row
    is_directive = isinstance(term, Compound) and term.indicator in ((":-", 1), ("?-", 1))
    clause = None if is_directive else Clause.from_term(translation[0] if translation else term)
    separate = tuple(
        part.strip()
        for comment in comments
        for part in (comment.split("\n") if comment.startswith("%") else [comment])
    )
    return SourceTerm(term, line, start, end, separate, clause, offsets)
