"""From the triples of an ontology to the statements of a hierarchy, and to facts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import count, product
from typing import Any

from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.support.grouping import grouped
from prolog.terms import Compound
from sorts.digraphs import above, cycles
from sorts.grammars import refuse
from sorts.language import LONGEST_NAME, read_statements
from sorts.names import split_iri
from sorts.ontologies.classes import Classes, disjoint_groups, is_datatype
from sorts.ontologies.documents import read_documents
from sorts.ontologies.naming import Naming, in_canonical_order, read_labels
from sorts.ontologies.ontology import Ontology, new_sorts
from sorts.ontologies.properties import (
    Assertion,
    End,
    Properties,
    Union,
    built_in_sort_of,
    data_value,
)
from sorts.ontologies.triples import (
    BLANK,
    CANONICAL,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDFS,
    REPLACED_BY,
    SKOS,
    SORTAL,
    STATEMENT,
    SWRL,
    XSD,
    Literal,
    Triples,
    short,
)
from sorts.signatures import ANY, BUILT_IN
from sorts.statements import (
    Constant,
    Disjoint,
    Equivalent,
    Identifier,
    Labels,
    Members,
    Signature,
    Statement,
    Subsorts,
)

_UNUSED_TYPES = {
    SWRL + "Imp": "SWRL rule",
    **{
        OWL + kind: f"owl:{kind}"
        for kind in (
            *("FunctionalProperty", "InverseFunctionalProperty", "AsymmetricProperty"),
            *("ReflexiveProperty", "IrreflexiveProperty", "AllDisjointProperties"),
            *("AllDifferent", "NegativePropertyAssertion"),
        )
    },
    SKOS + "Collection": "skos:Collection",
}
# Parts of axioms that are counted as a whole.
_PARTS = frozenset(
    OWL + name
    for name in (
        *("onProperty", "onProperties", "onClass", "onDataRange", "withRestrictions"),
        *("annotatedSource", "annotatedProperty", "annotatedTarget", "sourceIndividual"),
        *("assertionProperty", "targetIndividual", "targetValue", "datatypeComplementOf"),
    )
)
_NOTES = (
    *(RDFS + name for name in ("comment", "seeAlso", "isDefinedBy")),
    *(OWL + name for name in ("version", "priorVersion", "backwardCompatibleWith")),
    *(SKOS + name for name in ("definition", "note", "scopeNote", "example", "historyNote")),
    *(SKOS + name for name in ("editorialNote", "changeNote", "notation", "inScheme")),
    OBO_IN_OWL,
)


def translate(paths: Iterable[FilePath], lines: bool) -> Ontology:
    """RDF and OBO files, with their imports, as one ontology. Finding its `lines` takes time."""
    documents, left_out = read_documents(paths)
    for document in documents:
        left_out.update(document.left_out)
    translation = _Translation(Triples(documents), left_out, lines)
    statements = list(translation.statements())
    names = translation.predicates | translation.individuals | translation.sorts
    named = {node: name for node, name in names.items() if not node.startswith(BLANK)}
    unmerged = list(translation.unmerged()) if lines else []
    asserted = len(translation.assertions)
    return Ontology(statements, +left_out, named, asserted, unmerged, translation.facts)


class _Translation:
    def __init__(self, triples: Triples, left_out: Counter[str], lines: bool) -> None:
        self._triples, self._left_out, self._lines = triples, left_out, lines
        self._file = triples.documents[0].file
        self._labels = read_labels(triples, left_out)
        self._naming = Naming(triples, self._labels)
        self._extra = triples.take(STATEMENT)
        self._canonical = {node for node, _ in triples.take(CANONICAL)}
        replacements = triples.links(REPLACED_BY)
        self._classes = Classes(triples, left_out)
        self._properties = Properties(triples, self._classes)
        self._superseded = self._supersede(replacements)
        same = self._read_same_as()
        self._merge_classes()
        self._same = self._representatives(grouped(same))
        self.assertions = set(self._readable_assertions())
        self._add_members()
        self._name()
        self._count_the_rest()

    def statements(self) -> Iterator[Statement]:
        yield from self._sort_statements()
        yield from self._member_statements()
        yield from self._signatures()
        for _, text in sorted(self._extra):
            written, errors = read_statements(text[0] if isinstance(text, Literal) else text)
            refuse(SortalError(f"{STATEMENT}: {each.cause}", self._file) for each in errors)
            yield from (replace(each, file=self._file, line=None) for each in written)

    def unmerged(self) -> Iterator[Statement]:
        for group in filter(None, self._classes.disjoint):
            yield Disjoint(tuple(self.sorts[node] for node in group), **self._place(*group))

    def facts(self) -> list[Compound]:
        try:
            entailed = self._properties.entailed(self.assertions)
        except SortalError as error:
            raise SortalError(error.cause, self._file, remedy=error.remedy) from None
        rows = {
            (self.predicates[name], self.individuals[subject], type(value).__name__, value)
            for name, subject, node in entailed
            if name in self.predicates
            for value in [self._value(name, node)]
            if value is not None
        }
        return [Compound(name, (subject, value)) for name, subject, _, value in sorted(rows)]

    # Which nodes are one sort or one member.

    def _supersede(self, replacements: list[tuple[str, str]]) -> set[str]:
        """Drop the deprecated classes that nothing uses. Old ids become other names of sorts."""
        classes, triples = self._classes, self._triples
        flags = triples.take(OWL + "deprecated")
        old = {node for node, flag in flags if flag[0].strip().lower() in ("true", "1")}
        old = classes.named & {*old, *classes.typed[OWL + "DeprecatedClass"]}
        for node, value in triples.take(OBO_IN_OWL + "hasAlternativeId"):
            other = value if isinstance(value, str) else OBO + value.text.replace(":", "_")
            if node in classes.named and node not in old:
                replacements.append((other, node))
                old.update({other} - classes.named)
        if not old:
            return old
        used = {node for link in classes.links for node in link}
        used.update(kind for _, kind in classes.members)
        used.update(node for group in classes.disjoint for node in group)
        for end in product(self._properties.named, (0, 1)):
            used.update(*self._properties.unions(end))
        successors = grouped(dict.fromkeys(replacements))
        for node in old - used:
            self._labels.pop(node, None)
            [successor] = successors[node] if len(successors[node]) == 1 else [node]
            if successor in classes.named and successor not in old:
                classes.named.add(node)
                classes.links.update([(node, successor), (successor, node)])
            else:
                classes.named.discard(node)
                self._left_out["deprecated class"] += 1
        return old

    def _read_same_as(self) -> list[tuple[str, str]]:
        """Between classes it is an equivalence. The pairs of individuals are returned."""
        classes, same = self._classes, []
        for a, b in self._triples.links(OWL + "sameAs"):
            if a in classes.named and b in classes.named:
                classes.links.update([(a, b), (b, a)])
            elif {a, b} & classes.named or {a, b} & self._properties.named:
                self._left_out["owl:sameAs of a class or a property"] += 1
            else:
                same += [(a, b), (b, a)]
        return same

    def _representatives(self, links: dict[str, list[str]]) -> dict[str, str]:
        """For each node on a cycle, the one that stands for them all."""

        def rank(node: str) -> tuple[object, ...]:
            unusable = node.startswith(BLANK), node in self._superseded
            is_plain = node not in self._canonical, self._naming.origin(node)
            return *unusable, *is_plain, not self._labels.get(node), node

        return {n: first for each in cycles(links) for first in [min(each, key=rank)] for n in each}

    def _merge_classes(self) -> None:
        links = grouped(self._classes.links)
        self._sort = self._representatives({node: links[node] for node in self._classes.named})
        self._parents: dict[str, dict[str, tuple[str, str]]] = {
            node: {} for node in self._classes.named if self._sort.get(node, node) == node
        }
        """For each sort and each of its parents, the link as the file has it."""
        for link in self._classes.links:
            child, parent = self._sort.get(link[0], link[0]), self._sort.get(link[1], link[1])
            if child != parent:
                self._parents[child][parent] = min(link, self._parents[child].get(parent, link))
        self._above = cache(lambda sort: frozenset(above(self._parents, sort)))

    def _readable_assertions(self) -> Iterator[Assertion]:
        self._expected = cache(self._expected_sort)
        for name, subject, node in self._properties.assertions:
            if isinstance(node, str):
                yield name, self._same.get(subject, subject), self._same.get(node, node)
            elif data_value(node, self._expected(name)) is None:
                self._left_out["number that is malformed or infinite"] += 1
            else:
                yield name, self._same.get(subject, subject), node

    def _expected_sort(self, name: str) -> str:
        sorts = {built_in_sort_of(n) for u in self._properties.unions((name, 1))[:1] for n in u}
        return sorts.pop() if len(sorts) == 1 else ANY

    def _add_members(self) -> None:
        """As declared, and as domains and ranges imply where nothing declared implies it."""
        self._members: dict[str, dict[str, tuple[str, str]]] = {}
        for node, kind in sorted(self._classes.members):
            sorts = self._members.setdefault(self._same.get(node, node), {})
            sorts.setdefault(self._sort.get(kind, kind), (node, kind))
        ends = {(name, 0, subject) for name, subject, _ in self.assertions}
        ends.update((name, 1, node) for name, _, node in self.assertions if isinstance(node, str))
        implied = cache(self._implied)
        for name, side, node in sorted(ends):
            for sort in implied((name, side)):
                sorts = self._members.setdefault(node, {})
                if not any(sort in self._above(each) for each in sorts):
                    for each in [s for s in sorts if s in self._above(sort)]:
                        if sorts[each][1] in self._properties.named:
                            del sorts[each]
                    sorts[sort] = node, name

    def _implied(self, end: End) -> list[str]:
        unions = [union for union in self._narrowest(end) if len(union) == 1]
        return [sort for union in unions for sort in union if sort in self._parents]

    def _narrowest(self, end: End) -> list[Union]:
        """The domains or ranges of a property that none of its others implies."""

        def implies(one: Union, other: Union) -> bool:
            closures = (self._above(n) if n in self._parents else {n} for n in one)
            return not any(map(other.isdisjoint, closures))

        kept: list[Union] = []
        for written in self._properties.unions(end):
            union = frozenset(self._sort.get(node, node) for node in written)
            if not any(implies(earlier, union) for earlier in kept):
                kept = [*(earlier for earlier in kept if not implies(union, earlier)), union]
        return kept

    # Names.

    def _name(self) -> None:
        typed = self._classes.typed
        nodes = {*self._members, *self._same.values()}
        nodes.update(n for _, *ends in self.assertions for n in ends if isinstance(n, str))
        declared = (*typed[OWL + "NamedIndividual"], *typed[OWL + "Thing"])
        nodes.update(self._same.get(node, node) for node in declared)
        blanks = {node for node in nodes if node.startswith(BLANK)}
        live = self._parents.keys() - self._superseded
        tiers = [live, nodes - blanks, self._classes.named]
        names = self._naming.names(tiers)
        self.sorts = {node: names[node] for node in self._classes.named}
        memberships = (("", node, sort) for node in blanks for sort in self._members.get(node, ()))
        words = (("label", node, text) for node in blanks for text in self._labels.get(node, ()))
        ordered = in_canonical_order(blanks, [*self.assertions, *memberships, *words])
        taken = set(names.values())
        free = (f"anonymous_{number}" for number in count(1))
        names.update(zip(ordered, (name for name in free if name not in taken), strict=False))
        self.individuals = {node: names[node] for node in nodes}
        self.individuals |= {node: names[first] for node, first in self._same.items()}
        self.predicates = self._naming.names([self._properties.named], are_properties=True)
        self._left_out["individual of no class"] += len(nodes - self._members.keys())

    def _value(self, name: str, node: str | Literal) -> Constant | None:
        if isinstance(node, str):
            return self.individuals[node]
        return data_value(node, self._expected(name))

    # Statements.

    def _place(self, *nodes: str) -> dict[str, Any]:
        file, line = self._triples.place(*nodes) if self._lines else (self._file, None)
        return {"file": file, "line": line}

    def _sort_statements(self) -> Iterator[Statement]:
        names, place = self.sorts, self._place
        ordered = sorted(names, key=names.__getitem__)
        yield from new_sorts([names[node] for node in ordered], self._file)
        others = grouped((self._sort[n], n) for n in ordered if self._sort.get(n, n) != n)
        for node in ordered:
            if node in self._parents:
                for parent in sorted(self._parents[node], key=names.__getitem__):
                    link = self._parents[node][parent]
                    yield Subsorts((names[node],), (names[parent],), **place(*link))
                group = [node, *others.get(node, ())]
                if len(group) > 1:
                    yield Equivalent(tuple(map(names.__getitem__, group)), **place(*group))
                yield from self._words(names[node], group)
            yield from self._identifier(names[node], node)
        nodes = {name: node for node, name in names.items()} if self._classes.disjoint else {}
        groups = (tuple(names[self._sort.get(n, n)] for n in g) for g in self._classes.disjoint)
        for sorts in disjoint_groups(groups):
            yield Disjoint(sorts, **place(*(nodes[sort] for sort in sorts)))

    def _member_statements(self) -> Iterator[Statement]:
        names = self.individuals
        others = grouped((first, n) for n, first in sorted(self._same.items()) if n != first)
        for node in sorted(self._members, key=names.__getitem__):
            for sort in sorted(self._members[node], key=self.sorts.__getitem__):
                place = self._place(*self._members[node][sort])
                yield Members((names[node],), (self.sorts[sort],), **place)
            if node not in self.sorts:
                words = self._other_names(node, others.get(node, ()))
                yield from self._words(names[node], [node, *others.get(node, ())], words)
                yield from self._identifier(names[node], node)

    def _other_names(self, member: str, same: Iterable[str]) -> Iterator[str]:
        """Not those of mere links to other data sets, which are often ids."""
        for node in same:
            is_local = node in self._triples.origin or split_iri(node)[0] == split_iri(member)[0]
            name = self._naming.wanted(node)
            if is_local and not node.startswith(BLANK) and name != self.individuals[member]:
                yield name.replace("_", " ")

    def _words(self, name: str, nodes: list[str], more: Iterable[str] = ()) -> Iterator[Labels]:
        texts = [
            text for n in nodes if n not in self._superseded for text in self._labels.get(n, ())
        ]
        if texts := [*texts, *more]:
            yield Labels(name, tuple(dict.fromkeys(texts)), **self._place(nodes[0]))

    def _identifier(self, name: str, node: str) -> Iterator[Identifier]:
        if not node.startswith((BLANK, SORTAL)) and len(node) <= LONGEST_NAME:
            yield Identifier(name, node, **self._place(node))

    def _signatures(self) -> Iterator[Statement]:
        sorts = set(self.sorts.values())
        taken = sorts.union(self.individuals.values())

        def name_of(node: str) -> str:
            if not is_datatype(node):
                return self.sorts[node]
            built_in = built_in_sort_of(node)  # The ontology may have a class called Atom.
            return next((n for n in (built_in, *BUILT_IN[built_in]) if n not in sorts), ANY)

        for node, name in sorted(self.predicates.items(), key=lambda item: item[1]):
            ends = [self._narrowest((node, side)) for side in (0, 1)]
            self._left_out["second domain or range"] += sum(len(each[1:]) for each in ends)
            sides = [sorted(set(map(name_of, each[0]))) if each else [ANY] for each in ends]
            if sides != [[ANY], [ANY]]:
                place = self._place(node)
                yield from (Signature(name, pair, **place) for pair in product(*sides))
                yield from self._identifier(f"{name}/2" if name in taken else name, node)

    def _count_the_rest(self) -> None:
        for kind, words in _UNUSED_TYPES.items():
            self._left_out[words] += len(self._classes.typed[kind])
        for predicate, pairs in self._triples.pairs.items():
            if predicate.endswith("Synonym"):
                self._left_out["broad or related synonym"] += len(pairs)
            elif predicate.startswith(_NOTES):
                self._left_out["annotation"] += len(pairs)
            elif predicate not in _PARTS and not predicate.startswith((SWRL, XSD)):
                self._left_out[short(predicate)] += len(pairs)
