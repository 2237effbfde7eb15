"""Why DIAL rules filled a slot, and why they did not, in the words of their source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from case_frames.documents import Document
from ilp.extraction.judge import wording
from ilp.extraction.reasons import Place, Reason, SlotExplainer
from ilp.patterns import Fill, Match, Matcher, RuleBase, quote
from ilp.patterns.rules import Rule
from ilp.patterns.tracing import Trace, attempt, proof


def slot_rules(base: RuleBase) -> Iterator[tuple[str, Rule]]:
    """Each rule whose predicate is extracted, once for each slot that it fills."""
    for name in base.outputs:
        for rule in base.rules.get(name, ()):
            slots = [child.value for child in rule.node.children[0].children] or [name]
            yield from ((slot, rule) for slot in slots)


class PatternExplainer(SlotExplainer):
    def __init__(
        self, document: Document, slot: str, matcher: Matcher, matches: Sequence[Match]
    ) -> None:
        self.document, self.slot, self.matcher = document, slot, matcher
        self._found: dict[Place, list[tuple[Match, Fill]]] = {}
        for match in matches:
            for fill in (fill for fill in match.fills if fill.slot == slot):
                self._found.setdefault((fill.start, fill.end), []).append((match, fill))
        self.fills = {at: max(m.confidence for m, _ in own) for at, own in self._found.items()}
        self._traces = cache(self._attempts)

    def wording(self, place: Place) -> str:
        """An action may have given a fill other words than those at its place."""
        found = self._found.get(place)
        return wording(found[0][1].text) if found else super().wording(place)

    def closeness(self, place: Place) -> tuple[float, int]:
        return max((trace.progress for trace in self._traces(place)), default=0), -place[0]

    def about(self, place: Place | None) -> list[Reason]:
        if place in self._found:
            return [self._proved(*found) for found in self._found[place]]
        why, traces = "no rule matches it" if place else "no rule matches", self._traces(place)
        if whole := next((trace for trace in traces if trace.failed is None), None):
            policy = self.matcher.rules.scope.policy(whole.rule.predicate)
            why = f"a rule matches, but the overlap policy `{policy}`"
            why += " or its actions give other words"
        reason = self.reason(place, 0.0, why)
        return [_traced(reason, t) for t in sorted(traces, key=lambda t: -t.progress)] or [reason]

    def _proved(self, match: Match, fill: Fill) -> Reason:
        why = f"it is in a match of {match.predicate}"
        reason = self.reason((fill.start, fill.end), match.confidence, why)
        reason = replace(reason, text=wording(fill.text))
        if match.rule is None:
            return replace(reason, why="it is a phrase of that word class, or an action marked it")
        return _traced(reason, proof(self.matcher, match))

    def _attempts(self, place: Place | None) -> list[Trace]:
        matcher, where = self.matcher, None
        if place is not None:
            start, end = matcher.positions.covering(*(np.array([n]) for n in (0, *place)))
            where = int(start[0]), int(end[0])
        return [
            attempt(matcher, rule, rule.slots.index(slot) if rule.slots else None, where)
            for slot, rule in slot_rules(matcher.rules)
            if slot == self.slot
        ]


def _traced(reason: Reason, trace: Trace) -> Reason:
    rule = trace.rule
    held = tuple(
        f"{wording(node.text)}: {quote(wording(text))}" if text else wording(node.text)
        for node, text in trace.held
    )
    failures = []
    inner: Trace | None = trace
    while inner is not None and inner.failed is not None:
        node = inner.failed
        failures.append(f"{wording(node.text)} ({inner.rule.label}, line {node.line})")
        inner = inner.inside
    failed = ", because of ".join(failures)
    return replace(
        reason,
        rule=rule.label,
        strength=rule.confidence,
        clause=rule.node.text,
        proof=held,
        failed=failed,
    )
