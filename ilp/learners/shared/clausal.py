"""From the clauses that a learner finds to a Prolog model.

`Clausal` poses a problem for each slot and each kind of record. `Draft` gives the learned clauses
their labels, counts, decoders and thresholds.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ilp.learners.examples import (
    AnswerKey,
    RecordSchema,
    TupleExamples,
    distinct_examples,
    link_examples,
    memberships,
    phrase_shapes,
    record_schema,
    records_of,
    relation_examples,
    slot_examples,
    template_examples,
    tuple_shape,
)
from ilp.learners.problem import (
    Learned,
    Problem,
    SlotLearner,
    SlotProblem,
    Training,
    TupleLearner,
    TupleProblem,
)
from ilp.models.clausal.decoding import Places, Ranking, choose, rank
from ilp.models.clausal.writer import model_text
from ilp.models.features.candidates import Classes, add_candidates
from ilp.models.features.modes import CONTEXT_MODES, PAIR_FRAME_MODES, PAIR_MODES
from ilp.models.features.stacked_predictions import SHORTLIST
from ilp.models.features.tuples import (
    RECORD_FACTS,
    add_context_facts,
    add_filled,
    add_tuples,
    values_of,
)
from ilp.models.rule_set import DOC, SPAN, Linking, Slot, SlotRule, vocabulary
from prolog.errors import warn
from prolog.interning import Floats, Ids, ranges
from prolog.progress import track
from prolog.terms import Clause, Term, compound, format_clause

LinkProblem = Problem[TupleExamples]

MERGE = "same_record"

LOW_RECALL = 0.9
LEAST_THRESHOLD = 0.05  # Or else a slot that cannot be learned would always take a candidate.
RARE_OVERLAP = 0.01  # The share of an exclusive slot's answers that may overlap those of others.


@dataclass(frozen=True)
class Clausal:
    """Makes a `Learner` from a learner of one slot's clauses.

    With a learner of `tuples`, the records of a corpus are learned after its slots.
    """

    learner: SlotLearner
    tuples: TupleLearner | None = None

    def __call__(self, training: Training) -> str:
        draft, learner = Draft(training), self.tuples
        if learner is None:
            warn_of_records(training)
        records = record_schema(training.documents, training.slots) if learner else None
        linked = RecordProblems(training, records) if records else None
        for problem in linked.slot_problems() if linked else training.problems():
            draft.add_slot(self.learner(problem) if _has_fillers(problem) else [], problem)
        if linked and learner:
            for linking, each in linked.tuple_problems(draft.fills):
                draft.add_linking(learner(each) if _has_fillers(each) else [], each, linking)
        return draft.text()


def warn_of_records(training: Training) -> None:
    if record_schema(training.documents, training.slots):
        warn(f"{training.learner} learns slots but not records. For those, use foil or boost")


def _has_fillers(problem: TupleProblem) -> bool:
    return bool(problem.examples.positive.any())


class RecordProblems:
    """The problems of a corpus with records. Slots come first, as records are made of fills."""

    def __init__(self, training: Training, schema: RecordSchema) -> None:
        self.training, self.schema, self.key = training, schema, AnswerKey(training.facts)
        self.plain = [slot for slot in training.slots if slot not in schema.merged_slots]
        slots = [*self.plain, *schema.merged_slots]
        self.shapes = {
            name: tuple_shape(self.key, name, roles, slots)
            for name, roles in schema.relations.items()
        }

    def slot_problems(self) -> Iterator[SlotProblem]:
        training, facts, schema = self.training, self.training.facts, self.schema
        records = records_of(training.documents, *schema.relations)
        related = {m.slot for _, record in records for a in record.arguments for m in a.mentions}
        every = slot_examples(facts, self.plain, several=related)
        fillers = {slot: self.key.all_fillers(schema.merged, slot) for slot in schema.merged_slots}
        classes = Classes(facts.tokens)
        shapes = {slot: phrase_shapes(facts, classes, fillers[slot]) for slot in fillers}
        found = add_candidates(facts, classes, shapes)
        add_context_facts(facts)
        every += [distinct_examples(facts, s, shapes[s], found[s], fillers[s]) for s in fillers]
        for examples in track(every, "Learning slots", len(every)):
            yield training.problem(examples, CONTEXT_MODES if examples.name in fillers else ())

    def tuple_problems(self, fills: Mapping[str, Ids]) -> Iterator[tuple[Linking, LinkProblem]]:
        """`fills` are the spans that the slots' clauses chose. The tagged ones are added."""
        facts, schema, key = self.training.facts, self.schema, self.key
        spans, records = memberships(key, schema.merged, {s: fills[s] for s in schema.merged_slots})
        add_filled(facts, spans | {s: np.union1d(fills[s], key.tagged(s)) for s in self.plain})
        tuples, links = add_tuples(facts, self.shapes, schema.merged_slots)
        every = [
            (
                Linking("relation", name, name, roles, shape=self.shapes[name]),
                relation_examples(key, name, roles, tuples[name]),
            )
            for name, roles in schema.relations.items()
        ]
        if schema.merged:
            merging = Linking("merge", MERGE, MERGE, schema.merged_slots)
            every.append((merging, link_examples(facts, MERGE, links, records)))
        for name in schema.merged:
            every.append((Linking("record", name, name), template_examples(facts, name, records)))
        frames = PAIR_FRAME_MODES if self.training.has_frames else ()
        for linking, examples in track(every, "Learning records", len(every)):
            context = CONTEXT_MODES if linking.kind == "record" else ()
            yield linking, self.training.problem(examples, [*PAIR_MODES, *context, *frames])


class Stacked(NamedTuple):
    """A slot's clauses that test stacked predictions."""

    clauses: Sequence[Learned]
    problem: SlotProblem  # Its examples are the shortlisted candidates.
    confidence: Floats  # Of each candidate, from its out-of-fold prediction and these clauses.


@dataclass
class Draft:
    """A model while its slots and records are being added."""

    training: Training
    untagged: Collection[str] = ()  # Slots whose learner gives its own warning if it finds no rule.
    slots: list[Slot] = field(default_factory=list)
    linkings: list[Linking] = field(default_factory=list)
    helpers: dict[Clause, str] = field(default_factory=dict)
    fills: dict[str, Ids] = field(default_factory=dict)  # Each slot's fills in training.
    answers: dict[str, Ids] = field(default_factory=dict)  # The tokens of each slot's positives.

    def add_slot(
        self, learned: Sequence[Learned], problem: SlotProblem, stacked: Stacked | None = None
    ) -> None:
        examples, name, places = problem.examples, problem.examples.name, places_of(problem)
        head = compound(self._free_name(name, 2), DOC, SPAN)
        opening = compound("candidate", DOC, name, SPAN)
        rules, votes = self._rules(learned, problem, name, head, lambda _: (opening,))
        if not rules and name not in self.untagged:
            cause = f"no rule was found for {name}, from {examples.expected} fillers"
            warn(f"{cause}: tag more")
        elif rules and examples.recall < LOW_RECALL:
            warn(f"candidates reach only {examples.recall:.0%} of the fillers of {name}")
        ranking = rank(places, rules, votes, examples.decoder)
        if stacked is not None:
            listed = compound(SHORTLIST, DOC, name, SPAN)
            rules += self._rules(
                stacked.clauses, stacked.problem, name, head, lambda _: (listed,), len(rules)
            )[0]
            order = np.lexsort([-stacked.confidence, places.document])
            ranking = replace(ranking, confidence=stacked.confidence, order=order)
        answers = choose(places, ranking, examples.decoder, 0)
        threshold = _threshold(problem, ranking, answers)
        chosen = answers[ranking.confidence[answers] >= threshold]
        self.fills[name] = examples.candidates.ids[chosen]
        slot = Slot(name, head.name, examples.decoder, threshold, rules, examples.shapes)
        self.slots.append(replace(slot, repeats=examples.repeats))
        spans, right = examples.candidates, examples.positive
        tokens = ranges(spans.first[right], spans.last[right] - spans.first[right] + 1)[1]
        self.answers[slot.name] = np.unique(tokens)

    def add_linking(self, learned: Sequence[Learned], problem: LinkProblem, new: Linking) -> None:
        examples = problem.examples
        head = compound(self._free_name(new.name, 1 + new.arity), DOC, *examples.spans)
        stem = f"{head.name}_record" if head.name in self.fills else head.name
        rules, votes = self._rules(learned, problem, stem, head, examples.openings)
        if not rules and new.kind == "relation":
            warn(f"no rule was found for {new.name}, from {examples.expected} records: tag more")
        number = np.arange(len(examples.positive))
        ranking = rank(Places(number, number, number, number), rules, votes, "many")
        answers = ranking.order[(examples.positive | examples.negative)[ranking.order]]
        answers = answers[np.unique(examples.group[answers], return_index=True)[1]]
        threshold = 0 if new.kind == "record" else _threshold(problem, ranking, answers)
        self.linkings.append(replace(new, predicate=head.name, threshold=threshold, rules=rules))

    def _rules(
        self,
        learned: Sequence[Learned],
        problem: TupleProblem,
        stem: str,
        head: Term,
        openings: Callable[[Sequence[Term]], Sequence[Term]],
        before: int = 0,
    ) -> tuple[tuple[SlotRule, ...], list[Ids]]:
        """The labelled clauses with their counts, and the candidates that each covers."""
        examples, rules, votes = problem.examples, [], []
        helpers = (clause for each in learned for clause in each.helpers)
        if new := {c: format_clause(c) for c in helpers if c not in self.helpers}:
            problem.database.program.add("\n".join(new.values()), f"<{stem}>", list(new))
            self.helpers |= new
        for number, found in enumerate(learned, before + 1):
            label, strength = f"{stem}_{number}", round(found.strength, 3)
            body = compound("rule", label), *openings(found.conditions), *found.conditions
            rows = problem.matching(found.conditions).example
            right, wrong = int(examples.positive[rows].sum()), int(examples.negative[rows].sum())
            rules.append(SlotRule(label, Clause(head, body), 0, found.kind, strength, right, wrong))
            votes.append(rows)
        return tuple(rules), votes

    def _free_name(self, own: str, arity: int) -> str:
        """A predicate has its slot's name, unless Prolog, Sortal or the user has taken that."""
        taken = {*self.training.slots} - {own}
        taken |= {*(part.predicate for part in self.slots), *(p.predicate for p in self.linkings)}
        reserved = vocabulary() | {("slot", 4), ("rule", 4)}
        reserved |= RECORD_FACTS if ("referent", 2) in self.training.facts.tables else set()
        name = f"slot_{own}" if own.startswith("sortal_") else own
        prolog = self.training.database.program.prolog
        while name in taken or (name, arity) in reserved or prolog.defines(name, arity):
            name += "_slot"
        return name

    def text(self) -> str:
        training, exclusive = self.training, self._exclusive()
        return model_text(
            [replace(slot, exclusive=slot.name in exclusive) for slot in self.slots],
            training.learner,
            training.template,
            training.knowledge,
            training.bias,
            "\n".join([training.background, *self.helpers.values()]),
            training.annotator,
            training.needs_facts,
            self.linkings,
            training.lexicon,
        )

    def _exclusive(self) -> Collection[str]:
        """If a corpus tags every occurrence, the slots whose tags almost never overlap."""
        tags_all = any(slot.decoder == "many" for slot in self.slots)
        own = dict(self.answers) if tags_all and "exclusion" in self.training.extensions else {}
        while len(own) > 1:
            takers = np.bincount(np.concatenate(list(own.values())))
            shared = {slot: (takers[ids] > 1).sum() / max(1, len(ids)) for slot, ids in own.items()}
            if shared[worst := max(shared, key=shared.__getitem__)] <= RARE_OVERLAP:
                return own.keys()
            del own[worst]
        return ()


def places_of(problem: SlotProblem) -> Places:
    facts, candidates = problem.facts, problem.examples.candidates
    start, end, text = facts.extents(candidates.ids)
    places = Places(facts.tokens.document[candidates.first], start, end, text)
    if problem.examples.decoder != "distinct":
        return places
    return replace(places, referent=values_of(facts, "referent", candidates.ids))


def _threshold(problem: TupleProblem, ranking: Ranking, answers: Ids) -> float:
    """Half of the expected F1 on the training data.

    An answer raises the expected F1 when its probability passes half of that F1 (Lipton, Elkan and
    Narayanaswamy, 2014). Counting answers by their confidence offsets some of the optimism of
    training data.
    """
    confidence = ranking.confidence[answers]
    right = confidence[problem.examples.positive[answers]].sum()
    half = float(right / max(1, confidence.sum() + problem.examples.expected))
    return round(max(half, LEAST_THRESHOLD), 3)
