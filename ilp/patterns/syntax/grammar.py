"""The grammar of one DIAL statement. It has no reserved words."""

import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace

from ilp.patterns.syntax.tree import Bias, DialError, Node, Source
from sorts.grammars import Grammar, Production, rule

_ANNOTATION = re.compile(r":\s*\{\s*(\d*\.?\d+)\s*(?:,(.*))?\}", re.DOTALL)
_REMEDY = "Write it like :{0.8, delete/(N = empty); climb(1); nop}, with a confidence from 0 to 1."

# The file being parsed, and the offset of the statement in it.
ORIGIN: ContextVar[tuple[Source, int]] = ContextVar("origin")

_LINE = r'(?:[^"\\\n]|\\.)*+'
STRING = rf'(?<!\\)"{_LINE}(?:\n{_LINE})?"|“[^“”\n]*+”'
BIAS = r":\s*\{(?:[^{}]|\{[^{}]*+\})*+\}"
COUNT = r"\{\s*\d+\s*(?:,\s*\d*\s*)?\}\??"
COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
NAME = r"[^\W\d]\w*"
_JOINED = {"pattern": "choice", "option": "both", "conjunct": "sequence"}


def _bias(p: Production, index: int) -> Bias:
    """The inline annotation of Feldman et al., section 4.1. The reviser reads its table."""
    source, start, end = ORIGIN.get()[0], _start(p, index), _end(p, index)
    found = _ANNOTATION.fullmatch(source.text, start, end)
    if not found or float(found[1]) > 1:
        raise DialError("this bias does not start with a confidence", source, start, _REMEDY)
    table = found[2] or ""
    if table.count("(") != table.count(")"):
        raise DialError("the brackets of this bias do not pair up", source, start, _REMEDY)
    return Bias(float(found[1]), start, end)


def _start(p: Production, index: int) -> int:
    part = p[index]
    return part.start if isinstance(part, Node) else ORIGIN.get()[1] + int(p.lexpos(index))


def _end(p: Production, index: int) -> int:
    part = p[index]
    return part.stop if isinstance(part, Node) else _start(p, index) + len(part)


def _node(p: Production, kind: str, value: str = "", children: Sequence[Node] = ()) -> Node:
    """A node for the whole of a production."""
    source = ORIGIN.get()[0]
    return Node(kind, value, tuple(children), source, _start(p, 1), _end(p, len(p) - 1))


def _leaf(p: Production, index: int, kind: str) -> Node:
    text = p[index]
    if text[0] in '"“':
        text = re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return Node(kind, text, (), ORIGIN.get()[0], _start(p, index), _end(p, index))


@rule("statement : opening body stop", "statement : opening body actions stop")
def _rule(p: Production) -> None:
    opening, source = p[1], ORIGIN.get()[0]
    body = p[2] or Node("sequence", "", (), source, opening.end, opening.end)
    children = (*opening.children, body, *([p[3]] if len(p) == 5 else []))
    p[0] = replace(opening, children=children, end=ORIGIN.get()[1] + p[len(p) - 1])


@rule("stop : ';'", "stop : '.'")
def _stop(p: Production) -> None:
    p[0] = p.lexpos(1) + 1


@rule("body : pattern", "body :")
def _body(p: Production) -> None:
    p[0] = p[1] if len(p) == 2 else None


@rule("opening : head NECK", "opening : NECK")
def _opening(p: Production) -> None:
    start = _start(p, 1)
    head = p[1] if len(p) == 3 else Node("head", "", (), ORIGIN.get()[0], start, start)
    p[0] = _node(p, "rule", "", [head])


@rule("opening : NAME ':' head NECK", "opening : NAME BIAS head NECK")
def _labelled(p: Production) -> None:
    p[0] = replace(_node(p, "rule", p[1], [p[3]]), bias=None if p[2] == ":" else _bias(p, 2))


@rule("opening : NAME BIAS NECK", "opening : call BIAS NECK")
def _biased_head(p: Production) -> None:
    head = replace(p[1], kind="head") if isinstance(p[1], Node) else _leaf(p, 1, "head")
    p[0] = replace(_node(p, "rule", "", [head]), bias=_bias(p, 2))


@rule("head : NAME", "head : call")
def _head(p: Production) -> None:
    p[0] = replace(p[1], kind="head") if isinstance(p[1], Node) else _leaf(p, 1, "head")


@rule("statement : NAME '=' members ';'", "statement : NAME BIAS '=' members ';'")
def _class(p: Production) -> None:
    node = _node(p, "class", p[1], p[len(p) - 2])
    p[0] = replace(node, bias=_bias(p, 2)) if len(p) == 6 else node


@rule(
    *("members :", "members : members member", "members : members ','"),
    *("steps :", "steps : steps action", "steps : steps ';'"),
)
def _loose_list(p: Production) -> None:
    p[0] = p[1] if len(p) > 1 else []
    if len(p) > 1 and isinstance(p[2], Node):
        p[0].append(p[2])


@rule("member : NAME", "member : STRING", "member : NUMBER", "member : call")
def _member(p: Production) -> None:
    p[0] = p[1] if isinstance(p[1], Node) else _leaf(p, 1, "phrase")


@rule("statement : VARIABLE '=' leaf ';'")
def _setting(p: Production) -> None:
    p[0] = _node(p, "setting", p[1], [p[3]])


@rule("statement : NAME pattern ';'", "statement : NAME pattern '{'")
def _declaration(p: Production) -> None:
    p[0] = _node(p, "declaration" if p[3] == ";" else "block", p[1], [p[2]])


@rule("pattern : options", "option : conjuncts", "conjunct : items")
def _joined(p: Production) -> None:
    # A choice or a conjunction of one part is that part.
    kind, parts = _JOINED[p.slice[0].type], p[1]
    whole = Node(kind, "", tuple(parts), parts[0].source, parts[0].start, parts[-1].stop)
    p[0] = parts[0] if len(parts) == 1 and kind != "sequence" else whole


@rule("argument : pattern")
def _argument(p: Production) -> None:
    # An argument of one element is that element.
    single = p[1].kind == "sequence" and len(p[1].children) == 1
    p[0] = p[1].children[0] if single else p[1]


@rule(
    *("options : option", "options : options '|' option"),
    *("conjuncts : conjunct", "conjuncts : conjuncts '&' conjunct"),
    *("items : item", "items : items item"),
    *("arguments : argument", "arguments : arguments ',' argument"),
    *("operands : expression", "operands : operands ',' expression"),
)
def _list(p: Production) -> None:
    p[0] = p[1] if len(p) > 2 else []
    p[0].append(p[len(p) - 1])


@rule(
    *("item : atom", "atom : leaf", "atom : call"),
    *("expression : leaf", "expression : application"),
    *("action : application", "action : conditional"),
)
def _same(p: Production) -> None:
    p[0] = p[1]


@rule("item : item QUANTIFIER", "item : item '+'")
def _repeat(p: Production) -> None:
    p[0] = _node(p, "repeat", p[2], [p[1]])


@rule("item : item ARROW NAME")
def _bind(p: Production) -> None:
    p[0] = _node(p, "bind", "", [p[1], _leaf(p, 3, "name")])


@rule("item : item BIAS", "member : member BIAS")
def _biased(p: Production) -> None:
    p[0] = replace(p[1], bias=_bias(p, 2))


@rule(*(f"leaf : {kind}" for kind in ("NAME", "STRING", "NUMBER", "FEATURE", "VARIABLE", "MARKER")))
def _token(p: Production) -> None:
    p[0] = _leaf(p, 1, p.slice[1].type.lower())


@rule("atom : '(' pattern ')'", "expression : '(' expression ')'")
def _group(p: Production) -> None:
    p[0] = _node(p, "group", "", [p[2]])


@rule("atom : '!' atom", "expression : '!' expression")
def _not(p: Production) -> None:
    p[0] = _node(p, "not", "", [p[2]])


@rule("atom : VERIFY expression ')'")
def _verify(p: Production) -> None:
    p[0] = _node(p, "verify", "", [p[2]])


@rule(
    *("call : CALL arguments ')'", "call : CALL ')'"),
    *("application : CALL operands ')'", "application : CALL ')'"),
)
def _call(p: Production) -> None:
    p[0] = _node(p, "call", p[1][:-1], p[2] if len(p) == 4 else ())


@rule(*(f"expression : expression {o} expression" for o in ("'|'", "'&'", "COMPARE", "'='", "'+'")))
def _operation(p: Production) -> None:
    p[0] = _node(p, "operation", p[2], [p[1], p[3]])


@rule("actions : '{' steps '}'")
def _actions(p: Production) -> None:
    p[0] = _node(p, "actions", "", p[2])


@rule("action : NAME '=' expression")
def _assign(p: Production) -> None:
    p[0] = _node(p, "assign", "", [_leaf(p, 1, "name"), p[3]])


@rule(
    "conditional : IF expression ')' actions",
    "conditional : IF expression ')' actions ELSE actions",
    "conditional : IF expression ')' actions ELSE conditional",
)
def _conditional(p: Production) -> None:
    p[0] = _node(p, "if", "", [p[2], p[4], *([p[6]] if len(p) == 7 else [])])


STATEMENT = Grammar(
    tokens={
        "STRING": STRING,
        "VERIFY": r"verify\s*\(",
        "IF": r"if\s*\(",
        "ELSE": rf"else(?=(?:\s|{COMMENT})*+(?:\{{|if\s*\())",
        "CALL": rf"{NAME}\(",
        "NAME": NAME,
        "FEATURE": rf"@{NAME}",
        "MARKER": r"@[%!]",
        "VARIABLE": rf"\${NAME}",
        "ARROW": "->",
        "NUMBER": r"-?\d+(?:\.\d+)?(?!\w)",
        "NECK": ":-",
        "BIAS": BIAS,
        "QUANTIFIER": rf"[*?]\??|\+\?|{COUNT}",
        "COMPARE": "<=|>=|==|!=|<|>",
    },
    literals="(){},;.:=|&!+",
    ignore=rf"\s+|{COMMENT}",
    tracking=False,
    precedence=[
        ("left", "|"),
        ("left", "&"),
        ("right", "!"),
        ("nonassoc", "COMPARE", "="),
        ("left", "+"),
    ],
    rules=[
        *(_rule, _stop, _body, _opening, _labelled, _biased_head, _head, _class, _loose_list),
        *(_member, _setting, _declaration, _joined, _argument, _list, _same, _repeat, _bind),
        *(_biased, _token, _group, _not, _verify, _call, _operation, _actions, _assign),
        _conditional,
    ],
)
