"""Writing a user's hierarchy as `.sorts`, Turtle or Prolog, which read back the same."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.support.grouping import grouped
from prolog.support.output_files import write_text
from prolog.support.output_guard import Kind, guarded, sealed, sealed_kind
from sorts.hierarchy import Hierarchy
from sorts.language import format_statement
from sorts.loading import unambiguous
from sorts.ontologies.ontology import new_sorts
from sorts.princeton import wordnet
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

_SEALED = sealed_kind("hierarchy")
_KINDS = {".sorts": _SEALED, ".pl": _SEALED, ".ttl": Kind("hierarchy")}


def output_kind(path: FilePath | None) -> Kind:
    """The kind for the output guard. A name that says no format is refused."""
    if path is not None and Path(path).suffix.lower() not in _KINDS:
        remedy = "End the name in .sorts, .ttl or .pl."
        raise SortalError("a hierarchy cannot be written in this format", path, remedy=remedy)
    return _KINDS[Path(path).suffix.lower()] if path else _SEALED


def save_sorts(hierarchy: Hierarchy, path: FilePath, force: bool = False) -> None:
    """Write what users' files added to WordNet, in the format of the suffix of `path`."""
    kind, suffix = output_kind(path), Path(path).suffix.lower()
    with guarded(path, kind, force=force):
        statements = list(statements_of(hierarchy))
        if suffix == ".ttl":
            from sorts.ontologies.turtle import format_turtle

            text = format_turtle(statements, hierarchy)
        elif suffix == ".pl":
            from sorts.ontologies.prolog_facts import format_prolog

            text = sealed(format_prolog(statements, hierarchy), kind)
        else:
            text = sealed(_format_sorts(statements), kind)
        write_text(path, text)


def statements_of(hierarchy: Hierarchy) -> Iterator[Statement]:
    """Statements that make this hierarchy from WordNet, or from nothing if it has no WordNet."""
    own = set(hierarchy.own_sorts)
    named = set(own)

    def spelt(sort: str) -> str:
        named.add(name := sort if sort in own else unambiguous(sort))
        return name

    def spelt_if_sort(name: str) -> str:
        return spelt(name) if name in hierarchy.links and name not in hierarchy.members else name

    def in_signature(sort: str) -> str:
        return sort if hierarchy.is_built_in(sort) else spelt(sort)

    given = wordnet().links if hierarchy.lexicon.words else {}
    originals = {full: name for name, full in hierarchy.lexicon.renamed.items()}
    statements: list[Statement] = []
    for sort, parents in sorted(hierarchy.links.items()):
        known = () if sort in own else given[originals.get(sort, sort)]
        if len(parents) > len(known):
            added = (p for p in parents if p in own or originals.get(p, p) not in known)
            statements.append(Subsorts((spelt(sort),), tuple(map(spelt, added))))
    aliases = grouped((sort, alias) for alias, sort in sorted(hierarchy.aliases.items()))
    statements += (Equivalent((spelt(sort), *aliases[sort])) for sort in sorted(aliases))
    statements += (Disjoint(tuple(map(spelt, group))) for group in hierarchy.disjoint_groups)
    statements += (
        Signature(s.name, tuple(map(in_signature, s.arguments)), s.result and spelt(s.result))
        for s in hierarchy.axioms.signatures
    )
    statements += (Members((m,), tuple(map(spelt, s))) for m, s in hierarchy.members.items())
    statements += (Labels(spelt_if_sort(name), texts) for name, texts in hierarchy.labels.items())
    predicates = {name for name, _ in hierarchy.signatures} - own
    statements += (
        Identifier(name if name in predicates else spelt_if_sort(name), iri)
        for name, iri in hierarchy.iris.items()
    )
    yield from new_sorts(sorted({*named, *hierarchy.aliases}), None)
    yield from statements


def _format_sorts(statements: Sequence[Statement]) -> str:
    """A name is declared alone only if no link declares it, or if WordNet has it too."""
    links = [each for each in statements if isinstance(each, Subsorts) and each.parents]
    linked = {name for each in links for name in (*each.sorts, *each.parents)}
    declared = [each for each in statements if isinstance(each, Subsorts) and not each.parents]
    known = wordnet().links
    names = [n for each in declared for n in each.sorts if n not in linked or n in known]
    others = (each for each in statements if not isinstance(each, Subsorts))
    blocks = [new_sorts(names, None), links, *(list(each) for _, each in groupby(others, type))]
    texts = ("".join(f"{format_statement(each)}\n" for each in block) for block in blocks)
    return "\n".join(filter(None, texts))
