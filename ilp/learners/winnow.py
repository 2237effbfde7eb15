"""Train a tagger on a corpus. `ilp.tagging` has the method, which is Siefkes's."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, TypedDict, Unpack

from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_corpus
from ilp.models.rule_set import DEFAULT_TEMPLATE
from ilp.models.tagger import TaggerModel
from ilp.tagging import Strategy, Tagger, TreeContext
from ilp.tagging.context import Context
from ilp.tagging.features import Combination
from ilp.tagging.tagger import PASSES
from prolog.errors import SortalError, suggestion, warn
from prolog.progress import track
from prolog.support.files import FilePath

WINNOW = "winnow"
_BEYOND = {"tokens": ("tree", "frames", "sorts"), "frames": ("sorts",), "sorts": ()}


class Tagging(TypedDict, total=False):
    """The options of the learner "winnow". The first four are the parts of a `Tagger`."""

    context: Context
    combination: str | Combination
    classifier: Any
    strategy: str | Strategy
    without: str | Sequence[str]  # Sources of information that the usual context leaves out.
    passes: int
    incremental: bool  # One `update` for each document, in the corpus's order.


def winnow(
    corpus: Source,
    slots: Iterable[str] | None,
    format: str | None,
    seed: int,
    knowledge: Knowledge,
    template: str,
    evidence: str,
    **tagging: Unpack[Tagging],
) -> TaggerModel:
    parts: dict[str, Any] = dict(tagging)
    passes, incremental = parts.pop("passes", None), parts.pop("incremental", False)
    named = parts.pop("without", ())
    without = (*([named] if isinstance(named, str) else named), *_BEYOND[evidence])
    if without and "context" in parts:
        raise SortalError("without and evidence are for the usual context, not for your own")
    parts.setdefault("context", TreeContext(tuple(dict.fromkeys(without))))
    tagger = Tagger(knowledge=knowledge, template=template, **parts)
    return _trained(tagger, corpus, slots, format, seed, passes, incremental)


def train_further(
    start: Tagger,
    file: str,
    corpus: Source,
    slots: Iterable[str] | None,
    format: str | None,
    *,
    learner: str = WINNOW,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    seed: int = 0,
    passes: int | None = None,
    incremental: bool = False,
    **others: Any,
) -> TaggerModel:
    """A slot that the corpus never tags stays as it was."""
    if learner != WINNOW:
        remedy = "Leave out --learner. For rules that use its fills, give it as --facts."
        raise SortalError(f"{learner} cannot go on from a tagger", file, remedy=remedy)
    usual = {"evidence": "sorts", "template": DEFAULT_TEMPLATE}
    others = {name: value for name, value in others.items() if usual.get(name) != value}
    if fixed := [name for name in others if name in (*usual, *Tagging.__annotations__)]:
        cause = f"a tagger keeps the settings that it began with, so {fixed[0]} cannot be given"
        raise SortalError(cause, file, remedy="Leave it out, or train a new tagger.")
    check_no_rule_options(**others)
    knowledge = start.knowledge.extended(sorts, valency)
    tagger = deepcopy(start, {id(start.knowledge): knowledge})
    return _trained(tagger, corpus, slots, format, seed, passes, incremental)


def _trained(
    tagger: Tagger,
    corpus: Source,
    slots: Iterable[str] | None,
    format: str | None,
    seed: int,
    passes: int | None,
    incremental: bool,
) -> TaggerModel:
    if passes is not None and (incremental or passes < 1):
        cause = "incremental training makes one pass" if incremental else "passes must be from 1 up"
        raise SortalError(cause, remedy="Leave out --passes.")
    documents, names = read_corpus(corpus, format=format, slots=slots)
    if any(document.relations for document in documents):
        warn(f"{WINNOW} learns slots but not records. For those, use foil or boost")
    if incremental:
        for document in track(documents, "Training", len(documents)):
            tagger.update(document, names)
    else:
        tagger.fit(tagger.knowledge.analyse(documents), names, passes=passes or PASSES, seed=seed)
    return TaggerModel.of(tagger)


def check_no_rule_options(**options: object) -> None:
    for name, value in options.items():
        if value is not None and not (isinstance(value, list | tuple) and not value):
            cause = f"{name} is for learners of rules, not {WINNOW}"
            raise SortalError(cause, remedy="Leave it out.")


def check_tagging(learner: str, tagging: Mapping[str, object]) -> None:
    """Refuse an unknown option, and a tagger's option for any other learner."""
    for name in tagging:
        if name not in Tagging.__annotations__:
            remedy = suggestion(name, Tagging.__annotations__)
            raise SortalError(f"learn has no option {name}", remedy=remedy)
    for name in tagging if learner != WINNOW else ():
        raise SortalError(f"{name} is for {WINNOW}, not {learner}", remedy="Add --learner winnow.")
