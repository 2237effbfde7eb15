"""A rule's actions. Each way through its `if`s is one clause."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ilp.patterns.compile.clauses import NOTHING, Body, Value, arguments
from ilp.patterns.compile.elements import relation
from ilp.patterns.compile.expressions import Expressions
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError

MOST_PATHS = 256
# For each effect: its least arguments, how many of them are not values, and its usage.
EFFECTS = {
    "Mark": (1, 1, "Name, variable"),
    "Score": (2, 2, "Name, points, variable"),
    "Set": (2, 1, "$name, value"),
    "Replace": (2, 0, 'variable, "text"'),
    "Delete": (0, 0, "variable"),
}


@dataclass
class Path:
    body: Body
    effects: dict[Node, tuple[Value, ...]] = field(default_factory=dict)

    def branch(self) -> "Path":
        body = replace(self.body, goals=list(self.body.goals), values=dict(self.body.values))
        return Path(body, dict(self.effects))


def perform(paths: list[Path], node: Node, whole: Value) -> list[Path]:
    """The paths after an action, or after a list of them."""
    if node.kind == "actions":
        for action in node.children:
            paths = perform(paths, action, whole)
        return paths
    after: list[Path] = []
    for path in paths:
        try:
            after += _perform(path, node, whole)
        except SortalError as error:
            path.body.context.problems.append(error)
            if node.kind == "assign":
                path.body.values[node.children[0].value] = NOTHING
            after.append(path)
    if len(after) > MOST_PATHS:
        cause = f"these conditions can turn out in more than {MOST_PATHS} ways"
        after[0].body.context.problems.append(node.problem(cause, "Split the rule."))
        return after[:1]
    return after


def _perform(path: Path, node: Node, whole: Value) -> Iterator[Path]:
    expressions = Expressions(path.body, whole.start, relation)
    if node.kind == "if":
        condition, then, *otherwise = node.children
        goals, other = expressions.goals(condition), path.branch()
        path.body.goals += goals
        other.body.deny(*goals)
        yield from perform([path], then, whole)
        yield from perform([other], otherwise[0], whole) if otherwise else [other]
        return
    if node.kind == "assign":
        path.body.values[node.children[0].value] = expressions.value(node.children[1])
    elif node.value in EFFECTS:
        path.effects[node] = _effect(expressions, node, whole)
    elif node.value != "Confidence":
        expressions.check_required(node, (*EFFECTS, "Confidence"))
        path.effects[node] = whole, *map(expressions.value, node.children)
    yield path


def _effect(expressions: Expressions, node: Node, whole: Value) -> tuple[Value, ...]:
    least, fixed, usage = EFFECTS[node.value]
    given = arguments(node, least, usage.count(",") + 1, usage)
    if fixed and given[0].kind != ("variable" if node.value == "Set" else "name"):
        raise given[0].problem(f"{node.value} cannot make this", f"Write {node.value}({usage}).")
    values = tuple(map(expressions.value, given[fixed:])) or (whole,)
    return (whole, *values) if node.value == "Set" else values
