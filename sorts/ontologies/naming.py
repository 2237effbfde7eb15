"""Names and labels for the nodes of an ontology. Neither depends on the order of its triples."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from urllib.parse import unquote

from prolog.support.grouping import grouped
from sorts.language import LONGEST_NAME
from sorts.names import name_of_phrase, snake_case, split_iri
from sorts.ontologies.triples import (
    NAME,
    OBO,
    OBO_IN_OWL,
    RDFS,
    SKOS,
    SKOS_XL,
    SORTAL,
    Literal,
    Triples,
)
from sorts.signatures import ANY

# In order of preference. A narrow synonym names a kind of the class, so it is a word for it too.
_LABELS = (
    (SKOS + "prefLabel", SKOS_XL + "prefLabel"),
    (RDFS + "label",),
    (
        *(space + kind for space in (SKOS, SKOS_XL) for kind in ("altLabel", "hiddenLabel")),
        *(OBO_IN_OWL + "hasExactSynonym", OBO_IN_OWL + "hasNarrowSynonym", OBO + "IAO_0000118"),
    ),
)
# Numbered ids, hexadecimal ones, and those that WebProtégé makes.
_OPAQUE = re.compile(
    r"(?:[A-Za-z]+[_:.-]?){0,2}+[0-9][0-9_.-]*|(?:\w{1,12}_)?(?=.*[0-9])[0-9a-fA-F_-]{8,}"
    r"|R(?=.*[0-9])[0-9A-Za-z]{20,}"
).fullmatch
_NO_NAMESPACE_WORDS = {"http", "https", "www", "owl", "rdf", "ttl", "obo", "org", "com", "ns"}
_REFINEMENTS = 4
# Prolog lets no program define these with two arguments, and `isa/2` is Sortal's.
_RESERVED = {"call", "clause", "close", "is", "isa", "length", "phrase", "read", "sort", "write"}
_RESERVED |= {"atom_chars", "atom_codes", "atom_length", "char_code", "copy_term", "keysort"}
_RESERVED |= {"number_chars", "number_codes", "read_term", "term_variables", "write_term"}
_RESERVED |= {"predicate_property", "stream_property", "thread_property", "subsumes_term"}
# Rules beside an ontology are likely to call these from the library.
_RESERVED |= {"append", "last", "member", "msort", "permutation", "reverse", "subset", "succ"}


def read_labels(triples: Triples, left_out: Counter[str]) -> dict[str, list[str]]:
    """The labels of each node, the preferred one first.

    Those in English or with no language are kept. A node that has none keeps all of the others.
    """
    forms = grouped(triples.take(SKOS_XL + "literalForm"))
    ranked = grouped(
        (node, (label.language.partition("-")[0] not in ("", "en"), rank, label.language, text))
        for rank, predicates in enumerate(_LABELS)
        for node, value in triples.take(*predicates)
        for label in (forms[value] if isinstance(value, str) else [value])
        if isinstance(label, Literal) and (text := " ".join(label.text.split()))
    )
    labels = {}
    for node, found in ranked.items():
        found.sort()
        kept = [text for is_foreign, _, _, text in found if is_foreign == found[0][0]]
        if len(kept) < len(found):
            left_out["label in another language"] += len(found) - len(kept)
        labels[node] = [text for text in kept if len(text) <= LONGEST_NAME]
        if len(labels[node]) < len(kept):
            left_out[f"label of over {LONGEST_NAME} characters"] += len(kept) - len(labels[node])
    return labels


class Naming:
    """Gives distinct names to the nodes of one kind."""

    def __init__(self, triples: Triples, labels: Mapping[str, Sequence[str]]) -> None:
        self._labels, self._origin = labels, triples.origin
        self._given = {n: v.text for n, v in triples.take(NAME) if isinstance(v, Literal)}

    def names(self, tiers: Sequence[Iterable[str]], are_properties: bool = False) -> dict[str, str]:
        """Of nodes that want the same name, that of the first tier, then file, keeps it."""
        tier = {node: number for number, nodes in reversed([*enumerate(tiers)]) for node in nodes}
        names = {node: name for node in tier if (name := self._exact(node))}
        taken = set(names.values())
        wanted = grouped((self.wanted(n, are_properties), n) for n in tier if n not in names)
        contested = {name for name, nodes in wanted.items() if len(nodes) > 1 or name in taken}
        names.update((nodes[0], name) for name, nodes in wanted.items() if name not in contested)
        sizes = Counter(map(_family, tier) if contested else ())
        taken_before, taken = taken, taken | wanted.keys()
        for name in sorted(contested):
            nodes = sorted(
                wanted[name], key=lambda n: (tier[n], self.origin(n), -sizes[_family(n)], n)
            )
            if name not in taken_before:
                names[nodes[0]] = name
            numbered = (f"{name}_{number}" for number in count(2))
            for node in nodes if name in taken_before else nodes[1:]:
                choices = chain(self._qualified(name, node, nodes[0]), numbered)
                names[node] = next(choice for choice in choices if choice not in taken)
                taken.add(names[node])
        return names

    def origin(self, node: str) -> float:
        return self._origin.get(node, float("inf"))

    def wanted(self, node: str, is_property: bool = False) -> str:
        return natural_name(node, self._labels.get(node, ()), is_property)

    def _exact(self, node: str) -> str | None:
        if node.startswith(SORTAL):
            return unquote(node.split(":", 3)[-1])
        return self._given.get(node)

    def _qualified(self, name: str, node: str, winner: str) -> list[str]:
        namespace, local = split_iri(node)
        if self._labels.get(node) and _OPAQUE(local) and snake_case(local) != name:
            return [f"{name}_{snake_case(local)}"]
        if namespace == split_iri(winner)[0]:
            return []
        words = re.findall(r"[a-z][a-z0-9]+", namespace.lower())
        return [f"{word}_{name}" for word in words if word not in _NO_NAMESPACE_WORDS][-1:]


def natural_name(iri: str, labels: Sequence[str], is_property: bool) -> str:
    """From the local name, or from the first label if that is an opaque id."""
    local = split_iri(iri)[1]
    name = name_of_phrase(labels[0]) if labels and _OPAQUE(local) else ""
    name = name or snake_case(local) or "unnamed"
    if is_property:
        return f"has_{name}" if name in _RESERVED else name
    return "anything" if name == ANY else name


def _family(node: str) -> str:
    """What the IRIs of one ontology have in common. OBO ontologies share a namespace."""
    return node.rpartition("_")[0] if node.startswith(OBO) else split_iri(node)[0]


def in_canonical_order(
    blanks: Iterable[str], edges: Iterable[tuple[str, object, object]]
) -> list[str]:
    """Blank nodes in an order that comes from what is said of them, by colour refinement."""
    colours: dict[object, str] = dict.fromkeys(blanks, "")
    around = grouped(
        (node, (repr(label), direction, other))
        for label, subject, value in (edges if colours else ())
        for node, direction, other in ((subject, 0, value), (value, 1, subject))
        if node in colours
    )
    for _ in range(_REFINEMENTS):
        seen = {
            node: sorted((*edge, colours.get(other, repr(other))) for *edge, other in around[node])
            for node in colours
        }
        colours = {n: hashlib.sha256(repr(each).encode()).hexdigest() for n, each in seen.items()}
    # Nodes of one colour are alike. Taking each with its neighbours keeps their pairing alike too.
    ordered: dict[str, None] = {}
    for start in sorted(colours, key=colours.__getitem__):
        pending = [start]
        for node in pending:
            if str(node) not in ordered:
                ordered[str(node)] = None
                near = (other for *_, other in around[node] if other in colours)
                pending += sorted(near, key=colours.__getitem__)
    return list(ordered)
