"""Where any one pattern matches in the documents, by the matcher of the rule base."""

import re
from copy import copy
from functools import cached_property
from itertools import count

import numpy as np

from ilp.patterns import Matcher, parse
from ilp.patterns.compile.rules import compile_rule
from ilp.patterns.syntax.imports import Statement
from prolog.errors import SortalError
from prolog.interning import Ids


def distinct(keys: Ids) -> Ids:
    """In order. `np.unique` hashes, which takes ten times as long on keys like these."""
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

    def has(self, start: int, end: int) -> bool:
        return end in self.beyond(start, True)


class Probes:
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
        """None if it cannot stand alone, or matches in too many ways."""
        if pattern not in self._found:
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
