"""Paired tags as one well-formed document.

Here a position counts both characters and tags, so that elements without text have an extent and
an order. Linguistic structure is weaker than markup: where they cross, it is the one to be split.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from case_frames.corpus.formats.xml_trees import DECLARATION, ROOT
from case_frames.corpus.markup import (
    MAX_DEPTH,
    OUTLINE_NAMESPACE,
    PART_ATTRIBUTE,
    SLOT_ATTRIBUTE,
    Mark,
    marked_up,
    opening_and_closing,
    start_tag,
)
from case_frames.documents import Attributes, Element
from case_frames.repair.names import element_name, legal_attributes
from case_frames.repair.pairs import too_deep
from case_frames.repair.tags import Fault, Markup, Tag
from case_frames.semantics.nesting import MAX_GROWTH, Extent, Piece, nested
from prolog.errors import SortalError

_SPARE = 1_000_000  # Characters of repeated tags, beyond `MAX_GROWTH` times those of the originals.


def make_legal(markup: Markup, slots: Collection[str]) -> None:
    """Give the tags names that XML allows, and mark those of slots."""
    for tag in markup.tags:
        if tag.kind in ("start", "empty"):

            def report(fault: str, detail: str, line: int = tag.line) -> None:
                markup.faults.append(Fault(line, fault, detail))

            if tag.name in slots and SLOT_ATTRIBUTE not in dict(tag.attributes):
                tag.attributes = ((SLOT_ATTRIBUTE, tag.name), *tag.attributes)
            tag.attributes = legal_attributes(tag.attributes, report)
            if (name := element_name(tag.name)) != tag.name:
                report("bad name", f"{tag.name} is now {name}")
                tag.name = name


def as_xml(markup: Markup, extra: Sequence[Element] = ()) -> tuple[str, list[Fault]]:
    """The document, with `extra` elements over its text, and the faults that this step repaired."""
    tags = [tag for tag in markup.tags if tag.kind != "end"]
    places = {tag: tag.offset + number for number, tag in enumerate(markup.tags)}
    extents = [(places[tag], places[tag.partner or tag] + 1, 1) for tag in tags]
    pieces = nested([*extents, *_extents(extra, markup.tags)])
    positions = list(places.values())
    for piece in pieces:
        piece.start -= bisect_left(positions, piece.start)
        piece.end -= bisect_left(positions, piece.end)
    pieces = _needed(pieces, tags, markup.text)
    spans = tags + [Tag("start", e.name, e.start, 0, e.attributes) for e in extra]
    counts = Counter(piece.span for piece in pieces)
    _check_size(pieces, spans, counts)
    split = {piece.span for piece in pieces if piece.span < len(tags) and counts[piece.span] > 1}
    faults = [
        Fault(tags[n].line, "overlap", f"<{tags[n].name}> is split into {counts[n]} parts")
        for n in sorted(split)
    ]
    parts = list(_parts(pieces, spans, counts))
    return _document(markup, pieces, parts, bool(extra), faults), faults


def _extents(extra: Sequence[Element], tags: Sequence[Tag]) -> Iterator[Extent]:
    """Each lies inside the tags at its edges, but for those of the smaller elements in it."""
    offsets = [tag.offset for tag in tags]
    edges = defaultdict[tuple[str, int], list[tuple[int, int]]](list)
    for number, tag in enumerate(tags):
        if tag.partner and tag.partner.offset != tag.offset:
            edges[tag.kind, tag.offset].append((number, tag.partner.offset))
    for e in extra:
        before = (n for n, end in edges.get(("start", e.start), ()) if end < e.end)
        after = (n + 1 for n, start in edges.get(("end", e.end), ()) if start > e.start)
        first = min(before, default=bisect_right(offsets, e.start))
        yield e.start + first, e.end + max(after, default=bisect_left(offsets, e.end)), 0


def _needed(pieces: list[Piece], tags: Sequence[Tag], text: str) -> list[Piece]:
    """Without what splitting left empty. Every element of the markup keeps at least one piece."""
    firsts = {piece.span: number for number, piece in reversed(list(enumerate(pieces)))}
    needed: set[int | None] = set()
    for number, piece in reversed(list(enumerate(pieces))):
        if piece.span < len(tags):
            tag = tags[piece.span]
            is_textless = tag.offset == (tag.partner or tag).offset
            stays = piece.start < piece.end or (is_textless and firsts[piece.span] == number)
        else:
            stays = bool(text[piece.start : piece.end].strip())
        if stays or number in needed:
            needed |= {number, piece.parent}
    kept = [number for number in range(len(pieces)) if number in needed]
    renumbered: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    return [replace(pieces[old], parent=renumbered.get(pieces[old].parent)) for old in kept]


def _check_size(pieces: Sequence[Piece], spans: Sequence[Tag], counts: Counter[int]) -> None:
    depths: dict[int | None, int] = {None: 0}
    for number, piece in enumerate(pieces):
        depths[number] = depths[piece.parent] + 1
        if depths[number] > MAX_DEPTH:
            raise too_deep(spans[piece.span].line or None)
    sizes = [len(tag.name) + sum(len(a) + len(b) for a, b in tag.attributes) for tag in spans]
    if (
        sum(size * counts[span] for span, size in enumerate(sizes))
        > MAX_GROWTH * sum(sizes) + _SPARE
    ):
        cause = f"so many elements overlap that their tags would grow over {MAX_GROWTH} times"
        raise SortalError(cause, remedy="Remove some of their tags.")


def _parts(pieces: Sequence[Piece], spans: Sequence[Tag], counts: Counter[int]) -> Iterator[Tag]:
    """The tag of each piece. Only the first part of an element has its id."""
    seen: Counter[int] = Counter()
    for piece in pieces:
        tag, count = spans[piece.span], counts[piece.span]
        seen[piece.span] += 1
        if count > 1:
            attributes, number = dict(tag.attributes), seen[piece.span]
            was = attributes.get(PART_ATTRIBUTE)
            opens = number == 1 and was not in ("middle", "last")
            closes = number == count and was not in ("first", "middle")
            attributes[PART_ATTRIBUTE] = "first" if opens else "last" if closes else "middle"
            kept = (a for a in attributes.items() if number == 1 or a[0] not in ("id", "xml:id"))
            tag = replace(tag, attributes=tuple(kept))
        yield tag


def _document(
    markup: Markup, pieces: list[Piece], parts: list[Tag], has_outline: bool, faults: list[Fault]
) -> str:
    root = _root(markup, pieces, parts)
    given = () if root is None else parts[root].attributes
    declared = _namespaces(parts, given, has_outline, faults)
    if root is not None:
        parts[root] = replace(parts[root], attributes=declared)
    body = marked_up(markup.text, _marks(pieces, parts)).replace("\r", "&#13;")
    doctype = markup.doctype or "<!DOCTYPE html>" * (markup.format == "html")
    prologue = "".join(f"{line}\n" for line in (DECLARATION, doctype) if line)
    if root is not None:
        return prologue + body.strip("\n") + "\n"
    if markup.format == "inline":
        name, declared = ROOT, (("xml:space", "preserve"), *declared)
    else:
        name = "html" if markup.format == "html" else "document"
        faults.append(Fault(1, "no single root", f"everything is now inside <{name}>"))
    return f"{prologue}{start_tag(name, declared)}{body}</{name}>\n"


def _root(markup: Markup, pieces: Sequence[Piece], parts: Sequence[Tag]) -> int | None:
    """The piece that holds all the others and all the text, if there is one."""
    tops = [n for n, piece in enumerate(pieces) if piece.parent is None and parts[n].kind != "note"]
    if markup.format == "inline" or len(tops) != 1 or not parts[tops[0]].line:
        return None
    [root] = tops
    outside = markup.text[: pieces[root].start] + markup.text[pieces[root].end :]
    fits = markup.format != "html" or parts[root].name == "html"
    return root if fits and not outside.strip(" \t\n") else None


def _namespaces(
    parts: Sequence[Tag], given: Attributes, has_outline: bool, faults: list[Fault]
) -> Attributes:
    """The root's attributes, with a namespace for every prefix: splitting can change a scope."""
    root = dict(given) | dict([OUTLINE_NAMESPACE] if has_outline else [])
    elsewhere = {name: value for tag in reversed(parts) for name, value in tag.attributes}
    for tag in parts:
        for name in (tag.name, *dict(tag.attributes)) if tag.kind != "note" else ():
            prefix, colon, _ = name.partition(":")
            if colon and prefix not in ("xml", "xmlns") and (key := f"xmlns:{prefix}") not in root:
                root[key] = elsewhere.get(key, f"urn:undeclared:{prefix}")
                if key not in elsewhere:
                    faults.append(Fault(tag.line, "undeclared prefix", f"{prefix}: is declared"))
    return tuple(root.items())


def _marks(pieces: Sequence[Piece], parts: Sequence[Tag]) -> Iterator[Mark]:
    order = opening_and_closing([piece.parent for piece in pieces])
    for rank, (number, opens) in enumerate(order):
        piece, tag = pieces[number], parts[number]
        if not opens:
            written = f"</{tag.name}>" if tag.kind == "start" else ""
        elif tag.kind == "note":
            written = tag.name
        else:
            written = start_tag(tag.name, tag.attributes)
            written = written if tag.kind == "start" else f"{written[:-1]}/>"
        yield Mark(piece.start if opens else piece.end, 0, rank, written)
