"""DIAL source as elements. A rule's literals are the parts of its pattern, however bracketed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ilp.patterns import Edit, Node, RuleBase, delete, parent_of
from ilp.patterns.compile.elements import bare
from ilp.patterns.compile.rules import Rule
from ilp.revision.elements import Edits, Element

_NAMES = ("name", "call", "feature")
_NEGATIONS = re.compile(r"Not(Ahead|Behind)|\w+NotInPredicate")


@dataclass(eq=False)
class FlatRule:
    """A rule, as the parts that match one after another."""

    rule: Rule
    clause: Element
    atoms: list[Element] = field(default_factory=list)  # Its literals, apart from `verify`.
    checks: list[Element] = field(default_factory=list)
    inner: dict[Element, list[Element]] = field(default_factory=dict)  # Names inside an atom.
    wrapped: dict[Element, Node] = field(default_factory=dict)  # With any `-> x` after it.
    bound: dict[str, tuple[int, int]] = field(default_factory=dict)  # A variable's atoms.
    passed: dict[str, int] = field(default_factory=dict)  # Its place, if it is a call's argument.
    nested: set[str] = field(default_factory=set)  # The variables that are bound inside an atom.

    def sources(self, slot: str) -> list[str]:
        """The variables of the pattern that a slot is made from."""
        actions = (node for part in self.rule.node.children[2:] for node in part.walk())
        values = (
            n.children[1] for n in actions if n.kind == "assign" and n.children[0].value == slot
        )
        names = [node.value for value in values for node in value.walk() if node.kind == "name"]
        return [name for name in dict.fromkeys(names or [slot]) if name in self.bound]

    def anchors(self, slot: str | None) -> tuple[int, int] | None:
        """The first and last atom of a slot. One that the head does not name is the whole match."""
        if slot is None or not self.rule.slots:
            return (0, len(self.atoms) - 1) if self.atoms else None
        ranges = [self.bound[name] for name in self.sources(slot)]
        return (min(a for a, _ in ranges), max(b for _, b in ranges)) if ranges else None


def layouts(base: RuleBase) -> Iterator[FlatRule]:
    """The rules of the main file. Imported and built-in rules are background knowledge."""
    source = base.tree.source
    for name, rules in base.rules.items():
        for number, rule in enumerate(rules, 1):
            if (node := rule.node).source is source:
                clause = _element("clause", name, number, node, None)
                clause.label, layout = rule.label, FlatRule(rule, clause)
                _flatten(base, layout, node.children[1], node.children[1])
                for literal in list(clause.children):
                    _add_inner(base, layout, literal)
                yield layout


def _element(kind: str, predicate: str, number: int, node: Node, parent: Element | None) -> Element:
    place = node.text, node.start, node.end, node.line
    return Element(kind, predicate, number, *place, parent, node=node, inline=_inline(node))


def _inline(node: Node) -> str:
    text = node.source.text[node.bias.start : node.bias.end] if node.bias else ""
    return text[text.find("{") :] if text else ""


def _flatten(base: RuleBase, layout: FlatRule, node: Node, outer: Node) -> None:
    if node.kind == "sequence":
        for child in node.children:
            alone = len(node.children) == 1 and outer is not node
            _flatten(base, layout, child, outer if alone else child)
    elif node.kind == "group" and node.children[0].kind == "sequence" and not node.bias:
        _flatten(base, layout, node.children[0], outer)
    elif node.kind == "bind":
        first = len(layout.atoms)
        _flatten(base, layout, node.children[0], outer)
        layout.bound[node.children[1].value] = first, len(layout.atoms) - 1
        for atom in layout.atoms[first:]:
            atom.inline = _inline(node) or atom.inline
    elif node.kind != "marker":
        literal = _literal(base, layout.clause, node)
        layout.wrapped[literal] = outer
        if node.kind == "call" and literal.calls in base.scope.arities:
            for place, argument in enumerate(node.children):
                layout.bound[argument.value] = len(layout.atoms), len(layout.atoms)
                if base.scope.arities[literal.calls]:
                    layout.passed[argument.value] = place
        for bind in (part for part in node.walk() if part.kind == "bind"):
            layout.bound[bind.children[1].value] = len(layout.atoms), len(layout.atoms)
            layout.nested.add(bind.children[1].value)
        (layout.checks if node.kind == "verify" else layout.atoms).append(literal)


def called(node: Node) -> Node:
    """The name in an element that is a name, or a repetition of one."""
    return bare(node.children[0]) if node.kind == "repeat" else bare(node)


def _literal(base: RuleBase, clause: Element, node: Node) -> Element:
    inner = called(node)
    name = inner.value.lstrip("@") if inner.kind in _NAMES else ""
    if name in base.scope.classes:
        kind = "word_class" if base.scope.places[name].source.file != "<built in>" else "leaf"
    elif name in base.scope.arities:
        kind = "intermediate" if base.scope.places[name].source.file != "<built in>" else "leaf"
    else:
        kind = "constraint" if node.kind == "verify" else "skip" if name == "skip" else "leaf"
    literal = _element(kind, clause.predicate, len(clause.children) + 1, node, clause)
    literal.calls = name
    if kind == "word_class" and not literal.inline:
        literal.inline = _inline(base.scope.classes[name][0].node)
    _add_arguments(base, literal, node)
    return literal


def _add_arguments(base: RuleBase, literal: Element, node: Node) -> None:
    """A call's arguments, then any other numbers and sorts in the element."""
    parts = list(node.children) if node.kind == "call" else []
    sorts = [
        part.children[-1]
        for part in node.walk()
        if part.kind == "call" and part.value in ("Sort", "IsA") and part.children
    ]
    numbers = [part for part in node.walk() if part.kind == "number" and node.kind == "verify"]
    for part in dict.fromkeys([*parts, *sorts, *numbers]):
        value = base.scope.resolve(part)
        own = value if value.source is node.source else part
        argument = _element("argument", literal.predicate, len(literal.children) + 1, own, literal)
        argument.inline = _inline(part)
        if own.kind == "number":
            argument.value = base.scope.number(own)
        elif part in sorts:
            argument.value = own.value
    quantifier = node.children[0].stop if node.kind == "repeat" else node.end
    for found in re.compile(r"\d+").finditer(node.source.text, quantifier, node.end):
        place = found[0], *found.span(), literal.line
        number = len(literal.children) + 1
        Element("argument", literal.predicate, number, *place, literal, value=int(found[0]))


def _add_inner(base: RuleBase, layout: FlatRule, literal: Element) -> None:
    """The word classes and predicates inside a larger element. A skip's target is not one."""
    pending = [(literal.node, False)] if literal.kind in ("leaf", "constraint") else []
    while pending:
        node, negated = pending.pop()
        if node.kind in _NAMES and node.value.lstrip("@") in base.names:
            if node is not called(literal.node):
                inner = _literal(base, layout.clause, node)
                inner.negated = negated
                layout.inner.setdefault(literal, []).append(inner)
        else:
            negates = node.kind == "not" or (
                node.kind == "call" and _NEGATIONS.fullmatch(node.value)
            )
            pending += [(child, negated != bool(negates)) for child in reversed(node.children)]


def removal(base: RuleBase, layout: FlatRule, elements: Sequence[Element]) -> Edits:
    """Delete a rule, or some literals with the uses of their variables in sums and conditions."""
    rule = layout.rule.node
    if layout.clause in elements:
        edit = delete(parent_of(base.tree, rule), rule)
        last = len(base.rules[layout.rule.predicate]) == 1 and layout.rule.predicate
        if last and layout.rule.predicate not in base.scope.templates | base.scope.classes:
            return (Edit(rule.start, rule.end, f"stub {rule.children[0].text};"),)
        return (edit,)
    if any(each not in layout.wrapped for each in elements):
        return ()
    nodes = [layout.wrapped[each] for each in elements]
    indices = {layout.atoms.index(each) for each in elements if each in layout.atoms}
    gone = {name for name, (a, b) in layout.bound.items() if {*range(a, b + 1)} <= indices}
    if len(indices) == len(layout.atoms):
        return ()
    checks = (check.node for check in layout.checks if _mentions(check.node, gone))
    edits = [delete(parent_of(rule, node), node) for node in dict.fromkeys([*nodes, *checks])]
    for node in (node for actions in rule.children[2:] for node in actions.walk()):
        if (node.kind, node.value) == ("operation", "+"):
            left, right = node.children
            if right.kind == "name" and right.value in gone:
                edits.append(Edit(left.end, right.end, ""))
            elif left.kind == "name" and left.value in gone:
                edits.append(Edit(left.start, right.start, ""))
    return tuple(sorted(edits))


def _mentions(node: Node, names: set[str]) -> bool:
    return any(part.kind == "name" and part.value in names for part in node.walk())
