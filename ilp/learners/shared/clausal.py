"""A Prolog model, from a learner's clauses about candidate spans and, for records, their tuples."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ilp.learners.examples.records import (
    Key,
    TupleExamples,
    distinct_examples,
    link_examples,
    memberships,
    phrase_shapes,
    relation_examples,
    template_examples,
    tuple_shape,
)
from ilp.learners.examples.schemas import Schema, records_of, schema
from ilp.learners.examples.slots import slot_examples
from ilp.learners.problem import Problem, SlotLearner, Training, TupleLearner, TupleProblem
from ilp.learners.shared.drafts import Draft
from ilp.models.features.candidates import Classes, add_candidates
from ilp.models.features.modes import CONTEXT_MODES, PAIR_FRAME_MODES, PAIR_MODES
from ilp.models.features.pairs import add_context_facts
from ilp.models.features.tuples import add_filled, add_tuples
from ilp.models.rule_set import Linking
from prolog.errors import warn
from prolog.interning import Ids
from prolog.progress import track

MERGE = "same_record"


@dataclass(frozen=True)
class Clausal:
    """The counts, the decoder and the threshold of each slot come from the training data.

    With a learner of `tuples`, the records of a corpus are learned after its slots.
    """

    learner: SlotLearner
    tuples: TupleLearner | None = None
    untagged: Collection[str] = ()  # Slots whose learner says itself why it found no rule.

    def __call__(self, training: Training) -> str:
        draft, records = Draft(training, self.untagged), schema(training.documents, training.slots)
        if records and self.tuples is None:
            warn(f"{training.learner} learns slots but not records. For those, use foil or boost")
        relating = Relating(training, records) if records and self.tuples else None
        for problem in relating.slot_problems() if relating else training.problems():
            draft.add_slot(self.learner(problem) if _has_fillers(problem) else [], problem)
        if relating and self.tuples:
            for linking, each in relating.tuple_problems(draft.fills):
                draft.add_linking(self.tuples(each) if _has_fillers(each) else [], each, linking)
        return draft.text()


def _has_fillers(problem: TupleProblem) -> bool:
    return bool(problem.examples.positive.any())


class Relating:
    """The problems of a corpus with records. Those of slots come first, since their fills are
    what the others choose among."""

    def __init__(self, training: Training, schema: Schema) -> None:
        self.training, self.schema, self.key = training, schema, Key(training.facts)
        self.plain = [slot for slot in training.slots if slot not in schema.merged_slots]
        slots = [*self.plain, *schema.merged_slots]
        self.shapes = {
            name: tuple_shape(self.key, name, roles, slots)
            for name, roles in schema.relations.items()
        }

    def slot_problems(self) -> Iterator[Problem]:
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
            problem = training.problem(examples)
            context = CONTEXT_MODES if examples.name in fillers else ()
            yield replace(problem, modes=[*problem.modes, *context])

    def tuple_problems(self, fills: Mapping[str, Ids]) -> Iterator[tuple[Linking, TupleProblem]]:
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
        for linking, examples in track(every, "Learning records", len(every)):
            yield linking, self._problem(examples, linking.kind)

    def _problem(self, examples: TupleExamples, kind: str) -> TupleProblem:
        training = self.training
        modes = [*training.modes, *PAIR_MODES, *(CONTEXT_MODES if kind == "record" else ())]
        if training.has_frames:
            modes += PAIR_FRAME_MODES
        random = training.random(examples.name)
        return TupleProblem(
            examples,
            training.database,
            modes,
            training.hierarchy,
            random,
            training.facts,
            training.clauses,
        )
