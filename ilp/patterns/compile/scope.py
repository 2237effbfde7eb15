"""What the statements of a rule base declare: the meaning of every name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ilp.patterns.syntax.imports import Files, Statement, prelude
from ilp.patterns.syntax.tree import Node
from ilp.tasks.program import indicator
from prolog.errors import SortalError, suggestion
from sorts.grammars import MOST_PROBLEMS_SHOWN

BLOCKS = ("within", "when", "unless", "hiding")
LARGEST_NUMBER = 10**12
_USAGE = {
    "import": 'import "other.dial";',
    "template": "template Name(slot, ...);",
    "stub": "stub Name(argument, ...);",
    "overlap": "overlap policy; or overlap Name policy;",
    "threshold": "threshold Name least; or threshold Name least most;",
    "require": "require python_function;",
}


class Policy(NamedTuple):
    order: tuple[str, ...]
    claim: str  # What no later match may share: "tokens", "start", "document" or "nothing".


POLICIES = {
    "longest": Policy(("leftmost", "longest", "rule"), "tokens"),
    "shortest": Policy(("leftmost", "shortest", "rule"), "tokens"),
    "priority": Policy(("rule", "leftmost", "longest"), "tokens"),
    "one": Policy(("rule", "leftmost", "longest"), "document"),
    "all": Policy(("leftmost", "longest", "rule"), "nothing"),
}


@dataclass
class Scope:
    files: Files
    problems: list[SortalError] = field(default_factory=list)
    rules: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    classes: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    arities: dict[str, int] = field(default_factory=dict)  # Of all that a pattern can call.
    templates: dict[str, tuple[str, ...]] = field(default_factory=dict)
    settings: dict[str, Node] = field(default_factory=dict)
    policies: dict[str, str] = field(default_factory=dict)  # The default is under "".
    thresholds: dict[str, tuple[float, float]] = field(default_factory=dict)
    required: dict[str, Node] = field(default_factory=dict)
    made: dict[str, Node] = field(default_factory=dict)  # By Mark, Score and Set.
    prolog: set[tuple[str, int]] = field(default_factory=set)
    places: dict[str, Node] = field(default_factory=dict)  # Where each name is first defined.
    hints: int = 0

    def hint(self, search: Callable[[], str | None]) -> str | None:
        """A search among all names is slow, so only the first problems get one."""
        self.hints += 1
        return search() if self.hints <= MOST_PROBLEMS_SHOWN else None

    def policy(self, name: str) -> str:
        return self.policies.get(name) or self.policies.get("", "longest")

    def resolve(self, node: Node) -> Node:
        """The value of a setting, and any other node as it is."""
        return self.settings.get(node.value, node) if node.kind == "variable" else node

    def number(self, node: Node) -> int | float:
        value = self.resolve(node)
        if value.kind != "number" or abs(float(value.value)) > LARGEST_NUMBER:
            remedy = suggestion(node.value, self.settings) if value.kind == "variable" else None
            raise node.problem(f"{node.text:.40} is not a number of up to 12 digits", remedy)
        number = float(value.value)
        return int(number) if number.is_integer() else number

    def word(self, node: Node) -> str:
        """An argument that is a plain name or a string."""
        value = self.resolve(node)
        if value.kind not in ("name", "string", "number"):
            raise node.problem(f"a name or a string is needed here, not {node.text:.40}")
        return value.value

    def signature(self) -> object:
        """All that the compilation of one rule depends on."""
        names = self.arities, set(self.classes), self.templates, set(self.made), set(self.required)
        return *names, self.settings, self.policies, self.thresholds


def declare(files: Files, statements: Sequence[Statement]) -> Scope:
    scope = Scope(files)
    scope.prolog = {indicator(c.head) for _, _, clauses in files.prolog for c in clauses}
    # Settings come first and templates second, since the rest may refer to them.
    order = {"setting": 0, "declaration": 1}
    for statement in sorted(statements, key=lambda s: order.get(s.node.kind, 2)):
        try:
            _READERS[statement.node.kind](scope, statement)
        except SortalError as error:
            scope.problems.append(error)
    for name, node in scope.made.items():
        if not name.startswith("$"):
            _define(scope, name, node, 0, "Mark and Score make annotations without arguments.")
    for statement in prelude():
        node = statement.node
        if (node.value or node.children[0].value) not in scope.arities:
            _READERS[node.kind](scope, statement)
    for statement in statements:
        if statement.node.kind == "declaration" and statement.node.value == "overlap":
            _check_subject(scope, statement.node.children[0].children)
    return scope


def _check_subject(scope: Scope, parts: tuple[Node, ...]) -> None:
    if len(parts) == 2 and (name := parts[0].value) not in scope.arities:
        remedy = suggestion(name, scope.arities)
        scope.problems.append(parts[0].problem(f"{name} is not defined", remedy))


def _define(scope: Scope, name: str, node: Node, arity: int, remedy: str) -> None:
    first = scope.places.setdefault(name, node)
    if scope.arities.setdefault(name, arity) != arity:
        cause = f"{name} has {arity} arguments here, but {scope.arities[name]} on line {first.line}"
        scope.problems.append(node.problem(cause, remedy))


def _parameters(node: Node) -> tuple[str, ...]:
    names = tuple(child.value for child in node.children)
    for index, child in enumerate(node.children):
        if child.kind != "name" or child.value in names[:index]:
            remedy = 'Give it a value in an action: { Kind = "merger" }.'
            raise child.problem("each argument of a head must be a variable of its own", remedy)
    return names


def _rule(scope: Scope, statement: Statement) -> None:
    head, _, *actions = statement.node.children
    for call in actions[0].walk() if actions else ():
        if call.kind == "call" and call.value in ("Mark", "Score", "Set") and call.children:
            scope.made.setdefault(call.children[0].value, call.children[0])
    if head.value in scope.templates:
        slots = scope.templates[head.value]
        for child in head.children:
            if child.value not in slots:
                remedy = suggestion(child.value, slots) or f"Its slots are {', '.join(slots)}."
                raise child.problem(f"the template {head.value} has no slot {child.value}", remedy)
    elif head.value:
        remedy = "To fill only some slots in a rule, declare them all: template Name(a, b);"
        _define(scope, head.value, head, len(head.children), remedy)
    _parameters(head)
    if len(head.children) == scope.arities.get(head.value, 0) or head.value in scope.templates:
        scope.rules[head.value].append(statement)


def _class(scope: Scope, statement: Statement) -> None:
    node = statement.node
    _define(scope, node.value, node, 0, "A word class has no arguments. Rename one of them.")
    scope.classes[node.value].append(statement)


def _setting(scope: Scope, statement: Statement) -> None:
    node = statement.node
    if node.children[0].kind not in ("number", "string"):
        raise node.children[0].problem("the value of a variable is a number or a string")
    earlier = scope.settings.get(node.value)
    if earlier is not None and earlier.source is node.source:
        raise node.problem(f"{node.value} already has a value, from line {earlier.line}")
    scope.settings[node.value] = node.children[0]


def _block(scope: Scope, statement: Statement) -> None:
    if (keyword := statement.node.value) and keyword not in BLOCKS:
        remedy = suggestion(keyword, BLOCKS) or f"Blocks start with {', '.join(BLOCKS)}."
        raise statement.node.problem(f"{keyword} is not a kind of block", remedy)


def _declaration(scope: Scope, statement: Statement) -> None:
    node = statement.node
    match node.value, node.children[0].children:
        case "template" | "stub", (Node(kind="call" | "name") as head,):
            _define(scope, head.value, head, len(_parameters(head)), "Keep one declaration.")
            if node.value == "template":
                scope.templates[head.value] = _parameters(head)
        case "overlap", (*subject, Node(kind="name") as policy) if len(subject) < 2:
            if policy.value not in POLICIES:
                remedy = suggestion(policy.value, POLICIES) or f"Use {', '.join(POLICIES)}."
                raise policy.problem(f"there is no overlap policy {policy.value}", remedy)
            scope.policies[subject[0].value if subject else ""] = policy.value
        case "threshold", (Node(kind="name") as name, least, *most) if len(most) < 2:
            top = scope.number(most[0]) if most else LARGEST_NUMBER
            scope.thresholds[name.value] = scope.number(least), top
            _define(scope, name.value, name, 0, "Scores make annotations without arguments.")
        case "require", names if all(name.kind == "name" for name in names):
            scope.required.update((name.value, name) for name in names)
        case keyword, _ if keyword in _USAGE:
            raise node.problem(f"this is not a valid {keyword}", f"Write {_USAGE[keyword]}")
        case keyword, _:
            remedy = suggestion(keyword, _USAGE) or "A rule needs :- and a word class needs =."
            raise node.problem(f"{keyword} is not a kind of declaration", remedy)


_READERS = {
    "rule": _rule,
    "class": _class,
    "setting": _setting,
    "block": _block,
    "declaration": _declaration,
}
