"""Annotations as evidence: those of an outside tagger, and those of written rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from case_frames.documents import Annotation, Document
from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_documents
from ilp.extraction.rows import as_rows
from ilp.extraction.store import read_extractions
from ilp.patterns import Matcher, RuleBase, matches
from prolog.errors import SortalError, warn
from prolog.files import read_text

if TYPE_CHECKING:
    from pandas import DataFrame

Tagged: TypeAlias = "Source | DataFrame"
_STORED_ROW = re.compile(r"\A\s*(?=.*\bslot\b)(?=.*\bconfidence\b)(?=.*\brecord\b)", re.IGNORECASE)


@dataclass
class Outside:
    """What another tagger found: annotated documents in any format, or stored extractions."""

    place: str | None = None
    by_id: dict[str, list[Annotation]] = field(default_factory=lambda: defaultdict(list))
    texts: dict[str, str] = field(default_factory=dict)  # By id, where the source has them.

    def matched(self, documents: Sequence[Document]) -> dict[str, list[Annotation]]:
        """The annotations of each document, which is known by its text, or else by its id."""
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


Labels: TypeAlias = dict[str, list[Annotation]] | None


def outside_labels(source: "Tagged | None", documents: Sequence[Document]) -> Labels:
    from pandas import DataFrame

    if source is None:
        return None
    outside = Outside(str(source) if isinstance(source, str | PathLike) else None)
    if outside.place and _is_stored(Path(outside.place)):
        source = read_extractions(outside.place)
    if isinstance(source, DataFrame):
        for row in as_rows(source):
            outside.by_id[row.document].append(Annotation(row.start, row.end, row.slot))
    else:
        for document in read_documents(source):
            outside.by_id[document.id] += document.annotations
            outside.texts[document.id] = document.text
    return outside.matched(documents)


def _is_stored(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in (".jsonl", ".csv") and path.is_file():
        return not (text := read_text(path)) or bool(_STORED_ROW.match(text))
    return suffix in (".db", ".pl")


def annotated_facts(
    knowledge: Knowledge, documents: Sequence[Document], labels: Labels, rules: RuleBase | None
) -> Facts:
    """The facts of documents, with outside annotations and then those that rules make."""
    facts = knowledge.facts(documents)
    if labels:
        facts.annotate(
            (number, each)
            for number, name in enumerate(facts.names)
            for each in labels.get(name, ())
        )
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
