"""Why a model filled a slot, and why it did not. SWI-Prolog gives the proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.application import Application, anchored
from ilp.extraction.decoding import choose
from ilp.extraction.model import SPAN, RuleModel, Slot, SlotRule
from ilp.extraction.model_reading import load_model
from ilp.tasks.program import indicator
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath
from prolog.printing import format_clause, format_term
from prolog.terms import Compound, String, Term, Var, compound, conjunction, conjuncts, substitute

if TYPE_CHECKING:
    from pandas import DataFrame

PROOF_DEPTH = 8
Place = tuple[int, int]


@dataclass(frozen=True)
class Reason:
    """What one clause says about one span."""

    slot: str
    outcome: str  # "fill" or "miss".
    text: str
    start: int | None
    end: int | None
    confidence: float
    why: str
    rule: str = ""
    strength: float | None = None
    clause: str = ""
    proof: tuple[str, ...] = ()  # The literals that hold, with what proves them indented.
    failed: str = ""  # The first literal that does not.


def explain(
    model: FilePath | RuleModel,
    document: Source,
    *,
    slot: str | None = None,
    text: str | None = None,
    format: str | None = None,
) -> "DataFrame":
    """A row for each fill or miss and each clause that bears on it, the most telling first.

    The misses are the tagged fillers that were not found, or the `text` asked about, or else the
    span that came closest to an empty slot.
    """
    from pandas import DataFrame

    model = load_model(model)
    if slot is not None:
        check_choice("slot", slot, model.slot_names)
    documents = read_documents(document, format=format, slots=model.slot_names)
    if len(documents) != 1:
        raise SortalError(f"explain takes one document, not {len(documents)}")
    with Application(model, documents) as application:
        reasons = [
            reason
            for each in model.slots
            if slot in (None, each.name)
            for reason in _SlotExplainer(application, each).reasons(text)
        ]
    table = DataFrame(map(asdict, reasons), columns=[field.name for field in fields(Reason)])
    return table.astype({"start": "Int64", "end": "Int64"})


class _SlotExplainer:
    def __init__(self, application: Application, slot: Slot) -> None:
        self.application, self.slot = application, slot
        self.document: Document = application.documents[0]
        places, self.votes, self.ranking = application.votes(slot)
        self.places: list[Place] = list(
            zip(places.start.tolist(), places.end.tolist(), strict=True)
        )
        self.chosen = [
            self.places[n] for n in choose(places, self.ranking, slot.decoder, slot.threshold)
        ]
        facts = application.facts
        ids = np.flatnonzero(facts.document_of(np.arange(len(facts.symbols))) >= 0)
        start, end, text = facts.extents(ids).tolist()
        names = [facts.symbols.terms[n] for n in ids]
        self.texts = {
            name: str(facts.symbols.terms[n]) for name, n in zip(names, text, strict=True)
        }
        self.ids: dict[Place, list[Term]] = {}
        for name, place in zip(names, zip(start, end, strict=True), strict=True):
            self.ids.setdefault(place, []).insert(0, name)

    def reasons(self, text: str | None) -> Iterator[Reason]:
        asked = self._occurrences(text) if text else self._missed()
        for place in sorted(self.chosen):
            if text is None or place in asked:
                yield from self._about(
                    place, "fill", f"it reaches the threshold of {self.slot.threshold}"
                )
        if text and set(asked).intersection(self.chosen):
            return
        if not asked and not self.chosen:
            asked = [self.places[n] for n in self.ranking.order[:1]]
            if not asked:
                yield from self._about(None, "miss", "no clause covers any span")
        # Of the occurrences of one text, the one that came closest says the most.
        best: dict[str, Place] = {}
        for place in sorted(asked, key=self._closeness, reverse=True):
            best.setdefault(self._wording(place), place)
        for place in sorted(best.values()):
            yield from self._about(place, "miss", self._why_not(place))

    def _missed(self) -> list[Place]:
        tagged = [(a.start, a.end) for a in self.document.annotations if a.slot == self.slot.name]
        if self.slot.decoder == "many":
            return [place for place in tagged if place not in self.chosen]
        found = set(map(self._wording, self.chosen))
        return [place for place in tagged if self._wording(place) not in found]

    def _occurrences(self, text: str) -> list[Place]:
        if not (found := self.document.occurrences(text)):
            raise SortalError(f"the words {text!r} are not in this document", self.document.place)
        return found

    def _wording(self, place: Place) -> str:
        return " ".join(self.document.text[slice(*place)].split())

    def _confidence(self, place: Place | None) -> float:
        if place not in self.places:
            return 0.0
        return float(self.ranking.confidence[self.places.index(place)])

    def _closeness(self, place: Place) -> tuple[float, bool]:
        return self._confidence(place), place in self.ids

    def _why_not(self, place: Place) -> str:
        if place not in self.places:
            fits = any(
                self._solve([compound("candidate", Var("_"), self.slot.name, name)]) is not None
                for name in self.ids.get(place, ())
            )
            if fits or (self.slot.shapes is None and place in self.ids):
                return "no clause covers it"
            if self.slot.shapes is None:
                return "it is not a mention or a token"
            return "it is not a candidate: no training filler has its length and boundaries"
        if self._confidence(place) < self.slot.threshold:
            return f"it is under the threshold of {self.slot.threshold}"
        overlapping = (c for c in self.chosen if c[0] < place[1] and place[0] < c[1])
        rival = next(overlapping, self.chosen[0])
        return f"it lost to {self._wording(rival)!r}, at {self._confidence(rival)}"

    def _about(self, place: Place | None, outcome: str, why: str) -> Iterator[Reason]:
        start, end = place or (None, None)
        text = self._wording(place) if place else ""
        reason = Reason(self.slot.name, outcome, text, start, end, self._confidence(place), why)
        number = self.places.index(place) if place in self.places else -1
        fired = [number in covered for covered in self.votes]
        attempts = [
            (rule, *self._attempt(rule, place))
            for rule, holds in zip(self.slot.rules, fired, strict=True)
            if holds or (outcome == "miss" and rule.strength > 0)
        ]
        # For a fill, the strongest clause first. For a miss, the one that failed nearest its end.
        attempts.sort(key=lambda a: (not a[2], a[3] if a[2] else 0, -a[0].strength))
        for rule, proved, failed, _ in attempts:
            clause = format_clause(rule.clause)
            named = replace(reason, rule=rule.label, strength=rule.strength, clause=clause)
            yield replace(named, proof=proved, failed=failed)
        if not attempts:
            yield reason

    def _attempt(self, rule: SlotRule, place: Place | None) -> tuple[tuple[str, ...], str, float]:
        """The literals that hold, the first that fails, and the share of them left unproved."""
        spans = self.ids.get(place, [String(self._wording(place))]) if place else [SPAN]
        bodies = [anchored(rule, self.document.id, span) for span in spans]
        body, (held, values) = max(
            zip(bodies, map(self._prefix, bodies), strict=True), key=lambda b: b[1][0]
        )
        goals = [substitute(goal, values) for goal in body]
        proof = tuple(line for goal in goals[:held] for line in self._proof(goal, 0))
        failed = self._shown(goals[held]) if held < len(goals) else ""
        return proof, failed, 1 - held / max(1, len(goals))

    def _prefix(self, body: Sequence[Term]) -> tuple[int, dict[Var, Term]]:
        values: dict[Var, Term] = {}
        for held in range(len(body)):
            if (longer := self._solve(body[: held + 1])) is None:
                return held, values
            values = longer
        return len(body), values

    def _solve(self, goals: Sequence[Term]) -> dict[Var, Term] | None:
        goal = compound("call", conjunction(tuple(goals)))
        for answer in self.application.database.prolog_for(goal).solutions(goal, first=1):
            return {Var(name): v for name, v in answer.items() if not isinstance(v, Var)}
        return None

    def _proof(self, goal: Term, depth: int) -> Iterator[str]:
        """A goal that holds and, if it is one of the user's rules, the goals that prove it."""
        yield "  " * depth + self._shown(goal)
        clauses = self.application.model.clauses
        predicate = indicator(goal)
        if depth < PROOF_DEPTH and any(c.body and indicator(c.head) == predicate for c in clauses):
            body = Var("Body")
            found = self._solve([compound("clause", goal, body), compound("call", body)])
            for inner in conjuncts(found[body]) if found and found[body] != "true" else ():
                yield from self._proof(inner, depth + 1)

    def _shown(self, goal: Term) -> str:
        """A goal with each span and token as its text in double quotes."""

        def readable(term: Term) -> Term:
            if isinstance(term, Compound):
                return Compound(term.name, tuple(map(readable, term.args)))
            if isinstance(term, str) and term in self.texts:
                return String(" ".join(self.texts[term].split()))
            return term

        return format_term(readable(goal))
