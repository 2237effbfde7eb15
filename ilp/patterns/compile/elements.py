"""Pattern elements, and the conditions and values in `verify(...)` and in actions, as goals.

An element's compiler takes the position where the element starts, and returns where it ends.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations

from ilp.patterns.compile import primitives
from ilp.patterns.compile.clauses import (
    AS_WRITTEN,
    BACKWARDS,
    NOTHING,
    PREFIX,
    Body,
    Context,
    P,
    Q,
    R,
    Value,
    arguments,
    flat,
)
from ilp.patterns.compile.primitives import class_name
from ilp.patterns.facts import FEATURES
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError, suggestion
from prolog.terms import Clause, Term, Var, compound, conjunction

LONGEST_RUN = 200  # Tokens, for a repetition without an upper bound.
LARGEST_COUNT = 1000  # Of a quantifier or a skip.
MOST_IN_ANY_ORDER = 6

_IN_PREDICATE = re.compile(r"(Whole|Start|End)(Not)?InPredicate")
_COMPARISONS = {"<": "<", "<=": "=<", ">": ">", ">=": ">="}
CONDITIONS = (
    *(f"{part}{no}InPredicate" for part in ("Whole", "Start", "End") for no in ("", "Not")),
    *("Contains", "Inside", "IsA", "HasRole", "Happened", "HasModality", "Same", "Matches"),
)
FUNCTIONS = ("Length", "Distance", "Number", "Lower", "Upper", "Attribute")
_NUMERIC = ("Length", "Distance", "Number")


def element(body: Body, node: Node, at: Term) -> Term:
    """Compile any element. An error is recorded, so that later elements are checked too."""
    try:
        node = body.scope.resolve(node)
        if primitives.is_token_test(body, node):
            return primitives.token_test(body, node, at)
        return _KINDS[node.kind](body, node, at)
    except SortalError as error:
        body.context.problems.append(error)
        for name in node.children if node.kind == "call" else ():
            body.values.setdefault(name.value, NOTHING)
        return body.fresh()


def bare(node: Node) -> Node:
    """An element without the brackets around it."""
    while node.kind == "group" or (node.kind == "sequence" and len(node.children) == 1):
        node = node.children[0]
    return node


def bounds(repeat: Node) -> tuple[int, int | None, bool]:
    """The least and the most repeats of a quantifier, and whether it is reluctant."""
    text = repeat.value
    reluctant = len(text) > 1 and text.endswith("?")
    if text[0] != "{":
        return int(text[0] == "+"), 1 if text[0] == "?" else None, reluctant
    numbers = [int(digits[:9]) for digits in re.findall(r"\d+", text)]
    least, most = numbers[0], None if re.search(r",\s*}", text) else numbers[-1]
    if max(numbers) > LARGEST_COUNT or (most is not None and most < max(least, 1)):
        remedy = f"Write {{least,most}}, where most is from 1 to {LARGEST_COUNT}."
        raise repeat.problem(f"nothing can be repeated {text:.40} times", remedy)
    return least, most, reluctant


def alternatives(
    context: Context, node: Node, options: Sequence[Node], kind: str = "demand"
) -> tuple[str, tuple[str, ...]]:
    """A helper that matches any of the options, and the variables that they bind."""

    def clauses(name: str) -> Iterator[Clause]:
        built = []
        for option in options:
            body, start = Body.opening(context)
            built.append((body, start, element(body, option, start)))
        names = context.exports[name] = tuple({n: None for b, *_ in built for n in b.values})
        for body, start, end in built:
            yield body.clause(name, start, end, *flat(body.values.get(n, NOTHING) for n in names))

    name = context.helper(f"{kind}/{len(options)} {node.text}", kind, node, clauses)
    return name, context.exports[name]


def relation(body: Body, node: Node, start: Term, end: Term, kind: str = "demand") -> Term:
    """One goal for any pattern between two positions. Its variables stay inside it."""
    node = bare(node)
    if node.kind in ("name", "feature") and not primitives.is_token_test(body, node):
        known, name = body.scope.arities, node.value.lstrip("@")
        if name in known and name not in FEATURES and not body.context.hidden:
            unused = flat(body.fresh_value() for _ in range(known[name]))
            return compound(PREFIX + name, start, end, *unused)
    name, names = alternatives(body.context, node, [node], kind)
    return compound(name, start, end, *flat(body.fresh_value() for _ in names))


def _use(body: Body, node: Node, helper: tuple[str, tuple[str, ...]], at: Term) -> Term:
    values, after = [body.fresh_value() for _ in helper[1]], body.fresh()
    body.add(helper[0], at, after, *flat(values))
    for name, value in zip(helper[1], values, strict=True):
        body.bind(replace(node, kind="name", value=name), value)
    return after


def _sequence(body: Body, node: Node, at: Term) -> Term:
    for index, child in enumerate(node.children):
        at = following(body, child, at) if index else element(body, child, at)
    return at


def following(body: Body, node: Node, at: Term) -> Term:
    """An element that comes after another, with any hidden tokens between them."""
    return element(body, node, at if node.kind in ("verify", "marker") else body.pass_over(at))


def _string(body: Body, node: Node, at: Term) -> Term:
    return primitives.words(body, at, [t.lower() for t in primitives.tokens_of(node, node.value)])


def _variable(body: Body, node: Node, at: Term) -> Term:
    if node.value in body.scope.made:
        remedy = f"Bind some words to x, and add verify(Same(x, {node.value}))."
        raise node.problem(f"{node.value} is set by an action, so it is no pattern", remedy)
    raise node.problem(f"{node.value} has no value", suggestion(node.value, body.scope.settings))


def _named(body: Body, node: Node, at: Term) -> Term:
    scope, name, after = body.scope, node.value.lstrip("@"), body.fresh()
    if node.kind == "feature" and name in FEATURES:
        body.add(node.value, at, after)
    elif name in scope.arities:
        _predicate(body, node, at, after)
    elif node.kind == "call" and name in CALLS:
        return CALLS[name](body, node, at)
    else:
        known = [*scope.arities, *CALLS, *primitives.PARTS_OF_SPEECH, *primitives.TOKEN_TESTS]
        known += [f"@{feature}" for feature in FEATURES]
        close = scope.hint(lambda: suggestion(node.value, known))
        remedy = close or f'Define it, or write "{name}" for the word.'
        if name in CALLS or name in primitives.TOKEN_TESTS:
            remedy = f"Write {name}(...), with no space before the bracket."
        if name not in scope.files.unreadable:
            raise node.problem(f"{node.value} is not defined", remedy)
        body.values.update((child.value, NOTHING) for child in node.children)
    return after


def _predicate(body: Body, node: Node, at: Term, after: Term) -> None:
    name, scope = node.value.lstrip("@"), body.scope
    values = [body.fresh_value() for _ in range(scope.arities[name])]
    only_words = name in scope.classes and name not in scope.rules and name not in scope.made
    called = class_name(body.context, name) if only_words else PREFIX + name
    body.add(called, at, after, *flat(values))
    values = values or [Value(at, after)]
    if node.children and len(node.children) != len(values):
        cause = f"{name} has {scope.arities[name]} arguments, not {len(node.children)}"
        raise node.problem(cause, "Write _ for one that you do not need, or leave them all out.")
    for argument, value in zip(node.children, values, strict=False):
        body.bind(argument, value)


def _bind(body: Body, node: Node, at: Term) -> Term:
    after = element(body, node.children[0], at)
    body.trim(at, after)
    body.bind(node.children[1], Value(at, after))
    return after


def _not(body: Body, node: Node, at: Term) -> Term:
    _, after = primitives.token(body, at)
    _deny(body, node.children[0], at)
    return after


def _deny(body: Body, node: Node, at: Term) -> None:
    element(aside := body.aside(), node, at)
    body.deny(*aside.goals or [compound("dial_position", at)])


def _both(body: Body, node: Node, at: Term) -> Term:
    parts = [
        (p.kind == "not", bare(p.children[0]) if p.kind == "not" else p)
        for p in map(bare, node.children)
    ]
    ends = [
        element(body, part, at)
        for negated, part in parts
        if not negated and not primitives.is_token_test(body, part)
    ] or [primitives.token(body, at)[1]]
    body.goals += [compound("dial_same", ends[0], end) for end in ends[1:]]
    for negated, part in parts:
        if primitives.is_token_test(body, part):
            (_deny if negated else element)(body, part, at)
        elif negated:
            body.deny(relation(body, part, at, ends[0]))
    return ends[0]


def _repeat(body: Body, node: Node, at: Term) -> Term:
    least, most, _ = bounds(node)
    part, context = bare(node.children[0]), body.context
    empty = Node("sequence", "", (), node.source, node.start, node.start)
    if (part.kind, part.value) == ("feature", "@Any") and not context.hidden:
        body.add("dial_within", at, after := body.fresh(), least, most or max(least, LONGEST_RUN))
        return after
    if most == 1:
        return _use(body, node, alternatives(context, node, [part, empty][: 2 - least]), at)
    for bound in (each for each in part.walk() if each.kind == "bind"):
        body.values.setdefault(bound.children[1].value, NOTHING)
        remedy = "Bind the whole repetition: (...)+ -> x."
        raise bound.children[1].problem("a variable cannot be bound over and over", remedy)
    if most is None and least > 1:
        at = body.pass_over(_counted(body, node, at, least - 1, least - 1))
    if most is not None:
        return _counted(body, node, at, least, most)
    body.add(_looping(context, node, least, None), at, after := body.fresh())
    return after


def _counted(body: Body, node: Node, at: Term, least: int, most: int) -> Term:
    after, times = body.fresh(), body.fresh("N")
    body.add(_looping(body.context, node, 0, most), at, after, times)
    if least:
        body.add(">=", times, least)
    return after


def _looping(context: Context, node: Node, least: int, most: int | None) -> str:
    """A recursive helper for a repetition, and a copy that is evaluated from its end."""
    part = bare(node.children[0])
    title = f"up to {most} {part.text}" if most else f"{'+' if least else '*'} {part.text}"
    loop = partial(_loop, context, part, least, most)
    if not context.hidden:
        context.helper(title + BACKWARDS, "demand", node, partial(loop, True))
    return context.helper(title, "demand", node, partial(loop, False))


def _loop(
    context: Context, part: Node, least: int, most: int | None, backwards: bool, name: str
) -> Iterator[Clause]:
    """One end is fixed through the recursion, so only the positions asked for are explored."""
    body, start = Body.opening(context)
    if least:
        body.goals.append(relation(body, part, start, Q, "stored"))
    yield body.clause(name, start, Q if least else start, *([0] if most else []))
    body, times, more = Body(context), Var("N"), Var("M")
    body.add(name, *((Q, R) if backwards else (P, Q)), *([times] if most else []))
    if most:
        body.add("<", times, most)
        body.add("dial_difference", 1, more, times)
    step = (P, Q) if backwards else (body.pass_over(Q), R)
    body.goals.append(relation(body, part, *step, "stored"))
    if not most:
        body.add("dial_within", P, R, 0, LONGEST_RUN)
    yield body.clause(name, P, R, *([more] if most else []))


def _skip(body: Body, node: Node, at: Term) -> Term:
    target, fail, length = arguments(node, 3, 3, "Target, SkipFail, 10")
    most = body.scope.number(length)
    if not isinstance(most, int) or not 0 <= most <= LARGEST_COUNT:
        raise length.problem(f"a skip's length is a whole number from 0 to {LARGEST_COUNT}")
    after, passed = body.fresh(), body.fresh()
    clauses = partial(_barred, body.context, fail)
    barred = body.context.helper(f"barred by {fail.text}", "stored", fail, clauses)
    body.add("dial_within", at, after, 0, most)
    body.goals.append(relation(body, target, after, body.fresh(), "stored"))
    between = compound("dial_between", at, passed, after)
    body.deny(between, compound(barred, passed))
    body.deny(between, relation(body, target, passed, body.fresh(), "stored"))
    return after


def _barred(context: Context, fail: Node, name: str) -> Iterator[Clause]:
    """A token cannot be skipped if `fail` starts at it, or has an empty match just after it."""
    body = Body(context)
    body.goals += [relation(body, fail, P, Q, "stored"), compound("<", P, Q)]
    body.require_visible(P)
    yield body.clause(name, P)
    body = Body(context)
    body.goals.append(relation(body, fail, Q, Q, "stored"))
    body.add("dial_token", P, Var("T"), Q)
    if context.hidden:
        within_sentence = compound("\\+", compound("@SentenceEnd", Q, Q))
        body.deny(compound(context.hidden_name, Q, Q), within_sentence)
    yield body.clause(name, P)


def _any_order(body: Body, node: Node, at: Term) -> Term:
    parts = arguments(node, 2, MOST_IN_ANY_ORDER, f"two to {MOST_IN_ANY_ORDER} patterns")
    context = body.context
    helpers = [(part, alternatives(context, part, [part], "stored")) for part in parts]
    names = tuple({name: None for _, (_, bound) in helpers for name in bound})

    def clauses(name: str) -> Iterator[Clause]:
        for order in permutations(helpers):
            inner, start = Body.opening(context)
            end: Term = start
            for index, (part, helper) in enumerate(order):
                end = _use(inner, part, helper, inner.pass_over(end) if index else end)
            yield inner.clause(name, start, end, *flat(inner.values[n] for n in names))

    return _use(body, node, (context.helper(node.text, "demand", node, clauses), names), at)


def _look(body: Body, node: Node, at: Term) -> Term:
    (part,) = arguments(node, 1, 1, "pattern")
    if node.value == "Ahead":
        element(body, part, at)
    elif node.value == "NotAhead":
        _deny(body, part, at)
    else:
        goal = relation(body, part, body.fresh(), at)
        body.deny(goal) if node.value == "NotBehind" else body.goals.append(goal)
    return at


def _verify(body: Body, node: Node, at: Term) -> Term:
    Expressions(body, at).condition(node.children[0])
    return at


CALLS: dict[str, Callable[[Body, Node, Term], Term]] = {
    **primitives.PRIMITIVES,
    **dict.fromkeys(("Ahead", "NotAhead", "Behind", "NotBehind"), _look),
    "Match": lambda body, node, at: element(body, arguments(node, 1, 1, "a & b")[0], at),
    "AnyOrder": _any_order,
    "skip": _skip,
}
_KINDS: dict[str, Callable[[Body, Node, Term], Term]] = {
    **dict.fromkeys(("sequence", "group"), _sequence),
    **dict.fromkeys(("string", "number"), _string),
    **dict.fromkeys(("name", "feature", "call"), _named),
    "choice": lambda body, node, at: _use(
        body, node, alternatives(body.context, node, node.children), at
    ),
    "marker": lambda body, node, at: at,
    "variable": _variable,
    "bind": _bind,
    "not": _not,
    "both": _both,
    "repeat": _repeat,
    "verify": _verify,
}


@dataclass
class Expressions:
    body: Body
    at: Term  # Any position of the match, which identifies its document.

    def condition(self, node: Node) -> None:
        body = self.body
        match node.kind, node.value:
            case ("group", _) | ("operation", "&"):
                for part in node.children:
                    self.condition(part)
            case "not", _:
                body.deny(*self.goals(node.children[0]))
            case "operation", "|":
                options = (conjunction(tuple(self.goals(part))) for part in node.children)
                body.deny(*(compound("\\+", option) for option in options))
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
            event = self._event(verb)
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
        elif name == "Happened" and name not in body.scope.required:  # The user's own wins.
            body.add("dial_modality", self._event(*arguments(node, 1, 1, "verb")), "actual")
        elif name == "HasModality" and name not in body.scope.required:
            verb, modality = arguments(node, 2, 2, "verb, modality")
            body.add("dial_modality", self._event(verb), primitives.modality_name(body, modality))
        else:
            self.check_required(node, CONDITIONS)
            primitives.python(body, node, name, list(map(self.text, node.children)), "true")

    def _event(self, verb: Node) -> Term:
        """The event of any frame whose word is in a variable."""
        start, end, _ = self.value(verb)
        self.body.add("dial_between", start, place := self.body.fresh(), end)
        self.body.add("dial_frame", event := self.body.fresh("E"), place)
        return event

    def _placed(self, how: str, value: Value, pattern: Node) -> list[Term]:
        """The goals that a match of a pattern is, starts, ends, lies in or surrounds a value."""
        body, (start, end, _) = self.body, value
        first = start if how in ("Whole", "Start") else body.fresh()
        last = end if how in ("Whole", "End") else body.fresh()
        goal = relation(body, pattern, first, last)
        if how == "Inside":
            around = compound(inside(body, pattern), start, last)
            return [compound("<", start, end), around, compound("=<", end, last)]
        within = [compound("dial_between", start, first, end)] if first is not start else []
        return [*within, goal, *([compound("=<", last, end)] if last is not end else [])]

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
                glue = "" if any(map(self._has_string, node.children)) else " "
                body.add("dial_join", *left, *right, glue, *(value := body.fresh_value()))
                return value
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


def inside(body: Body, pattern: Node) -> str:
    """A helper that holds for each position in a match of a pattern, and that match's end."""
    inner = Body(body.context)
    start, place, end = inner.fresh(), inner.fresh(), inner.fresh()
    inner.goals.append(relation(inner, pattern, start, end))
    inner.add("dial_between", start, place, end)
    return inner.as_helper(f"inside {pattern.text}", pattern, place, end)
