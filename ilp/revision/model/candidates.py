"""What a model's clauses choose among: spans for a slot, and tuples of spans for records."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.induction.boosting import derivatives
from ilp.learners.examples import TupleExamples, role_variables
from ilp.models.clausal.application import Application
from ilp.models.features.tuples import Pool, TupleShape, candidate_tuples, values_of
from ilp.models.rule_set import DOC, SPAN, Linking, Part, Slot, SlotRule, label_of
from ilp.revision.corpus import TaggedCorpus
from ilp.revision.elements import Example
from ilp.revision.induction import LabelledSpans
from prolog.errors import SortalError
from prolog.interning import Floats, Ids, number_rows
from prolog.support.grouping import grouped
from prolog.terms import Term, Var, compound, conjunction

Place = tuple[int, int, int]  # A document's number, a start and an end.

DOCUMENT = Var("Doc#")
RIDGE, LARGEST_STEP = 3.0, 3.0
SMALLEST_STEP = 0.05  # A weight that would move less is left as it is written.
MOST_TUPLES = 60_000  # Of mentions, for a written relation. Any more are sampled.
_MENTIONS = Pool("mention_kind", ("name", "nominal", "pronoun", "value", "clause"))
_SENTENCE = Var("Sentence")


class Candidates(ABC):
    """`ids` has a row of spans for each argument of the part's clauses, and a column for each
    candidate. `answers` has the example that each right one gives, and None for the others."""

    def __init__(
        self,
        application: Application,
        corpus: TaggedCorpus,
        part: Part,
        spans: Mapping[Var, Ids],
        opening: Sequence[Term],
    ) -> None:
        self.application, self.corpus, self.part = application, corpus, part
        self.name = part.name
        self.ids = np.array(list(spans.values()), np.intp)
        self.places = list(zip(*(_places(application, ids) for ids in self.ids), strict=True))
        self.document = application.facts.document_of(self.ids[0])
        self.answers = list(map(self._answer, self.places))
        self.right = np.array([answer is not None for answer in self.answers], bool)
        self.fillers = [Var(f"Filler#{number}") for number in range(len(spans))]
        labels = self.right, ~self.right, np.arange(len(self.right)), int(self.right.sum())
        self.examples = TupleExamples(
            part.name, spans, {}, spans, conjunction(tuple(opening)), *labels
        )

    @abstractmethod
    def _answer(self, places: tuple[Place, ...]) -> Example | None: ...

    @abstractmethod
    def rows(self, example: Example) -> list[int]:
        """The candidates on which a wrong example may depend."""

    @abstractmethod
    def covered(self, rule: SlotRule) -> Ids: ...

    def labelled(self, wrong: Collection[Example]) -> LabelledSpans:
        """A right candidate that a missed record or filler depends on has that as its answer."""
        answers = list(self.answers)
        for example in sorted(each for each in wrong if each.positive):
            for row in self.rows(example):
                if self.right[row] and answers[row] not in wrong:
                    answers[row] = example
        return LabelledSpans(self.name, self.document, answers)

    def bindings(self, rows: Ids) -> Bindings:
        documents = self.application.facts.document_ids[self.document[rows]]
        fillers = dict(zip(self.fillers, self.ids[:, rows], strict=True))
        return Bindings.of({DOCUMENT: documents, **fillers})

    def refitted(self, part: Part, rules: Sequence[SlotRule]) -> tuple[SlotRule, ...]:
        """Fit the strength of each edited clause, and adjust the other weights to compensate."""
        known = {rule.clause for rule in part.rules}
        stored = [rule.line >= 0 and label_of(rule.clause) is not None for rule in rules]
        fitted = [
            self.fitted(rule, rules) if own and rule.clause not in known else rule
            for rule, own in zip(rules, stored, strict=True)
        ]
        if any(rule.kind == "weight" for rule in fitted):
            slope, curvature = self._derivatives(fitted)
            change = slope - self._derivatives(part.rules)[0]
            for index, rule in enumerate(fitted):
                if rule.kind == "weight" and stored[index] and rule.clause in known:
                    rows = self.covered(rule)
                    # It makes up for the edit, but only as far as that fits the examples better.
                    pull = sorted([0.0, change[rows].sum(), slope[rows].sum()])[1]
                    step = pull / (curvature[rows].sum() + RIDGE) / len(fitted) ** 0.5
                    if abs(step) >= SMALLEST_STEP:
                        fitted[index] = _stepped(rule, step)
        return tuple(fitted)

    def fitted(self, rule: SlotRule, among: Sequence[SlotRule]) -> SlotRule:
        rows = self.covered(rule)
        right = int(self.right[rows].sum())
        rule = replace(rule, right=right, wrong=len(rows) - right)
        if rule.kind != "weight":
            return replace(rule, strength=round((right + 0.1) / (len(rows) + 2), 3))
        others = [each for each in among if each.clause != rule.clause]
        for _ in range(3):
            slope, curvature = self._derivatives([*others, rule])[:, rows].sum(axis=1)
            step = np.clip(slope / (curvature + RIDGE), -LARGEST_STEP, LARGEST_STEP)
            rule = _stepped(rule, step)
        return rule

    def _derivatives(self, rules: Sequence[SlotRule]) -> Floats:
        """The first and second derivatives of the likelihood that boosting fits."""
        total = np.zeros(len(self.right))
        for rule in rules:
            if rule.kind == "weight":
                total[self.covered(rule)] += rule.strength
        return derivatives(np.exp(total.clip(-50, 50)), self.right, self.examples.group)


class SlotCandidates(Candidates):
    """A slot's candidate spans. For written rules, which declare none, they are the mentions."""

    def __init__(self, application: Application, corpus: TaggedCorpus, slot: Slot) -> None:
        facts = application.facts
        ids, opening = np.sort(facts.mention_ids), compound("mention", DOC, SPAN)
        if slot.shapes is not None:
            table = facts.tables.rows["candidate", 3]
            ids = np.sort(table[table[:, 1] == facts.symbols.id(slot.name), 2]).astype(np.intp)
            opening = compound("candidate", DOC, slot.name, SPAN)
        super().__init__(application, corpus, slot, {SPAN: ids}, [opening])
        if slot.decoder != "many":
            things = [values_of(facts, "referent", ids)] if slot.decoder == "distinct" else []
            rivals = number_rows([self.document, *things], len(ids))[1]
            self.examples = replace(self.examples, group=rivals)
        self._rows = {place: row for row, (place,) in enumerate(self.places)}
        self._roles = {  # Those that its fills may take in relations.
            (relation.name, role)
            for relation in application.model.linkings
            if relation.shape
            for role, pool in zip(relation.slots, relation.shape.pools, strict=True)
            if pool.source == "filled" and slot.name in pool.labels
        }

    def _answer(self, places: tuple[Place, ...]) -> Example | None:
        return self.corpus.answered(self.name, *places[0])

    def rows(self, example: Example) -> list[int]:
        """A record depends on its wrong fills, or on its fillers that the slot has missed."""
        is_own = example.slot == self.name and not example.fillers
        places = (
            (number, filler.start, filler.end)
            for number, fillers in self.corpus.readings(example)
            for filler in fillers
            if is_own or (example.slot, filler.slot) in self._roles
        )
        rows = [self._rows[place] for place in places if place in self._rows]
        rows = [row for row in rows if self.right[row] == example.positive]
        if example.positive and rows and self.application.model.linkings:
            filled = self.application.outcomes[self.name].filled
            return [row for row in rows if self.ids[0, row] not in filled]
        return rows

    def covered(self, rule: SlotRule) -> Ids:
        ids, spans = self.ids[0], self.application.covered(rule, 1)[0]
        rows: Ids = np.minimum(ids.searchsorted(spans), len(ids) - 1)
        return rows[ids[rows] == spans] if len(ids) else rows[:0]


class TupleCandidates(Candidates):
    """They are valid for as long as the slots' fills stay the same."""

    def __init__(
        self,
        application: Application,
        corpus: TaggedCorpus,
        linking: Linking,
        spans: Mapping[Var, Ids],
        opening: Sequence[Term],
    ) -> None:
        self.linking = linking
        super().__init__(application, corpus, linking, spans, opening)
        self._rows = {tuple(ids): row for row, ids in enumerate(self.ids.T.tolist())}
        if linking.shape is not None or linking.kind == "merge":
            self._add_pairs()

    def _add_pairs(self) -> None:
        facts, spans, columns = self.application.facts, self.examples.spans, {}
        named = {(a, b): pair for a, b, pair in facts.tables.rows["pair", 3].tolist()}
        pairs = {
            (a, b): Var("Pair" if len(spans) == 2 else f"{a.name}_{b.name}")
            for a, b in combinations(spans, 2)
        }
        for (a, b), var in pairs.items():
            ends, none = (
                zip(spans[a].tolist(), spans[b].tolist(), strict=True),
                facts.symbols.id(""),
            )
            columns[var] = np.array([named.get(each, none) for each in ends], np.intp)
        self.examples = replace(self.examples, pairs=pairs, columns={**spans, **columns})

    def covered(self, rule: SlotRule) -> Ids:
        found = map(
            self._rows.get, map(tuple, self.application.covered(rule, len(self.ids)).T.tolist())
        )
        return np.unique(np.array([row for row in found if row is not None], np.intp))


class RelationCandidates(TupleCandidates):
    """A relation's candidate tuples, and any others that its clauses cover. For written rules,
    which declare none, they are the tuples of mentions in one sentence."""

    def __init__(self, application: Application, corpus: TaggedCorpus, relation: Linking) -> None:
        facts, names, arity = application.facts, role_variables(relation.slots), relation.arity
        found = [application.covered(rule, arity) for rule in relation.rules]
        if relation.shape is not None:
            table = facts.tables.rows["candidates", 2 + arity].astype(np.intp)
            found.append(table[table[:, 1] == facts.symbols.id(relation.name), 2:].T)
            opening: list[Term] = [compound("candidates", DOC, relation.name, *names)]
        else:
            found += _tuples_of_mentions(application, corpus, relation)
            opening = [
                goal
                for name in names
                for goal in (
                    compound("mention", DOC, name),
                    compound("in_sentence", name, _SENTENCE),
                )
            ]
            opening += (compound("\\==", *pair) for pair in combinations(names, 2))
        ids = np.unique(np.concatenate(found, axis=1), axis=1)
        super().__init__(application, corpus, relation, dict(zip(names, ids, strict=True)), opening)
        self._at = grouped((places, row) for row, places in enumerate(self.places))

    def _answer(self, places: tuple[Place, ...]) -> Example | None:
        fillers = ((slot, *at[1:]) for slot, at in zip(self.linking.slots, places, strict=True))
        return self.corpus.answered_record(self.name, places[0][0], fillers)

    def rows(self, example: Example) -> list[int]:
        readings = _readings(self.corpus, self.linking, example)
        return [row for places in readings for row in self._at.get(places, ())]


class MergeCandidates(TupleCandidates):
    """The links between right fills or, for a template's clauses, the right fills themselves."""

    def __init__(self, application: Application, corpus: TaggedCorpus, linking: Linking) -> None:
        is_link = linking.kind == "merge"
        fact, names = (
            ("earlier_fill", [Var("Earlier"), Var("Later")]) if is_link else ("merged_fill", [SPAN])
        )
        ids = application.facts.tables.rows[fact, 1 + len(names)].astype(np.intp).T[1:]
        known = [[bool(corpus.memberships(*at)) for at in _places(application, own)] for own in ids]
        spans = dict(zip(names, ids[:, np.array(known, bool).all(axis=0)], strict=True))
        super().__init__(application, corpus, linking, spans, [compound(fact, DOC, *names)])
        self._at = grouped((at, row) for row, places in enumerate(self.places) for at in places)

    def _answer(self, places: tuple[Place, ...]) -> Example | None:
        """Links and templates have no labels of their own, so each right one stands for itself."""
        shared = set.intersection(*(self.corpus.memberships(*at) for at in places))
        is_right = any(self.linking.kind == "merge" or name == self.name for name, _ in shared)
        return Example(True, str(places)) if is_right else None

    def rows(self, example: Example) -> list[int]:
        places = self.corpus.places(example) if example.slot in self.corpus.merged else ()
        return [row for at in places for row in self._at.get(at, ())]


def _stepped(rule: SlotRule, step: float) -> SlotRule:
    return replace(rule, strength=round(rule.strength + float(step), 3))


def _places(application: Application, ids: Ids) -> list[Place]:
    start, end, _ = application.facts.extents(ids)
    columns = application.facts.document_of(ids), start, end
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _readings(corpus: TaggedCorpus, relation: Linking, example: Example) -> list[tuple[Place, ...]]:
    """The places of a record's fillers, in the order of the relation's slots."""
    readings = corpus.readings(example) if example.slot == relation.name else ()
    found = ({each.slot: (n, each.start, each.end) for each in fillers} for n, fillers in readings)
    fitting = (places for places in found if places.keys() == set(relation.slots))
    return [tuple(places[slot] for slot in relation.slots) for places in fitting]


def _tuples_of_mentions(
    application: Application, corpus: TaggedCorpus, relation: Linking
) -> list[Ids]:
    """The labelled records whose fillers are mentions or tokens, and then some other tuples."""
    facts = application.facts
    ids = np.concatenate([facts.token_ids, facts.mention_ids])
    span = dict(zip(_places(application, ids), ids.tolist(), strict=True))
    labelled = (r for e in corpus.wrong(relation.name, []) for r in _readings(corpus, relation, e))
    right = [[span[at] for at in places] for places in labelled if all(at in span for at in places)]
    found = [np.array(right, np.intp).reshape(-1, relation.arity).T]
    with suppress(SortalError):  # There are too many.
        shape = TupleShape((_MENTIONS,) * relation.arity, 0)
        every = np.array(candidate_tuples(facts, relation.name, shape))
        found.append(every[:, :: 1 + every.shape[1] // MOST_TUPLES])
    return found
