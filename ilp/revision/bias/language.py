"""Bias files and inline annotations, read and checked. `docs/guides/revision.md` has the syntax."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import networkx as nx

from ilp.revision.bias.preconditions import RELATIONS, Call
from ilp.revision.elements import SYNTAX
from ilp.revision.operators import OPERATORS
from ilp.revision.sites import CELLS, PRECONDITIONS
from prolog.errors import SortalError, check_choice, suggestion
from sorts.grammars import Grammar, Production, refuse, rule

INHERIT = Call("I")
TIES = ("first", "last", "syntactic", "semantic")
DEEPEST = 20  # Brackets.
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_SPELLINGS = {
    **{"≠": "!=", "\\=": "!=", "==": "=", "≤": "<=", "=<": "<=", "≥": ">=", "∅": "empty"},
    **dict.fromkeys(("delete_literal", "delete_clause"), "delete"),
    **{"add_new_clause": "add_clause", "add_new_literal": "add_literal"},
    **{"replace_literal": "replace", "add_literals": "add_literal", "add_clauses": "add_clause"},
}


class Part(NamedTuple):
    """One step of a selector: `literal 2 of p/1`, or a predicate or semantic class."""

    name: str
    number: int | None = None
    calls: str = ""

    def __str__(self) -> str:
        number = "" if self.number is None else f" {self.number}"
        return self.name + number + (f" of {self.calls}" if self.calls else "")


class Row(NamedTuple):
    operator: Call
    conditions: tuple[Call, ...] = ()


class Cluster(NamedTuple):
    selector: tuple[Part, ...]  # Empty for an inline annotation.
    confidence: float | None  # None inherits.
    rows: tuple[Row, ...] | None
    file: str
    line: int

    def __str__(self) -> str:
        return f"{' in '.join(map(str, self.selector)) or 'inline'} ({self.file}:{self.line})"


@dataclass
class Declarations:
    clusters: list[Cluster] = field(default_factory=list)
    classes: "nx.DiGraph[str]" = field(default_factory=nx.DiGraph)  # From each to those above it.
    members: dict[str, list[str]] = field(default_factory=dict)  # A predicate's classes.
    costs: dict[str, float] = field(default_factory=dict)
    ties: str = "first"


def operator_name(written: str) -> str:
    name = "_".join(written.lower().split())
    return _SPELLINGS.get(name, name)


@rule(
    "statement : selector ':' confidence '.'",
    "statement : selector ':' confidence '{' rows '}' '.'",
)
def _cluster(p: Production) -> None:
    p[0] = None, p.lineno(2), tuple(p[1]), p[3], tuple(p[5]) if len(p) > 5 else None


@rule("statement : NAME NAME RELATION values '.'", "statement : NAME NAME '.'")
def _setting(p: Production) -> None:
    p[0] = p[1], p.lineno(1), p[2], *((p[3], p[4]) if len(p) > 4 else ("", ()))


@rule("confidence : NUMBER", "confidence : NAME", "confidence :")
def _confidence(p: Production) -> None:
    p[0] = p[1] if len(p) > 1 else "I"


@rule(
    *("selector : part", "selector : selector IN part"),
    *("values : value", "values : values ',' value"),
    *("conditions : condition", "conditions : conditions ',' condition"),
)
def _list(p: Production) -> None:
    p[0] = p[1] if len(p) > 2 else []
    p[0].append(p[len(p) - 1])


@rule("part : NAME", "part : NAME NUMBER", "part : NAME OF NAME", "part : NAME NUMBER OF NAME")
def _part(p: Production) -> None:
    number = int(float(p[2])) if len(p) in (3, 5) else None
    p[0] = Part(p[1], number, p[len(p) - 1] if len(p) > 3 else "")


@rule("rows : row", "rows : rows ';' row", "rows : rows ',' row")
def _rows(p: Production) -> None:
    p[0] = p[1] if len(p) > 2 else []
    p[0] += p[len(p) - 1]


@rule("row :", "row : call", "row : call '/' '(' conditions ')'", "row : call '/' condition")
def _row(p: Production) -> None:
    conditions = tuple(p[4]) if len(p) == 6 else (p[3],) if len(p) == 4 else ()
    p[0] = (Row(p[1], conditions),) if len(p) > 1 else ()


@rule("condition : call", "condition : value RELATION value", "condition : value IN value")
def _condition(p: Production) -> None:
    p[0] = p[1] if len(p) == 2 else Call(_SPELLINGS.get(p[2], p[2]), (p[1], p[3]))


@rule("call : NAME", "call : NAME '(' values ')'")
def _call(p: Production) -> None:
    p[0] = Call("empty" if p[1] == "∅" else p[1].strip("'"), tuple(p[3]) if len(p) > 2 else ())


@rule("value : call", "value : '[' ']'", "value : '[' values ']'")
def _value(p: Production) -> None:
    p[0] = p[1] if len(p) == 2 else Call("[]", tuple(p[2]) if len(p) == 4 else ())


@rule("value : NUMBER")
def _number(p: Production) -> None:
    p[0] = float(p[1]) if "." in p[1] else int(p[1])


STATEMENT = Grammar(
    tokens={
        "NUMBER": r"-?\d{1,12}(?:\.\d+)?",
        "NAME": r"(?i:add[ ]new[ ])?(?:[^\W\d]\w*(?:\.[nv]\.\d+)?|'[^'\n]+')(?:/\d+)?|∅",
        "RELATION": r"!=|\\=|<=|=<|>=|==|[=<>≠≤≥]",
    },
    keywords={"in": "IN", "of": "OF"},
    literals=":.{}();,/[]",
    ignore=r"\s+|%[^\n]*|//[^\n]*|/\*[\s\S]*?\*/",
    rules=[
        *(_cluster, _setting, _confidence, _list, _part, _rows, _row, _condition, _call),
        *(_value, _number),
    ],
    remedy="Write it like this: literal in p/1 : 0.8 { delete / (N = empty); nop }.",
)


def parse_bias(text: str, file: str = "<bias>", first_line: int = 1) -> Declarations:
    """All of a text's problems are raised together."""
    _check_nesting(text, file, first_line)
    statements, problems = STATEMENT.parse_each(text, file)
    declared = Declarations()
    for kind, line, *parts in statements:
        try:
            if kind is not None:
                check_choice("setting", kind, _SETTINGS)
            _SETTINGS.get(kind, _add_cluster)(declared, (file, line + first_line - 1), *parts)
        except SortalError as error:
            problems.append(SortalError(error.cause, file, line, error.remedy))
    refuse(SortalError(p.cause, file, (p.line or 1) + first_line - 1, p.remedy) for p in problems)
    return declared


def _check_nesting(text: str, file: str, first_line: int) -> None:
    depth = 0
    for token in STATEMENT.scan(text, file):
        depth = 0 if token.type == "." else depth + _BRACKETS.get(token.type, 0)
        line = token.lineno + first_line - 1
        if depth > DEEPEST:
            raise SortalError(f"brackets nest more than {DEEPEST} deep", file, line, "Close them.")
        if text.startswith("/*", token.lexpos):
            raise SortalError("this comment is not closed", file, line, "Add */ after it.")


def parse_selector(selector: str) -> Cluster:
    return parse_bias(f"{selector} : I.", "the selector").clusters[0]


def parse_inline(annotation: str, file: str, line: int) -> Cluster:
    """`{Confidence, Rows}`, where the rows may have braces of their own."""
    confidence, comma, rows = annotation.strip()[1:-1].partition(",")
    table = "{" + re.sub("[{}]", ";", rows) + "}" if comma else ""
    clusters = parse_bias(f"element : {confidence} {table} .", file, line).clusters
    return clusters[0]._replace(selector=())


def _add_cluster(
    declared: Declarations,
    place: tuple[str, int],
    selector: tuple[Part, ...],
    written: str,
    rows: tuple[Row, ...] | None,
) -> None:
    for index, part in enumerate(selector):
        if index == 0 or index < len(selector) - 1 or part != Part(part.name):
            check_choice("syntactic class", part.name, SYNTAX)
    if written != "I" and not (written[0].isdecimal() and float(written) <= 1):
        raise SortalError(f"a confidence is from 0 to 1, or I, and not {written}")
    for row in rows or ():
        _check_operator(row.operator)
        for condition in row.conditions:
            cell_of(condition)
    confidence = None if written == "I" else float(written)
    declared.clusters.append(Cluster(selector, confidence, rows, *place))


def _add_class(declared: Declarations, _: object, name: str, sign: str, values: Any) -> None:
    if sign not in ("=", "<") or name in SYNTAX:
        remedy = "Write `class deals = merger/2, takeover/2.` or `class deals < business.`"
        raise SortalError("this does not declare a semantic class", remedy=remedy)
    declared.classes.add_node(name)
    has_subclasses = bool(declared.classes.pred[name])
    for other in map(str, values):
        if sign == "=":
            declared.members.setdefault(other, []).append(name)
        elif other == name or (
            has_subclasses
            and other in declared.classes
            and nx.has_path(declared.classes, other, name)
        ):
            raise SortalError(f"{name} would be above itself", remedy="Remove one of the links.")
        else:
            declared.classes.add_edge(name, other)


def _add_cost(declared: Declarations, _: object, name: str, sign: str, values: Any) -> None:
    check_choice("operator", operator_name(name), OPERATORS)
    if sign != "=" or len(values) != 1 or isinstance(values[0], Call) or values[0] < 0:
        raise SortalError("a cost is one number, from 0 up", remedy=f"Write cost {name} = 2.")
    declared.costs[operator_name(name)] = values[0]


def _add_ties(declared: Declarations, _: object, name: str, sign: str, values: Any) -> None:
    check_choice("way to break ties", name + sign, TIES)
    declared.ties = name


_SETTINGS: dict[str, Callable[..., None]] = {
    "class": _add_class,
    "cost": _add_cost,
    "ties": _add_ties,
}


def _check_operator(call: Call) -> None:
    name = operator_name(call.name)
    if name == "user" and len(call.arguments) == 1 and isinstance(call.arguments[0], Call):
        call = call.arguments[0]
        name = operator_name(call.name)
        check_choice("operator", name, OPERATORS)
    elif name == "user":
        raise SortalError("user takes one operator", remedy="Write user(climb).")
    if call != INHERIT and name != "nop":
        check_choice("operator", name, OPERATORS)
        _check_arguments(call, OPERATORS[name].changes)


def _check_arguments(call: Call, function: Callable[..., object]) -> None:
    signature = inspect.signature(function)
    try:
        given = signature.bind(None, *call.arguments).arguments
    except TypeError as error:
        raise SortalError(f"{call} has the wrong number of arguments") from error
    for name, value in given.items():
        names = value if isinstance(value, tuple) and not isinstance(value, Call) else [value]
        is_name = all(isinstance(each, Call) and not each.arguments for each in names)
        if signature.parameters[name].annotation is str and not is_name:
            raise SortalError(f"{call.name} takes names, such as near/2, and nothing else")
        if signature.parameters[name].annotation is int and not (
            isinstance(value, int) and 0 < value <= 100
        ):
            raise SortalError(f"{call.name} takes a whole number from 1 to 100, not {value}")


def cell_of(condition: Call) -> str | None:
    """The column of the bias table that a precondition is in. A bare `I` or `X` has none."""
    if condition in (INHERIT, Call("X")):
        return None
    subject = condition.arguments[condition.name == "in"] if condition.name in RELATIONS else None
    if isinstance(subject, Call) and subject.name.lower() in CELLS:
        return subject.name.lower()
    known = [call for call in _calls(condition) if call.name.lower() in PRECONDITIONS]
    names = [*PRECONDITIONS, "size", "empty", "x", "i", "[]", *RELATIONS]
    for call in _calls(condition):
        is_sort = condition.name == "in" and call is condition.arguments[0]
        is_given = any(call in each.arguments for each in known)
        if call.name.lower() not in names and not is_sort and not is_given:
            remedy = suggestion(call.name.lower(), names) or f"Use {', '.join(PRECONDITIONS)}."
            raise SortalError(f"there is no precondition called {call.name}", remedy=remedy)
    if not known:
        raise SortalError(f"{condition} says nothing about the element")
    for call in known:
        _check_arguments(call, PRECONDITIONS[call.name.lower()].value)
    return PRECONDITIONS[known[0].name.lower()].cell


def _calls(term: Call | float) -> Iterator[Call]:
    """The calls in a precondition, without the items of lists."""
    if isinstance(term, Call):
        yield term
        for argument in term.arguments if term.name != "[]" else ():
            yield from _calls(argument)
