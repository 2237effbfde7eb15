"""The links of an event type, counted by SQLite in temporary tables, and their evidence."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from case_frames.semantics.identity import Key
from ilp.maps.names import Entities
from ilp.maps.slots import LinkedSlot
from prolog.errors import warn

MOST_PARTIES = 100  # A record with more entities is a list, whose pairs would fill the map.

_TABLES = {
    "map_slot": "(slot TEXT PRIMARY KEY, role TEXT, names_only) WITHOUT ROWID",
    "map_name": "(core TEXT, form TEXT, entity TEXT, is_local, PRIMARY KEY (core, form))"
    " WITHOUT ROWID",
    "map_party": "(document TEXT, record INTEGER, entity TEXT, role TEXT, negative,"
    " PRIMARY KEY (document, record, entity, role)) WITHOUT ROWID",
    "map_link": "(one TEXT, other TEXT, support, negative, PRIMARY KEY (one, other)) WITHOUT ROWID",
    "map_entity": "(entity TEXT PRIMARY KEY, rank) WITHOUT ROWID",
}
# A slot of short forms is used only where the record has no name in the full slot.
_PARTIES = """
    INSERT OR IGNORE INTO map_party
    SELECT document, record,
           coalesce(n.entity, c.core || '|' || c.form) || '|' || iif(is_local, document, ''),
           role, polarity IS 'negative'
    FROM sortal_context c CROSS JOIN map_slot USING (slot) LEFT JOIN map_name n USING (core, form)
    WHERE template = ?1 AND coalesce(polarity = ?2, ?2 IS NULL) AND c.core <> '' AND {}
      AND (kind IN ('name', 'place') OR NOT names_only)
      AND (role = slot OR NOT EXISTS (
          SELECT 1 FROM sortal_context
          WHERE (template, document, record, slot) = (?1, c.document, c.record, role)
            AND kind IN ('name', 'place')))
"""
_PAIRS = """
    map_party a CROSS JOIN map_party b ON (a.document, a.record) = (b.document, b.record)
    AND a.entity < b.entity
    AND (a.role <> b.role OR (SELECT count(DISTINCT role) FROM map_slot) = 1)
"""
_LINKS = f"""
    INSERT INTO map_link
    SELECT one, other, count(*), sum(negative) FROM (
        SELECT a.entity AS one, b.entity AS other, max(a.negative OR b.negative) AS negative
        FROM {_PAIRS}
        GROUP BY 1, 2, a.document)
    GROUP BY 1, 2 HAVING count(*) >= ?
"""
_ENDS = """(
    SELECT one, other, support FROM map_link UNION ALL SELECT other, one, support FROM map_link
)"""
_RANKED = "map_link JOIN map_entity a ON a.entity = one JOIN map_entity b ON b.entity = other"


class Link(NamedTuple):
    one: Key
    other: Key
    support: int  # Documents.
    negative: int  # Those of them in which the event is denied or called off.


class Participants:
    """The entities of each record of one event type."""

    def __init__(
        self,
        entities: Entities,
        template: str,
        slots: Sequence[LinkedSlot],
        polarity: str | None,
        having: Key | None = None,
    ) -> None:
        """With `having`, only the documents that name this entity are read."""
        self.store = store = entities.store
        select = store.select
        for name, definition in _TABLES.items():
            select(f"CREATE TEMP TABLE IF NOT EXISTS {name} {definition}")
            select(f"DELETE FROM {name}")
        for slot in slots:
            select("INSERT INTO map_slot VALUES (?, ?, ?)", slot.name, slot.role, slot.names_only)
        for core, form, key in entities.voted():
            row = core, form, f"{key.core}|{key.form}", bool(key.document)
            select("INSERT INTO map_name VALUES (?, ?, ?, ?)", *row)
        if having:
            cores = [core for core, _ in entities.vote.spellings(having)]
            marks = ", ".join(f"?{number}" for number in range(3, 3 + len(cores)))
            among = f"document IN (SELECT document FROM sortal_context WHERE core IN ({marks}))"
            select(_PARTIES.format(among), template, polarity, *cores)
        else:
            select(_PARTIES.format(1), template, polarity)
        lists = select(
            "SELECT document, record FROM map_party GROUP BY 1, 2 HAVING count(*) > ?", MOST_PARTIES
        )
        for record in lists:
            select("DELETE FROM map_party WHERE (document, record) = (?, ?)", *record)
        if lists:
            cause = f"left out the records with over {MOST_PARTIES} entities ({len(lists)})"
            warn(f"{cause}, such as one of {lists[0][0]}", store.path)

    def links(
        self, support: int, most: int | None, around: Key | None, steps: int
    ) -> tuple[list[Link], int]:
        """The best links, and how many there are in all.

        The nearest come first, then the best supported, then those of the best linked entities.
        """
        select = self.store.select
        select(_LINKS, support)
        if around is None:
            select(f"INSERT INTO map_entity SELECT one, sum(support) FROM {_ENDS} GROUP BY one")
            order = "support DESC, max(a.rank, b.rank) DESC, min(a.rank, b.rank) DESC"
        else:
            self._add_neighbours(around, steps)
            order = "a.rank + b.rank, support DESC"
        query = f"SELECT one, other, support, negative FROM {_RANKED} ORDER BY {order}, one, other"
        found = select(f"{query} LIMIT ?", -1 if most is None else most)
        ((total,),) = select(f"SELECT count(*) FROM {_RANKED}")
        return [Link(_key(one), _key(other), *counts) for one, other, *counts in found], total

    def roles(self, keys: Sequence[Key]) -> dict[Key, str]:
        """The commonest role of each entity."""
        self.store.select("DELETE FROM map_entity")
        for key in keys:
            self.store.select("INSERT INTO map_entity VALUES (?, 0)", "|".join(key))
        found = self.store.select(
            "SELECT entity, role FROM map_party WHERE entity IN (SELECT entity FROM map_entity)"
            " GROUP BY entity, role ORDER BY count(*), role DESC"
        )
        return {_key(entity): role for entity, role in found}

    def records(self, one: Key, other: Key | None, most: int | None) -> list[tuple[str, int]]:
        """The records that link two entities, or that have one."""
        ends = sorted("|".join(key) for key in (one, other) if key)
        source = f"{_PAIRS} AND b.entity = ?3" if other else "map_party a"
        query = f"SELECT DISTINCT a.document, a.record FROM {source} WHERE a.entity = ?2"
        return self.store.select(f"{query} ORDER BY 1, 2 LIMIT ?1", most or -1, *ends)

    def _add_neighbours(self, centre: Key, steps: int) -> None:
        select = self.store.select
        select("INSERT INTO map_entity VALUES (?, 0)", "|".join(centre))
        for step in range(steps):
            select(
                f"INSERT OR IGNORE INTO map_entity SELECT other, ?1 + 1 FROM {_ENDS}"
                " WHERE one IN (SELECT entity FROM map_entity WHERE rank = ?1)",
                step,
            )
            if select("SELECT changes()") == [(0,)]:
                break


def _key(entity: str) -> Key:
    """The core of a value may have a bar in it, and so may the id of a surname's document."""
    return Key(*(entity.rsplit("|", 2) if entity.endswith("||") else entity.split("|", 2)))


class EvidenceRow(NamedTuple):
    """A record that supports a link. Title, polarity and sentence need the document's text."""

    document: str
    title: str | None
    record: int
    polarity: str | None
    sentence: str | None  # Two are joined by " … " when no sentence has both fills.
    start: int  # Of the sentence, or of the first and the second.
    end: int
    fills: tuple[tuple[str, int, int], ...]  # The slot and offsets of each entity.


class _Fill(NamedTuple):
    core: str
    form: str
    slot: str
    start: int
    end: int
    polarity: str | None
    sentence_start: int
    sentence_end: int


def evidence_in(
    entities: Entities,
    template: str,
    records: Sequence[tuple[str, int]],
    ends: Sequence[Key],
    slots: Sequence[str],
) -> Iterator[EvidenceRow]:
    store, spellings = entities.store, [entities.vote.spellings(key) for key in ends]
    for name, record in records:
        found = store.select(
            "SELECT core, form, slot, start, [end], polarity, coalesce(sentence_start, start),"
            " coalesce(sentence_end, [end]) FROM sortal_context"
            " WHERE (template, document, record) = (?, ?, ?)",
            *(template, name, record),
        )
        fills = [fill for fill in map(_Fill._make, found) if fill.slot in slots]
        choices = product(*([fill for fill in fills if fill[:2] in own] for own in spellings))
        best = min(choices, key=_evidence_order)
        places, polarity = sorted({fill[-2:] for fill in best}), best[0].polarity
        document = store.document(name) if polarity else None
        texts = [" ".join(document.text[a:b].split()) for a, b in places] if document else []
        sentence = " … ".join(texts) or None
        extent = places[0][0], places[-1][1]
        marked = tuple((fill.slot, fill.start, fill.end) for fill in best)
        yield EvidenceRow(name, store.title(name), record, polarity, sentence, *extent, marked)


def _evidence_order(fills: tuple[_Fill, ...]) -> tuple[int, int, int]:
    """One sentence is better than two, and full names are better than short ones."""
    length = sum(fill.end - fill.start for fill in fills)
    return len({fill[-2:] for fill in fills}), -length, min(fill.start for fill in fills)
