"""Event maps: the entities that an event type links, and the sentences that say so.

After section 5 of Feldman et al.'s paper on revision bias. Each function takes a store, any other
file of extractions, or their table.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from pandas import DataFrame

from case_frames.semantics.entities import NAMED
from case_frames.semantics.structures import POLARITIES
from ilp.extraction.outputs import read_rows
from ilp.extraction.rows import as_rows, encodable
from ilp.extraction.store import Store
from ilp.maps.drawing import EventMap
from ilp.maps.links import EvidenceRow, Participants, evidence_in
from ilp.maps.names import Entities, Named
from ilp.maps.slots import linked_slots, slots_of
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath

LINKS = 40

Extractions: TypeAlias = FilePath | Store | DataFrame


def event_map(
    source: Extractions,
    template: str | None = None,
    *,
    support: int = 1,
    polarity: str | None = None,
    slots: Sequence[str] | None = None,
    entity: str | None = None,
    steps: int = 1,
    links: int | None = LINKS,
) -> EventMap:
    """The map of an event type, by default the commonest one that links anything.

    A link needs `support` documents. With `entity`, the map has what lies within `steps` links of
    it. Only the best `links` are kept, and None keeps all.
    """
    _check_counts(support=support, steps=steps, links=links)
    with _as_store(source) as store:
        template = _template(store, template, polarity, slots)
        linked, names = linked_slots(store, template, slots), Entities(store)
        centre = None if entity is None else names.key_of(encodable(entity))
        found = Participants(names, template, linked, polarity)
        best, total = found.links(support, links, centre, steps)
        keys = list(dict.fromkeys(key for link in best for key in link[:2]))
        named, role = {key: names.named(key) for key in keys}, found.roles(keys)
        entity = centre and names.named(centre).entity
    nodes = sorted(((*named[key], role[key]) for key in keys), key=lambda row: (-row[1], row[0]))
    edges = [(named[one].entity, named[other].entity, *counts) for one, other, *counts in best]
    tables = (
        DataFrame(nodes, columns=["entity", "mentions", "slot"]),
        DataFrame(edges, columns=["source", "target", "support", "negative"]),
    )
    used = tuple(slot.name for slot in linked)
    return EventMap(template, used, *tables, total, support, polarity, entity)


def event_types(source: Extractions) -> DataFrame:
    """Each template, the commonest first, with its slots and those that a map links by default."""
    with _as_store(source) as store:
        rows = [
            (name, *counts, tuple(slots_of(store, name)), _linked(store, name))
            for name, *counts in _counts(store)
        ]
    columns = ["template", "records", "documents", "negative", "slots", "linked"]
    return DataFrame(rows, columns=columns)


def find_entities(
    source: Extractions,
    text: str = "",
    template: str | None = None,
    *,
    slots: Sequence[str] | None = None,
    first: int = 20,
) -> DataFrame:
    """The most mentioned entities of linked slots, whose words start as those of `text` do."""
    _check_counts(first=first)
    with _as_store(source) as store:
        chosen = [_template(store, template, None, slots)] if template or slots else []
        searched = [
            (name, slot.name, kind)
            for name in chosen or [each for each, *_ in _counts(store)]
            for slot in linked_slots(store, name, slots)
            for kind in (NAMED if slot.names_only else (*NAMED, "thing"))
        ]
        found = Entities(store).search(encodable(text), first, searched)
    return DataFrame(found, columns=list(Named._fields))


def evidence(
    source: Extractions,
    one: str,
    other: str | None = None,
    template: str | None = None,
    *,
    polarity: str | None = None,
    slots: Sequence[str] | None = None,
    first: int | None = None,
) -> DataFrame:
    """A row for each record that links two entities, or that has one, in order of document."""
    _check_counts(first=first)
    with _as_store(source) as store:
        template = _template(store, template, polarity, slots)
        linked, names = linked_slots(store, template, slots), Entities(store)
        ends = [names.key_of(encodable(name)) for name in (one, other) if name is not None]
        found = Participants(names, template, linked, polarity, having=ends[0])
        records = found.records(ends[0], None if other is None else ends[1], first)
        rows = list(evidence_in(names, template, records, ends, [slot.name for slot in linked]))
    return DataFrame(rows, columns=list(EvidenceRow._fields))


def _template(
    store: Store, name: str | None, polarity: str | None = None, slots: Sequence[str] | None = None
) -> str:
    """The checked name of an event type, or the default one."""
    if polarity is not None:
        check_choice("polarity", polarity, POLARITIES)
        if store.select("SELECT max(polarity) IS NULL AND count(*) FROM sortal_context") == [(1,)]:
            remedy = "Only a store from `sortal extract --out found.db` has it."
            raise SortalError("these extractions have no polarity", store.path, remedy=remedy)
    if name and store.select("SELECT 1 FROM sortal_context WHERE template = ? LIMIT 1", name):
        return name
    known = [each for each, *_ in _counts(store)]
    if not known:
        remedy = "Add some with `sortal extract`."
        raise SortalError("there are no extractions", store.path, remedy=remedy)
    if name is not None:
        check_choice("event type", name, known)

    def fits(each: str) -> bool:
        return {*slots} <= {*slots_of(store, each)} if slots else len(_linked(store, each)) > 1

    return str(next(filter(fits, known), known[0]) if len(known) > 1 else known[0])


def _linked(store: Store, template: str) -> tuple[str, ...]:
    return tuple(slot.name for slot in linked_slots(store, template, None))


def _counts(store: Store) -> list[tuple[str, int, int, int]]:
    return store.select(
        "SELECT template, count(*), count(DISTINCT document), sum(negative) FROM ("
        " SELECT template, document, max(polarity IS 'negative') AS negative FROM sortal_context"
        " GROUP BY template, document, record) GROUP BY template ORDER BY 2 DESC, 1"
    )


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not 1 <= count < 2**63:
            raise SortalError(f"`{name}` must be a number from 1 to 2^63 - 1, not {count}")


@contextmanager
def _as_store(source: Extractions) -> Iterator[Store]:
    """The extractions as a store, in one read transaction. Other sources are copied to one."""
    with ExitStack() as stack:
        if isinstance(source, Store):
            store = source
        elif not isinstance(source, str | PathLike):
            store = stack.enter_context(Store.temporary("the table"))
            store.replace_rows(as_rows(source))
        elif Path(source).is_dir():
            remedy = "Write its extractions with `sortal extract --out found.db`, and give that."
            raise SortalError("this is a folder, not a file of extractions", source, remedy=remedy)
        elif Path(source).suffix.lower() == ".db":
            store = stack.enter_context(Store(source))
        else:
            store = stack.enter_context(Store.temporary(source))
            store.replace_rows(read_rows(source))
        if not store.is_current:
            store = stack.enter_context(Store.temporary(store.path, store))
        with store.reading():
            yield store
