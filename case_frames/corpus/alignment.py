"""Placing annotations in a document's text, by their offsets or, without those, by their values.

A document's text is exactly the string that the file gives, and its offsets count code points.
Tools differ in whether a byte order mark counts, whether CRLF is one character or two, and whether
a character outside the basic plane is one or, as in UTF-16, two. One convention holds for a whole
document.
"""

import html
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from case_frames.documents import Annotation, Argument, Attributes, Document, Relation, Value
from case_frames.languages import DEFAULT
from prolog.errors import Place, SortalError, suggestion, warn

_WIDE = re.compile("\r\n|[\U00010000-\U0010ffff]")

DEFAULT_TEMPLATE = "main"


class Standoff(NamedTuple):
    """An annotation as a file states it, before its offsets are checked."""

    slot: str
    parts: Sequence[tuple[int, int]]
    quoted: str | None = None
    line: int | None = None
    attributes: Attributes = ()


def normal_text(raw: str) -> str:
    return raw.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True)
class Counting:
    """One convention for counting offsets in a text, and their conversion to code points."""

    text: str
    pairs: Sequence[int] = ()  # The stated offsets of characters that are counted as two.
    returns: Sequence[int] = ()  # Those of each CRLF that is counted as one.
    origin: int = 0  # Where the stated offset 0 is.

    @classmethod
    def of(cls, text: str, utf16: bool, short_crlf: bool = False, origin: int = 0) -> "Counting":
        pairs: list[int] = []
        returns: list[int] = []
        for found in _WIDE.finditer(text) if utf16 or short_crlf else ():
            stated = found.start() - origin + len(pairs) - len(returns)
            if short_crlf if found[0] == "\r\n" else utf16:
                (returns if found[0] == "\r\n" else pairs).append(stated)
        return cls(text, pairs, returns, origin)

    def offset(self, stated: int) -> int:
        shift = self.origin + bisect_left(self.returns, stated) - bisect_left(self.pairs, stated)
        return max(stated + shift, min(stated, 0))

    def parts(self, stated: Standoff) -> list[tuple[int, int]]:
        return [(self.offset(start), self.offset(end)) for start, end in stated.parts]

    def problem(self, stated: Standoff) -> str | None:
        """Why this annotation does not fit the text at its offsets, or None if it does."""
        parts = self.parts(stated)
        where = ";".join(f"{start}-{end}" for start, end in stated.parts)
        if not all(0 <= start < end <= len(self.text) for start, end in parts):
            return f"{where} is not a span of the text, which has {len(self.text)} characters"
        found = " ".join(self.text[start:end] for start, end in parts)
        if stated.quoted is not None and found.split() != stated.quoted.split():
            return f"the text at {where} is {found!r:.80}, not {stated.quoted!r:.80}"
        return None if found.strip() else f"there is only white space at {where}"

    def misfit(self, stated: Sequence[Standoff]) -> tuple[int, int]:
        """How many annotations do not fit, and how many of their edges are not a word's."""
        parts = [part for each in stated for part in self.parts(each)]
        text = self.text
        cuts = sum(
            text[max(at - 1, 0) : at + 1].isalnum() for p in parts for at in p if at < len(text)
        )
        spaces = sum(text[start:end] != text[start:end].strip() for start, end in parts)
        return sum(bool(self.problem(each)) for each in stated), cuts + spaces


def counting_for(
    text: str, stated: Sequence[Standoff], utf16: Sequence[bool] = (), had_mark: bool = False
) -> Counting:
    """The way of counting that fits the quoted texts best, code points being the first choice.

    For a tool that may count UTF-16 units, `utf16` gives the choices in order, and the edges of
    words decide if nothing is quoted. `had_mark` says that a byte order mark was taken off `text`.
    """
    usual = Counting(text, origin=-had_mark)
    if any(each.quoted is not None and usual.problem(each) for each in stated):
        origins = (-1, 0) if had_mark else (0, 1) if text.startswith("\ufeff") else (0,)
        ways = [Counting.of(text, *way) for way in product((False, True), (False, True), origins)]
        return min(ways, key=lambda way: way.misfit(stated)[0])
    if utf16 and not text.isascii() and all(each.quoted is None for each in stated):
        return min((Counting.of(text, each) for each in utf16), key=lambda way: way.misfit(stated))
    return usual


def placed(counting: Counting, stated: Standoff, file: Place) -> Annotation | Value:
    """The annotation, without white space at its edges; or, with a warning, an unaligned value."""
    if problem := counting.problem(stated):
        warn(f"{problem}, so this {stated.slot} is left unaligned", file, stated.line)
        return Value(stated.slot, stated.quoted or "")
    parts: list[tuple[int, int]] = []
    for start, end in sorted(counting.parts(stated)):
        if parts and start <= parts[-1][1]:
            start, end = parts[-1][0], max(end, parts.pop()[1])
        piece = counting.text[start:end]
        if piece.strip():
            parts.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    gapped = tuple(parts) if len(parts) > 1 else ()
    return Annotation(parts[0][0], parts[-1][1], stated.slot, gapped, stated.attributes)


def argument(role: str, filler: Annotation | Value) -> Argument:
    if isinstance(filler, Annotation):
        return Argument(role, (filler,))
    return Argument(role, unaligned=(filler.text,))


def annotated(
    document: Document, fillers: Sequence[Annotation | Value], relations: Sequence[Relation] = ()
) -> Document:
    """The document with these fillers and relations added."""
    annotations = {*document.annotations, *(f for f in fillers if isinstance(f, Annotation))}
    return replace(
        document,
        annotations=tuple(sorted(annotations)),
        unaligned=(*document.unaligned, *(f for f in fillers if isinstance(f, Value))),
        relations=(*document.relations, *relations),
    )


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
    """Annotate every occurrence of every value, and add a relation for each template."""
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
            spans = places(document, text)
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


def places(document: Document, text: str) -> list[tuple[int, int]]:
    """Whole words as they are spelt; failing that, in any letter case or other encoding."""
    forms = [text, html.unescape(text), normalize("NFC", text), normalize("NFD", text)]
    for wording in dict.fromkeys(forms):
        for flags in (0, re.IGNORECASE):
            if wording.strip() and (spans := DEFAULT.occurrences(document.text, wording, flags)):
                return spans
    return []


def names_of(id: str) -> list[str]:
    """The names by which a table may refer to a document, the most exact first."""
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
