"""An RDF or OBO file in whichever syntax it has, and the local files that it imports."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from prolog.errors import SortalError
from prolog.support.files import FilePath, note_read, read_bytes, text_of, with_newlines
from sorts.cache import exists
from sorts.ontologies.ontology import MISSING, ONTOLOGY_SUFFIXES
from sorts.ontologies.triples import OWL, TYPE, Document

SUFFIXES = *ONTOLOGY_SUFFIXES, ".xml"
CATALOG = "catalog-v001.xml"

_COMMENTS = r"(?:\s|[#!].*)*+"
_UNREAD_SYNTAXES = {
    r"(?:Prefix|Ontology)\s*\(": "OWL functional syntax",
    r"(?:Prefix|Ontology|Class|ObjectProperty):\s(?![^.]*\s(?:a|rdf:type)\s)": "Manchester syntax",
    r'(?:\[\s*)?\{\s*"': "JSON (JSON-LD or OBO Graphs)",
}
_XML = re.compile(r"\s*<(?:[?!]|[\w.:-]+\s[^>]*=)")
_OBO = re.compile(_COMMENTS + r"(?:format-version:|\[(?:Term|Typedef)\])")
_ENCODING = re.compile(rb"\s*<\?xml[^>]*encoding=[\"']([\w.-]+)")


def read_documents(paths: Iterable[FilePath]) -> tuple[list[Document], Counter[str]]:
    """These files and all that they import, each once, and the imports that were not found."""
    pending, seen, documents, missing = list(paths), set(), [], set()
    for path in pending:
        if os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        documents.append(document := _read(path))
        catalogs = [Path(each).parent / CATALOG for each in (path, pending[0])]
        imports = document.pairs.pop(OWL + "imports", [])
        for iri in sorted({node if isinstance(node, str) else node.text for _, node in imports}):
            found = next(filter(exists, _candidates(iri, Path(path), catalogs)), None)
            if found:
                pending.append(found)
            else:
                missing.add(iri)
    missing -= {iri for document in documents for iri in _ontology_iris(document)}
    return documents, Counter(MISSING + iri for iri in sorted(missing))


def _read(path: FilePath) -> Document:
    text = _text(path)
    if _OBO.match(text) or (Path(path).suffix.lower() == ".obo" and not _XML.match(text)):
        from sorts.ontologies.obo import read_obo

        return read_obo(text, path)
    from sorts.ontologies import rdf

    if re.match(r"\s*<(?:!doctype\s+)?html", text, re.IGNORECASE):
        raise SortalError("this is a web page", path, 1, "Download the raw file of the ontology.")
    if _XML.match(text) or Path(path).suffix.lower() == ".xml":
        return rdf.read_rdf_xml(text, path)
    for start, syntax in _UNREAD_SYNTAXES.items():
        if found := re.match(_COMMENTS + f"({start})", text):
            line = text.count("\n", 0, found.start(1)) + 1
            cause = f"this is {syntax}, which Sortal does not read"
            raise SortalError(cause, path, line, rdf.CONVERT)
    return rdf.read_turtle(text, path)


def _text(path: FilePath) -> str:
    data = read_bytes(path)
    note_read(path)
    declared = found[1].decode().lower() if (found := _ENCODING.match(data)) else None
    text = text_of(data, path, None if declared == "utf-8" else declared)
    return with_newlines(text.removeprefix("\ufeff"))


def _ontology_iris(document: Document) -> Iterator[object]:
    yield from (iri for iri, kind in document.pairs.get(TYPE, ()) if kind == OWL + "Ontology")
    yield from (version for _, version in document.pairs.get(OWL + "versionIRI", ()))


def _candidates(iri: str, importer: Path, catalogs: list[Path]) -> Iterator[Path]:
    """Where an import may be: where a catalog says, or beside its importer."""
    for catalog in filter(exists, dict.fromkeys(catalogs)):
        if local := _catalog(catalog).get(iri.rstrip("/#")):
            yield catalog.parent / local
    steps = unquote(iri).rstrip("/#").replace("\\", "/").split("/")
    relative = iri.startswith("file:///") or ":" not in iri
    if relative and ".." not in steps:
        yield importer.parent.joinpath(*(step for step in steps if step != "file:"))
    beside = [importer.parent / steps[-1]]
    stem = steps[-1].removesuffix(beside[0].suffix) if beside[0].suffix in SUFFIXES else steps[-1]
    beside += (importer.parent / (stem + suffix) for suffix in SUFFIXES)
    # Another ontology's file may have the importer's own name, or that of a converted copy.
    if stem != importer.stem:
        yield from (path for path in beside if path.suffix.lower() in SUFFIXES)


def _catalog(path: Path) -> dict[str, str]:
    """The local file of each IRI, from an XML catalog such as Protégé writes."""
    from xml.etree import ElementTree

    from sorts.ontologies.rdf import checked_xml

    root = ElementTree.fromstring(checked_xml(_text(path), path))
    entries = ((each.get("name"), each.get("uri")) for each in root.iterfind(".//{*}uri"))
    return {
        name.rstrip("/#"): unquote(re.sub(r"^file:(//(?=/))?", "", uri))
        for name, uri in entries
        if name and uri and not re.match(r"(?!file:)\w\w+:", uri)
    }
