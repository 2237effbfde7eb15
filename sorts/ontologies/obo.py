"""OBO to triples, as the OBO format's own mapping to OWL has it. obonet splits each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import quote

from obonet.read import parse_tag_line

from prolog.errors import SortalError
from prolog.support.files import FilePath
from sorts.ontologies.triples import (
    BLANK,
    OBO,
    OBO_IN_OWL,
    OWL,
    PREFIXES,
    RDF,
    RDFS,
    REPLACED_BY,
    TYPE,
    Document,
    Lines,
    Literal,
    Node,
)

_KINDS = {"Term": "Class", "Typedef": "ObjectProperty", "Instance": "NamedIndividual"}
_LINKS = {
    ("Term", "is_a"): RDFS + "subClassOf",
    ("Term", "equivalent_to"): OWL + "equivalentClass",
    ("Term", "disjoint_from"): OWL + "disjointWith",
    ("Term", "replaced_by"): REPLACED_BY,
    ("Typedef", "is_a"): RDFS + "subPropertyOf",
    ("Typedef", "equivalent_to"): OWL + "equivalentProperty",
    ("Typedef", "inverse_of"): OWL + "inverseOf",
    ("Typedef", "domain"): RDFS + "domain",
    ("Typedef", "range"): RDFS + "range",
    ("Instance", "instance_of"): TYPE,
}
_FLAGS = {
    "is_transitive": "TransitiveProperty",
    "is_symmetric": "SymmetricProperty",
    "is_metadata_tag": "AnnotationProperty",
}
_SCOPES = "exact", "narrow", "broad", "related"
_SYNONYMS = {"synonym", *(f"{scope}_synonym" for scope in _SCOPES)}
_ANNOTATIONS = frozenset(
    {"def", "comment", "xref", "xref_analog", "subset", "namespace", "created_by", "creation_date"}
)
_TAG = re.compile(r"[\w-]+").fullmatch
_STANZA = re.compile(r"\[(\w+)\]\s*(?:!.*)?").fullmatch
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*([\w:]*)')
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}


@dataclass
class _Stanza:
    kind: str  # Empty for the header.
    line: int
    clauses: list[tuple[str, str, int]] = field(default_factory=list)  # Tag, text and line.


def read_obo(text: str, path: FilePath) -> Document:
    return _Reader(text, path, None).document


def _lines(text: str, path: FilePath) -> Lines:
    lines: Lines = {}
    _Reader(text, path, lines)
    return lines


def _stanzas(text: str, path: FilePath) -> Iterator[_Stanza]:
    stanza, continued = _Stanza("", 1), ""
    for number, line in enumerate(text.split("\n"), 1):
        line, continued = continued + line.strip(), ""
        tag, colon, _ = line.partition(":")
        if not line or line[0] == "!":
            continue
        if line[-1] == "\\" and not line.endswith("\\\\"):
            continued = line[:-1]
        elif colon and _TAG(tag := tag.rstrip()):
            stanza.clauses.append((tag, line, number))
        elif found := _STANZA(line):
            yield stanza
            stanza = _Stanza(found[1].capitalize(), number)
        else:
            remedy = "A line is `tag: value`, or starts a stanza, such as [Term]."
            raise SortalError(f"this is not OBO: {line[:40]!r}", path, number, remedy)
    yield stanza


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text)


class _Reader:
    def __init__(self, text: str, path: FilePath, lines: Lines | None) -> None:
        self.document = Document(path, partial(_lines, text, path))
        self._path, self._lines, self._line = path, lines, 1
        self._blanks = (f"{BLANK}{id(self.document)}:{number}" for number in count())
        self._spaces = {prefix: namespace for namespace, prefix in PREFIXES.items()}
        self._ontology = quote(Path(path).stem, errors="replace")
        self._iris: dict[str, str] = {}
        for stanza in _stanzas(text, path):
            if not stanza.kind:
                self._read_header(stanza)
            elif stanza.kind in _KINDS:
                self._read_stanza(stanza)
            else:
                self.document.left_out[f"[{stanza.kind}] stanza"] += 1

    def _read_header(self, header: _Stanza) -> None:
        for tag, clause, self._line in header.clauses:
            if tag == "ontology":
                self._ontology = quote(self._value(clause).removesuffix(".obo"), safe="/:")
            elif tag == "idspace":
                prefix, namespace = self._words(clause, 2)[:2]
                self._spaces[prefix] = namespace
            elif tag == "import":
                self._add(OBO, OWL + "imports", self._value(clause))
            elif tag in ("id", "is_a"):
                raise self._error(f"this {tag} is in no stanza", "Put [Term] above it.")
            elif tag == "owl-axioms" or tag.startswith("treat-xrefs"):
                self.document.left_out[f"{tag} header"] += 1

    def _read_stanza(self, stanza: _Stanza) -> None:
        ids = [(clause, line) for tag, clause, line in stanza.clauses if tag == "id"]
        self._line = ids[-1][1] if ids else stanza.line
        if len(ids) != 1:
            cause = f"this stanza has {'a second' if ids else 'no'} id"
            raise self._error(cause, f"Each starts with [{stanza.kind}] and has one `id:` line.")
        subject = self._link(ids[0][0])
        if self._lines is not None:
            self._lines.setdefault(subject, self._line)
        self._add(subject, TYPE, OWL + _KINDS[stanza.kind])
        operands: dict[str, list[str]] = {}
        for tag, clause, self._line in stanza.clauses:
            if stanza.kind == "Term" and tag in ("intersection_of", "union_of"):
                operands.setdefault(tag, []).append(self._operand(subject, clause))
            elif tag != "id":
                self._read_clause(stanza.kind, subject, tag, clause)
        for tag, nodes in operands.items():
            self._add(subject, OWL + tag.replace("_of", "Of"), self._list(nodes))

    def _read_clause(self, kind: str, subject: str, tag: str, clause: str) -> None:
        if tag in _ANNOTATIONS:
            self.document.left_out["annotation"] += 1
        elif tag == "name":
            self._add(
                subject, RDFS + "label", Literal(_unescaped(parse_tag_line(clause).value or ""))
            )
        elif predicate := _LINKS.get((kind, tag)):
            self._add(subject, predicate, self._link(clause))
        elif tag in _SYNONYMS:
            text, scope = self._quoted(clause)
            scope = scope.lower() if tag == "synonym" else tag.removesuffix("_synonym")
            scope = scope if scope in _SCOPES else "related"
            self._add(subject, f"{OBO_IN_OWL}has{scope.capitalize()}Synonym", Literal(text))
        elif tag == "alt_id" and kind == "Term":
            self._add(subject, OBO_IN_OWL + "hasAlternativeId", self._link(clause))
        elif tag in ("relationship", "property_value") and kind == "Instance":
            name, value = self._words(clause, 2)[:2]
            if value.startswith('"'):
                text, datatype = self._quoted(clause)
                literal = Literal(text, "", datatype and self._iri(datatype))
                self._add(subject, self._iri(name), literal)
            else:
                self._add(subject, self._iri(name), self._iri(value))
        elif tag.startswith("is_") and self._value(clause).lower() == "false":
            return
        elif tag == "is_obsolete":
            self._add(subject, OWL + "deprecated", Literal(self._value(clause)))
        elif tag in _FLAGS:
            self._add(subject, TYPE, OWL + _FLAGS[tag])
        else:
            is_note = tag in ("property_value", "consider", "replaced_by", "alt_id")
            self.document.left_out["annotation" if is_note else tag] += 1

    def _operand(self, subject: str, clause: str) -> str:
        """A class, or `RELATION CLASS`, which is an existential restriction."""
        *relation, name = self._words(clause, 1)
        if not relation:
            self._note_line(subject, self._iri(name))
            return self._iri(name)
        self._add(restriction := next(self._blanks), OWL + "someValuesFrom", self._iri(name))
        return restriction

    def _list(self, nodes: list[str]) -> str:
        rest = RDF + "nil"
        for node in reversed(nodes):
            self._add(cell := next(self._blanks), RDF + "first", node)
            self._add(cell, RDF + "rest", rest)
            rest = cell
        return rest

    def _add(self, subject: str, predicate: str, node: Node) -> None:
        self.document.pairs[predicate].append((subject, node))
        self._note_line(subject, node)

    def _note_line(self, subject: str, node: Node) -> None:
        if self._lines is not None and isinstance(node, str):
            self._lines.setdefault((subject, node), self._line)

    def _value(self, clause: str) -> str:
        value = parse_tag_line(clause).value
        if not value or value.startswith("!"):
            raise self._error(f"{clause.partition(':')[0]} has no value", "Fill it in.")
        return value

    def _words(self, clause: str, fewest: int) -> list[str]:
        if len(words := self._value(clause).split()) < fewest:
            raise self._error(f"{clause[:40]!r} needs {fewest} values", "Fill it in.")
        return words

    def _link(self, clause: str) -> str:
        value = self._value(clause)
        if "!" in value:  # obonet wants a space before a comment.
            value = re.split(r"(?<!\\)!", value)[0].rstrip()
        if " " in value.replace("\\ ", ""):
            remedy = "Give one id on each line, with `!` before any comment."
            raise self._error(f"{value[:40]!r} is not an id", remedy)
        return self._iri(value)

    def _quoted(self, clause: str) -> tuple[str, str]:
        """The quoted text, and the word after it."""
        if not (found := _QUOTED.search(clause)):
            raise self._error("this text is not in quotes", 'Write: synonym: "text" EXACT []')
        return _unescaped(found[1]), found[2]

    def _iri(self, name: str) -> str:
        if name not in self._iris:
            prefix, colon, local = _unescaped(name).partition(":")
            if not colon:
                iri = f"{OBO}{self._ontology}#{prefix}"
            elif prefix in self._spaces:
                iri = self._spaces[prefix] + local
            else:
                iri = name if local.startswith("//") else f"{OBO}{prefix}_{local}"
            self._iris[name] = iri.replace(" ", "%20")
        return self._iris[name]

    def _error(self, cause: str, remedy: str) -> SortalError:
        return SortalError(cause, self._path, self._line, remedy)
