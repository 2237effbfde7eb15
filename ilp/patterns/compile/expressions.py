"""Conditions and values, in `verify(...)` and in actions, as goals."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from ilp.patterns.compile import primitives
from ilp.patterns.compile.clauses import AS_WRITTEN, NOTHING, PREFIX, Body, Value, arguments
from ilp.patterns.syntax.tree import Node
from prolog.errors import suggestion
from prolog.terms import Term, compound

_IN_PREDICATE = re.compile(r"(Whole|Start|End)(Not)?InPredicate")
_COMPARISONS = {"<": "<", "<=": "=<", ">": ">", ">=": ">="}
CONDITIONS = (
    *(f"{part}{no}InPredicate" for part in ("Whole", "Start", "End") for no in ("", "Not")),
    *("Contains", "Inside", "IsA", "HasRole", "Same", "Matches"),
)
FUNCTIONS = ("Length", "Distance", "Number", "Lower", "Upper", "Attribute")
_NUMERIC = ("Length", "Distance", "Number")


@dataclass
class Expressions:
    body: Body
    at: Term  # Any position of the match, to tell its document.
    relation: Callable[[Body, Node, Term, Term], Term]  # Compiles a pattern that is an argument.

    def condition(self, node: Node) -> None:
        body = self.body
        match node.kind, node.value:
            case ("group", _) | ("operation", "&"):
                for part in node.children:
                    self.condition(part)
            case "not", _:
                body.deny(*self.goals(node.children[0]))
            case "operation", "|":
                body.deny(*(compound("\\+", self._one(part)) for part in node.children))
            case "operation", operator if operator in _COMPARISONS:
                body.add(_COMPARISONS[operator], *map(self.number, node.children))
            case "operation", "=" | "==" | "!=":
                self._equal(node)
            case "call", _:
                self._test(node)
            case _:
                body.deny(compound("dial_same", self.text(node), ""))

    def goals(self, condition: Node) -> list[Term]:
        """The goals of a condition, kept out of the clause."""
        aside = replace(self, body=self.body.aside())
        aside.condition(condition)
        return aside.body.goals

    def _one(self, condition: Node) -> Term:
        aside = self.body.aside()
        aside.deny(*self.goals(condition))
        return aside.goals[0].args[0]  # type: ignore[union-attr]

    def _equal(self, node: Node) -> None:
        numeric = any(map(self._is_numeric, node.children))
        same = compound("dial_same", *map(self.number if numeric else self.text, node.children))
        self.body.deny(same) if node.value == "!=" else self.body.goals.append(same)

    def _is_numeric(self, node: Node) -> bool:
        node = self.body.scope.resolve(node)
        return node.kind == "number" or (node.kind == "call" and node.value in _NUMERIC)

    def _test(self, node: Node) -> None:
        body, name = self.body, node.value
        if (found := _IN_PREDICATE.fullmatch(name)) or name in ("Contains", "Inside"):
            subject, pattern = arguments(node, 2, 2, "variable, Pattern")
            goals = self._placed(found[1] if found else name, self.value(subject), pattern)
            body.deny(*goals) if found and found[2] else body.goals.extend(goals)
        elif name == "IsA":
            subject, sort = arguments(node, 2, 2, "variable, sort")
            body.add("isa", self._thing(subject), primitives.sort_name(body, sort))
        elif name == "HasRole":
            verb, role, filler = arguments(node, 3, 3, "verb, role, filler")
            start, end, _ = self.value(verb)
            body.add("dial_between", start, place := body.fresh(), end)
            body.add("dial_frame", event := body.fresh("E"), place)
            body.add("role", event, primitives.role_code(body, role), self._thing(filler))
        elif name == "Same":
            texts = [self.text(part) for part in arguments(node, 2, 2, "a, b")]
            body.add("dial_same", *(self._python(node, "Lower", [text]) for text in texts))
        elif name == "Matches":
            subject, pattern = arguments(node, 2, 2, 'variable, "regular expression"')
            inputs = [self.text(subject), primitives.regex(body, pattern)]
            primitives.python(body, node, name, inputs, "true")
        elif (name, len(node.children)) in body.scope.prolog:
            body.add(name, *map(self.text, node.children))
        else:
            self.check_required(node, CONDITIONS)
            primitives.python(body, node, name, list(map(self.text, node.children)), "true")

    def _placed(self, how: str, value: Value, pattern: Node) -> list[Term]:
        """That a match of a pattern lies in some way against a value."""
        body, (start, end, _) = self.body, value
        first = start if how in ("Whole", "Start") else body.fresh()
        last = end if how in ("Whole", "End") else body.fresh()
        goal = self.relation(body, pattern, first, last)
        if how == "Inside":
            return [
                compound("<", start, end),
                compound(inside(body, pattern, self.relation), start, last),
                _no_more(end, last),
            ]
        within = [compound("dial_between", start, first, end)] if first is not start else []
        return [*within, goal, *([_no_more(last, end)] if last is not end else [])]

    def _thing(self, node: Node) -> Term:
        start, end, _ = self.value(node)
        self.body.add("dial_extent", thing := self.body.fresh("M"), start, end)
        return thing

    def check_required(self, call: Node, known: tuple[str, ...]) -> None:
        scope = self.body.scope
        if call.value not in scope.required:
            names = {*known, *scope.required, *(name for name, _ in scope.prolog)} - {call.value}
            remedy = suggestion(call.value, names) or (
                f"Import a Prolog file that defines it, or add `require {call.value};` for Python."
            )
            cause = f"{call.value} with {len(call.children)} arguments is not defined for this use"
            raise call.problem(cause, remedy)

    def _python(self, node: Node, name: str, inputs: list[Term]) -> Term:
        primitives.python(self.body, node, name, inputs, result := self.body.fresh("X"))
        return result

    def number(self, node: Node) -> Term:
        text = self.text(node)
        return text if self._is_numeric(node) else self._python(node, "Number", [text])

    def text(self, node: Node) -> Term:
        """A value as one term: an atom with single spaces, or a number."""
        value = self.value(node)
        if value.start == 0 and value.text != AS_WRITTEN:
            return value.text
        self.body.add("dial_text", *value, text := self.body.fresh("X"))
        return text

    def value(self, node: Node) -> Value:
        body, node = self.body, self.body.scope.resolve(node)
        match node.kind, node.value:
            case "group", _:
                return self.value(node.children[0])
            case "string", text:
                return Value(0, 0, text)
            case "number", _:
                return Value(0, 0, body.scope.number(node))
            case "name", name if name in body.values:
                return body.values[name]
            case "variable", name if name in body.scope.made:
                body.add("dial_document", self.at, document := body.fresh("D"))
                body.add(PREFIX + name, document, *(value := body.fresh_value()))
                return value
            case "name" | "variable", name:
                known = {*body.values, *body.scope.settings} - {name}
                remedy = (
                    suggestion(name, known) or f"Bind it first, in the same brackets: -> {name}"
                )
                raise node.problem(f"{name} has no value here", remedy)
            case "operation", "+" if not all(map(self._is_numeric, node.children)):
                left, right = map(self.value, node.children)
                quoted = any(self._has_string(part) for part in node.children)
                body.add(
                    "dial_join", *left, *right, "" if quoted else " ", *(v := body.fresh_value())
                )
                return v
            case "call", _:
                return self._function(node)
        raise node.problem(f"{node.text:.40} is not a value", "+ joins texts, and adds no numbers.")

    def _has_string(self, node: Node) -> bool:
        """Whether the operand, or the last part of a sum, is a string."""
        last = node.children[-1] if node.kind == "operation" else node
        return self.body.scope.resolve(last).kind == "string"

    def _function(self, node: Node) -> Value:
        body, name, result = self.body, node.value, self.body.fresh("X")
        if name in ("Length", "Distance"):
            count = 1 + (name == "Distance")
            values = list(map(self.value, arguments(node, count, count, ", ".join("ab"[:count]))))
            ends = values[0][:2] if count == 1 else (values[0].end, values[1].start)
            body.add("dial_difference", *ends, result)
            return Value(0, 0, result)
        if name == "Attribute":
            subject, key = arguments(node, 2, 2, "variable, name")
            start, end, _ = self.value(subject)
            body.add("dial_element", element := body.fresh("E"), start, end)
            body.add("dial_attribute", element, body.scope.word(key).lower(), result)
            return Value(start, end, result)
        parts = arguments(node, 1, 1, "variable") if name in FUNCTIONS else node.children
        values, inputs = list(map(self.value, parts)), list(map(self.text, parts))
        if (name, len(parts) + 1) in body.scope.prolog:
            body.add(name, *inputs, result)
        else:
            if name not in FUNCTIONS:
                self.check_required(node, FUNCTIONS)
            primitives.python(body, node, name, inputs, result)
        return next((v for v in values if v.start != 0), NOTHING)._replace(text=result)


def inside(body: Body, pattern: Node, relation: Callable[[Body, Node, Term, Term], Term]) -> str:
    """A helper that holds for each position in a match of a pattern, and that match's end."""
    inner = Body(body.context)
    start, place, end = inner.fresh(), inner.fresh(), inner.fresh()
    inner.goals.append(relation(inner, pattern, start, end))
    inner.add("dial_between", start, place, end)
    title = f"inside {pattern.text}"
    return body.context.helper(title, "stored", pattern, lambda n: [inner.clause(n, place, end)])


def _no_more(one: Term, other: Term) -> Term:
    return compound("=<", one, other)
