"""Templates whose values have no offsets, placed in the text of their documents."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from case_frames.corpus.offsets import annotated
from case_frames.documents import Annotation, Argument, Document, Relation, Value
from prolog.errors import SortalError, suggestion, warn

DEFAULT_TEMPLATE = "main"


class Wording(NamedTuple):
    text: str
    start: int | None = None


class Filler(NamedTuple):
    slot: str
    wordings: Sequence[Wording]  # Any one of them is right.


@dataclass(frozen=True)
class Template:
    name: str | None  # None for values that belong to no record.
    fillers: list[Filler]
    file: Path
    line: int


def filled(document: Document, templates: Sequence[Template]) -> Document:
    """The document with every place of every value annotated, and a relation for each template."""
    found: list[Annotation | Value] = []
    relations = []
    for template in templates:
        arguments = tuple(_argument(document, filler, template) for filler in template.fillers)
        for each in arguments:
            found += each.mentions or [Value(each.role, each.unaligned[0])]
        if template.name is not None:
            relations.append(Relation(template.name, arguments))
    return annotated(document, found, relations)


def _argument(document: Document, filler: Filler, template: Template) -> Argument:
    mentions: set[Annotation] = set()
    unaligned = []
    for text, start in filler.wordings:
        if start is None:
            spans = _places(document, text)
            cause = f"{text!r:.80} is not in {document.id}"
        else:
            there = document.text[max(start, 0) : start + len(text)]
            spans = [(start, start + len(text))] if there == text else []
            cause = f"the text at {start} is {there!r:.80}, not {text!r:.80}"
        mentions.update(Annotation(*span, filler.slot) for span in spans)
        if not spans:
            unaligned.append(text)
            warn(f"{cause}, so this {filler.slot} is left unaligned", template.file, template.line)
    return Argument(filler.slot, tuple(sorted(mentions)), tuple(unaligned))


def _places(document: Document, text: str) -> list[tuple[int, int]]:
    """Whole words as they are spelt; failing that, in any letter case or other encoding."""
    forms = [text, html.unescape(text), normalize("NFC", text), normalize("NFD", text)]
    for wording in dict.fromkeys(forms):
        for flags in (0, re.IGNORECASE):
            if wording.strip() and (spans := document.occurrences(wording, flags)):
                return spans
    return []


def names_of(id: str) -> list[str]:
    """What a table may call a document, the most exact first."""
    path = PurePosixPath(id)
    return [id, id.removesuffix(path.suffix), path.name, path.stem]


def with_templates(
    documents: Sequence[Document], named: Sequence[tuple[str, Template]], errors: list[SortalError]
) -> list[Document]:
    """The documents, each filled from the templates that name it."""
    known: dict[tuple[int, str], list[str]] = defaultdict(list)
    for document in documents if named else ():
        for key in enumerate(names_of(document.id)):
            known[key].append(document.id)
    by_id = defaultdict(list)
    absent: dict[Path, list[tuple[str, int]]] = defaultdict(list)
    for name, template in named:
        keys = ((rank, name.replace("\\", "/")) for rank in range(4))
        ids = next((known[key] for key in keys if key in known), [])
        if len(ids) == 1:
            by_id[ids[0]].append(template)
        elif ids:
            cause = f"{name} may be {ids[0]} or {ids[1]}"
            errors.append(SortalError(cause, template.file, template.line, "Give its whole path."))
        else:
            absent[template.file].append((name, template.line))
    for file, rows in absent.items():
        name, line = rows[0]
        cause = f"there is no document {name}, and {len(rows)} such rows are left out"
        remedy = suggestion(name, (document.id for document in documents))
        remedy = remedy or "Give the folder that holds both this file and the documents."
        errors.append(SortalError(cause, file, line, remedy))
    return [filled(d, by_id[d.id]) if d.id in by_id else d for d in documents]


def templates_of(document: Document) -> Iterator[tuple[str | None, list[tuple[str, list[str]]]]]:
    """Each relation's name, and its roles with their wordings; then the values outside any."""

    def wordings(mentions: Sequence[Annotation]) -> list[str]:
        return list(dict.fromkeys(document.text[a.start : a.end] for a in mentions))

    arguments = [each for relation in document.relations for each in relation.arguments]
    for relation in document.relations:
        roles = [(a.role, [*wordings(a.mentions), *a.unaligned]) for a in relation.arguments]
        yield relation.name, [(role, texts) for role, texts in roles if texts]
    linked = {
        mention for each in arguments for mention in each.mentions if mention.slot == each.role
    }
    loose = dict.fromkeys(
        Value(a.slot, document.text[a.start : a.end])
        for a in document.annotations
        if a not in linked
    )
    inside = Counter(Value(a.role, a.unaligned[0]) for a in arguments if a.unaligned)
    if values := [*loose, *(Counter(document.unaligned) - inside).elements()]:
        yield None, [(slot, [text]) for slot, text in values]
