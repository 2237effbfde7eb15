"""The facts of documents in a store: their encoding, their tables and the index of their atoms.

A document's facts are one zlib stream. It starts with a line of JSON: the terms, and the name,
arity and count of each predicate. Then each column follows as the differences between successive
term numbers, with the bytes of equal significance together.
"""

import json
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from case_frames.facts.optional import OPTIONAL
from case_frames.facts.sorts import hierarchy_tables
from prolog.errors import Place, SortalError
from prolog.interning import Ids, Indicator, Tables
from prolog.support.digests import digest
from prolog.support.grouping import grouped
from prolog.terms import Compound, Term
from sorts import Hierarchy, wordnet

DOCUMENT, PART, VALUE = "d", "p", "v"  # A column holds the document, parts of it, or anything.
Row = tuple[Term, ...]
_NUMBER = re.compile(r"[0-9]{1,18}")
HAS_OPTIONAL = "sortal_optional", 2  # Among the shared facts: the name and arity of each.
TERMS = "sortal_terms", 1  # A shared fact that is not for queries.
RARE = 2000  # If more documents than this match, a scan is quicker than the index.


class PackedFacts(NamedTuple):
    data: bytes
    columns: dict[Indicator, str]  # The kind of each column, or "" where there are no facts.
    values: str  # The `value_key` of each atom but those with #, such as tokens.
    shared: bytes  # The packed facts about the user's sorts, which belong to no document.


def value_key(atom: str) -> str:
    return f"{zlib.crc32(atom.encode(errors='surrogatepass')):x}"


def document_of(part: str) -> str:
    """The document of a token, span or event."""
    return part.rpartition("#")[0]


def pack(tables: Tables, names: Sequence[str], hierarchy: Hierarchy) -> Iterator[PackedFacts]:
    """The facts of each named document."""
    terms, number = tables.symbols.terms, {name: at for at, name in enumerate(names)}
    atoms = [term if isinstance(term, str) else "" for term in terms]
    whole = np.array([number.get(atom, -1) for atom in atoms], np.intp)
    part = np.array([number.get(document_of(atom), -1) for atom in atoms], np.intp)
    parts: dict[Indicator, list[Ids]] = {}
    places = list(map(_sort_key, terms, (part >= 0).tolist()))
    rank = np.argsort(sorted(range(len(terms)), key=places.__getitem__))
    for indicator, table in sorted(tables.rows.items()):
        owner = _owners(indicator, table, whole, part)
        # The order of some tables depends on the batch. That of isa/2 is from specific to general.
        order = np.lexsort([*([] if indicator[0] == "isa" else rank[table].T[::-1]), owner])
        cuts = np.searchsorted(owner[order], np.arange(len(names)))
        parts[indicator] = np.split(table[order].astype(np.intp), cuts)
    shared = _shared(hierarchy, tuple(key for key in OPTIONAL if key in tables))
    for at in range(len(names)):
        own = {indicator: split[at + 1] for indicator, split in parts.items()}
        data, used = _packed(terms, own)
        is_whole, is_part = whole == at, part == at
        columns = {key: _kinds(table, is_whole, is_part) for key, table in own.items()}
        yield PackedFacts(data, columns, _values(used), shared)


class Unpacked:
    def __init__(self, data: bytes, file: Place = None) -> None:
        try:
            header, _, body = zlib.decompress(data).partition(b"\n")
            self._terms, counts = json.loads(header)
        except (zlib.error, ValueError, TypeError) as error:
            remedy = "Write them to a new file with `sortal frames`."
            raise SortalError("the stored facts are damaged", file, remedy=remedy) from error
        self._steps = np.frombuffer(body, np.uint8).reshape(4, -1)
        self._places: dict[Indicator, tuple[int, int]] = {}
        start = 0
        for name, arity, count in counts:
            self._places[name, arity] = start, start + arity * count
            start += arity * count

    @property
    def indicators(self) -> list[Indicator]:
        return list(self._places)

    def rows(self, indicator: Indicator, atoms: Sequence[tuple[int, str]] = ()) -> list[Row]:
        """The facts of a predicate that have these atoms as these arguments."""
        if indicator not in self._places:
            return []
        table = self._columns(indicator)
        for place, atom in atoms:
            table = table[:, table[place] == self._numbers.get(atom, -1)]
        terms = self._terms
        return list(zip(*([_term(terms[n]) for n in each] for each in table.tolist()), strict=True))

    def count(self, indicator: Indicator) -> int:
        start, end = self._places.get(indicator, (0, 0))
        return (end - start) // indicator[1]

    def tables(self, indicators: Iterable[Indicator]) -> Tables:
        tables = Tables()
        columns = {indicator: self._columns(indicator) for indicator in indicators}
        used = np.unique(np.concatenate([np.empty(0, np.intp), *map(np.ravel, columns.values())]))
        ids = np.zeros(len(self._terms), np.intp)
        ids[used] = tables.symbols.ids(_term(self._terms[number]) for number in used.tolist())
        for (name, _), table in columns.items():
            tables.add(name, *ids[table])
        return tables

    def _columns(self, indicator: Indicator) -> Ids:
        steps = self._steps[:, slice(*self._places[indicator])].T.copy().view("<u4").astype(np.intp)
        return np.cumsum((steps >> 1) ^ -(steps & 1)).reshape(indicator[1], -1)

    def values(self) -> str:
        return _values(self._terms)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {term: at for at, term in enumerate(self._terms) if isinstance(term, str)}


def has_sorts(shared: Unpacked, hierarchy: Hierarchy) -> bool:
    """Whether a store's shared facts have exactly this hierarchy's own links, members and terms."""
    if shared.rows(TERMS) != _terms_digest(hierarchy):
        return False
    members = hierarchy.members.items()
    isa = {(m, sort) for m, own in members for each in own for sort in hierarchy.closure(each)}
    links = shared.rows(("subsort", 2))
    return {*shared.rows(("isa", 2))} == isa and {*links} == {*_own_links(hierarchy)}


class StoredHierarchy:
    """The links of the hierarchy that a store's shared facts were made from."""

    def __init__(self, shared: Unpacked) -> None:
        self.shared, base = shared, wordnet()
        self._own = grouped((str(a), str(b)) for a, b in shared.rows(("subsort", 2)))
        named = dict.fromkeys(chain(self._own, *self._own.values()))
        # If the user's files took the name `bank`, WordNet's sort has its links as `bank.n.01`.
        self._taken = {base.canonical(n) for n in named if n not in base.links and n in base}
        self.own_sorts = [sort for sort in named if sort in self._taken or sort not in base]

    def parents(self, sort: str) -> list[str]:
        inherited = () if sort in self._taken else wordnet().links.get(sort, ())
        return [*(each for each in inherited if each not in self._taken), *self._own.get(sort, ())]


def _sort_key(term: Term, is_part: bool) -> tuple[int, Any]:
    """A sort key that puts numbers by size, and the parts of a document in text order."""
    if isinstance(term, int | float):
        return 0, (term, isinstance(term, int))
    if isinstance(term, str) and is_part:
        return 1, ([int(n) for n in _NUMBER.findall(term.rpartition("#")[2])], term)
    return (2, term) if isinstance(term, str) else (3, repr(term))


def _owners(indicator: Indicator, table: Any, whole: Ids, part: Ids) -> Ids:
    """The document of each fact, or -1."""
    if indicator[0] == "subsort":
        return np.full(len(table), -1)
    if indicator[0] == "dial":
        return np.asarray(whole[table[:, 1]])
    named: Ids = whole[table[:, 0]]
    return named if indicator[0] != "isa" and (named >= 0).all() else part[table[:, 0]]


@lru_cache(maxsize=1)
def _shared(hierarchy: Hierarchy, optional: tuple[Indicator, ...]) -> bytes:
    tables = hierarchy_tables(hierarchy)
    tables.add_terms(*HAS_OPTIONAL, optional)
    del tables.rows["subsort", 2]
    tables.add_terms("subsort", 2, _own_links(hierarchy))
    tables.add_terms(*TERMS, _terms_digest(hierarchy))
    own = {indicator: table.astype(np.intp) for indicator, table in tables.rows.items()}
    return _packed(tables.symbols.terms, own)[0]


def _terms_digest(hierarchy: Hierarchy) -> list[Row]:
    """A fact with a digest of whatever else decides the sorts of a text, if there is any."""
    labels, aliases = sorted(hierarchy.labels.items()), sorted(hierarchy.aliases.items())
    parts = labels, aliases, sorted(hierarchy.iris), hierarchy.disjoint_groups
    return [(digest(parts),)] if any(parts) else []


def _own_links(hierarchy: Hierarchy) -> list[tuple[str, str]]:
    """The subsort links that the user added. Every query has WordNet's already."""
    return [] if hierarchy is wordnet() else sorted({*hierarchy.edges()} - {*wordnet().edges()})


def _packed(terms: Sequence[Term], tables: dict[Indicator, Ids]) -> tuple[bytes, list[Term]]:
    """Terms are numbered as they first occur, so the bytes do not depend on the batch."""
    tables = {indicator: table for indicator, table in tables.items() if len(table)}
    flat = np.concatenate([np.empty(0, np.intp), *(table.T.ravel() for table in tables.values())])
    ids, first, inverse = np.unique(flat, return_index=True, return_inverse=True)
    order = np.argsort(first)
    numbers = np.argsort(order)[inverse]
    steps = np.diff(numbers, prepend=0)
    starts = np.cumsum([0, *(table.size for table in tables.values())])[:-1]
    steps[starts] = numbers[starts]
    body = ((steps << 1) ^ (steps >> 63)).astype("<u4").view(np.uint8).reshape(-1, 4).T.tobytes()
    used = [terms[n] for n in ids[order].tolist()]
    counts = [(*indicator, len(table)) for indicator, table in tables.items()]
    header = json.dumps([used, counts], separators=(",", ":"), default=_plain)
    return zlib.compress(header.encode() + b"\n" + body), used


def _kinds(table: Ids, is_whole: Any, is_part: Any) -> str:
    if not len(table):
        return ""
    kinds = zip(is_whole[table].all(axis=0), is_part[table].all(axis=0), strict=True)
    return "".join(DOCUMENT if whole else PART if part else VALUE for whole, part in kinds)


def _values(terms: Sequence[object]) -> str:
    atoms = (term for term in terms if isinstance(term, str) and "#" not in term)
    return " ".join(map(value_key, atoms))


def _plain(term: Compound) -> dict[str, Any]:
    return {term.name: term.args}


def _term(value: Any) -> Term:
    if isinstance(value, list):
        return tuple(map(_term, value))
    if isinstance(value, dict):
        ((name, args),) = value.items()
        return Compound(name, tuple(map(_term, args)))
    return value  # type: ignore[no-any-return]


def put_facts(database: sqlite3.Connection, packed: Sequence[tuple[int, PackedFacts]]) -> None:
    """Store the facts of documents that have none, by their numbers."""
    found = database.execute("SELECT name, arity, columns FROM sortal_predicate")
    columns = {(name, arity): kinds for name, arity, kinds in found}
    shared = {}
    for data in dict.fromkeys(facts.shared for _, facts in packed):
        database.execute("INSERT OR IGNORE INTO sortal_shared (data) VALUES (?)", [data])
        found = database.execute("SELECT id FROM sortal_shared WHERE data = ?", [data])
        shared[data] = found.fetchone()[0]
    for number, facts in packed:
        row = number, shared[facts.shared], facts.data
        database.execute("INSERT INTO sortal_facts VALUES (?, ?, ?)", row)
        database.execute(
            "INSERT INTO sortal_value (rowid, keys) VALUES (?, ?)", (number, facts.values)
        )
        for indicator, kinds in facts.columns.items():
            columns[indicator] = merged_kinds(columns.get(indicator, ""), kinds)
    rows = [(*indicator, kinds) for indicator, kinds in columns.items()]
    database.executemany("REPLACE INTO sortal_predicate VALUES (?, ?, ?)", rows if packed else [])


def remove_facts(database: sqlite3.Connection, number: int) -> None:
    found = database.execute("SELECT data FROM sortal_facts WHERE id = ?", [number]).fetchone()
    if found:
        database.execute(
            "INSERT INTO sortal_value (sortal_value, rowid, keys) VALUES ('delete', ?, ?)",
            (number, Unpacked(found[0]).values()),
        )
        database.execute("DELETE FROM sortal_facts WHERE id = ?", [number])


def documents_with(
    database: sqlite3.Connection, atoms: Sequence[str], start: str, most: int
) -> list[str]:
    """The ids, from `start` on, of the documents whose facts may have all of these atoms."""
    query = "SELECT document FROM {} WHERE facts_digest NOTNULL AND document >= ?"
    source, values = "sortal_document", [start]
    if keys := " ".join(f'"{value_key(atom)}"' for atom in atoms if "#" not in atom):
        having = "SELECT rowid AS id FROM sortal_value WHERE sortal_value MATCH ?"
        count = database.execute(f"SELECT count(*) FROM ({having} LIMIT {RARE})", [keys])
        if count.fetchone()[0] < RARE:
            source, values = f"({having}) CROSS JOIN sortal_document USING (id)", [keys, start]
    found = database.execute(f"{query.format(source)} ORDER BY document LIMIT {most}", values)
    return [name for (name,) in found]


def lacking_facts(database: sqlite3.Connection, file: Place) -> list[Indicator]:
    """The optional facts that some of the documents were stored without."""
    found = database.execute("SELECT data FROM sortal_shared")
    stored = [Unpacked(data, file).rows(HAS_OPTIONAL) for (data,) in found]
    return [key for key in OPTIONAL if any(key not in each for each in stored)]


def forget_unused(database: sqlite3.Connection) -> None:
    database.execute(
        "DELETE FROM sortal_shared WHERE NOT EXISTS"
        " (SELECT 1 FROM sortal_facts WHERE shared = sortal_shared.id)"
    )
    database.execute("DELETE FROM sortal_predicate WHERE NOT EXISTS (SELECT 1 FROM sortal_facts)")


def merged_kinds(old: str, new: str) -> str:
    """Merge two strings of column kinds. A column on which they differ may hold any value."""
    if not old or not new or old == new:
        return old or new
    return "".join(a if a == b else VALUE for a, b in zip(old, new, strict=True))
