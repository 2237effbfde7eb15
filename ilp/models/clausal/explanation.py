"""Why Prolog rules filled a slot or made a record, and why not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from case_frames.documents import Relation
from ilp.engine.near_proofs import FirstAnswerProver
from ilp.extraction.judge import (
    judged,
    labelled_slots,
    readings,
    record_label,
    record_text,
    wording,
)
from ilp.models.clausal.application import Application, anchored
from ilp.models.reasons import Extent, Question, Reason, SlotExplainer, unplaced
from ilp.models.rule_set import Linking, Slot, SlotRule
from ilp.tasks.program import indicator
from prolog.support.grouping import grouped
from prolog.terms import (
    Compound,
    String,
    Term,
    Var,
    compound,
    format_clause,
    format_term,
    legible,
    substitute,
    variables,
)

PROOF_DEPTH = 8
Extents = tuple[Extent, ...]


class ClauseExplainer:
    """Prints the proofs and near-proofs of clauses, for an application to a single document."""

    def __init__(self, application: Application) -> None:
        self._database, self._document = application.database, application.documents[0]
        self._clauses = grouped((indicator(each.head), each) for each in application.model.clauses)
        facts = application.facts
        ids = np.flatnonzero(facts.document_of(np.arange(len(facts.symbols))) >= 0)
        self.spans: dict[Extent, list[Term]] = {}  # The tokens and spans at each place.
        self._readable: dict[Term, Term] = {}
        for number, start, end in zip(ids, *facts.extents(ids)[:2].tolist(), strict=True):
            name = facts.symbols.terms[number]
            self.spans.setdefault((start, end), []).insert(0, name)
            self._readable[name] = String(self.wording((start, end)))
        for event, verb in facts.tables.facts(("predicate", 2)):
            self._readable[event] = compound("event", verb)

    def wording(self, place: Extent) -> str:
        return wording(self._document.text[slice(*place)])

    def is_candidate(self, slot: str, place: Extent) -> bool:
        spans = self.spans[place]
        return self.holds_any(compound("candidate", self._document.id, slot, s) for s in spans)

    def holds_any(self, goals: Iterable[Term]) -> bool:
        return any(len(FirstAnswerProver(self._database, [goal]).match([0])) for goal in goals)

    def rows(
        self, reason: Reason, rules: Sequence[SlotRule], holds: Sequence[bool], *at: Extent | None
    ) -> list[Reason]:
        """For a fill, the clauses that hold, the strongest first. For a miss, the clause that
        got furthest, then those that hold, the most adverse first, then the rest."""
        filled = reason.outcome == "fill"
        found = [
            (rule, *self._near_proof(reason, rule, at))
            for rule, covers in zip(rules, holds, strict=True)
            if covers or (not filled and rule.strength > 0)
        ]
        if filled:
            return [row for _, row, _ in sorted(found, key=lambda f: -f[0].strength)] or [reason]
        failed = sorted((f for f in found if f[1].failed), key=lambda f: (-f[2], -f[0].strength))
        held = [each for each in found if not each[1].failed]
        # A clause with one condition, such as a boosted slot's prior, explains least, so is last.
        held.sort(key=lambda f: (len(f[0].conditions) < 2, f[0].strength))
        return [row for _, row, _ in failed[:1] + held + failed[1:]] or [reason]

    def _near_proof(
        self, reason: Reason, rule: SlotRule, places: Sequence[Extent | None]
    ) -> tuple[Reason, int]:
        """A clause's row, and how many of its literals hold. With no place, any span will do."""
        choices = (
            self.spans.get(place, [String(self.wording(place))]) if place else [Var("_Span")]
            for place in places
        )
        bodies = (anchored(rule, self._document.id, *spans) for spans in product(*choices))
        provers = (FirstAnswerProver(self._database, body) for body in bodies)
        prover, near = max(((p, p.first_failure()) for p in provers), key=lambda f: len(f[1].held))
        goals, clause = prover.instance(near.held), legible(format_clause(rule.clause))
        proof = tuple(line for n in near.held for line in self._proof(goals[n], 0))
        failed = "" if near.failed is None else self._shown(goals[near.failed])
        named = replace(reason, rule=rule.label, strength=rule.strength, clause=clause)
        return replace(named, proof=proof, failed=failed), len(near.held)

    def _proof(self, goal: Term, depth: int) -> Iterator[str]:
        """A goal that holds and, if it is one of the user's rules, the goals that prove it."""
        yield "  " * depth + self._shown(goal)
        clauses = self._clauses.get(indicator(goal), []) if depth < PROOF_DEPTH else []
        for clause in clauses if any(clause.body for clause in clauses) else ():
            apart = {var: Var(f"_{depth}_{n}") for n, var in enumerate(variables(clause.term))}
            head, *body = (substitute(part, apart) for part in (clause.head, *clause.body))
            pairs = zip(getattr(goal, "args", ()), getattr(head, "args", ()), strict=True)
            equations = [compound("=", *pair) for pair in pairs]
            prover = FirstAnswerProver(self._database, [*equations, *body])
            if len(prover.match(every := range(len(prover.body)))):
                for inner in prover.instance(every)[len(equations) :]:
                    yield from self._proof(inner, depth + 1)
                return

    def _shown(self, goal: Term) -> str:
        """A goal with each span and token as its text in double quotes, and events as verbs."""

        def readable(term: Term) -> Term:
            match term:
                case Compound(name, arguments):
                    return Compound(name, tuple(map(readable, arguments)))
                case tuple():
                    return tuple(map(readable, term))
                case Var(name) if name.startswith("_"):
                    return Var("_")
            return self._readable.get(term, term)

        return legible(format_term(readable(goal)))


class RuleExplainer(SlotExplainer):
    def __init__(self, application: Application, clauses: ClauseExplainer, slot: Slot) -> None:
        self.document, self.slot = application.documents[0], slot.name
        self.clauses, self.declared = clauses, slot
        self.outcomes, outcome = application.outcomes, application.outcomes[slot.name]
        places, votes, ranking = outcome.places, outcome.votes, outcome.ranking
        extents = list(zip(places.start.tolist(), places.end.tolist(), strict=True))
        self.covered = [{extents[number] for number in numbers} for numbers in votes]
        self.confidence = {extents[n]: float(ranking.confidence[n]) for n in ranking.order}
        self.contest = dict(zip(extents, places.contests(slot.decoder).tolist(), strict=True))
        self.chosen = dict.fromkeys(extents[number] for number in outcome.chosen)
        self.rivals = [s.name for s in application.model.slots if s.exclusive and slot.exclusive]
        self.fills = {place: self.confidence[place] for place in sorted(self.chosen)}
        self.best = next(iter(self.confidence), None)

    def about(self, place: Extent | None) -> list[Reason]:
        if place is None:
            reason = self.reason(None, 0.0, "no clause covers any span")
        else:
            reason = self.reason(place, self.confidence.get(place, 0.0), self._why(place))
        holds = [place in covered for covered in self.covered]
        return self.clauses.rows(reason, self.declared.rules, holds, place)

    def closeness(self, place: Extent) -> tuple[float, bool, int]:
        return self.confidence.get(place, 0.0), place in self.clauses.spans, -place[0]

    def _why(self, place: Extent) -> str:
        if place in self.fills:
            return f"it reaches the threshold of {self.declared.threshold}"
        if place not in self.confidence:
            known = place in self.clauses.spans
            if self.declared.shapes is None:
                return "no clause covers it" if known else "it is not a mention or a token"
            if known and self.clauses.is_candidate(self.slot, place):
                return "no clause covers it"
            return "it is not a candidate: no training filler has its length and boundaries"
        if self.confidence[place] < self.declared.threshold:
            return f"it is under the threshold of {self.declared.threshold}"
        overlapping = (c for c in self.chosen if c[0] < place[1] and place[0] < c[1])
        same = (c for c in self.chosen if self.contest[c] == self.contest[place])
        rivals = [*overlapping, *(same if self.declared.decoder != "many" else ())]
        if not rivals:
            return next(self._other_slots(place), self._lost_to_no_fill())
        return f"it lost to {self.wording(rivals[0])!r}, at {self.confidence[rivals[0]]}"

    def _other_slots(self, place: Extent) -> Iterator[str]:
        for name in self.rivals:
            other = self.outcomes[name]
            for n in other.chosen:
                start, end = int(other.places.start[n]), int(other.places.end[n])
                if start < place[1] and place[0] < end:
                    text, confidence = self.wording((start, end)), other.ranking.confidence[n]
                    yield f"it lost to {text!r}, which fills {name} at {confidence}"

    def _lost_to_no_fill(self) -> str:
        if self.declared.decoder == "distinct":
            return "it lost to another mention of the same thing"
        return "it lost to a span that another slot then took"


def record_reasons(
    application: Application, clauses: ClauseExplainer, question: Question
) -> Iterator[Reason]:
    """Explain the relations and merged records that the question is about."""
    linkings, slot, asked = application.model.linkings, question.slot, question.places
    kinds = {each.name: each for each in linkings if each.kind == "record"}
    for linking in linkings:
        if linking.kind == "relation" and question.is_about(linking.name, *linking.slots):
            yield from _RecordExplainer(application, clauses, linking).relation(asked)
        elif linking.kind == "merge" and question.is_about(*kinds, *linking.slots):
            named = {
                name: _RecordExplainer(application, clauses, kind) for name, kind in kinds.items()
            }
            explainer = _RecordExplainer(application, clauses, linking)
            yield from explainer.merging(named, slot if slot in kinds else None, asked)


class _RecordExplainer:
    def __init__(
        self, application: Application, clauses: ClauseExplainer, linking: Linking
    ) -> None:
        self.application, self.clauses, self.linking = application, clauses, linking
        self.document, self.found = application.documents[0], application.tuple_votes(linking)
        self.confidence = {places: c for (_, places), c in self.found.confidences().items()}
        self.covered = [{self.found.keys[n][1] for n in each} for each in self.found.votes]

    def relation(self, asked: list[Extent] | None) -> Iterator[Reason]:
        def is_asked(places: Extents) -> bool:
            return asked is None or any(place in asked for place in places)

        chosen = [self.found.keys[n][1] for n in self.found.chosen(self.linking.threshold)]
        name, document = self.linking.name, self.document
        verdicts = judged(self.application.extractions(), [document], [name], "record")
        wrong = {row.text for row in verdicts.wrong if labelled_slots([document])}
        for places in filter(is_asked, chosen):
            why, text = f"it reaches the threshold of {self.linking.threshold}", self._text(places)
            yield from self._about(places, "fill", text, why, text in wrong)
        missed = []
        for record in document.relations:
            if (label := record_label(document, record)) in verdicts.missed:
                missed.append([each for each in self._readings(record) if each not in chosen])
                if not (asked or all(argument.mentions for argument in record.arguments)):
                    yield unplaced(label)
        right = {self._text(places) for each in missed for places in each}
        if asked and not any(map(is_asked, chosen)):
            missed.append([places for places in self.confidence if is_asked(places)])
        closest = (max(each, key=self._closeness) for each in missed if each)
        for places in filter(is_asked, dict.fromkeys(closest)):
            text = self._text(places)
            yield from self._about(places, "miss", text, self._why_not(places), text in right)

    def merging(
        self, kinds: dict[str, "_RecordExplainer"], template: str | None, asked: list[Extent] | None
    ) -> Iterator[Reason]:
        rows = self.application.extractions() if self.document.relations else []
        verdicts = judged(rows, [self.document], self.linking.slots, "filler")
        wrong = {(row.start, row.end) for row in verdicts.wrong}
        for record in self.application.merged(self.linking, self.application.model.linkings):
            for place, link in record.spans.items() if template in (None, record.template) else ():
                if asked and place not in asked:
                    continue
                text, own = self.clauses.wording(place), f"record {record.number}"
                if link:
                    why = f"it joins {self.clauses.wording(link)!r} in {own}"
                    reasons = self._about((link, place), "fill", text, why)
                else:
                    why = f"it opens {own}, as no link reaches {self.linking.threshold}"
                    kind = kinds.get(record.template)
                    plain = Reason("", "fill", text, *place, 0.0, why)
                    reasons = kind._about((place,), "fill", text, why) if kind else [plain]
                for reason in reasons:
                    reason = replace(reason, slot=record.template, wrong=place in wrong)
                    yield replace(reason, start=place[0], end=place[1])

    def _readings(self, record: Relation) -> Iterator[Extents]:
        for reading in readings(record):
            place = {each.slot: (each.start, each.end) for each in reading}
            if place.keys() >= set(self.linking.slots):
                yield tuple(place[slot] for slot in self.linking.slots)

    def _text(self, places: Extents) -> str:
        return record_text(zip(self.linking.slots, map(self.clauses.wording, places), strict=True))

    def _closeness(self, places: Extents) -> tuple[float, int]:
        return self.confidence.get(places, 0.0), min(places)[0] - max(places)[0]

    def _why_not(self, places: Extents) -> str:
        if places in self.confidence:
            return f"it is under the threshold of {self.linking.threshold}"
        if (shape := self.linking.shape) is None:
            return "no clause covers it"
        for pool, place in zip(shape.pools, places, strict=True):
            pairs = product(self.clauses.spans.get(place, ()), pool.labels)
            if not self.clauses.holds_any(compound(pool.source, *pair) for pair in pairs):
                how = "annotated" if pool.source == "annotation" else "extracted"
                return (
                    f"{self.clauses.wording(place)!r} was not {how} as {' or '.join(pool.labels)}"
                )
        tuples = product(*(self.clauses.spans[place] for place in places))
        goals = (compound("candidates", self.document.id, self.linking.name, *t) for t in tuples)
        if self.clauses.holds_any(goals):
            return "no clause covers it"
        return f"its fillers are more than {shape.reach} sentences apart"

    def _about(
        self, places: Extents, outcome: str, text: str, why: str, wrong: bool = False
    ) -> Sequence[Reason]:
        extent = min(start for start, _ in places), max(end for _, end in places)
        confidence = self.confidence.get(places, 0.0)
        reason = Reason(self.linking.name, outcome, text, *extent, confidence, why, wrong)
        holds = [places in covered for covered in self.covered]
        return self.clauses.rows(reason, self.linking.rules, holds, *places)
