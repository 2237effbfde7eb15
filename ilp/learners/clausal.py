"""A Prolog model, from a learner that gives clauses about the candidates of one slot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from case_frames.facts import Facts
from ilp.extraction.decoding import Places, choose, rank
from ilp.extraction.examples import SlotExamples
from ilp.extraction.model import DOC, SPAN, Slot, SlotRule, vocabulary
from ilp.extraction.model_writing import model_text
from ilp.induction.bindings import Bindings, match
from ilp.learners.problem import Learned, Problem, SlotLearner, Training
from prolog.errors import warn
from prolog.interning import Ids
from prolog.knowledge_base import KnowledgeBase
from prolog.printing import format_clause
from prolog.terms import Clause, compound

LOW_RECALL = 0.9


@dataclass(frozen=True)
class Clausal:
    """The counts, the decoder and the threshold of each slot come from the training data."""

    learner: SlotLearner

    def __call__(self, training: Training) -> str:
        slots: list[Slot] = []
        helpers: dict[Clause, str] = {}
        program = training.database.program
        for problem in training.problems():
            found = self.learner(problem) if problem.examples.positive.any() else []
            new = {c: format_clause(c) for each in found for c in each.helpers if c not in helpers}
            if new:
                program.add("\n".join(new.values()), f"<{problem.examples.name}>", list(new))
                helpers |= new
            name = _free_name(problem.examples.name, [*training.slots], slots, program.prolog)
            slots.append(_slot(found, problem, name))
        background = "\n".join([training.background, *helpers.values()])
        return model_text(
            slots,
            training.learner,
            training.template,
            training.knowledge,
            background,
            training.annotator,
            training.needs_facts,
        )


def _free_name(slot: str, names: list[str], earlier: list[Slot], prolog: KnowledgeBase) -> str:
    """A slot's predicate has its name, unless Prolog, Sortal or the user has taken that."""
    taken = {*names, *(other.predicate for other in earlier)} - {slot}
    name = f"slot_{slot}" if slot.startswith("sortal_") else slot
    while name in taken or (name, 2) in vocabulary() or prolog.defines(name, 2):
        name += "_slot"
    return name


def _slot(learned: Sequence[Learned], problem: Problem, predicate: str) -> Slot:
    examples = problem.examples
    head, opening = compound(predicate, DOC, SPAN), compound("candidate", DOC, examples.name, SPAN)
    candidates = Bindings.of({SPAN: examples.candidates.ids})
    rules, votes = [], []
    for number, found in enumerate(learned, 1):
        label = f"{examples.name}_{number}"
        clause = Clause(head, (compound("rule", label), opening, *found.conditions))
        covered = match(problem.database, candidates, found.conditions).example
        right, wrong = int(examples.positive[covered].sum()), int(examples.negative[covered].sum())
        rules.append(SlotRule(label, clause, 0, found.kind, round(found.strength, 3), right, wrong))
        votes.append(covered)
    if not rules:
        warn(f"no rule was found for {examples.name}, from {examples.expected} fillers: tag more")
    elif examples.recall < LOW_RECALL:
        warn(f"candidates reach only {examples.recall:.0%} of the fillers of {examples.name}")
    slot = Slot(examples.name, predicate, examples.decoder, 0, tuple(rules), examples.shapes)
    threshold = _threshold(slot, examples, votes, problem.facts)
    return replace(slot, threshold=threshold, repeats=examples.repeats)


def _threshold(slot: Slot, examples: SlotExamples, votes: Sequence[Ids], facts: Facts) -> float:
    """Half of the F1 that the confidences promise on the training data.

    An answer raises the expected F1 when its chance passes half of that F1 (Lipton, Elkan and
    Narayanaswamy, 2014). Counting answers by their confidence offsets some of the optimism of
    training data.
    """
    tokens, candidates = facts.tokens, examples.candidates
    _, _, text = facts.extents(candidates.ids)
    start, end = tokens.start[candidates.first], tokens.end[candidates.last]
    places = Places(tokens.document[candidates.first], start, end, text)
    ranking = rank(places, slot.rules, votes, slot.decoder)
    answers = choose(places, ranking, slot.decoder, 0)
    confidence = ranking.confidence[answers]
    right = confidence[examples.positive[answers]].sum()
    return round(float(right / max(1, confidence.sum() + examples.expected)), 3)
