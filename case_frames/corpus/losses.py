"""What a conversion loses: what a reader passes over, and what is not read back as written."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from case_frames.corpus.inline_tags import tag_name
from case_frames.documents import Annotation, Document, Relation
from prolog.errors import Place


class Loss(NamedTuple):
    document: str
    kind: str
    detail: str


_Placing = Callable[[Annotation], tuple[int, int]]
_UNREAD: ContextVar[set[Loss]] = ContextVar("unread")


def unread(file: Place, what: str) -> None:
    """Record that a file holds something which no document does, and which needs no warning."""
    if (found := _UNREAD.get(None)) is not None:
        found.add(Loss(str(file), "unread", what))


@contextmanager
def collecting_unread() -> Iterator[set[Loss]]:
    token = _UNREAD.set(set())
    try:
        yield _UNREAD.get()
    finally:
        _UNREAD.reset(token)


def losses(before: Document, after: Document) -> Iterator[Loss]:
    return (Loss(before.id, *loss) for loss in _differences(before, after))


def _differences(before: Document, after: Document) -> Iterator[tuple[str, str]]:
    if "".join(before.text.split()) != "".join(after.text.split()):
        yield "text", "some characters changed"
    elif before.text != after.text:
        yield "spacing", "white space changed"
    old, new = _placing(before), _placing(after)
    yield from _annotations(before, after, old, new)
    kept = Counter(_outline(relation, new) for relation in after.relations)
    for relation in before.relations:
        kept[outline := _outline(relation, old)] -= 1
        if kept[outline] < 0:
            yield "relation", f"{relation.name} is lost or changed"
    if before.elements and before.elements != after.elements:
        yield "structure", f"{len(before.elements)} elements are lost or changed"
    for slot, text in before.unaligned:
        fate = "kept as a value" if (slot, text) in after.unaligned else "lost"
        yield "unaligned", f"{slot} {text!r:.80} has no place in the text, and is {fate}"


def _placing(document: Document) -> _Placing:
    """Places that white space has no effect on: counts of the other characters before them."""
    solid = [at for at, character in enumerate(document.text) if not character.isspace()]
    return lambda a: (bisect_left(solid, a.start), bisect_left(solid, a.end))


def _annotations(
    before: Document, after: Document, old: _Placing, new: _Placing
) -> Iterator[tuple[str, str]]:
    def shown(a: Annotation, document: Document) -> str:
        return f"{a.slot} {document.text[a.start : a.end]!r:.80} at {a.start}-{a.end}"

    def loosely(a: Annotation, placing: _Placing) -> object:
        return placing(a), tag_name(a.slot)

    exact = {(new(a), a.slot, len(a.parts), a.attributes) for a in after.annotations}
    near = {loosely(a, new): a for a in after.annotations}
    for a in before.annotations:
        if (old(a), a.slot, len(a.parts), a.attributes) in exact:
            continue
        if (found := near.get(loosely(a, old))) is None:
            yield "annotation", f"{shown(a, before)} is lost"
            continue
        if found.slot != a.slot:
            yield "slot name", f"{shown(a, before)} is now {found.slot}"
        if len(found.parts) != len(a.parts):
            yield "gap", f"{shown(a, before)} now includes the text between its parts"
        if found.attributes != a.attributes:
            yield "attributes", f"{shown(a, before)} loses {', '.join(dict(a.attributes))}"
    known = {loosely(a, old) for a in before.annotations}
    for a in after.annotations:
        if loosely(a, new) not in known:
            yield "added", f"{shown(a, after)} is read as an annotation too"


def _outline(relation: Relation, placing: _Placing) -> object:
    arguments = (
        (each.role, tuple(sorted(map(placing, each.mentions))), each.unaligned)
        for each in relation.arguments
    )
    return relation.name, relation.attributes, tuple(sorted(arguments))
