"""The syntax of `.sorts` files: reading and printing statements."""

import math
import re
from dataclasses import dataclass
from heapq import merge
from typing import Any

from prolog.errors import Place, SortalError
from prolog.terms import format_term
from sorts.grammars import LONGEST_QUOTATION, Grammar, Production, check_size, rule
from sorts.names import snake_case
from sorts.statements import (
    Constant,
    Disjoint,
    Equivalent,
    Identifier,
    Import,
    Labels,
    Members,
    Signature,
    Statement,
    Subsorts,
)

LONGEST_NAME = 1000
MOST_PLAIN_CHARACTERS = 200_000_000

NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?(?![\w-])"
NAME = r"\w[\w\u0300-\u036f-]*(?:\.[nv]\.[0-9]+)?"
QUOTED = "|".join(
    rf"(?<!\\){opening}(?:[^{opening}{closing}\\\n]|\\.)*+{closing}"
    for opening, closing in zip("\"'“‘", "\"'”’", strict=True)
)
KEYWORDS = "disjoint", "function", "import", "iri", "label", "predicate"
# A keyword is one only before a name, so a sort may be called `function`.
_BEFORE_A_NAME = r"""(?=\s+[\w-]|\s*["'“‘])"""
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()} | {"\\'": "'"}
_NEEDS_ESCAPE = re.compile(r'[\\"\n\r\t]')
_IS_NAME = re.compile(NAME).fullmatch
_TOKEN = rf"{NUMBER}|{NAME}|{QUOTED}"
_GAP = r"(?:\s|%.*)*+"
_IMPORT = re.compile(rf"(?P<import>import{_BEFORE_A_NAME}{_GAP}(?:{QUOTED}){_GAP}\.)|{_TOKEN}|%.*")
_TOKEN_OR_COMMENT = re.compile(rf"({_TOKEN})|%.*")

# A line as Sortal prints it. A large hierarchy is mostly these, and ply takes ten times as long.
_PLAIN = r'(?:[a-z][a-z0-9_]{0,999}+|"(?!\s*")[^"\\]{1,1000}+")'
_PLAINS = rf"{_PLAIN}(?:, {_PLAIN})*+"
_PLAIN_LINE = re.compile(
    rf"(?:(label) ({_PLAIN}) : ({_PLAINS})|(iri) ({_PLAIN}) : ({_PLAIN})"
    rf"|({_PLAINS})(?: ([<:]) ({_PLAINS}))?)\."
).fullmatch
_PLAIN_ITEM = re.compile(r'"([^"]+)"|(\w+)')


@dataclass(frozen=True)
class _Item:
    kind: str
    text: str
    line: int


@rule(
    "statement : items '.'",
    "statement : items '<' items '.'",
    "statement : items ':' items '.'",
    "statement : item '=' equals '.'",
    "statement : DISJOINT items '.'",
    "statement : IMPORT items '.'",
    "statement : PREDICATE item '(' items ')' '.'",
    "statement : FUNCTION item '(' items ')' ':' item '.'",
    "statement : FUNCTION item ':' item '.'",
    "statement : LABEL item ':' items '.'",
    "statement : IRI item ':' item '.'",
)
def _statement(p: Production) -> None:
    p[0] = p.lineno(1), [p[number] for number in range(1, len(p) - 1)]


@rule("items : item", "items : items ',' item", "equals : item", "equals : equals '=' item")
def _items(p: Production) -> None:
    p[0] = p[1] if len(p) == 4 else []
    p[0].append(p[len(p) - 1])


@rule("item : NAME", "item : QUOTED", "item : NUMBER")
def _item(p: Production) -> None:
    p[0] = _Item(p.slice[1].type, p[1], p.lineno(1))


GRAMMAR = Grammar(
    tokens={
        **{keyword.upper(): keyword + _BEFORE_A_NAME for keyword in KEYWORDS},
        **{"NUMBER": NUMBER, "NAME": NAME, "QUOTED": QUOTED},
    },
    literals="<:,.=()",
    rules=[_statement, _items, _item],
    descriptions={
        **{keyword.upper(): "a keyword" for keyword in KEYWORDS},
        **{"NAME": "a name", "NUMBER": "a number", "QUOTED": "a quoted phrase"},
    },
    remedy='Write statements like: bank < lender. acme, "Time Warner" : bank.',
)


def read_statements(text: str, file: Place = None) -> tuple[list[Statement], list[SortalError]]:
    """The well-formed statements of a text, and an error for each of the others."""
    check_size(len(text), MOST_PLAIN_CHARACTERS, "characters", file)
    lines, plain, is_between = text.split("\n"), [], True
    for number, line in enumerate(lines):
        if is_between and (found := _PLAIN_LINE(line)):
            plain.append(_read_plain(found, file, number + 1))
            lines[number] = ""
        elif rest := _TOKEN_OR_COMMENT.sub(lambda token: "x" * bool(token[1]), line).strip():
            is_between = rest.endswith(".")
    others, errors = _parse("\n".join(lines).rstrip("\n"), file)
    return list(merge(plain, others, key=lambda each: each.line or 0)) if others else plain, errors


def split_imports(text: str, file: Place = None) -> tuple[str, list[Import]]:
    """The text with the same lines and without its well-formed imports, and those imports."""
    imports: list[Import] = []

    def remove(token: re.Match[str]) -> str:
        if not token["import"]:
            return token[0]
        match _parse("\n" * text.count("\n", 0, token.start()) + token[0], file):
            case [Import() as statement], []:
                imports.append(statement)
                return "\n" * token[0].count("\n")
        return token[0]

    has_one = re.search("import" + _BEFORE_A_NAME, text)
    return _IMPORT.sub(remove, text) if has_one else text, imports


def _read_plain(found: re.Match[str], file: Place, line: int) -> Statement:
    def items(text: str) -> tuple[str, ...]:
        if '"' not in text:
            return tuple(text.split(", "))
        return tuple([quoted or bare for quoted, bare in _PLAIN_ITEM.findall(text)])

    if found[1]:
        return Labels(found[2].strip('"'), items(found[3]), file=file, line=line)
    if found[4]:
        return Identifier(found[5].strip('"'), found[6].strip('"'), file=file, line=line)
    kind = Members if found[8] == ":" else Subsorts
    return kind(items(found[7]), items(found[9]) if found[8] else (), file=file, line=line)


def _parse(text: str, file: Place) -> tuple[list[Statement], list[SortalError]]:
    parsed, errors = GRAMMAR.parse_each(text, file) if text else ([], [])
    statements: list[Statement] = []
    for line, symbols in parsed:
        try:
            statements.append(_read(symbols, file, line))
        except SortalError as error:
            errors.append(error)
    return statements, errors


def _read(symbols: list[Any], file: Place, line: int) -> Statement:
    def sorts(items: list[_Item]) -> tuple[str, ...]:
        return tuple(_sort(item, file) for item in items)

    def text(item: _Item) -> str:
        return str(_constant(item, file))

    place: dict[str, Any] = {"file": file, "line": line}
    match symbols:
        case [list(left)]:
            return Subsorts(sorts(left), **place)
        case [list(left), "<", right]:
            return Subsorts(sorts(left), sorts(right), **place)
        case [list(left), ":", right]:
            return Members(tuple(_constant(item, file) for item in left), sorts(right), **place)
        case [first, "=", others]:
            return Equivalent(sorts([first, *others]), **place)
        case ["disjoint", [_, _, *_] as items]:
            return Disjoint(sorts(items), **place)
        case ["import", [path]] if path.kind == "QUOTED":
            return Import(text(path), **place)
        case ["predicate", name, "(", arguments, ")"]:
            return Signature(text(name), sorts(arguments), **place)
        case ["function", name, "(", arguments, ")", ":", result]:
            return Signature(text(name), sorts(arguments), _sort(result, file), **place)
        case ["function", constant, ":", result]:
            return Members((_constant(constant, file),), sorts([result]), **place)
        case ["label", name, ":", texts]:
            return Labels(text(name), tuple(map(text, texts)), **place)
        case ["iri", name, ":", iri]:
            return Identifier(text(name), text(iri), **place)
        case ["disjoint", _]:
            remedy = "Write: disjoint person, organization."
            raise SortalError("`disjoint` needs two sorts or more", file, line, remedy)
    remedy = 'Write: import "pizza.owl".'
    raise SortalError("`import` needs one file name, in quotes", file, line, remedy)


def format_statement(statement: Statement) -> str:
    """A statement on one line, with its full stop."""

    def listed(names: tuple[Constant, ...], separator: str = ", ") -> str:
        return separator.join(map(format_name, names))

    match statement:
        case Subsorts(sorts, parents):
            return f"{listed(sorts)} < {listed(parents)}." if parents else f"{listed(sorts)}."
        case Members(members, sorts):
            return f"{listed(members)} : {listed(sorts)}."
        case Equivalent(sorts):
            return f"{listed(sorts, ' = ')}."
        case Disjoint(sorts):
            return f"disjoint {listed(sorts)}."
        case Signature(name, arguments, None):
            return f"predicate {format_name(name)}({listed(arguments)})."
        case Signature(name, arguments, str(result)):
            return f"function {format_name(name)}({listed(arguments)}) : {format_name(result)}."
        case Labels(name, texts):
            return f"label {format_name(name)} : {', '.join(map(_quoted, texts))}."
        case Identifier(name, iri):
            return f"iri {format_name(name)} : {_quoted(iri)}."
        case Import(path):
            return f"import {_quoted(path)}."
    raise TypeError(statement)


def format_name(name: Constant) -> str:
    """A sort or a member, in quotes unless it needs none."""
    if not isinstance(name, str):  # A rule may add any term as a member.
        return repr(name) if isinstance(name, int | float) else format_term(name)
    if _IS_NAME(name) and name[0].isalpha() and not name[0].isupper():
        return name
    return _quoted(name)


def _quoted(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda found: _ESCAPES[found[0]], text) + '"'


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
        remedy = f"Write {snake_case(name)}, or put it in quotes."
        raise SortalError(f"the sort {name} starts with a capital letter", file, item.line, remedy)
    return name
