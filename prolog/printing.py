"""Terms as ASCII text that SWI-Prolog reads back unchanged."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from prolog.errors import SortalError
from prolog.singletons import fresh_variables, name_variables
from prolog.terms import (
    ANONYMOUS,
    LIST_CELL,
    Clause,
    Compound,
    String,
    Term,
    Var,
    substitute,
    subterms,
)

WIDTH = 88
_ARGUMENT = 999

_INFIX = {
    name: (priority, kind)
    for priority, kind, names in [
        (1200, "xfx", ":- --> =>"),
        (1100, "xfy", ";"),
        (1050, "xfy", "-> *->"),
        (1000, "xfy", ","),
        (700, "xfx", r"< = =.. =@= \=@= =:= =< == =\= > >= @< @=< @> @>= \= \== as is"),
        (500, "yfx", r"+ - /\ \/"),
        (400, "yfx", "* / // mod rdiv << >> rem div"),
        (200, "xfx", "**"),
        (200, "xfy", "^"),
    ]
    for name in names.split()
}
_PREFIX = {":-": 1200, "?-": 1200, "\\+": 900} | dict.fromkeys(
    ["dynamic", "discontiguous", "multifile", "table"], 1150
)
_OPERATORS = {
    *_INFIX,
    *_PREFIX,
    "|",
    *("divmod", "initialization", "meta_predicate", "module_transparent", "public", "tdiv"),
    *("thread_initialization", "thread_local", "tnot", "volatile", "xor"),
}
_SYMBOLS = frozenset("+-*/\\^<>=~:.?@#&$")

_BARE_ATOM = re.compile(r"[a-z][A-Za-z0-9_]*").fullmatch
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Za-z0-9_]*").fullmatch
_UNSAFE_IN_ATOM = re.compile(r"[^ -&(-\[\]-~]")
_UNSAFE_IN_STRING = re.compile(r"[^\n !#-\[\]-~]")
_ESCAPES = {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"}

# Finished text, or a term with the highest priority that it may have without brackets.
_Piece = str | tuple[Term, int]


def quote_atom(text: str) -> str:
    """The atom with exactly this text, fit to be an argument or the name of a compound."""
    return text if _BARE_ATOM(text) else f"'{_UNSAFE_IN_ATOM.sub(_escape, text)}'"


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xD800 <= code <= 0xDFFF:
        raise SortalError(
            f"{match.string[:60]!a} is not valid Unicode", remedy="Convert it to UTF-8."
        )
    return _ESCAPES.get(match[0]) or (f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}")


def format_constant(value: object) -> str:
    """An atom, a number or a string. Booleans are the atoms `true` and `false`."""
    if isinstance(value, str):
        return quote_atom(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return f"{value:d}" if value.bit_length() < 2000 else hex(value)
    if isinstance(value, float):
        return _format_float(float(value))
    if isinstance(value, String):
        return f'"{_UNSAFE_IN_STRING.sub(_escape, value.text)}"'.replace("\n", "\\n")
    raise SortalError(
        f"{value!r:.60} is not a Prolog term",
        remedy="Use a str, int, float, tuple, Var, String or Compound.",
    )


def _format_float(value: float) -> str:
    if math.isnan(value):
        return "1.5NaN"
    if math.isinf(value):
        return "1.0Inf" if value > 0 else "-1.0Inf"
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


def format_indicator(name: str, arity: int) -> str:
    return f"{quote_atom(name)}/{arity}"


def format_term(term: Term) -> str:
    """A term as a person would write it. Variables keep their names where Prolog allows."""
    if not isinstance(term, Compound | tuple | Var):
        return format_constant(term)
    uses = Counter(part for part in subterms(term) if isinstance(part, Var))
    fresh = fresh_variables(uses)
    renaming = {
        var: ANONYMOUS if times == 1 else next(fresh)
        for var, times in uses.items()
        if not _VARIABLE_NAME(var.name)
    }
    return _write([(substitute(term, renaming) if renaming else term, 1200)])


def format_clause(clause: Clause) -> str:
    """A clause with its full stop, laid out for a file that loads without warnings."""
    clause = name_variables(clause)
    text = _write(_operand(clause.head, _ARGUMENT))
    if clause.body:
        text += " :-\n" + _pack(_write(_operand(goal, _ARGUMENT)) for goal in clause.body)
    return text + "."


def _pack(literals: Iterable[str]) -> str:
    lines: list[str] = []
    for literal in literals:
        if lines and len(f"{lines[-1]}, {literal},") <= WIDTH:
            lines[-1] += f", {literal}"
        else:
            lines.append(f"    {literal}")
    return ",\n".join(lines)


def _write(pieces: list[_Piece]) -> str:
    written = [""]
    pending = pieces[::-1]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            if piece[0] in _SYMBOLS and written[-1][-1:] in _SYMBOLS:
                written.append(" ")
            written.append(piece)
        else:
            pending.extend(reversed(_pieces(*piece)))
    return "".join(written)


def _pieces(term: Term, limit: int) -> list[_Piece]:
    if isinstance(term, Var):
        return [term.name]
    if isinstance(term, tuple):
        return ["[", *_arguments(term), "]"]
    if not isinstance(term, Compound):
        return ["!" if term == "!" else format_constant(term)]
    priority, pieces = _compound(term)
    return ["(", *pieces, ")"] if priority > limit else pieces


def _compound(term: Compound) -> tuple[int, list[_Piece]]:
    name, args = term.name, term.args
    if len(args) == 2 and name in _INFIX:
        priority, kind = _INFIX[name]
        left = _operand(args[0], priority - (kind[0] == "x"))
        right = _operand(args[1], priority - (kind[2] == "x"))
        spaced = f" {name} " if priority >= 700 or name.isalpha() else name
        return priority, [*left, ", " if name == "," else spaced, *right]
    if len(args) == 2 and name == ":":
        # Prolog systems disagree on its priority, and these brackets suit all of them.
        return 699, [*_operand(args[0], 199), ":", *_operand(args[1], 199)]
    if len(args) == 2 and name == LIST_CELL:
        return 0, _partial_list(term)
    if len(args) == 1 and name in _PREFIX:
        return _PREFIX[name], [f"{name} ", *_operand(args[0], _PREFIX[name] - 1)]
    if len(args) == 1 and name in ("+", "-") and isinstance(args[0], str | Var):
        return 200, [name, *_operand(args[0], 0)]
    if len(args) == 1 and name == "{}":
        return 0, ["{", (args[0], 1200), "}"]
    functor = name if name in ("+", "-") else quote_atom(name)
    return 0, [f"{functor}(", *_arguments(args), ")"]


def _operand(term: Term, limit: int) -> list[_Piece]:
    if isinstance(term, str) and (term in _OPERATORS or (term and _SYMBOLS.issuperset(term))):
        return ["(", (term, 0), ")"]
    return [(term, limit)]


def _arguments(terms: Sequence[Term]) -> list[_Piece]:
    pieces: list[_Piece] = []
    for term in terms:
        pieces += [", ", (term, _ARGUMENT)]
    return pieces[1:]


def _partial_list(rest: Term) -> list[_Piece]:
    items = []
    while isinstance(rest, Compound) and rest.indicator == (LIST_CELL, 2):
        item, rest = rest.args
        items.append(item)
    return ["[", *_arguments(items), "|", (rest, _ARGUMENT), "]"]
