"""Prolog rules applied to the facts of a batch of documents."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np

from case_frames.documents import Document
from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database
from ilp.extraction.rows import Extraction
from ilp.models.clausal.decoding import (
    Merged,
    Numbered,
    Outcome,
    Places,
    TupleVotes,
    choose,
    merge,
    merged_rows,
    rank,
    relation_rows,
    without_overlaps,
)
from ilp.models.features.candidates import Classes, add_candidates
from ilp.models.features.lexicon import add_lexicon
from ilp.models.features.stacked_predictions import stacked_facts
from ilp.models.features.tuples import (
    CONTEXT_FACTS,
    MOST_SLOTS,
    RECORD_FACTS,
    add_context_facts,
    add_filled,
    add_tuples,
    referents,
)
from ilp.models.model import RUNTIME, Applied, Labels, add_runtime
from ilp.models.outside_annotations import annotated_facts
from ilp.models.rule_set import RECORDS_RUNTIME, Linking, RuleSet, Slot, SlotRule
from ilp.tasks.program import PrologProgram, indicator
from prolog.deadline import DeadlinePassed
from prolog.errors import SortalError
from prolog.interning import Ids, number_rows
from prolog.terms import (
    Clause,
    Compound,
    Term,
    Var,
    compound,
    format_term,
    substitute,
    subterms,
    variables,
)

INFERENCES = 20_000_000  # For one call of a user's own predicate, which may loop.
_DOC = Var("Doc#")  # No clause can have variables of these names.
_SPANS = tuple(Var(f"Span#{number}") for number in range(MOST_SLOTS))
_BASE, _STACKED, _LINKING = range(3)  # The stages of clauses. Each tests what earlier ones found.


def runtime_text(model: RuleSet) -> str:
    """The runtime, and the declarations that a file of written rules leaves out."""
    implied = (f"{slot.declaration}\n" for slot in model.slots if not model.declares_slots)
    return RUNTIME + (RECORDS_RUNTIME if model.linkings else "") + "".join(implied)


def add_rules(program: PrologProgram, model: RuleSet) -> None:
    program.add(model.program, model.file, model.clauses)
    add_runtime(program, runtime_text(model), [part.predicate for part in model.parts])


class Application(Applied):
    """SWI-Prolog starts only if a clause has a goal that is not a fact or a comparison."""

    def __init__(
        self, model: RuleSet, documents: Sequence[Document], labels: Labels = None
    ) -> None:
        super().__init__(model.knowledge, documents, labels)
        self.model, self.runtime = model, runtime_text(model)
        self.facts = facts = annotated_facts(model.knowledge, documents, labels, model.annotator)
        add_lexicon(facts, model.lexicon)
        add_candidates(facts, Classes(facts.tokens), model.shapes)
        self._linking_predicates = {(each.predicate, 1 + each.arity) for each in model.linkings}
        self._start = Bindings.of({_DOC: facts.document_ids})
        self.start_program(model)
        if model.has_records:
            add_context_facts(facts)
        self._replace(stacked_facts(facts, {}), _STACKED)
        if model.has_stacking:
            self.stack(model.slots)
        if model.linkings:
            self.link(model.slots, self.outcomes)

    def __exit__(self, *_: object) -> None:
        self.database.program.close()

    def start_program(self, model: RuleSet) -> None:
        """Let goals call this model's predicates. It may be an edited one, with the same slots."""
        self.facts.prepare_for(model.clauses)
        program = PrologProgram(model.knowledge.hierarchy)
        add_rules(program, model)
        self.database = Database(self.facts.tables, program, INFERENCES)
        self._covered: list[dict[Clause, Ids]] = []  # By stage.
        self._replace({}, _BASE)

    def extractions(self) -> list[Extraction]:
        """By document: the fills outside records, by slot and position, and then the records."""
        linked = {slot for linking in self.model.linkings for slot in linking.slots}
        rows = self._rows({slot.name for slot in self.model.slots} - linked)
        rows += self.records(self.model.linkings)
        return [row for _, row in sorted(rows, key=lambda pair: pair[0])]

    def records(self, linkings: Sequence[Linking]) -> Iterator[Numbered]:
        for linking in linkings:
            if linking.kind == "relation":
                yield from relation_rows(self.facts, linking, self.tuple_votes(linking))
            elif linking.kind == "merge":
                yield from merged_rows(self._rows(linking.slots), self.merged(linking, linkings))

    def stack(self, slots: Sequence[Slot]) -> None:
        """Run the base clauses of these slots, and make their predictions the stacked facts."""
        confidences = {}
        for slot in slots:
            rules = tuple(rule for rule in slot.rules if not self.model.is_stacked(rule))
            first = self.outcome(replace(slot, rules=rules))
            confidences[slot.name] = first.spans, first.ranking.confidence
        self._replace(stacked_facts(self.facts, confidences), _STACKED)

    def link(
        self, slots: Sequence[Slot], outcomes: dict[str, Outcome], documents: Ids | None = None
    ) -> None:
        """Make records from these outcomes, or from their fills in some documents only."""
        self.outcomes, rows, linkings = outcomes, self.facts.tables.rows, self.model.linkings
        self._fills = {slot.name: self._slot_fills(slot, documents) for slot in slots}
        for predicate in RECORD_FACTS - CONTEXT_FACTS:
            rows.pop(predicate, None)
        add_filled(self.facts, {name: spans for name, (spans, _) in self._fills.items()})
        merged = [slot for each in linkings if each.kind == "merge" for slot in each.slots]
        add_tuples(self.facts, {each.name: each.shape for each in linkings if each.shape}, merged)
        for predicate in (RECORD_FACTS - CONTEXT_FACTS) & rows.keys():
            self._replace({predicate[0]: list(rows[predicate].T)}, _LINKING)

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Undo `start_program`, `stack` and `link` at the end of the block."""
        state, tables = dict(vars(self)), dict(self.facts.tables.rows)
        try:
            yield
        finally:
            if self.database is not state["database"]:
                self.database.program.close()
            self.__dict__ = state
            for predicate, table in tables.items():
                if self.facts.tables.rows.get(predicate) is not table:
                    self.database.replace({predicate[0]: list(table.T)})

    def _replace(self, tables: Mapping[str, Sequence[Ids]], stage: int) -> None:
        """Change some facts, and forget what the clauses of this stage and later ones covered."""
        self.database.replace(tables)
        self._first_joins: dict[Term, Bindings] = {}
        self._second_joins: tuple[Bindings | None, dict[Term, Bindings]] = None, {}
        self._covered = [*self._covered[:stage], *({} for _ in range(stage, _LINKING + 1))]

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        return self.decoded(self.model.slots)

    def decoded(self, slots: Sequence[Slot]) -> dict[str, Outcome]:
        """The outcomes of these slots, after overlaps between exclusive slots are resolved."""
        outcomes = {slot.name: self.outcome(slot) for slot in slots}
        rivals = {slot.name: outcomes[slot.name] for slot in slots if slot.exclusive}
        return outcomes | (without_overlaps(rivals) if rivals else {})

    def tuple_votes(self, linking: Linking) -> TupleVotes:
        covered = [self.covered(rule, linking.arity) for rule in linking.rules]
        none = np.empty((linking.arity, 0), np.intp)
        return TupleVotes.of(self.facts, linking.rules, [*covered, none])

    def merged(self, merging: Linking, linkings: Sequence[Linking]) -> list[Merged]:
        kinds = [linking for linking in linkings if linking.kind == "record"]
        fills = self._rows(merging.slots)
        return merge(fills, merging, kinds, self.tuple_votes, self.model.template)

    def outcome(self, slot: Slot) -> Outcome:
        """The outcome of a slot, regardless of the other slots."""
        covered = [self.covered(rule, 1)[0] for rule in slot.rules]
        spans = np.unique(np.concatenate([np.empty(0, np.intp), *covered]))
        document = self.facts.document_of(spans)
        start, end, text = self.facts.extents(spans)
        # A token and a span of the same extent are one place.
        first, place = number_rows([document, start, end], len(spans))
        places = Places(document[first], start[first], end[first], text[first])
        if slot.decoder == "distinct":
            named = referents(self.facts, places.document, places.start, places.end)
            places = replace(places, referent=named)
        votes = [place[np.searchsorted(spans, ids)] for ids in covered]
        ranking = rank(places, slot.rules, votes, slot.decoder)
        chosen = choose(places, ranking, slot.decoder, slot.threshold)
        return Outcome(spans[first], places, votes, ranking, chosen)

    def _rows(self, slots: Collection[str]) -> list[Numbered]:
        return [row for name, (_, rows) in self._fills.items() if name in slots for row in rows]

    @cached_property
    def _fills(self) -> dict[str, tuple[Ids, list[Numbered]]]:
        return {slot.name: self._slot_fills(slot) for slot in self.model.slots}

    def _slot_fills(self, slot: Slot, documents: Ids | None = None) -> tuple[Ids, list[Numbered]]:
        outcome, labels = self.outcomes[slot.name], [rule.label for rule in slot.rules]
        if documents is not None:
            own = np.isin(outcome.places.document[outcome.chosen], documents)
            outcome = replace(outcome, chosen=outcome.chosen[own])
        chosen = np.sort(outcome.chosen)
        columns = outcome.places.document[chosen].tolist(), outcome.ranking.rule[chosen].tolist()
        rows = zip(*columns, self.fills(slot.name, outcome), strict=True)
        return outcome.spans[chosen], [(n, row._replace(rule=labels[r])) for n, r, row in rows]

    def fills(self, slot: str, outcome: Outcome) -> Iterator[Extraction]:
        """The chosen places in order, as rows that name no rule."""
        places, chosen = outcome.places, np.sort(outcome.chosen)
        columns = places.document, places.start, places.end, outcome.ranking.confidence
        for number, start, end, chance in zip(*(c[chosen].tolist() for c in columns), strict=True):
            document = self.documents[number]
            fill = slot, document.text[start:end], start, end, chance
            yield Extraction(document.id, self.model.template, 1, *fill, "")

    def covered(self, rule: SlotRule, arity: int) -> Ids:
        """The spans for which a clause holds: a row for each argument."""
        is_linking = indicator(rule.clause.head) in self._linking_predicates
        known = self._covered[_LINKING if is_linking else self.model.is_stacked(rule)]
        if (found := known.get(rule.clause)) is None:
            found = known[rule.clause] = self._matched(rule, _SPANS[:arity])
        return found

    def _matched(self, rule: SlotRule, heads: tuple[Var, ...]) -> Ids:
        try:
            opened, body = self._first_join(anchored(rule, _DOC, *heads), heads)
            found = match(self.database, *self._second_join(opened, body, heads), heads)
            found = Bindings(opened.example[found.example], found.columns)
        except SortalError as error:
            if error.file is not None or isinstance(error, DeadlinePassed):
                raise
            raise SortalError(error.cause, self.model.file, rule.line, error.remedy) from None
        return np.array([self._checked(found, head, rule) for head in heads], np.intp)

    def _first_join(
        self, body: tuple[Term, ...], heads: tuple[Var, ...]
    ) -> tuple[Bindings, tuple[Term, ...]]:
        """Cache the first join, which a learned slot's clauses share. Also give the other goals."""
        if not body or not _is_candidate_test(body[0], heads) or "!" in subterms(body):
            return self._start, body
        if body[0] not in self._first_joins:
            self._first_joins[body[0]] = match(self.database, self._start, body[:1], [_DOC, *heads])
        return self._first_joins[body[0]], body[1:]

    def _second_join(
        self, opened: Bindings, body: tuple[Term, ...], heads: tuple[Var, ...]
    ) -> tuple[Bindings, tuple[Term, ...]]:
        """Cache the next join too, which several clauses of a slot often share.

        Each row becomes an example of its own, so that dropping a variable seldom needs a sort.
        """
        rows = Bindings.of(opened.columns)
        tabled = body and indicator(body[0]) in self.database.tables
        if opened is self._start or not tabled or _DOC in variables(body):
            return rows, body
        if self._second_joins[0] is not opened:
            self._second_joins = opened, {}
        steps = self._second_joins[1]
        if body[0] not in steps:
            steps[body[0]] = match(self.database, rows, body[:1], [*heads, *variables(body[0])])
        return steps[body[0]], body[1:]

    def _checked(self, found: Bindings, head: Var, rule: SlotRule) -> Ids:
        which = "Its second argument" if head == _SPANS[0] else "Each argument after the first"
        remedy = f"{which} must be a mention, a candidate or a token of the document."
        if head not in found.columns:
            cause = "this clause leaves its filler unbound"
            raise SortalError(cause, self.model.file, rule.line, remedy)
        spans = found.columns[head]
        foreign = self.facts.document_of(spans) != found.example
        if foreign.any():
            value = format_term(self.facts.symbols.terms[spans[foreign][0]])
            name = self.documents[found.example[foreign][0]].id
            cause = f"this clause fills {name} with {value:.60}, which is not one of its spans"
            raise SortalError(cause, self.model.file, rule.line, remedy)
        return spans


def _is_candidate_test(goal: Term, heads: tuple[Var, ...]) -> bool:
    match goal:
        case Compound("candidate" | "candidates" | "shortlisted", (document, str(), *spans)):
            return (document, *spans) == (_DOC, *heads)
        case Compound("merged_fill" | "earlier_fill", arguments):
            return arguments == (_DOC, *heads)
    return False


def anchored(rule: SlotRule, document: Term, *spans: Term) -> tuple[Term, ...]:
    """A rule's conditions, for these arguments of its head."""
    assert isinstance(rule.clause.head, Compound)
    values: dict[Var, Term] = {}
    equations = []
    for argument, value in zip(rule.clause.head.args, (document, *spans), strict=True):
        if isinstance(argument, Var) and argument not in values:
            values[argument] = value
        else:
            equations.append(compound("=", value, argument))
    return tuple(substitute(goal, values) for goal in (*equations, *rule.conditions))
