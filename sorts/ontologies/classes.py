"""The class axioms of OWL, RDFS and SKOS, as far as they are about named classes.

An axiom with class expressions gives the links, memberships and disjointness that follow from it.
The rest of it is counted.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, product

from prolog.support.grouping import grouped
from sorts.ontologies.triples import (
    BLANK,
    OWL,
    RDF,
    RDFS,
    SKOS,
    TYPE,
    VOCABULARIES,
    XSD,
    Triples,
    short,
)

THING, NOTHING = OWL + "Thing", OWL + "Nothing"
TOPS = THING, RDFS + "Resource"

_OPERATORS = "intersectionOf", "unionOf", "oneOf", "complementOf"
_RESTRICTIONS = {
    "someValuesFrom": "existential restriction",
    "allValuesFrom": "universal restriction",
    "hasValue": "value restriction",
    "hasSelf": "self restriction",
    **dict.fromkeys(
        (
            *("cardinality", "minCardinality", "maxCardinality"),
            *("qualifiedCardinality", "minQualifiedCardinality", "maxQualifiedCardinality"),
        ),
        "cardinality restriction",
    ),
}
_CLASSES = OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass"
_BROADER = SKOS + "broader", SKOS + "broaderTransitive", SKOS + "broadMatch"
_NARROWER = SKOS + "narrower", SKOS + "narrowerTransitive", SKOS + "narrowMatch"
_NOT_NAMED = (BLANK, *VOCABULARIES)


class Classes:
    """Takes the class axioms from the triples."""

    def __init__(self, triples: Triples, left_out: Counter[str]) -> None:
        self.left_out = left_out
        self.named: set[str] = set()
        self.links: set[tuple[str, str]] = set()
        """From child to parent. An equivalence is two links."""
        self.disjoint: list[tuple[str, ...]] = []
        self.members: set[tuple[str, str]] = set()
        types = triples.links(TYPE)
        self.typed = grouped((kind, node) for node, kind in types if kind.startswith(VOCABULARIES))
        """What has each type of the vocabularies, such as `owl:ObjectProperty`."""
        self.datatypes = {*self.typed[RDFS + "Datatype"], *self.typed[OWL + "DataRange"]}
        self._triples = triples
        self._expressions: dict[str, tuple[str, list[str]]] = {}
        self._kinds_of_concept: set[str] = set()
        self._restrictions = {
            node: kind for key, kind in _RESTRICTIONS.items() for node, _ in triples.take(OWL + key)
        }
        self.named.update(c for kind in _CLASSES for c in self.typed[kind] if self.is_named(c))
        declared = set(self.named)
        self._read_axioms()
        self._read_disjointness()
        for node, kind in types:
            if not kind.startswith(VOCABULARIES):
                self.members.update((node, above) for above in self.above(kind))
        self._read_concepts(declared)
        self.named.update(node for link in self.links for node in link)

    def is_named(self, node: str) -> bool:
        return not node.startswith(_NOT_NAMED) and node not in self.datatypes

    def expression(self, node: str) -> tuple[str, list[str]]:
        """The operator and the operands of a blank node, or no operator."""
        return self._expressions.get(node, ("", []))

    def above(self, node: str, below: Iterable[str] = ()) -> list[str]:
        """The named classes that an expression is within. Those `below` it get its disjointness."""
        found = []
        for part in self.flattened(node, "intersectionOf"):
            operator, operands = self.expression(part)
            if self.is_named(part):
                found.append(part)
            elif part == NOTHING and below:
                self.disjoint += ((each, each) for each in below)
            elif operator == "complementOf" and below:
                self.disjoint += product(below, self._below(operands[0], "disjointness"))
            elif part not in TOPS:
                self.left_out[self._kind(part)] += 1
        self.named.update(found)
        return found

    def flattened(self, node: str, operator: str) -> list[str]:
        """The operands of nested intersections, or of nested unions. Any other node is its own."""
        if node not in self._expressions:
            return [node]
        nodes, seen = [node], {node}
        for each in nodes:
            if self.expression(each)[0] == operator:
                nodes += (part for part in self.expression(each)[1] if part not in seen)
                seen.update(self.expression(each)[1])
        return [each for each in nodes if self.expression(each)[0] != operator]

    def _kind(self, node: str) -> str:
        kinds = {
            "unionOf": "covering by a union",
            "oneOf": "closed list of members",
            "complementOf": "membership of a complement",
        }
        if node.startswith(VOCABULARIES):
            return f"link to {short(node)}"
        fallback = "datatype definition" if node in self.datatypes else "other class expression"
        return self._restrictions.get(node) or kinds.get(self.expression(node)[0], fallback)

    def _below(self, node: str, axiom: str = "") -> list[str]:
        """The named classes that are within an expression."""
        parts = self.flattened(node, "unionOf")
        found = list(filter(self.is_named, parts))
        if axiom and len(found) + parts.count(NOTHING) < len(parts):
            self.left_out[f"{axiom} of a class expression"] += 1
        self.named.update(found)
        return found

    def _subclass(self, child: str, parent: str) -> None:
        if self.is_named(child) and self.is_named(parent):
            self.links.add((child, parent))
            return
        below = self._below(child)
        listed: list[str] = []
        for part in self.flattened(child, "unionOf"):
            if self.expression(part)[0] == "oneOf":
                listed += self.expression(part)[1]
            elif not self.is_named(part) and part != NOTHING and parent not in TOPS:
                self.left_out["sufficient condition"] += 1
        if below or listed:
            above = self.above(parent, below)
            self.links.update(product(below, above))
            self.members.update(product(listed, above))
        elif self.is_named(parent):
            self.named.add(parent)

    def _read_axioms(self) -> None:
        triples = self._triples
        equal = triples.links(OWL + "equivalentClass")
        for operator in (*_OPERATORS, "disjointUnionOf"):
            for node, value in triples.links(OWL + operator):
                items = [value] if operator == "complementOf" else triples.items(value)
                operands = [item for item in items if isinstance(item, str)]
                if operator == "disjointUnionOf" or not node.startswith(BLANK):
                    equal.append((node, node := f"{BLANK}{operator} {node} {value}"))
                self._expressions[node] = operator.replace("disjointU", "u"), operands
                if operator == "disjointUnionOf":
                    triples.pairs.setdefault(OWL + "members", []).append((node, value))
                    self.typed[OWL + "AllDisjointClasses"].append(node)
        for child, parent in triples.links(RDFS + "subClassOf"):
            if parent == SKOS + "Concept":
                self._kinds_of_concept.add(child)
            self._subclass(child, parent)
        for one, other in equal:
            if self.datatypes.isdisjoint((one, other)) and not other.startswith(XSD):
                self._subclass(one, other)
                self._subclass(other, one)
            else:
                self.left_out["datatype definition"] += 1

    def _read_disjointness(self) -> None:
        triples = self._triples
        lists = dict(triples.links(OWL + "members", OWL + "distinctMembers"))
        groups = [list(pair) for pair in triples.links(OWL + "disjointWith")]
        for node in self.typed[OWL + "AllDisjointClasses"]:
            groups.append([n for n in triples.items(lists.get(node, "")) if isinstance(n, str)])
        for group in groups:
            parts = [self._below(node, "disjointness") for node in group]
            if all(len(part) <= 1 for part in parts):
                self.disjoint.append(tuple(node for part in parts for node in part))
            else:
                self.disjoint += (p for a, b in combinations(parts, 2) for p in product(a, b))

    def _read_concepts(self, declared: set[str]) -> None:
        """SKOS concepts are classes. Between OWL classes, SKOS relations are only annotations."""
        triples = self._triples
        kinds = self._kinds_of_concept
        concepts = {*self.typed[SKOS + "Concept"], *(n for n, c in self.members if c in kinds)}
        concepts.update(node for node, _ in triples.links(SKOS + "topConceptOf"))
        concepts.update(node for _, node in triples.links(SKOS + "hasTopConcept"))
        annotated = declared - concepts
        broader = triples.links(*_BROADER) + [(b, a) for a, b in triples.links(*_NARROWER)]
        for link in self._between_concepts(broader, annotated):
            self.links.add(link)
            concepts.update(link)
        for one, other in self._between_concepts(triples.links(SKOS + "exactMatch"), annotated):
            if one in concepts or other in concepts:
                self.links.update([(one, other), (other, one)])
            else:
                self.left_out["skos:exactMatch"] += 1
        self.named.update(filter(self.is_named, concepts))

    def _between_concepts(
        self, links: list[tuple[str, str]], annotated: set[str]
    ) -> Iterator[tuple[str, str]]:
        for link in links:
            if not annotated.isdisjoint(link):
                self.left_out["SKOS relation of an OWL class"] += 1
            elif all(map(self.is_named, link)):
                yield link
            else:
                self.left_out["SKOS relation of a blank node"] += 1


def is_datatype(node: str) -> bool:
    others = "langString", "PlainLiteral", "XMLLiteral", "HTML", "JSON"
    known = RDFS + "Literal", OWL + "real", OWL + "rational", *(RDF + name for name in others)
    return node.startswith(XSD) or node in known


def disjoint_groups(groups: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Groups that make the same pairs disjoint, with the pairs among these merged into cliques."""
    ordered = sorted({tuple(sorted(group)) for group in groups if len(group) > 1})
    kept = [group for group in ordered if len(group) > 2 or group[0] == group[1]]
    within = grouped((sort, number) for number, group in enumerate(kept) for sort in group)
    pairs = [
        group
        for group in ordered
        if len(group) == 2 and set(within[group[0]]).isdisjoint(within[group[1]])
    ]
    both_ways = grouped([*((a, b) for a, b in pairs), *((b, a) for a, b in pairs)])
    neighbours = {sort: set(others) for sort, others in both_ways.items()}
    covered: set[tuple[str, ...]] = set()
    for pair in pairs:
        if pair in covered:
            continue
        clique, candidates = list(pair), neighbours[pair[0]] & neighbours[pair[1]]
        while candidates:
            clique.append(min(candidates))
            candidates &= neighbours[clique[-1]]
        kept.append(tuple(sorted(clique)))
        covered.update(combinations(kept[-1], 2))
    return sorted(kept)
