"""RDF triples as plain Python values. Every RDF syntax, and OBO too, is read into these.

A node is its IRI, or starts with `_:` if it is blank.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from prolog.support.files import FilePath

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
SWRL = "http://www.w3.org/2003/11/swrl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
OBO = "http://purl.obolibrary.org/obo/"
PREFIXES = {
    RDF: "rdf",
    RDFS: "rdfs",
    OWL: "owl",
    XSD: "xsd",
    SKOS: "skos",
    SKOS_XL: "skosxl",
    SWRL: "swrl",
    OBO_IN_OWL: "oboInOwl",
}
VOCABULARIES = tuple(PREFIXES)  # Their terms are never sorts, members or predicates.
TYPE = RDF + "type"
REPLACED_BY = OBO + "IAO_0100001"
BLANK = "_:"

# Sortal's own terms, with which the Turtle that it writes reads back to the same hierarchy.
SORTAL = "urn:sortal:"
NAME = SORTAL + "name"
CANONICAL = SORTAL + "canonical"  # Of equivalent classes, the one whose name answers use.
STATEMENT = SORTAL + "statement"  # A statement of the `.sorts` language that OWL has no form for.


class Literal(NamedTuple):
    text: str
    language: str = ""
    datatype: str = ""


Node: TypeAlias = str | Literal
Pairs: TypeAlias = list[tuple[str, Node]]
# The line where a subject is described, and the line where its description names another node.
Lines: TypeAlias = dict[str | tuple[str, str], int]


@dataclass
class Document:
    """The triples of one file, as subjects and objects by predicate."""

    file: FilePath
    find_lines: Callable[[], Lines]
    pairs: defaultdict[str, Pairs] = field(default_factory=lambda: defaultdict(list))
    left_out: Counter[str] = field(default_factory=Counter)

    @cached_property
    def lines(self) -> Lines:
        return self.find_lines()


class Triples:
    """The triples of several files. What nobody takes from it is what was left out."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = list(documents)
        self.origin: dict[str, int] = {}
        """For each subject, the number of the first file that describes it."""
        merged: defaultdict[str, Pairs] = defaultdict(list)
        for number, document in reversed(list(enumerate(self.documents))):
            for predicate, pairs in document.pairs.items():
                merged[predicate] += pairs
                self.origin.update((subject, number) for subject, _ in pairs)
        self.pairs = {predicate: list(dict.fromkeys(each)) for predicate, each in merged.items()}
        self._first = dict(self.take(RDF + "first"))
        self._rest = dict(self.links(RDF + "rest"))

    def take(self, *predicates: str) -> Pairs:
        return [pair for predicate in predicates for pair in self.pairs.pop(predicate, ())]

    def links(self, *predicates: str) -> list[tuple[str, str]]:
        """Take the triples whose objects are no literals, and leave any others."""
        links = []
        for predicate in predicates:
            pairs = self.take(predicate)
            found = [(subject, node) for subject, node in pairs if isinstance(node, str)]
            if len(found) < len(pairs):
                self.pairs[predicate] = [pair for pair in pairs if not isinstance(pair[1], str)]
            links += found
        return links

    def is_list(self, node: Node) -> bool:
        return node in self._first or node == RDF + "nil"

    def items(self, cell: str) -> Iterator[Node]:
        """The items of an RDF list, as far as it is well formed."""
        seen = set()
        while cell in self._first and cell not in seen:
            seen.add(cell)
            yield self._first[cell]
            cell = self._rest.get(cell, "")

    def place(self, subject: str, *others: str) -> tuple[FilePath, int | None]:
        """Where the subject is said to have to do with one of the others, or else is described."""
        keys: list[str | tuple[str, str]]
        keys = [key for other in others for key in ((subject, other), (other, subject))]
        for key in [*keys, subject, *others]:
            for document in self.documents:
                if key in document.lines:
                    return document.file, document.lines[key]
        return self.documents[self.origin.get(subject, 0)].file, None


def short(iri: str) -> str:
    """`owl:hasKey`, for a term of one of the vocabularies."""
    namespace, _, local = iri.partition("#")
    return f"{PREFIXES[namespace + '#']}:{local}"
