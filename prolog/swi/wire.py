"""Terms on their way to and from the worker. `wire.pl` is the other end.

A request is a term in ASCII and without operators, so no declaration changes how it is read.
A reply is in postfix order, one token a line, and the first character of a token is its type.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from prolog.deadline import until_deadline
from prolog.errors import SortalError
from prolog.terms import (
    ANONYMOUS,
    Compound,
    Rational,
    String,
    Term,
    Var,
    format_constant,
    quote_atom,
)

MAX_DEPTH = 10_000
END_OF_REPLY = b"\n.\n"

_atom = lru_cache(maxsize=1 << 15)(quote_atom)
_FLAT: dict[type, Callable[[Any], str]] = {str: _atom, int: hex, float: format_constant}
_FLAT[Rational] = format_constant
_CONSTANTS: dict[str, Callable[[str], Term]] = {
    "a": str,
    "i": lambda digits: int(digits, 16),
    "f": float,
    "r": lambda digits: Rational("rdiv", tuple(int(part, 16) for part in digits.split("/"))),
    "v": Var,
    "x": lambda codes: "".join(chr(int(code)) for code in codes.split(",")),
}


def encode(term: object) -> str:
    """Also takes lists for tuples, and numpy's numbers."""
    names: dict[Var, str] = {ANONYMOUS: "_"}
    written: list[str] = []
    unfinished = [(iter([term]), "")]
    while unfinished:
        for part in unfinished[-1][0]:
            if flat := _FLAT.get(type(part)):
                written += flat(part), ","
            elif isinstance(part, Var):
                written += names.setdefault(part, f"V{len(names)}"), ","
            elif isinstance(part, Compound):
                written.append(f"{_atom(part.name)}(")
                unfinished.append((iter(part.args), ")"))
                break
            elif isinstance(part, tuple | list):
                written.append("[")
                unfinished.append((iter(part), "]"))
                break
            else:
                written += format_constant(_plain(part)), ","
        else:
            if written[-1] == ",":
                written.pop()
            written += unfinished.pop()[1], ","
        if len(unfinished) > MAX_DEPTH:
            raise SortalError(f"a term is nested more than {MAX_DEPTH:,} deep")
    return "".join(written[:-1])


def _plain(value: object) -> object:
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value


def encode_row(row: Iterable[object]) -> str:
    """The same as `encode(tuple(row))`, and faster on atoms and numbers."""
    try:
        return f"[{','.join([_FLAT[type(cell)](cell) for cell in row])}]"
    except KeyError:
        return encode(tuple(row))


def decode(reply: bytes | bytearray) -> Any:
    """The last term of a reply. Anything before it was abandoned half-written."""
    stack: list[Any] = []
    constants: dict[str, Term] = {}
    for token in until_deadline(reply.decode("utf-8", "surrogatepass").split("\n")):
        if token in constants:
            stack.append(constants[token])
        elif (kind := token[0]) in "cl":
            name = stack.pop() if kind == "c" else None
            first = len(stack) - int(token[1:])
            args = tuple(stack[first:])
            stack[first:] = [args if name is None else Compound(name, args)]
        elif kind == "s":
            stack[-1] = String(stack[-1])
        else:
            stack.append(constants.setdefault(token, _CONSTANTS[kind](token[1:])))
    return stack[-1]
