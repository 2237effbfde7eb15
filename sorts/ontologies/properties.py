"""Properties: their domains and ranges, their assertions, and the assertions that those entail."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from prolog.errors import SortalError
from prolog.support.grouping import grouped
from sorts.ontologies.classes import TOPS, Classes, is_datatype
from sorts.ontologies.triples import (
    BLANK,
    OWL,
    RDF,
    RDFS,
    VOCABULARIES,
    XSD,
    Literal,
    Node,
    Triples,
)
from sorts.statements import Constant

MOST_ENTAILED = 2_000_000

End: TypeAlias = tuple[str, int]  # A property, with 0 for its subjects or 1 for its objects.
Union: TypeAlias = frozenset[str]  # Of classes and datatypes.
Assertion: TypeAlias = tuple[str, str, Node]  # Property, subject and object.

DECLARATIONS = tuple(
    f"{OWL}{kind}Property" for kind in ("Object", "Datatype", "Transitive", "Symmetric")
)
# What is said about these is about the ontology, and not about its individuals.
_NO_INDIVIDUALS = (
    *(OWL + kind for kind in ("Ontology", "Axiom", "Annotation", "AnnotationProperty")),
    *(OWL + kind for kind in ("Restriction", "AllDisjointClasses", "NegativePropertyAssertion")),
    RDF + "Statement",
    RDF + "Property",
    *DECLARATIONS,
)
_INTEGERS = re.compile(r".*[iI]nteger|(unsigned)?([lL]ong|[iI]nt|[sS]hort|[bB]yte)").fullmatch
_INTEGER = re.compile(r"[-+]?[0-9]{1,500}").fullmatch
_FLOAT = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?").fullmatch


def built_in_sort_of(datatype: str) -> str:
    local = datatype.removeprefix(XSD)
    if datatype.startswith(XSD) and _INTEGERS(local):
        return "integer"
    if local in ("double", "float"):
        return "float"
    if local in ("decimal", OWL + "real", OWL + "rational"):
        return "number"
    is_text = is_datatype(datatype) and local not in (RDFS + "Literal", "anySimpleType")
    return "atom" if is_text else "any"


def data_value(literal: Literal, expected: str) -> Constant | None:
    """A number or an atom, or None for a number that is malformed or infinite.

    `expected` is the built-in sort of the property's range, which types a plain literal.
    """
    own, text = built_in_sort_of(literal.datatype), literal.text.strip()
    is_plain = literal.datatype in ("", XSD + "string")
    if own in ("atom", "any") and not (is_plain and expected not in ("atom", "any")):
        if literal.datatype == XSD + "boolean":
            return {"1": "true", "0": "false"}.get(text, text.lower())
        return literal.text
    if _INTEGER(text) and "float" not in (own, expected):
        return int(text)
    if _FLOAT(text) and math.isfinite(number := float(text)):
        return int(number) if expected == "integer" and number.is_integer() else number
    return literal.text if is_plain else None


class Properties:
    """Takes the property axioms from the triples, and then every assertion."""

    def __init__(self, triples: Triples, classes: Classes) -> None:
        self._classes, self._left_out, typed = classes, classes.left_out, classes.typed
        self._annotations = set(typed[OWL + "AnnotationProperty"])
        self._transitive = set(typed[OWL + "TransitiveProperty"])
        declared = {each for kind in DECLARATIONS for each in typed[kind]}
        self._annotations -= declared
        self._bases = dict(triples.links(OWL + "onDatatype"))
        self._data = set(typed[OWL + "DatatypeProperty"])
        self._within = grouped(self._inclusions(triples))
        self._unions = grouped(
            ((name, side), union)
            for side, predicate in enumerate((RDFS + "domain", RDFS + "range"))
            for name, node in triples.links(predicate)
            for union in self._read_unions((name, side), node)
        )
        self._reached: dict[End, list[End]] = {}
        described = {name for name, _ in (*self._within, *self._unions)}
        described.update(name for ends in self._within.values() for name, _ in ends)
        self.assertions = list(self._read_assertions(triples, declared, described))
        known = {*declared, *described, *typed[RDF + "Property"]}
        known.update(name for name, _, _ in self.assertions)
        self.named = set(filter(classes.is_named, known - self._annotations))

    def unions(self, end: End) -> list[Union]:
        """Whatever is at this end of the property is in each of these. Its own come first."""
        found = (u for each in self._reach(end) for u in sorted(self._unions[each], key=sorted))
        return list(dict.fromkeys(found))

    def entailed(self, assertions: Iterable[Assertion]) -> set[Assertion]:
        """With what subproperties, inverses, symmetry and transitivity add."""
        known: set[Assertion] = set()
        new = set(assertions)
        while new:
            for name, subject, value in new:
                for above, side in self._reach((name, 0)):
                    if not side:
                        known.add((above, subject, value))
                    elif isinstance(value, str):
                        known.add((above, value, subject))
            steps = grouped(((p, s), o) for p, s, o in known if p in self._transitive)
            new = set()
            for name, subject in list(steps):
                new.update((name, subject, o) for o in _onwards(steps, name, subject))
                if len(new) > MOST_ENTAILED:
                    cause = f"the transitive property {name} gives over {MOST_ENTAILED:,} facts"
                    raise SortalError(cause, remedy="Define its closure with a rule instead.")
            new -= known
        return known

    def _reach(self, end: End) -> list[End]:
        if end not in self._reached:
            ends = self._reached[end] = [end]
            for each in ends:
                ends += sorted(set(self._within.get(each, ())).difference(ends))
        return self._reached[end]

    def _inclusions(self, triples: Triples) -> Iterator[tuple[End, End]]:
        equal = triples.links(OWL + "equivalentProperty")
        inverse = triples.links(OWL + "inverseOf")
        inverse += ((name, name) for name in self._classes.typed[OWL + "SymmetricProperty"])
        below = triples.links(RDFS + "subPropertyOf")
        for side in (0, 1):
            for a, b in (*below, *equal, *((b, a) for a, b in equal)):
                yield (a, side), (b, side)
            for a, b in (*inverse, *((b, a) for a, b in inverse)):
                yield (a, side), (b, 1 - side)

    def _read_unions(self, end: End, node: str) -> Iterator[Union]:
        classes = self._classes
        if end[0] in self._annotations or end[0].startswith(VOCABULARIES):
            self._left_out["annotation"] += 1
            return
        is_data = end[1] == 1 and end[0] in self._data
        for conjunct in classes.flattened(node, "intersectionOf"):
            parts = {self._bases.get(n, n) for n in classes.flattened(conjunct, "unionOf")}
            if not parts.isdisjoint(TOPS):
                continue
            named = set() if is_data else set(filter(classes.is_named, parts))
            if parts and all(part in named or is_datatype(part) for part in parts):
                classes.named.update(named)
                if conjunct in self._bases:
                    self._left_out["datatype restriction"] += 1
                yield frozenset(parts)
            else:
                self._left_out["domain or range that is no named class or datatype"] += 1

    def _read_assertions(
        self, triples: Triples, declared: set[str], described: set[str]
    ) -> Iterator[Assertion]:
        classes = self._classes
        schema = {node for kind in _NO_INDIVIDUALS for node in classes.typed[kind]} | described
        schema.update(node for node in classes.typed[OWL + "Class"] if node.startswith(BLANK))
        for name in [name for name in triples.pairs if not name.startswith(VOCABULARIES)]:
            for subject, value in triples.take(name):
                is_about_a_class = subject in classes.named and name not in declared
                if (
                    name in self._annotations
                    or subject in schema
                    or is_about_a_class
                    or subject.startswith(VOCABULARIES)
                ):
                    self._left_out["annotation"] += 1
                elif triples.is_list(value):
                    self._left_out["list as a value"] += 1
                else:
                    yield name, subject, value


def _onwards(steps: Mapping[tuple[str, str], list[Node]], name: str, start: str) -> set[Node]:
    reached, pending = set[Node](), [start]
    for node in pending:
        for value in steps.get((name, node), ()):
            if value not in reached:
                reached.add(value)
                pending += [value] if isinstance(value, str) else []
    return reached
