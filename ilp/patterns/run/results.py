"""Chosen matches as text and offsets, and the actions that take effect outside the rules."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ilp.patterns.compile.clauses import AS_WRITTEN, Value
from ilp.patterns.compile.rules import Effect, Rule, chosen_name
from ilp.patterns.run.matcher import Matcher
from ilp.patterns.run.plugins import call
from ilp.patterns.syntax.edits import Edit, apply
from prolog.terms import Term


class Fill(NamedTuple):
    slot: str
    text: str
    start: int  # Characters. A text that an action made has those of what it was made from.
    end: int


class Match(NamedTuple):
    predicate: str
    document: int  # Its number in the batch.
    start: int
    end: int
    fills: tuple[Fill, ...]
    rule: Rule | None  # None for a phrase of a word class, a mark or a score.
    row: tuple[Any, ...]  # In the compiled table: two positions, the rule's rank, and the values.

    @property
    def label(self) -> str:
        return self.rule.label if self.rule else self.predicate

    @property
    def confidence(self) -> float:
        return self.rule.confidence if self.rule else 1.0


def rows(matcher: Matcher, name: str) -> list[tuple[Any, ...]]:
    """The answers of a definition, as terms."""
    term = matcher.symbols.terms.__getitem__
    return [tuple(map(term, row)) for row in matcher.table(name).tolist()]


def matches(matcher: Matcher, name: str) -> list[Match]:
    """The matches of a predicate that its overlap policy chooses, in the order of the text."""
    positions, rules, found = matcher.positions, matcher.rules.ranked(name), []
    for row in sorted(rows(matcher, chosen_name(name)), key=lambda row: row[:3]):
        start, end, rank, *rest = row
        rule = rules[rank] if rank < len(rules) else None
        slots = rule.slots if rule and rest else (name,)
        values = zip(*[iter(rest or (start, end, AS_WRITTEN))] * 3, strict=True)
        fills = []
        for slot, (first, after, text) in zip(slots, values, strict=True):
            if text := positions.text(first, after) if text == AS_WRITTEN else str(text):
                place = (first, after) if first < after else (start, end)
                fills.append(Fill(slot, text, *positions.offsets(*place)))
        document, offsets = int(positions.document[start]), positions.offsets(start, end)
        found.append(Match(name, document, *offsets, tuple(fills), rule, row))
    return found


def _firings(matcher: Matcher, *names: str) -> Iterator[tuple[Effect, list[tuple[Any, ...]]]]:
    """Each firing of an effect with one of these names, with its values."""
    for rule in matcher.rules.all_rules():
        for effect in rule.effects:
            if effect.call.value in names:
                for row in sorted(rows(matcher, effect.source.name), key=lambda row: row[:2]):
                    known: dict[Term, Any] = dict(zip(effect.source.args, row, strict=True))
                    values = [tuple(known[part] for part in value) for value in effect.values]
                    if Value(*values[0]).start != Value(*values[0]).end:
                        yield effect, values


def run_actions(matcher: Matcher) -> None:
    """Call the Python functions that stand as actions, once for each chosen match."""
    for effect, (_, *values) in _firings(matcher, *matcher.rules.scope.required):
        call(effect.call.value, tuple(matcher.built_ins.text(*v) for v in values), effect.call)


def rewritten(matcher: Matcher) -> list[str]:
    """The documents after `Replace` and `Delete`. Where they overlap, leftmost-longest wins."""
    positions, documents = matcher.positions, matcher.facts.tokens.documents
    edits: list[list[Edit]] = [[] for _ in documents]
    wanted = [
        (start, end, str(matcher.built_ins.text(*new[0])) if new else "")
        for _, ((start, end, _), *new) in _firings(matcher, "Replace", "Delete")
    ]
    free = 0
    for start, end, text in sorted(wanted, key=lambda edit: (edit[0], -edit[1])):
        if start >= free:
            edits[positions.document[start]].append(Edit(*positions.offsets(start, end), text))
            free = end
    return [apply(document.text, each) for document, each in zip(documents, edits, strict=True)]
