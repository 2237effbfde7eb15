"""A hierarchy as OWL in Turtle. What OWL has no form for is kept as a `.sorts` statement."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from prolog.support.grouping import grouped
from sorts.hierarchy import Hierarchy
from sorts.language import format_statement
from sorts.ontologies.naming import natural_name
from sorts.ontologies.triples import OWL, PREFIXES, RDF, RDFS, SKOS, SORTAL, VOCABULARIES, XSD
from sorts.signatures import ANY
from sorts.statements import (
    Disjoint,
    Equivalent,
    Identifier,
    Labels,
    Members,
    Signature,
    Statement,
    Subsorts,
)

_DATATYPES = {"integer": "integer", "float": "double", "number": "decimal", "atom": "string"}
_IS_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]+').fullmatch
_LOCAL = re.compile(r"(.*[/#:])([A-Za-z0-9_][A-Za-z0-9_-]*)").fullmatch
_ESCAPED = re.compile(r'["\\\x00-\x1f]')


def format_turtle(statements: Sequence[Statement], hierarchy: Hierarchy) -> str:
    """The statements must declare every sort that they name."""
    return _Writer(statements, hierarchy).text()


def _string(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "\\" + found[0] if found[0] in '"\\' else f"\\u{ord(found[0]):04X}"

    return f'"{_ESCAPED.sub(escape, text)}"'


class _Writer:
    def __init__(self, statements: Sequence[Statement], hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._said: dict[str, dict[str, None]] = {}  # Predicates with objects, by subject.
        self._groups: list[str] = []
        self._kept: list[Statement] = []
        self._sorts = {
            name
            for each in statements
            if isinstance(each, Subsorts | Equivalent)
            for name in each.sorts
        }
        self._iris = self._usable_iris([s for s in statements if isinstance(s, Identifier)])
        self._used: set[str] = set()
        spaces = Counter(found[1] for iri in self._iris.values() if (found := _LOCAL(iri)))
        common = (space for space, _ in spaces.most_common(20))
        self._prefixes = {space: f"ns{n}" if n else "" for n, space in enumerate(common)}
        self._prefixes |= {space: PREFIXES[space] for space in (OWL, RDF, RDFS, SKOS, XSD)}
        self._prefixes |= {f"{SORTAL}{kind}:": kind for kind in ("sort", "member", "predicate")}
        self._prefixes[SORTAL] = "sortal"
        self._labels = {s.name: s.texts for s in statements if isinstance(s, Labels)}
        for statement in statements:
            self._add(statement)
        signatures = (each for each in statements if isinstance(each, Signature))
        for alternatives in grouped((each.indicator, each) for each in signatures).values():
            self._add_property(alternatives)
        self._kept += (
            s for s in statements if isinstance(s, Identifier) and s.name not in self._used
        )

    def text(self) -> str:
        kept = [f"sortal:statement {_string(format_statement(each))}" for each in self._kept]
        descriptions = [("[]", ["a owl:Ontology", *kept]), *self._said.items()]
        blocks = (f"{subject} " + " ;\n    ".join(said) + " .\n" for subject, said in descriptions)
        prefixes = "".join(f"@prefix {name}: <{iri}> .\n" for iri, name in self._prefixes.items())
        return "\n".join([prefixes, *blocks, *self._groups])

    def _usable_iris(self, identifiers: list[Identifier]) -> dict[str, str]:
        owners = grouped((each.iri, each.name.removesuffix("/2")) for each in identifiers)
        return {
            each.name: each.iri
            for each in identifiers
            if _IS_IRI(each.iri) and len(set(owners[each.iri])) == 1
            if not each.iri.startswith((SORTAL, *VOCABULARIES))
        }

    def _node(self, name: str, kind: str = "sort", key: str | None = None) -> str:
        iri = self._iris.get(key or name) or f"{SORTAL}{kind}:{quote(name, safe='')}"
        found = _LOCAL(iri)
        is_short = found and found[1] in self._prefixes
        node = f"{self._prefixes[found[1]]}:{found[2]}" if found and is_short else f"<{iri}>"
        if (key or name) in self._iris and (key or name) not in self._used:
            self._used.add(key or name)
            labels = () if kind == "predicate" else self._labels.get(name, ())
            if natural_name(iri, labels, kind == "predicate") != name or key:
                self._say(node, f"sortal:name {_string(name)}")
        return node

    def _say(self, subject: str, *pairs: str) -> None:
        self._said.setdefault(subject, {}).update(dict.fromkeys(pairs))

    def _add(self, statement: Statement) -> None:
        node = self._node
        match statement:
            case Subsorts(sorts, parents):
                for sort in sorts:
                    above = (f"rdfs:subClassOf {node(parent)}" for parent in parents)
                    self._say(node(sort), "a owl:Class", *above)
            case Equivalent([first, *others]):
                same = (f"owl:equivalentClass {node(other)}" for other in others)
                self._say(node(first), "a owl:Class", "sortal:canonical true", *same)
            case Members([str(member)], sorts):
                types = (f"a {node(sort)}" for sort in sorts)
                self._say(node(member, "member"), "a owl:NamedIndividual", *types)
            case Disjoint([one, other]):
                self._say(node(one), f"owl:disjointWith {node(other)}")
            case Disjoint(sorts):
                listed = " ".join(map(node, sorts))
                self._groups.append(
                    f"[] a owl:AllDisjointClasses ;\n    owl:members ( {listed} ) .\n"
                )
            case Labels(name, [first, *others]):
                subject = node(name, "sort" if name in self._sorts else "member")
                synonyms = (f"skos:altLabel {_string(text)}" for text in others)
                self._say(subject, f"rdfs:label {_string(first)}", *synonyms)
            case Members():
                self._kept.append(statement)

    def _add_property(self, alternatives: list[Signature]) -> None:
        """A domain and a range can say this only if each subject's sort goes with each object's."""
        (name, arity), is_built_in = alternatives[0].indicator, self._hierarchy.is_built_in
        sides = [
            sorted(set(side)) for side in zip(*(s.arguments for s in alternatives), strict=True)
        ]
        stated = [side for side in sides if side != [ANY] or not is_built_in(ANY)]
        if (
            arity != 2
            or any(each.result for each in alternatives)
            or len(alternatives) != len(sides[0]) * len(sides[1])
            or not stated
            or (sides[0] in stated and any(map(is_built_in, sides[0])))
            or any(is_built_in(sort) and sort not in _DATATYPES for side in stated for sort in side)
        ):
            self._kept += alternatives
            return
        is_shared = name in self._sorts or name in self._hierarchy.members
        subject = self._node(name, "predicate", f"{name}/2" if is_shared else None)
        are_data = [is_built_in(sort) for sort in sides[1]]
        kind = "owl:DatatypeProperty" if all(are_data) else "owl:ObjectProperty"
        is_either = sides[1] not in stated or len(set(are_data)) > 1
        self._say(subject, "a rdf:Property" if is_either else f"a {kind}")
        for predicate, side in zip(("rdfs:domain", "rdfs:range"), sides, strict=True):
            if side in stated:
                self._say(subject, f"{predicate} {self._union(side)}")

    def _union(self, sorts: list[str]) -> str:
        def nodes() -> Iterator[str]:
            for sort in sorts:
                is_data = self._hierarchy.is_built_in(sort)
                yield f"xsd:{_DATATYPES[sort]}" if is_data else self._node(sort)

        listed = " ".join(nodes())
        kind = "rdfs:Datatype" if all(map(self._hierarchy.is_built_in, sorts)) else "owl:Class"
        return f"[ a {kind} ; owl:unionOf ( {listed} ) ]" if sorts[1:] else listed
