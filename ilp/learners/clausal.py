"""A Prolog model, from a learner that gives clauses about candidate spans, or tuples of them."""

from collections.abc import Collection
from dataclasses import dataclass

from ilp.extraction.schemas import schema
from ilp.learners.drafting import Draft
from ilp.learners.problem import SlotLearner, Training, TupleLearner, TupleProblem
from ilp.learners.relating import Relating
from prolog.errors import warn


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
