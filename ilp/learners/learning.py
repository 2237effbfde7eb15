"""A tagged corpus in, a model out."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_corpus
from ilp.extraction.annotating import Tagged, annotated_facts, outside_labels
from ilp.extraction.background import read_background
from ilp.extraction.bias import ANNOTATION_MODES, EVIDENCE, FRAME_MODES, TOKEN_MODES
from ilp.extraction.decoding import Places, choose, rank
from ilp.extraction.examples import SlotExamples, slot_examples
from ilp.extraction.model import DEFAULT_TEMPLATE, DOC, SPAN, RuleModel, Slot, SlotRule, vocabulary
from ilp.extraction.model_reading import parse_model
from ilp.extraction.model_writing import model_text
from ilp.extraction.proving import WaryDatabase
from ilp.induction.bindings import Bindings, match
from ilp.learners.boost import boost
from ilp.learners.foil import foil
from ilp.learners.problem import Learner, Problem
from ilp.patterns import RuleBase, load_rules
from prolog.errors import SortalError, check_choice, warn
from prolog.files import FilePath
from prolog.interning import Ids
from prolog.knowledge_base import KnowledgeBase
from prolog.progress import track
from prolog.terms import Clause, compound

LEARNERS: dict[str, Learner] = {"foil": foil, "boost": boost}
LOW_RECALL = 0.9


def learn(
    corpus: Source,
    *,
    learner: str = "foil",
    slots: Iterable[str] | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    background: FilePath | Sequence[FilePath] = (),
    rules: FilePath | None = None,
    facts: "Tagged | None" = None,
    evidence: str = "sorts",
    template: str = DEFAULT_TEMPLATE,
    format: str | None = None,
    seed: int = 0,
) -> RuleModel:
    """Learn rules for the slots of a tagged corpus.

    `evidence` is what clauses may test: "tokens" alone, "frames" as well, or "sorts" too.
    They may also test the annotations of DIAL `rules`, which the model embeds, and those of an
    outside tagger, given as `facts`, which the model will then need.
    """
    check_choice("learner", learner, LEARNERS)
    check_choice("evidence", evidence, EVIDENCE)
    annotator = _annotator(rules, facts)
    knowledge = _with_imports(Knowledge().extended(sorts, valency), annotator)
    own = read_background([background] if isinstance(background, str | PathLike) else background)
    documents, names = read_corpus(corpus, format=format, slots=slots)
    known = annotated_facts(knowledge, documents, outside_labels(facts, documents), annotator)
    modes = [*TOKEN_MODES, *(FRAME_MODES if evidence != "tokens" else ()), *own.modes]
    modes += ANNOTATION_MODES if annotator or facts is not None else ()
    hierarchy = knowledge.hierarchy if evidence == "sorts" else None
    learned: list[Slot] = []
    with WaryDatabase(known.tables, own.program) as database:
        for examples in track(slot_examples(known, names), "Learning slots", len(names)):
            random = np.random.default_rng([abs(seed), zlib.crc32(examples.name.encode())])
            problem = Problem(examples, database, modes, hierarchy, random)
            predicate = _free_name(examples.name, [*names], learned, own.program.prolog)
            learned.append(_learn_slot(LEARNERS[learner], problem, predicate, known))
    text = model_text(learned, learner, template, knowledge, own.text, annotator, facts is not None)
    return parse_model(text, "<model>")


def _annotator(rules: FilePath | None, facts: "Tagged | None") -> RuleBase | None:
    annotator = None if rules is None else load_rules(rules)
    if annotator and annotator.needs_facts and facts is None:
        raise SortalError("these rules need outside annotations", rules, remedy="Add --facts.")
    return annotator


def _with_imports(own: Knowledge, annotator: RuleBase | None) -> Knowledge:
    """The sorts and valency entries that the rules import, then any others of the user's."""
    if annotator is None:
        return own
    imported = annotator.files.knowledge
    sorts, valency = dict(imported.sorts + own.sorts), dict(imported.valency + own.valency)
    return Knowledge(tuple(sorts.items()), tuple(valency.items()))


def _free_name(slot: str, names: list[str], earlier: list[Slot], prolog: KnowledgeBase) -> str:
    """A slot's predicate has its name, unless Prolog, Sortal or the user has taken that."""
    taken = {*names, *(other.predicate for other in earlier)} - {slot}
    name = f"slot_{slot}" if slot.startswith("sortal_") else slot
    while name in taken or (name, 2) in vocabulary() or prolog.defines(name, 2):
        name += "_slot"
    return name


def _learn_slot(learner: Learner, problem: Problem, predicate: str, facts: Facts) -> Slot:
    examples = problem.examples
    head, opening = compound(predicate, DOC, SPAN), compound("candidate", DOC, examples.name, SPAN)
    candidates = Bindings.of({SPAN: examples.candidates.ids})
    rules, votes = [], []
    for number, found in enumerate(learner(problem) if examples.positive.any() else (), 1):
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
    threshold = _threshold(slot, examples, votes, facts)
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
