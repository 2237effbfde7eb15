"""Why DIAL rules gave a fill or a record, and where they fail on a missed one."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from case_frames.documents import Annotation, Document
from ilp.engine.bindings import Bindings
from ilp.engine.database import JoinTooLarge
from ilp.engine.near_proofs import NearProof, NearProver
from ilp.extraction.judge import (
    judged,
    labelled_slots,
    readings,
    record_label,
    record_text,
    wording,
)
from ilp.extraction.rows import Extraction
from ilp.models.reasons import Extent, Question, Reason, SlotExplainer, unplaced
from ilp.patterns import (
    Fill,
    Match,
    Matcher,
    RuleBase,
    quote,
)
from ilp.patterns.compile.elements import bare
from ilp.patterns.compile.rules import Rule, Step
from ilp.patterns.run.matcher import OverBudget
from prolog.support.grouping import grouped
from prolog.terms import Clause, Compound, Term, Var, compound, conjunction, variables

DEEPEST_CALL = 4
_CONSTRAINTS = ("verify", "block", "marker")
EXPLAINED_READINGS = 20  # Of a missed record whose fillers have several mentions.
_Places = dict[int | None, Extent]  # Positions, by a slot's number. None is the whole match.


class _Trace(NamedTuple):
    rule: Rule
    proof: tuple[str, ...]  # The elements that match, each with its text.
    failures: tuple[str, ...]  # The element that fails, then what fails in the rule that it calls.
    progress: float  # The share of the rule that matches.


def filled_slots(rule: Rule) -> tuple[str, ...]:
    """The slots that a rule's head names, or else the one of its predicate's name."""
    return tuple(child.value for child in rule.node.children[0].children) or (rule.predicate,)


def slot_rules(base: RuleBase) -> Iterator[tuple[str, Rule]]:
    """Each rule whose predicate is extracted, once for each slot that it fills."""
    for name in base.outputs:
        for rule in base.rules.get(name, ()):
            yield from ((slot, rule) for slot in filled_slots(rule))


class PatternExplainer(SlotExplainer):
    def __init__(
        self, document: Document, slot: str, matcher: Matcher, matches: Sequence[Match]
    ) -> None:
        self.document, self.slot, self.matcher = document, slot, matcher
        fills = ((match, fill) for match in matches for fill in match.fills if fill.slot == slot)
        self._found = grouped(((fill.start, fill.end), (match, fill)) for match, fill in fills)
        self.fills = {at: max(m.confidence for m, _ in own) for at, own in self._found.items()}
        self._traces = cache(self._attempts)

    def wording(self, place: Extent) -> str:
        """An action may have given a fill other words than those at its place."""
        found = self._found.get(place)
        return wording(found[0][1].text) if found else super().wording(place)

    def closeness(self, place: Extent) -> tuple[float, int]:
        return _progress(self._traces(place)), -place[0]

    def about(self, place: Extent | None) -> list[Reason]:
        if place and place in self._found:
            return [self._proved(*found) for found in self._found[place]]
        reason = self.reason(place, 0.0, "no rule matches it" if place else "no rule matches")
        return _failures(self.matcher, reason, self._traces(place))

    def _proved(self, match: Match, fill: Fill) -> Reason:
        why = f"it is in a match of {match.predicate}"
        reason = self.reason((fill.start, fill.end), match.confidence, why)
        return _proved(self.matcher, replace(reason, text=wording(fill.text)), match)

    def _attempts(self, place: Extent | None) -> list[_Trace]:
        matcher = self.matcher
        return [
            _near_proof(matcher, rule, _anchored(matcher, rule, {slot: place} if place else {}))
            for slot, rule in slot_rules(matcher.rules)
            if slot == self.slot
        ]


def record_reasons(
    question: Question,
    name: str,
    matcher: Matcher,
    matches: Sequence[Match],
    rows: Sequence[Extraction],
) -> Iterator[Reason]:
    """The proof of each record of a template, and the near-proofs of each labelled one it missed.

    Asked about words that are in no such record, it shows how near they came to filling a slot.
    """
    document, asked, rules = question.document, question.places, matcher.rules.rules.get(name, ())

    def is_asked(fills: Iterable[Fill | Annotation]) -> bool:
        return asked is None or any((each.start, each.end) in asked for each in fills)

    def attempts(fills: Sequence[Annotation]) -> list[_Trace]:
        places = {each.slot: (each.start, each.end) for each in sorted(fills)}
        fitting = (rule for rule in rules if places.keys() <= set(filled_slots(rule)))
        return [_near_proof(matcher, rule, _anchored(matcher, rule, places)) for rule in fitting]

    verdicts, reasons = judged(rows, [document], [name], "record"), []
    wrong = {row.record for row in verdicts.wrong if labelled_slots([document])}
    for number, match in enumerate((m for m in matches if m.predicate == name and m.fills), 1):
        if is_asked(fills := match.fills):
            text = record_text((fill.slot, fill.text) for fill in fills)
            start, end = min(fill.start for fill in fills), max(fill.end for fill in fills)
            reason = Reason(name, "fill", text, start, end, match.confidence, "a rule matches it")
            reasons.append(_proved(matcher, replace(reason, wrong=number in wrong), match))
    for record in document.relations:
        if (label := record_label(document, record)) in verdicts.missed:
            if own := list(islice(filter(is_asked, readings(record)), EXPLAINED_READINGS)):
                reason = Reason(name, "miss", *label[2:], 0.0, "no rule matches it", True)
                reasons += _failures(matcher, reason, max(map(attempts, own), key=_progress))
            elif asked is None:
                reasons.append(unplaced(label))
    if not reasons and asked:
        roles = (Annotation(*at, slot) for at in asked for slot in matcher.rules.outputs[name])
        traces, fill = max(((attempts([f]), f) for f in roles), key=lambda t: _progress(t[0]))
        text = record_text([(fill.slot, document.text[fill.start : fill.end])])
        reason = Reason(name, "miss", text, fill.start, fill.end, 0.0, "no rule matches it")
        reasons = _failures(matcher, reason, traces)
    empty = Reason(name, "miss", "", None, None, 0.0, "no rule matches")
    yield from reasons or _failures(matcher, empty, attempts([]))


def _progress(traces: Iterable[_Trace]) -> float:
    return max((trace.progress for trace in traces), default=0)


def _proved(matcher: Matcher, reason: Reason, match: Match) -> Reason:
    if match.rule is None:
        return replace(reason, why="it is a phrase of that word class, or an action marked it")
    rule, wanted = match.rule, (*match.row[:2], *match.row[3:])
    every = tuple(range(len(rule.steps)))
    for clause in rule.clauses:
        prover = _RuleProver(matcher, rule, dict(zip(_head(clause), wanted, strict=False)))
        if len(bindings := prover.solve(clause.body, rule.steps)):
            return _traced(reason, prover.trace(NearProof(every, None, bindings)))
    return _traced(reason, _Trace(rule, (), (), 0))


def _failures(matcher: Matcher, reason: Reason, traces: Sequence[_Trace]) -> list[Reason]:
    """A miss with each rule's near-proof, the nearest first."""
    if whole := next((trace for trace in traces if not trace.failures), None):
        policy = matcher.rules.scope.policy(whole.rule.predicate)
        why = f"a rule matches, but the overlap policy `{policy}` or its actions give other words"
        reason = replace(reason, why=why)
    return [_traced(reason, t) for t in sorted(traces, key=lambda t: -t.progress)] or [reason]


def _anchored(matcher: Matcher, rule: Rule, places: Mapping[str, Extent]) -> _Places:
    anchors: _Places = {}
    for slot, place in places.items():
        start, end = matcher.positions.covering(*(np.array([n]) for n in (0, *place)))
        anchors[rule.slots.index(slot) if rule.slots else None] = int(start[0]), int(end[0])
    return anchors


class _RuleProver(NearProver):
    """A literal is an element of the rule's source, with all the goals that it compiled to."""

    def __init__(self, matcher: Matcher, rule: Rule, known: Mapping[Term, Term]) -> None:
        super().__init__(matcher, [conjunction(step.goals) for step in rule.steps])
        self.matcher, self.rule = matcher, rule
        self.known = {v: matcher.symbols.ids([t]) for v, t in known.items() if isinstance(v, Var)}

    def match(self, literals: Sequence[int], keep: Collection[Var] = ()) -> Bindings:
        steps = [self.rule.steps[n] for n in literals]
        goals = compound("dial_position", steps[0].start), *(g for s in steps for g in s.goals)
        try:
            return self.solve(goals, steps)
        except OverBudget:
            raise JoinTooLarge(goals[-1]) from None

    def solve(self, goals: tuple[Term, ...], steps: Sequence[Step]) -> Bindings:
        """The start and end positions of these steps, for each way in which the goals hold."""
        self.matcher.renew_budget()
        known = {var: ids for var, ids in self.known.items() if var in variables(goals)}
        ends = variables(tuple(end for step in steps for end in (step.start, step.end)))
        return self.matcher.bindings(goals, known, ends)

    def trace(self, near: NearProof, inside: _Trace | None = None) -> _Trace:
        """Of several ways to match, the one furthest to the right is shown."""
        rule, positions, proof = self.rule, self.matcher.positions, []
        steps = [rule.steps[n] for n in near.held]
        ends = variables(tuple(end for step in steps for end in (step.start, step.end)))
        rows = zip(
            *(positions.numbers(near.bindings.columns[v]).tolist() for v in ends), strict=True
        )
        at: dict[Term, int] = dict(zip(ends, max(rows, default=()), strict=True))
        for step in steps:
            element, text = wording(step.node.text), positions.text(at[step.start], at[step.end])
            proof.append(f"{element}: {quote(wording(text))}" if text else element)
        failed = [] if near.failed is None else [rule.steps[near.failed].node]
        failures = [f"{wording(node.text)} ({rule.label}, line {node.line})" for node in failed]
        inner, progress = (inside.failures, inside.progress) if inside else ((), 0)
        progress = (len(steps) + progress * 0.9) / max(1, len(rule.steps))
        return _Trace(rule, tuple(proof), (*failures, *inner), progress)


def _near_proof(matcher: Matcher, rule: Rule, places: _Places, depth: int = 0) -> _Trace:
    """How far a rule gets if some slots, or its whole match, are to lie between given positions.

    It starts at the first slot, goes right, then left, and takes the constraints last. Without
    `places`, it goes from left to right, anywhere.
    """
    matcher.prepare(rule.table)
    anchors = {_anchors(rule.clauses[0], slot): place for slot, place in places.items()}
    steps, (first, last) = rule.steps, next(iter(anchors), (0, 0))
    pattern = [n for n, step in enumerate(steps) if step.node.kind not in _CONSTRAINTS]
    starts = (n for n in pattern if steps[n].end != first and first in variables(steps[n].goals))
    own = pattern.index(next(starts, pattern[0])) if pattern else 0
    order = dict.fromkeys([*pattern[own:], *reversed(pattern[:own]), *range(len(steps))])
    known = {
        var: at for ends, place in anchors.items() for var, at in zip(ends, place, strict=True)
    }
    prover = _RuleProver(matcher, rule, known)
    near = prover.first_failure(order)
    if near.failed is None or near.failed != next(iter(order)) or depth == DEEPEST_CALL:
        return prover.trace(near)
    step = steps[near.failed]
    if len({first, last} & {step.start, *variables(step.goals)}) < 2:
        return prover.trace(near)
    # The failing element is the whole slot, so the rules that it calls may show the cause.
    node = bare(step.node.children[0] if step.node.kind == "bind" else step.node)
    callees = matcher.rules.rules.get(node.value, ()) if node.kind in ("name", "call") else ()
    calls = (g.args for g in reversed(step.goals) if isinstance(g, Compound) and first in g.args)
    index = -1 if first == step.start else next(((a.index(first) - 2) // 3 for a in calls), -1)
    inner = {index if index >= 0 else None: place for place in islice(anchors.values(), 1)}
    traces = (
        _near_proof(matcher, callee, inner, depth + 1)
        for callee in callees
        if callee.node.source.file != "<built in>"
    )
    return prover.trace(near, max(traces, key=lambda trace: trace.progress, default=None))


def _head(clause: Clause) -> tuple[Term, ...]:
    assert isinstance(clause.head, Compound)
    return clause.head.args


def _anchors(clause: Clause, slot: int | None) -> tuple[Term, Term]:
    """The position variables at which a slot starts and ends, even if `+` joins its parts."""
    first, last = _head(clause)[:2] if slot is None else _head(clause)[2 + 3 * slot :][:2]
    for goal in reversed(clause.body):
        if isinstance(goal, Compound) and goal.name == "dial_join":
            first = (goal.args[0] or goal.args[3]) if first == goal.args[7] else first
            last = (goal.args[4] or goal.args[1]) if last == goal.args[8] else last
    return first, last


def _traced(reason: Reason, trace: _Trace) -> Reason:
    rule, failed = trace.rule, ", because of ".join(trace.failures)
    named = replace(reason, rule=rule.label, strength=rule.confidence, clause=rule.node.text)
    return replace(named, proof=trace.proof, failed=failed)
