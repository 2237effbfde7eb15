"""One tree of a document's markup, its layout and its linguistic structure.

After Siefkes, "An incrementally trainable statistical approach to information extraction". A
document's annotations are never in the tree, so it is safe as evidence for a learner.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from case_frames.documents import Attributes
from case_frames.language import Language
from case_frames.languages import language_of
from case_frames.semantics.nesting import nested
from case_frames.semantics.structures import Analysis

# Where two cross, the weaker is split. No token ever is.
_STRENGTH = {"token": 2, "element": 1}
_PARAGRAPH = re.compile(r"\S++(?:[^\S\n]*+(?:\n[^\S\n]*+)?\S++)*+")


class Node(NamedTuple):
    """`kind` is document, element, paragraph, field, line, label, sentence, phrase or token."""

    kind: str
    name: str  # An element's name, a field's label, a phrase's kind or a token's text; else `kind`.
    start: int
    end: int
    head: int | None = None  # The word that heads a sentence or phrase, or that a token lies in.
    attributes: Attributes = ()
    parent: int | None = None  # An earlier node. Only the document has none.


@dataclass(frozen=True, slots=True)
class Outline:
    nodes: tuple[Node, ...]  # In the order in which they open. Each holds some text.
    children: tuple[list[int], ...]  # Of each node, in order.
    tokens: tuple[int, ...]  # The node of each token, in the order of `Tokens`.

    def ancestors(self, node: int) -> Iterator[int]:
        """From its parent up to the document."""
        while (parent := self.nodes[node].parent) is not None:
            yield parent
            node = parent


def outline(analysis: Analysis, slots: Collection[str] = ()) -> Outline:
    """The tree of a document. Elements that are named like one of `slots` are left out."""
    text, hidden = analysis.document.text, {slot.lower() for slot in slots}
    elements = [
        Node("element", e.name, e.start, e.end, None, e.attributes)
        for e in analysis.document.elements
        if e.start < e.end and e.name.lower() not in hidden
    ]
    found = [*elements, *structure(analysis)]
    nodes = [Node("document", "document", 0, len(text))]
    children: list[list[int]] = [[]]
    numbers: dict[int | None, int] = {None: 0}
    extents = [(node.start, node.end, _STRENGTH.get(node.kind, 0)) for node in found]
    for place, piece in enumerate(nested(extents)):
        if not text[piece.start : piece.end].isspace():
            kind, name, _, _, head, attributes, _ = found[piece.span]
            numbers[place], parent = len(nodes), numbers[piece.parent]
            children[parent].append(len(nodes))
            nodes.append(Node(kind, name, piece.start, piece.end, head, attributes, parent))
            children.append([])
    tokens = tuple(number for number, node in enumerate(nodes) if node.kind == "token")
    return Outline(tuple(nodes), tuple(children), tokens)


def structure(analysis: Analysis) -> list[Node]:
    """All nodes but the markup, not yet nested. If two have one extent, the outer is first."""
    if not analysis.words:
        return []
    text = analysis.document.lined_text
    paragraphs = (Node("paragraph", "paragraph", *m.span()) for m in _PARAGRAPH.finditer(text))
    phrases = (
        Node("phrase", mention.kind, mention.start, mention.end, mention.head, _sort(mention.sorts))
        for mention in analysis.mentions
    )
    return [
        *paragraphs,
        *_lines(text, language_of(analysis.language)),
        *_sentences(analysis),
        *phrases,
        *_tokens(analysis),
    ]


def _sort(sorts: tuple[str, ...]) -> Attributes:
    return (("sort", sorts[0]),) if sorts else ()


def _lines(text: str, language: Language) -> Iterator[Node]:
    """Lines as they were before they were wrapped. One that starts with a label is a field."""
    runs = list(language.passages(text))
    taken = 0
    for number, (start, end, is_label) in enumerate(runs):
        if is_label:
            value = runs[number + 1 : number + 2]
            taken = value[0].end if value and value[0].start == end else end
            yield Node("field", text[start:end].rstrip(" :-–—").lower(), start, taken)
            yield Node("label", "label", start, end)
        elif start >= taken:
            yield Node("line", "line", start, end)


def _sentences(analysis: Analysis) -> Iterator[Node]:
    words = analysis.words
    numbers = [word.sentence for word in words]
    for number in dict.fromkeys(numbers):
        first, after = bisect_left(numbers, number), bisect_right(numbers, number)
        root = next((at for at in range(first, after) if words[at].head == at), first)
        yield Node("sentence", "sentence", words[first].start, words[after - 1].end, root)


def _tokens(analysis: Analysis) -> Iterator[Node]:
    text, starts = analysis.document.text, [word.start for word in analysis.words]
    for start, end in language_of(analysis.language).token_spans(text):
        yield Node("token", text[start:end], start, end, max(bisect_right(starts, start) - 1, 0))
