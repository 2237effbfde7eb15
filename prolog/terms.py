"""Prolog terms as immutable Python values, and as text that SWI-Prolog reads back unchanged.

An atom is a `str`, a number is an `int` or a `float`, and a proper list is a `tuple`. Any other
list is a chain of compounds named `[|]`. Each occurrence of `Var("_")` is a variable of its own.
"""

import math
import numbers
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from prolog.errors import SortalError

if TYPE_CHECKING:
    from fractions import Fraction


@dataclass(frozen=True, slots=True)
class Var:
    name: str


@dataclass(frozen=True, slots=True)
class String:
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Compound:
    name: str
    args: tuple["Term", ...]

    @property
    def indicator(self) -> tuple[str, int]:
        return self.name, len(self.args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Compound) and identical(self, other)

    def __hash__(self) -> int:
        parts: list[object] = [self]
        for index, part in enumerate(parts):
            if isinstance(part, Compound):
                parts[index] = part.name
                parts.extend(part.args)
            elif isinstance(part, tuple):
                parts[index] = len(part)
                parts.extend(part)
            elif isinstance(part, float):
                parts[index] = part.hex()
        return hash(tuple(parts))

    def __str__(self) -> str:
        return format_term(self)


class Rational(Compound):
    """A number such as `1r3`, as `rdiv(1, 3)`. Unlike that compound, it is printed as a number."""

    __slots__ = ()

    def __lt__(self, other: Any) -> bool:
        return bool(self._fraction() < (other._fraction() if type(other) is Rational else other))

    def __gt__(self, other: Any) -> bool:
        return bool(self._fraction() > (other._fraction() if type(other) is Rational else other))

    def _fraction(self) -> "Fraction":
        from fractions import Fraction  # Not at the top: few programs have a rational.

        return Fraction(*cast(tuple[int, int], self.args))


numbers.Rational.register(Rational)  # So that it is sorted among the other numbers.


Term: TypeAlias = str | int | float | Var | String | Compound | tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Clause:
    head: Term
    body: tuple[Term, ...] = ()

    @classmethod
    def from_term(cls, term: Term) -> "Clause":
        if isinstance(term, Compound) and term.indicator == (":-", 2):
            return cls(term.args[0], conjuncts(term.args[1]))
        return cls(term)

    @property
    def term(self) -> Term:
        return Compound(":-", (self.head, conjunction(self.body))) if self.body else self.head


ANONYMOUS = Var("_")
LIST_CELL = "[|]"


def identical(left: Term, right: Term) -> bool:
    """Prolog's `==`. Unlike Python's, it tells 1 from 1.0, in lists too."""
    pairs = [(left, right)]
    for one, other in pairs:
        if one is other:
            continue
        if isinstance(one, Compound):
            if not isinstance(other, Compound) or one.indicator != other.indicator:
                return False
            pairs.extend(zip(one.args, other.args, strict=True))
        elif isinstance(one, tuple):
            if not isinstance(other, tuple) or len(one) != len(other):
                return False
            pairs.extend(zip(one, other, strict=True))
        elif isinstance(one, float):
            if not isinstance(other, float) or one.hex() != other.hex():
                return False
        elif isinstance(other, float) or one != other:
            return False
    return True


def compound(name: str, *args: Term) -> Compound:
    return Compound(name, args)


def subterms(term: Term) -> Iterator[Term]:
    """The term and everything inside it, from left to right."""
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        if isinstance(term, Compound):
            pending.extend(reversed(term.args))
        elif isinstance(term, tuple):
            pending.extend(reversed(term))


def variables(term: Term) -> tuple[Var, ...]:
    """The distinct variables of a term, in order of first appearance."""
    return tuple(dict.fromkeys(part for part in subterms(term) if isinstance(part, Var)))


def substitute(term: Term, values: Mapping[Var, Term]) -> Term:
    built: list[Term] = []
    for part in reversed(list(subterms(term))):
        if isinstance(part, Var):
            part = values.get(part, part)
        elif isinstance(part, Compound):
            part = type(part)(part.name, tuple([built.pop() for _ in part.args]))
        elif isinstance(part, tuple):
            part = tuple([built.pop() for _ in part])
        built.append(part)
    return built[0]


def conjunction(goals: tuple[Term, ...]) -> Term:
    """`(A, B, C)` from the goals A, B and C, or `true` from none."""
    if not goals:
        return "true"
    joined = goals[-1]
    for goal in reversed(goals[:-1]):
        joined = Compound(",", (goal, joined))
    return joined


def conjuncts(body: Term) -> tuple[Term, ...]:
    """The goals of a conjunction, however it is bracketed."""
    goals, pending = [], [body]
    while pending:
        goal = pending.pop()
        if isinstance(goal, Compound) and goal.indicator == (",", 2):
            pending.extend(reversed(goal.args))
        else:
            goals.append(goal)
    return tuple(goals)


# Printing. The text is ASCII, until `legible` restores the other characters.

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
    if isinstance(value, Rational):
        return "r".join(map(str, value.args))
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
    if isinstance(term, Rational):
        return 0, [format_constant(term)]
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


_ESCAPE = re.compile(r"\\(?:\\|u([0-9A-F]{4})|U([0-9A-F]{8}))")


def legible(printed: str) -> str:
    """The same Prolog text, to be read as UTF-8, with only invisible characters escaped."""

    def restore(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code and chr(int(code, 16)).isprintable() else escape[0]

    return _ESCAPE.sub(restore, printed)


# Naming the variables of a clause, so that SWI-Prolog loads it without a singleton warning.

_CONTROL = {(",", 2), ("->", 2), ("*->", 2), (";", 2), ("\\+", 1)}
_SHARED_NAME = re.compile(r"[A-Z][A-Za-z0-9_]*").fullmatch

# The negations and disjunctions around a goal, outermost first: (which one, which branch).
_Scope = tuple[tuple[int, int], ...]
_NEGATED = -1


def fresh_variables(taken: Collection[Var]) -> Iterator[Var]:
    return (var for number in count(1) if (var := Var(f"V{number}")) not in taken)


def name_variables(clause: Clause) -> Clause:
    """The same clause, with `_` wherever a variable neither gives a binding nor receives one."""
    parts = list(_parts((clause.head, *clause.body)))
    places: dict[Var, list[int]] = defaultdict(list)
    for index, (part, scope) in enumerate(parts):
        for inner in subterms(part) if scope is not None else ():
            if isinstance(inner, Var):
                places[inner].append(index)

    scopes = [scope or () for _, scope in parts]
    names: list[dict[Var, Term]] = [{} for _ in parts]
    fresh = fresh_variables(places)
    for var, indices in places.items():
        linked = _linked([scopes[index] for index in indices])
        keep = var == ANONYMOUS or _SHARED_NAME(var.name) or not any(linked)
        name = var if keep else next(fresh)
        for index, is_linked in zip(indices, linked, strict=True):
            names[index][var] = name if is_linked else ANONYMOUS

    built: list[Term] = []
    for (part, scope), renaming in zip(reversed(parts), reversed(names), strict=True):
        if scope is None and isinstance(part, Compound):
            built.append(Compound(part.name, tuple([built.pop() for _ in part.args])))
        else:
            built.append(substitute(part, renaming))
    return Clause(built.pop(), tuple(reversed(built)))


def _parts(goals: Sequence[Term]) -> Iterator[tuple[Term, _Scope | None]]:
    """Goals with their scopes and control constructs with None, in prefix order."""
    pending: list[tuple[Term, _Scope]] = [(goal, ()) for goal in reversed(goals)]
    numbers = count()
    while pending:
        goal, scope = pending.pop()
        if not isinstance(goal, Compound) or goal.indicator not in _CONTROL:
            yield goal, scope
            continue
        yield goal, None
        number = next(numbers)
        for branch, inner in reversed(list(enumerate(goal.args))):
            step = {";": ((number, branch),), "\\+": ((number, _NEGATED),)}.get(goal.name, ())
            pending.append((inner, scope + step))


def _linked(scopes: Sequence[_Scope]) -> list[bool]:
    """For each occurrence of one variable, whether a binding passes between it and another."""
    return [
        any(_flows(scopes[earlier], scope) for earlier in range(index))
        or any(_flows(scope, scopes[later]) for later in range(index + 1, len(scopes)))
        for index, scope in enumerate(scopes)
    ]


def _flows(earlier: _Scope, later: _Scope) -> bool:
    branches = dict(later)
    return all(
        number in branches if branch == _NEGATED else branches.get(number, branch) == branch
        for number, branch in earlier
    )
