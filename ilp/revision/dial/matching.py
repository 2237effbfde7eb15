"""Matching parts of a DIAL rule base: single patterns, and only the rules that an edit affects."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import count

import networkx as nx
import numpy as np

from ilp.patterns import Edit, Matcher, RuleBase, parse
from ilp.patterns.compile.rules import compile_rule
from ilp.patterns.syntax.imports import Statement
from ilp.revision.elements import Edits
from prolog.deadline import check_deadline
from prolog.errors import SortalError
from prolog.interning import Ids
from prolog.support.grouping import grouped

LARGE = 200  # Statements. A smaller rule base is tried whole.


def distinct(keys: Ids) -> Ids:
    """The distinct keys, in order. `np.unique` takes ten times as long on keys like these."""
    keys = np.sort(keys)
    return keys.compress(np.diff(keys, prepend=-1) != 0)


class Spans:
    """Pairs of positions, which can be looked up from either end."""

    def __init__(self, start: Ids, end: Ids) -> None:
        self.keys: Ids = distinct(start.astype(np.intp) << 32 | end)
        self.start, self.end = self.keys >> 32, self.keys & 0xFFFFFFFF
        self._seen: dict[tuple[int, bool], list[int]] = {}

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _backward(self) -> Ids:
        return np.sort(self.end << 32 | self.start)

    def beyond(self, at: int, forward: bool) -> list[int]:
        """The ends of those that start at a position, or the starts of those that end there."""
        if (at, forward) not in self._seen:
            keys = self.keys if forward else self._backward
            low, high = keys.searchsorted((at << 32, (at + 1) << 32))
            self._seen[at, forward] = (keys[low:high] & 0xFFFFFFFF).tolist()
        return self._seen[at, forward]

    def pairs(self) -> Iterator[tuple[int, int]]:
        return zip(self.start.tolist(), self.end.tolist(), strict=True)

    def has(self, start: int, end: int) -> bool:
        return end in self.beyond(start, True)


class PatternMatches:
    """Where any one pattern matches in the documents."""

    def __init__(self, matcher: Matcher) -> None:
        self._found: dict[str, Spans | None] = {}
        self._numbers = count(1)
        self.follow(matcher, set())

    def follow(self, matcher: Matcher, changed: set[str]) -> None:
        """Go on with revised rules, in which these names may match differently."""
        self._source, self.positions = matcher, matcher.positions
        self.__dict__.pop("_matcher", None)
        self._found = {
            text: spans
            for text, spans in self._found.items()
            if changed.isdisjoint(re.findall(r"\$?\w+", text))
        }

    @cached_property
    def _matcher(self) -> Matcher:
        rules = copy(self._source.rules)
        rules.definitions, rules.cycles = dict(rules.definitions), dict(rules.cycles)
        return self._source.with_rules(rules)

    def __getitem__(self, pattern: str) -> Spans | None:
        """None if the pattern cannot stand alone as a rule, or has too many matches."""
        if pattern not in self._found:
            check_deadline()
            try:
                self._found[pattern] = self._match(pattern)
            except SortalError:
                self._found[pattern] = None
        return self._found[pattern]

    def _match(self, pattern: str) -> Spans | None:
        rules = self._matcher.rules
        statement = Statement(parse(f"_probe :- {pattern}\n;").children[0])
        rule = compile_rule(rules.scope, statement, next(self._numbers))
        if rule.problems:
            return None
        new = {name: d for name, d in rule.definitions.items() if name not in rules.definitions}
        rules.definitions.update(new)
        rules.cycles.update({name: (name,) for name, d in new.items() if name in d.calls})
        table = self._matcher.table(rule.table)
        return Spans(*(self.positions.numbers(table[:, column]) for column in (0, 1)))


def defines(statement: Statement) -> str:
    node = statement.node
    if node.kind == "rule":
        return node.children[0].value
    return node.value if node.kind in ("class", "setting") else ""


class RuleDependencies:
    """Which statements use which, so that a trial compiles only those that it needs."""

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
        """The names whose statements differ or that actions make, and all that use them."""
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
            matcher = self._restricted(frozenset(self._reach(wanted, up=False)))
        return matcher.with_rules(matcher.rules.trial(edits))

    def _edited(self, edit: Edit) -> list[str]:
        """What the statements that an edit changes or adds define."""
        at = bisect_right(self._starts, edit.end - 1) - 1
        if at >= 0 and edit.start < self._own[at].node.end:
            return [defines(self._own[at])]
        return [defines(Statement(node)) for node in parse(edit.text).children]

    def _restricted(self, names: frozenset[str]) -> Matcher:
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
    return grouped((defines(statement), statement.node.text) for statement in base.statements)
