"""Why DIAL rules filled a slot, and why they did not, in the words of their source."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ilp.extraction.pattern_model import PatternApplication
from ilp.extraction.proofs import Place
from ilp.extraction.reasons import Reason
from ilp.patterns import Fill, Match, Node, quote
from ilp.patterns.tracing import Trace, attempt, proof


def pattern_reasons(
    application: PatternApplication, slot: str, asked: list[Place] | None
) -> Iterator[Reason]:
    document = application.documents[0]
    filled = [(m, fill) for m in application.matches() for fill in m.fills if fill.slot == slot]
    tags = [(each.start, each.end) for each in document.annotations if each.slot == slot]

    def wording(place: Place) -> str:
        return _collapsed(document.text[slice(*place)])

    right, found = set(map(wording, tags)), {_collapsed(fill.text) for _, fill in filled}
    for match, fill in filled:
        if asked is None or (fill.start, fill.end) in asked:
            wrong = bool(document.annotations) and _collapsed(fill.text) not in right
            yield _fill(application, match, fill, wrong)
    if asked is None:
        missed = [place for place in tags if wording(place) not in found]
    else:
        missed = [] if any((fill.start, fill.end) in asked for _, fill in filled) else asked
    for place in missed:
        reason = Reason(slot, "miss", wording(place), *place, 0.0, "", wording(place) in right)
        yield from _miss(application, reason, place)
    if not filled and not missed:
        yield from _miss(application, Reason(slot, "miss", "", None, None, 0.0, "", False), None)


def _fill(application: PatternApplication, match: Match, fill: Fill, wrong: bool) -> Reason:
    why = f"it is in a match of {match.predicate}"
    text, place = _collapsed(fill.text), (fill.start, fill.end)
    reason = Reason(fill.slot, "fill", text, *place, match.confidence, why, wrong)
    if match.rule is None:
        return replace(reason, why="it is a phrase of that word class, or an action marked it")
    return _traced(reason, proof(application.matcher, match))


def _miss(application: PatternApplication, reason: Reason, place: Place | None) -> Iterator[Reason]:
    matcher, base, where = application.matcher, application.model.base, None
    if place is not None:
        start, end = matcher.positions.covering(*(np.array([n]) for n in (0, *place)))
        where = int(start[0]), int(end[0])
    traces = [
        attempt(matcher, rule, rule.slots.index(reason.slot) if rule.slots else None, where)
        for name in base.outputs
        for rule in base.rules.get(name, ())
        if reason.slot in ([child.value for child in rule.node.children[0].children] or [name])
    ]
    why = "no rule matches it" if place else "no rule matches"
    if whole := next((trace for trace in traces if trace.failed is None), None):
        policy = base.scope.policy(whole.rule.predicate)
        why = f"a rule matches, but the overlap policy `{policy}` or its actions give other words"
    for trace in sorted(traces, key=lambda trace: -trace.progress):
        yield _traced(replace(reason, why=why), trace)
    if not traces:
        yield replace(reason, why=why)


def _traced(reason: Reason, trace: Trace) -> Reason:
    rule = trace.rule
    held = tuple(
        f"{_shown(node)}: {quote(_collapsed(text))}" if text else _shown(node)
        for node, text in trace.held
    )
    failures = []
    inner: Trace | None = trace
    while inner is not None and inner.failed is not None:
        failures.append(f"{_shown(inner.failed)} ({inner.rule.label}, line {inner.failed.line})")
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


def _shown(node: Node) -> str:
    return _collapsed(node.text)


def _collapsed(text: str) -> str:
    return " ".join(text.split())
