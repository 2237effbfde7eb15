"""`learn`: choose a learner, prepare a tagged corpus for it, and return its model."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Unpack

from case_frames.knowledge import Knowledge
from case_frames.pipelines import Choice, current_label, label_to_record, with_pipeline
from case_frames.readers import Source, read_corpus
from ilp.engine.database import Database
from ilp.learners.boost import stacked_boost
from ilp.learners.bwi import bwi
from ilp.learners.crystal import crystal
from ilp.learners.fex import Fex, Verify
from ilp.learners.fex.schema import read_schema
from ilp.learners.foil import foil
from ilp.learners.lp2 import lp2
from ilp.learners.problem import Learner, Training
from ilp.learners.rapier import rapier
from ilp.learners.shared.background import read_background
from ilp.learners.shared.clausal import Clausal
from ilp.learners.shared.extensions import Extended
from ilp.learners.srv import srv
from ilp.learners.whisk import whisk
from ilp.learners.wien import wien
from ilp.learners.winnow import WINNOW, Tagging, check_no_rule_options, check_tagging, winnow
from ilp.models.clausal.application import INFERENCES
from ilp.models.dial.model import parse_pattern_model
from ilp.models.features.modes import LEVELS, ModeBias
from ilp.models.load_model import sealed_model
from ilp.models.model import Model
from ilp.models.outside_annotations import Tagged, annotated_facts, training_labels
from ilp.models.rule_set import DEFAULT_TEMPLATE
from ilp.patterns import RuleBase
from prolog.errors import SortalError, check_choice, warn
from prolog.support.files import FilePath, read_text, with_encoding
from prolog.terms import Clause, compound

LEARNERS: dict[str, Learner] = {
    "foil": Extended(Clausal(foil, tuples=foil)),
    "boost": Extended(stacked_boost),
    "lp2": Clausal(lp2),
    "bwi": Clausal(bwi),
    "rapier": Clausal(rapier),
    "srv": Clausal(srv),
    "whisk": Clausal(whisk, tuples=whisk),
    "crystal": Clausal(crystal, tuples=crystal),
    "wien": wien,
    "fex": Fex(),
}
"""The learners that write rules. `winnow` trains a tagger instead."""
LEARNER_NAMES = (*LEARNERS, WINNOW)


@with_encoding
@with_pipeline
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
    clauses: int | None = None,
    template: str = DEFAULT_TEMPLATE,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    seed: int = 0,
    schema: FilePath | None = None,
    verify: Verify | None = None,
    questions: int | None = None,
    precision: float | None = None,
    recall: float | None = None,
    **tagging: Unpack[Tagging],
) -> Model:
    """Learn rules for the slots of a tagged corpus.

    `evidence` is what clauses may test: "tokens" alone, "frames" as well, or "sorts" too.
    They may also test the annotations of DIAL `rules`, which the model embeds, and those of a
    tagger, given as `facts`, which the model will then need. If that is one of Sortal's, they
    are cross-fitted wherever it was trained on these documents.
    `clauses` is the most that "foil" or "boost" may write for a slot, beside a prior.
    `schema` and the options after it are for the learner "fex", which then needs no tags.
    The learner "winnow" trains a tagger instead, with the options of `Tagging`.
    """
    check_choice("learner", learner, LEARNER_NAMES)
    check_choice("evidence", evidence, LEVELS)
    _check_clauses(clauses, learner)
    check_tagging(learner, tagging)
    if learner == WINNOW:
        check_no_rule_options(background=background, rules=rules, facts=facts, schema=schema)
        check_no_rule_options(verify=verify, precision=precision, recall=recall)
        knowledge = Knowledge().extended(sorts, valency)
        return winnow(corpus, slots, format, seed, knowledge, template, evidence, **tagging)
    annotator = _annotator(rules, facts)
    knowledge = _with_imports(Knowledge().extended(sorts, valency), annotator)
    own = read_background([background] if isinstance(background, str | PathLike) else background)
    method = LEARNERS[learner]
    if any(option is not None for option in (schema, verify, questions, precision, recall)):
        if learner != "fex":
            cause = f"{learner} takes no schema, verification, precision or recall"
            raise SortalError(cause, remedy="Add --learner fex.")
        described = read_schema(schema, knowledge.hierarchy) if schema else ()
        method = Fex(described, verify, questions, precision, recall)
    reader = method.read if isinstance(method, Fex) and schema else read_corpus
    documents, names = reader(corpus, format=format, slots=slots)
    known = annotated_facts(knowledge, documents, training_labels(facts, documents), annotator)
    known.prepare_for([*own.clauses, *(Clause(compound("modeb", *each)) for each in own.modes)])
    bias = ModeBias.up_to(evidence, own.modes)
    if annotator or facts is not None:
        bias = bias.adding("annotations")
    with Database(known.tables, own.program, INFERENCES) as database:
        training = Training(
            known,
            tuple(names),
            database,
            bias,
            seed,
            learner,
            template,
            knowledge,
            own.text,
            annotator,
            needs_facts=facts is not None,
            clauses=clauses,
        )
        text = method(training)
    return sealed_model(text, "<model>", label_to_record(knowledge.pipeline))


def _check_clauses(clauses: int | None, learner: str) -> None:
    if clauses is not None and not isinstance(LEARNERS.get(learner), Extended):
        raise SortalError(f"--clauses is for foil and boost, not {learner}")
    if clauses is not None and (not isinstance(clauses, int) or clauses < 1):
        raise SortalError(f"clauses must be a whole number from 1 up, not {clauses!r}")


def _annotator(rules: FilePath | None, facts: "Tagged | None") -> RuleBase | None:
    if rules is None:
        return None
    model = parse_pattern_model(read_text(rules), str(rules))
    if model.needs_facts and facts is None:
        raise SortalError("these rules need outside annotations", rules, remedy="Add --facts.")
    for path in model.prolog_files():
        warn("Prolog loads this file, so the model will need it. To embed it, import it", path)
    return model.base


def _with_imports(own: Knowledge, annotator: RuleBase | None) -> Knowledge:
    """The sorts and valency entries that the rules import, then any others of the user's."""
    if annotator is None:
        return own
    imported = annotator.files.knowledge
    sorts, valency = dict(imported.sorts + own.sorts), dict(imported.valency + own.valency)
    return Knowledge(tuple(sorts.items()), tuple(valency.items()), current_label(imported.pipeline))
