"""Tags as one well-formed document: give each tag a partner, then split the pairs that cross.

An element with no end tag ends with the element around it, or before the next sibling of its own
name. One with no start tag is the mirror image of that. Where linguistic structure crosses the
file's own markup, the linguistic element is the one that is split.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from case_frames.corpus.formats.markup import (
    DECLARATION,
    END_OPTIONAL,
    GUESS_ATTRIBUTE,
    INLINE,
    KNOWN,
    OUTLINE_NAMESPACE,
    PART_ATTRIBUTE,
    ROOT,
    SLOT_ATTRIBUTE,
    VOID,
    Mark,
    check_depth,
    left_open,
    marked_up,
    opening_and_closing,
    start_tag,
)
from case_frames.documents import Attributes, Element
from case_frames.repair.tags import Fault, Markup, Tag, element_name, legal_attributes
from case_frames.semantics.nesting import MAX_GROWTH, Extent, Piece, nested
from prolog.errors import SortalError

_BLOCKS = (KNOWN - INLINE) | END_OPTIONAL

_SPARE = 1_000_000  # Characters of repeated tags, beyond `MAX_GROWTH` times those of the originals.


def pair(markup: Markup) -> None:
    """Give every start and end tag a partner. The pairs may still cross."""
    is_html = markup.format == "html"
    tags = list(_with_implied_ends(markup)) if is_html else markup.tags
    _match(tags, markup.faults)
    if is_html:  # As in a browser, an end tag with no start encloses nothing.
        for tag in tags:
            if tag.kind == "end" and tag.partner is None:
                markup.faults.append(Fault(tag.line, "missing start tag", f"</{tag.name}> is gone"))
        tags = [tag for tag in tags if tag.kind != "end" or tag.partner]
    last = len(markup.text.rstrip())
    tags = _supplied(tags, "end", max(last, tags[-1].offset if tags else 0), markup.faults)
    first = len(markup.text) - len(markup.text.lstrip())
    edge = min(first, tags[0].offset if tags else 0)
    markup.tags = _supplied(reversed(tags), "start", edge, markup.faults)[::-1]


def _match(tags: Iterable[Tag], faults: list[Fault]) -> None:
    """An end tag belongs to the latest open tag of its name, in any letter case."""
    opened = defaultdict[str, list[Tag]](list)
    for tag in tags:
        if tag.kind == "start":
            opened[tag.name.lower()].append(tag)
        elif tag.kind == "end" and opened[tag.name.lower()]:
            start = opened[tag.name.lower()].pop()
            tag.partner, start.partner = start, tag
            if start.name != tag.name:
                faults.append(Fault(tag.line, "bad name", f"</{tag.name}> is now </{start.name}>"))


def _supplied(
    tags: Iterable[Tag], missing: Literal["start", "end"], edge: int, faults: list[Fault]
) -> list[Tag]:
    """The tags with the missing ones inserted. To insert start tags, give them in reverse."""
    done: list[Tag] = []
    place: dict[Tag, int] = {}  # Of each tag that is open.
    paired: list[Tag] = []
    lone: list[Tag] = []
    named = defaultdict[str, list[Tag]](list)

    def close_from(first: int, offset: int) -> None:
        while lone and place[lone[-1]] >= first:
            tag = named[lone.pop().name.lower()].pop()
            done.append(_guess(tag, Tag(missing, tag.name, offset, tag.line), faults))

    for tag in tags:
        if tag.kind == missing and tag.partner:
            close_from(place.pop(tag.partner), tag.offset)
        elif tag.kind in ("start", "end") and tag.kind != missing:
            while paired and paired[-1] not in place:
                paired.pop()
            for twin in named[tag.name.lower()][-1:]:
                if twin.offset != tag.offset and not (paired and place[paired[-1]] > place[twin]):
                    close_from(place[twin], tag.offset)
            place[tag] = len(done)
            (paired if tag.partner else lone).append(tag)
            if not tag.partner:
                named[tag.name.lower()].append(tag)
        done.append(tag)
    close_from(0, edge)
    return done


def _guess(tag: Tag, supplied: Tag, faults: list[Fault]) -> Tag:
    tag.partner, supplied.partner = supplied, tag
    start, shown = (tag, tag.name) if tag.kind == "start" else (supplied, f"/{tag.name}")
    start.attributes += ((GUESS_ATTRIBUTE, supplied.kind),)
    detail = f"the {supplied.kind} of <{shown}> is a guess"
    faults.append(Fault(tag.line, f"missing {supplied.kind} tag", detail))
    return supplied


def _with_implied_ends(markup: Markup) -> Iterator[Tag]:
    """HTML's own rules end a paragraph, an item or a cell. Those ends are not guesses."""
    opened: list[tuple[str, Tag]] = []
    inside: Counter[str] = Counter()
    for tag in markup.tags:
        if tag.kind == "end" and tag.name in VOID:
            continue
        kept = len(opened)
        if tag.kind == "end" and inside[tag.name]:
            kept = next(n for n in reversed(range(kept)) if opened[n][0] == tag.name)
        elif tag.kind in ("start", "empty"):
            kept = left_open(opened, tag.name)
        while len(opened) > kept:
            name, start = opened.pop()
            inside[name] -= 1
            if name in END_OPTIONAL and (tag.kind, tag.name) != ("end", name):
                markup.faults.append(Fault(start.line, "implied end tag", f"</{name}> is added"))
                yield Tag("end", name, tag.offset, tag.line)
        if tag.kind == "start" and tag.name in _BLOCKS:
            opened.append((tag.name, tag))
            inside[tag.name] += 1
            check_depth(len(opened), tag.line)
        yield tag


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
    # A position counts tags as well as characters, so an element without text has an extent.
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
    """Each element lies inside the tags at its edges, except those of smaller elements in it."""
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
    """Drop the pieces that splitting left empty. Each element of the markup keeps at least one."""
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
        check_depth(depths[number], spans[piece.span].line or None)
    sizes = [len(tag.name) + sum(len(a) + len(b) for a, b in tag.attributes) for tag in spans]
    written = sum(size * counts[span] for span, size in enumerate(sizes))
    if written > MAX_GROWTH * sum(sizes) + _SPARE:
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
    doctype = markup.doctype or ("<!DOCTYPE html>" if markup.format == "html" else "")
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
