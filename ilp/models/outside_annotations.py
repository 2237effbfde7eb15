"""Annotations that a model reads as facts. They come from a tagger, a file or DIAL rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from case_frames.corpus.spacy_docs import for_slots
from case_frames.documents import Annotation, Document
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_documents
from ilp.extraction.outputs import is_table_of_extractions, read_extractions
from ilp.extraction.rows import as_rows
from ilp.models.model import Applied, Labels, Model
from ilp.patterns import Matcher, RuleBase, matches
from ilp.tagging import Proposal, Tagger
from ilp.tagging.storage import holds_tagger
from ilp.tagging.tagger import cross_fitted
from prolog.errors import SortalError, warn

if TYPE_CHECKING:
    from pandas import DataFrame

Tagged: TypeAlias = "Source | DataFrame | Tagger | Model"
TRAINING_TEXT_RULE = "tagger (trained on this text)"  # The rule of a fill in a training document.


@dataclass
class Outside:
    """The annotations of another tool, read from annotated documents or stored extractions."""

    place: str | None = None
    by_id: dict[str, list[Annotation]] = field(default_factory=lambda: defaultdict(list))
    texts: dict[str, str] = field(default_factory=dict)  # By id, where the source has them.
    trained_on: set[str] = field(default_factory=set)  # Ids that the tagger was trained on.

    def matched(self, documents: Sequence[Document]) -> dict[str, list[Annotation]]:
        """The annotations of each document. Documents are matched by text, or else by id."""
        by_text = {text.rstrip(): name for name, text in self.texts.items()}
        found = {}
        for document in documents:
            text = document.text.rstrip()
            same = self.texts.get(document.id, "").rstrip() == text
            name = document.id if same else by_text.get(text, document.id)
            if name in self.by_id:
                beyond = any(each.end > len(document.text) for each in self.by_id[name])
                if beyond or self.texts.get(name, text).rstrip() != text:
                    cause = f"its annotations of {name} are of another text than the document's"
                    raise SortalError(cause, self.place, remedy="Tag the same, untagged, text.")
                found[document.id] = self.by_id[name]
        if documents and self.by_id and not found:
            cause = f"it has none of these documents: its first is {next(iter(self.by_id))}"
            raise SortalError(cause, self.place, remedy=f"One of these is {documents[0].id}.")
        if self.texts and (absent := [d.id for d in documents if d.id not in found]):
            warn(
                f"it does not have {len(absent)} of the documents, such as {absent[0]}", self.place
            )
        return found


def outside_labels(source: "Tagged | None", documents: Sequence[Document]) -> Labels:
    if source is None:
        return None
    if (tagger := tagger_in(source)) is None:
        return _outside(source).matched(documents)
    analyses = tagger.knowledge.analyse(for_slots(documents, tagger.slots))
    return _labels({each.document.id: tagger.propose(each) for each in analyses})


def training_labels(source: "Tagged | None", documents: Sequence[Document]) -> Labels:
    """Annotations to learn from. A tagger is cross-fitted, so it never tags its training data."""
    if source is None:
        return None
    if (tagger := tagger_in(source)) is not None:
        return _labels(cross_fitted(tagger, documents))
    outside = _outside(source)
    if trained_on := [document.id for document in documents if document.id in outside.trained_on]:
        cause = f"these fills come from a tagger that was trained on {trained_on[0]}"
        remedy = "Give --facts the tagger's own file, whose fills are then cross-fitted."
        raise SortalError(f"{cause}, so rules would trust it too much", outside.place, None, remedy)
    return outside.matched(documents)


def tagger_in(source: "Tagged") -> Tagger | None:
    if isinstance(source, str | PathLike):
        return Tagger.load(source) if holds_tagger(source) else None
    if isinstance(source, Tagger):
        return source
    return source.as_annotator() if isinstance(source, Model) else None


def _labels(proposals: dict[str, Proposal]) -> Labels:
    return {name: [fill.annotation for fill in each.fills] for name, each in proposals.items()}


def _outside(source: Any) -> Outside:
    from pandas import DataFrame

    outside = Outside(str(source) if isinstance(source, str | PathLike) else None)
    path = Path(outside.place or "")
    if path.suffix.lower() in (".db", ".pl") or is_table_of_extractions(path):
        source = read_extractions(source)
    if isinstance(source, DataFrame):
        for row in as_rows(source):
            outside.by_id[row.document].append(Annotation(row.start, row.end, row.slot))
            if row.rule == TRAINING_TEXT_RULE:
                outside.trained_on.add(row.document)
    else:
        for document in read_documents(source):
            outside.by_id[document.id] += document.annotations
            outside.texts[document.id] = document.text
    return outside


def annotated_facts(
    knowledge: Knowledge, documents: Sequence[Document], labels: Labels, rules: RuleBase | None
) -> Facts:
    """The facts of documents, with the outside annotations and then those that DIAL rules make."""
    facts = Applied(knowledge, documents, labels).facts
    if rules is not None:
        with Matcher(rules, facts) as matcher:
            facts.annotate(list(_annotations(matcher)))
    return facts


def _annotations(matcher: Matcher) -> Iterator[tuple[int, Annotation]]:
    """Each chosen match under its predicate's name, and each fill as `Predicate.slot`."""
    for name in matcher.rules.names:
        for found in matches(matcher, name):
            yield found.document, Annotation(found.start, found.end, name)
            for fill in found.fills if matcher.rules.scope.arities[name] else ():
                yield found.document, Annotation(fill.start, fill.end, f"{name}.{fill.slot}")
