"""Which statements of a rule base depend on which, so that a trial compiles only those."""

import re
from bisect import bisect_right
from collections.abc import Iterable

import networkx as nx

from ilp.patterns import Edit, Matcher, RuleBase, parse
from ilp.patterns.syntax.imports import Statement
from ilp.revision.elements import Edits

LARGE = 200  # Statements. A smaller rule base is tried whole.


def defines(statement: Statement) -> str:
    node = statement.node
    if node.kind == "rule":
        return node.children[0].value
    return node.value if node.kind in ("class", "setting") else ""


class RuleDependencies:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher, self.base = matcher, matcher.rules
        self._uses: nx.DiGraph[str] = nx.DiGraph()
        for statement in self.base.statements:
            if name := defines(statement):
                nodes = (statement.node, *(block.children[0] for block in statement.blocks))
                used = {part.value.lstrip("@") for node in nodes for part in node.walk()}
                self._uses.add_node(name)
                self._uses.add_edges_from((name, other) for other in used if self._is_name(other))
        source = self.base.tree.source
        self._own = [s for s in self.base.statements if s.node.source is source and defines(s)]
        self._starts = [statement.node.start for statement in self._own]
        self._made: dict[frozenset[str], Matcher] = {}

    def _is_name(self, text: str) -> bool:
        return text in self.base.scope.arities or text in self.base.scope.settings

    def _reach(self, names: Iterable[str], up: bool) -> set[str]:
        graph = self._uses.reverse(copy=False) if up else self._uses
        names = set(names)
        layers = nx.bfs_layers(graph, [name for name in names if name in graph])
        return names.union(*layers)

    def changed_since(self, old: RuleBase) -> set[str]:
        """The names whose statements differ, with all that use them. Actions may make any name."""
        before, after = _texts(old), _texts(self.base)
        changed = {name for name in before | after if before.get(name) != after.get(name)}
        return self._reach(changed | set(self.base.scope.made), up=True)

    def after(self, edits: Edits) -> Matcher:
        """A matcher of edited rules, which has at least every predicate that the edits affect."""
        matcher = self.matcher
        if len(self.base.statements) > LARGE and not self.base.scope.made:
            affected = self._reach((name for edit in edits for name in self._edited(edit)), up=True)
            mentioned = (word for edit in edits for word in re.findall(r"\w+", edit.text))
            wanted = {*affected, *filter(self._is_name, mentioned)}
            matcher = self._slice(frozenset(self._reach(wanted, up=False)))
        return matcher.with_rules(matcher.rules.trial(edits))

    def _edited(self, edit: Edit) -> list[str]:
        """What the statements that an edit changes or adds define."""
        at = bisect_right(self._starts, edit.end - 1) - 1
        if at >= 0 and edit.start < self._own[at].node.end:
            return [defines(self._own[at])]
        return [defines(Statement(node)) for node in parse(edit.text).children]

    def _slice(self, names: frozenset[str]) -> Matcher:
        if names not in self._made:
            kept = [each for each in self.base.statements if self._belongs(each, names)]
            self._made[names] = self.matcher.with_rules(RuleBase(self.base.files, kept))
        return self._made[names]

    def _belongs(self, statement: Statement, names: frozenset[str]) -> bool:
        node = statement.node
        if node.kind in ("rule", "class"):
            return defines(statement) in names
        about = [part.value for part in node.walk() if part.value in self.base.scope.arities]
        return node.kind != "declaration" or not about or not names.isdisjoint(about)


def _texts(base: RuleBase) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for statement in base.statements:
        texts.setdefault(defines(statement), []).append(statement.node.text)
    return texts
