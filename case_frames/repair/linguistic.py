"""A document's layout and linguistic structure, as elements to merge into its markup.

The result is the single annotated XML document of Siniakov's fact extraction.
"""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from case_frames.analysis import analyse
from case_frames.corpus.formats.markup import HIDDEN, OUTLINE_PREFIX
from case_frames.corpus.reading import File, Reading
from case_frames.corpus.registry import FORMATS
from case_frames.documents import Attributes, Element
from case_frames.outline import Node, structure
from case_frames.repair.tags import Markup
from case_frames.semantics.structures import Analysis
from prolog.errors import SortalError, SortalWarning
from prolog.progress import listening

_NON_SPACE = re.compile(r"\S")


def linguistic_elements(markup: Markup, xml: str) -> list[Element]:
    """Analyse `xml` as a document, and map offsets back by counting non-space characters."""
    file = File(Path(), "")
    file.text = xml
    read = FORMATS["html" if markup.format == "html" else "xml"].read
    try:
        with warnings.catch_warnings(action="ignore", category=SortalWarning):
            [document] = read(file, Reading([file]))
    except SortalError as error:
        raise SortalError(error.cause, remedy=error.remedy) from error
    shown = _shown(markup)
    if "".join(shown.split()) != "".join(document.text.split()):
        cause = "it is unclear which of this page's text is hidden"
        raise SortalError(cause, remedy="Close each script, style and template element.")
    with listening(lambda stage, done, total: None):
        [analysis] = analyse([document])
    here, there = (
        [m.start() for m in _NON_SPACE.finditer(text)] for text in (shown, document.text)
    )
    elements = []
    for node, attributes in _described(analysis):
        first, last = bisect_left(there, node.start), bisect_left(there, node.end) - 1
        if first <= last:
            name = OUTLINE_PREFIX + node.kind
            elements.append(Element(name, here[first], here[last] + 1, None, attributes))
    return elements


def _shown(markup: Markup) -> str:
    """The text, with spaces for what a page does not show."""
    pieces, done, hiding = [], 0, 0
    for tag in markup.tags if markup.format == "html" else ():
        if tag.partner and tag.name in HIDDEN:
            pieces.append(" " * (tag.offset - done) if hiding else markup.text[done : tag.offset])
            done, hiding = tag.offset, hiding + (1 if tag.kind == "start" else -1)
    return "".join(pieces) + markup.text[done:]


def _described(analysis: Analysis) -> Iterator[tuple[Node, Attributes]]:
    entities = {(mention.start, mention.end): mention.entity for mention in analysis.mentions}
    for node in structure(analysis):
        attributes = dict(node.attributes)
        if node.kind == "field":
            attributes["label"] = node.name
        elif node.kind == "phrase":
            attributes |= {"kind": node.name, "entity": str(entities[node.start, node.end])}
        elif node.kind == "token" and node.head is not None:
            word = analysis.words[node.head]
            attributes |= {"lemma": word.lemma, "tag": word.tag, "dep": word.dep}
            attributes |= {"type": word.entity} if word.entity else {}
        yield node, tuple(attributes.items())
