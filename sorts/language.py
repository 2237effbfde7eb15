"""The syntax of `.sorts` files: reading statements, and writing names."""

import math
import re
from dataclasses import dataclass, field
from typing import TypeAlias

from prolog.errors import Place, SortalError
from sorts.grammars import LONGEST_QUOTATION, Grammar, Production, rule
from sorts.hierarchy import Constant, Sorts

LONGEST_NAME = 1000

NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?(?![\w-])"
NAME = r"\w[\w\u0300-\u036f-]*(?:\.[nv]\.[0-9]+)?"
QUOTED = "|".join(
    rf"(?<!\\){opening}(?:[^{opening}{closing}\\\n]|\\.)*+{closing}"
    for opening, closing in zip("\"'“‘", "\"'”’", strict=True)
)
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()} | {"\\'": "'"}


@dataclass(frozen=True)
class Subsorts:
    """`a, b < c, d.`, or `a, b.` if there are no parents."""

    sorts: Sorts
    parents: Sorts = ()
    line: int = field(default=1, compare=False)


@dataclass(frozen=True)
class Members:
    """`x, "Y Z", 3 : a, b.`"""

    members: tuple[Constant, ...]
    sorts: Sorts
    line: int = field(default=1, compare=False)


Statement: TypeAlias = Subsorts | Members


@dataclass(frozen=True)
class _Item:
    kind: str
    text: str
    line: int


@rule("statement : items '.'", "statement : items '<' items '.'", "statement : items ':' items '.'")
def _statement(p: Production) -> None:
    p[0] = p[1], p[2], p[3] if len(p) > 3 else []


@rule("items : item", "items : items ',' item")
def _items(p: Production) -> None:
    p[0] = p[1] if len(p) == 4 else []
    p[0].append(p[len(p) - 1])


@rule("item : NAME", "item : QUOTED", "item : NUMBER")
def _item(p: Production) -> None:
    p[0] = _Item(p.slice[1].type, p[1], p.lineno(1))


GRAMMAR = Grammar(
    tokens={"NUMBER": NUMBER, "NAME": NAME, "QUOTED": QUOTED},
    literals="<:,.",
    rules=[_statement, _items, _item],
    descriptions={"NAME": "a name", "NUMBER": "a number", "QUOTED": "a quoted phrase"},
    remedy='Write statements like: bank < lender. acme, "Time Warner" : bank.',
)


def read_statements(text: str, file: Place = None) -> tuple[list[Statement], list[SortalError]]:
    """The well-formed statements of a text, and an error for each of the others."""
    parsed, errors = GRAMMAR.parse_each(text, file)
    statements: list[Statement] = []
    for left, operator, right in parsed:
        try:
            sorts, line = tuple(_sort(item, file) for item in right), left[0].line
            if operator == ":":
                members = tuple(_constant(item, file) for item in left)
                statements.append(Members(members, sorts, line))
            else:
                statements.append(Subsorts(tuple(_sort(item, file) for item in left), sorts, line))
        except SortalError as error:
            errors.append(error)
    return statements, errors


def count_pairs(text: str) -> int:
    """The links and memberships of a text, from its punctuation, in far less time than a parse."""
    *statements, _ = re.sub(rf"{NUMBER}|{NAME}|{QUOTED}|%.*", "", text).split(".")
    sides = (statement.replace(":", "<").partition("<") for statement in statements)
    return sum((left.count(",") + 1) * (right.count(",") + 1) for left, _, right in sides)


def format_name(name: Constant) -> str:
    """A sort or a member, in quotes unless it needs none."""
    if not isinstance(name, str):
        return repr(name)
    if re.fullmatch(NAME, name) and name[0].isalpha() and not name[0].isupper():
        return name
    return '"' + name.translate(str.maketrans(_ESCAPES)) + '"'


def _constant(item: _Item, file: Place) -> Constant:
    text = item.text
    if item.kind == "QUOTED":
        text = re.sub(r"\\.", lambda escape: _UNESCAPES.get(escape[0], escape[0]), text[1:-1])
    if not text.strip():
        raise SortalError("this phrase is empty", file, item.line, "Fill it in or remove it.")
    if len(text) > LONGEST_NAME:
        cause = f"{text[:LONGEST_QUOTATION]!r}... is longer than {LONGEST_NAME} characters"
        raise SortalError(cause, file, item.line, "Shorten it.")
    if item.kind != "NUMBER":
        return text
    if text.lstrip("-").isdigit():
        return int(text)
    if math.isinf(float(text)):
        raise SortalError(f"{text} is too large a number", file, item.line, "Put it in quotes.")
    return float(text)


def _sort(item: _Item, file: Place) -> str:
    name = _constant(item, file)
    if not isinstance(name, str):
        remedy = f"Write {item.text} : SORT to make it a member, or put it in quotes."
        raise SortalError(f"the number {item.text} cannot be a sort", file, item.line, remedy)
    if item.kind == "NAME" and name[0].isupper():
        remedy = f"Write {name.lower()}, or put it in quotes."
        raise SortalError(f"the sort {name} starts with a capital letter", file, item.line, remedy)
    return name
