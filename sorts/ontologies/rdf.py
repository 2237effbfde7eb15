"""RDF/XML, Turtle and N-Triples to triples, by rdflib.

Its Oxigraph plugin parses first, since that is two to three times as fast. rdflib's own parsers
get what the plugin refuses, since they tolerate more, such as a space in an IRI.
"""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.parsers import expat

import rdflib
from rdflib.store import Store

from prolog.errors import SortalError
from prolog.support.files import FilePath
from sorts.ontologies.rdf_lines import turtle_lines, xml_lines
from sorts.ontologies.triples import BLANK, OWL, RDF, Document, Literal, Node

MOST_EXPANSION = 10  # Entities may make a file so many times as long, beyond the first megabyte.
CONVERT = "Save it as RDF/XML or Turtle in Protégé, or with `robot convert`."
_ENTITY = re.compile(r"&([^\s&;#]+);")


def read_turtle(text: str, path: FilePath) -> Document:
    """N-Triples is a part of Turtle."""
    document = Document(path, partial(turtle_lines, text, _base(path)))
    try:
        _parse(text, "ox-turtle", document)
    except SyntaxError as error:
        try:
            _parse(text, "turtle", document)
        except Exception:  # Of many classes, and the plugin's message is the better one.
            cause = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
            raise SortalError(f"this is not Turtle: {cause:.200}", path, error.lineno) from None
    return document


def read_rdf_xml(text: str, path: FilePath) -> Document:
    text = checked_xml(text, path, is_rdf=True)
    document = Document(path, partial(xml_lines, text, _base(path)))
    with suppress(SyntaxError):
        _parse(text, "ox-xml", document)
        return document
    try:
        _parse(text, "xml", document)
    except Exception as error:  # Of many classes.
        place = re.match(r".*?:(\d+):\d+: (.*)", str(error))
        line, cause = (int(place[1]), place[2]) if place else (None, str(error))
        raise SortalError(f"this is not RDF/XML: {cause:.200}", path, line) from None
    return document


def checked_xml(text: str, path: FilePath, is_rdf: bool = False) -> str:
    """Well-formed XML with the same lines, whose prologue declares only harmless entities."""
    data = re.sub(r"\A\s*<\?xml\s[^>]*>", lambda found: _newlines(found[0]), text).encode()
    parser = expat.ParserCreate("utf-8", namespace_separator="")
    entities: dict[str, str] = {}
    root = 0

    def refuse(cause: str, remedy: str) -> None:
        raise SortalError(cause, path, parser.CurrentLineNumber, remedy)

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            refuse(f"the entity {name} is another file, which is never read", "Write it out here.")
        elif not is_parameter:
            entities[name] = value

    def check_expansion() -> None:
        if _expansion(entities, text) > MOST_EXPANSION * len(text) + 1_000_000:
            refuse("these entities expand to too much text", "Write them out, or remove them.")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal root
        root, parser.StartElementHandler = parser.CurrentByteIndex, None
        if not is_rdf or tag == RDF + "RDF" or any(key.startswith(RDF) for key in attributes):
            return
        if tag == OWL + "Ontology":
            refuse("this is OWL/XML, which Sortal does not read", CONVERT)
        refuse("this is XML but not RDF/XML", "The root element of an ontology is rdf:RDF.")

    parser.EntityDeclHandler, parser.EndDoctypeDeclHandler = declare, check_expansion
    parser.StartElementHandler = start
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
        raise SortalError(cause, path, error.lineno) from None
    escapes = str.maketrans({'"': "&#34;", "%": "&#37;", "\n": "&#10;", "<": "&#60;"})
    declared = "".join(f'<!ENTITY {n} "{v.translate(escapes)}">' for n, v in entities.items())
    doctype = f"<!DOCTYPE rdf:RDF [{declared}]>" if entities else ""
    return doctype + _newlines(data[:root].decode()) + data[root:].decode()


def _newlines(text: str) -> str:
    return "\n" * text.count("\n")


def _expansion(entities: dict[str, str], text: str) -> float:
    """The characters that the entities stand for, where they are declared and where used."""
    sizes: dict[str, float] = {}

    def size(name: str, depth: int) -> float:
        if name in entities and name not in sizes:
            if depth > 20:
                return float("inf")
            inner = (size(each, depth + 1) for each in _ENTITY.findall(entities[name]))
            sizes[name] = float("inf")  # If it is met again on the way, it is circular.
            sizes[name] = len(entities[name]) + sum(inner)
        return sizes.get(name, 1)

    uses = Counter(_ENTITY.findall(text))
    return sum(size(name, 0) * (uses[name] + 1) for name in entities)


def _base(path: FilePath) -> str:
    """Without the folder, so that a file's IRIs are the same wherever it is kept."""
    return "file:///" + quote(Path(path).name, errors="replace")


def _parse(text: str, parser: str, document: Document) -> None:
    document.pairs.clear()
    document.left_out.clear()
    with _as_written():
        graph = rdflib.Graph(_Collector(document), bind_namespaces="none")
        graph.parse(data=text.encode(), format=parser, publicID=_base(document.file))


@contextmanager
def _as_written() -> Iterator[None]:
    """Literals keep their text, and rdflib does not complain of those that it cannot convert."""
    log = logging.getLogger("rdflib.term")
    before = rdflib.NORMALIZE_LITERALS, log.disabled
    rdflib.NORMALIZE_LITERALS, log.disabled = False, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        rdflib.NORMALIZE_LITERALS, log.disabled = before


class _Collector(Store):
    """A store that only fills a document. rdflib's own would index every triple three times."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._blank = f"{BLANK}{id(document)}:"  # The same label is another node in another file.

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        self.addN([(*triple, context)])

    def addN(self, quads: Iterable[Any]) -> None:
        pairs, plain = self._document.pairs, self._plain
        for subject, predicate, value, _ in quads:
            left, right = plain(subject), plain(value)
            if isinstance(left, str) and right is not None:
                pairs[str(predicate)].append((left, right))
            else:
                self._document.left_out["statement about a triple or a literal"] += 1

    def _plain(self, term: Any) -> Node | None:
        kind, text = type(term), str(term)
        if not text.isascii():  # Some programs escape a character as two surrogates.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if kind is rdflib.URIRef:
            return text
        if kind is rdflib.Literal:
            return Literal(text, (term.language or "").lower(), str(term.datatype or ""))
        return self._blank + text if kind is rdflib.BNode else None
