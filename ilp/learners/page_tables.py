"""The labels of some pages as tables of rows, which is what a wrapper must give back exactly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from case_frames.documents import Relation
from ilp.learners.delimiters import Field, Pages, Symbols, common, symbols
from ilp.learners.examples.schemas import records_of, schema

MOST_READINGS = 12  # Of a value that stands in several places: those tried for its first one.

Row = tuple[Field, ...]


@dataclass(frozen=True)
class Table:
    name: str
    slots: tuple[str, ...]  # In the order of the page.
    rows: tuple[Row, ...]


def tables(pages: Pages, slots: Sequence[str], template: str) -> Iterator[list[Table]]:
    """For each table, the ways to read its labels, the most regular first.

    Slots that repeat together make one table. Any other slot is a table by itself.
    """
    documents, alone = pages.tokens.documents, list(slots)
    for name, roles in schema(documents, slots).relations.items():
        records = list(records_of(documents, name))
        used = {m.slot for _, record in records for a in record.arguments for m in a.mentions}
        alone = [slot for slot in alone if slot not in used]
        yield [_of_records(pages, name, roles, records)]
    if not any(each.relations for each in documents) and (table := _cycle(pages, alone, template)):
        yield [table]
    else:
        yield from (_readings(pages, slot) for slot in alone)


def _of_records(
    pages: Pages, name: str, roles: Sequence[str], records: Sequence[tuple[int, Relation]]
) -> Table:
    """A value with several places is taken where it is nearest to the rest of its row."""
    rows: list[dict[str, Field]] = []
    taken: set[Field] = set()
    for page, record in records:
        places = {a.role: pages.tagged(page, a.mentions) for a in record.arguments}
        free = {role: [f for f in places.get(role, ()) if f not in taken] for role in roles}
        if all(free.values()):
            rows.append(_compact(free, rows[0] if rows else None))
            taken.update(rows[-1].values())
    order = sorted(roles, key=rows[0].__getitem__) if rows else roles
    return Table(name, tuple(order), tuple(sorted(tuple(row[r] for r in order) for row in rows)))


def _compact(places: dict[str, list[Field]], model: dict[str, Field] | None) -> dict[str, Field]:
    """Start from the rarest value, and keep the order of the first row where that can be done."""
    rarest = min(places, key=lambda role: len(places[role]))
    anchor = places[rarest][0]

    def distance(role: str, field: Field) -> tuple[bool, int]:
        astray = model is not None and (field < anchor) != (model[role] < model[rarest])
        return astray, abs(field.start - anchor.start)

    return {role: min(own, key=lambda f: distance(role, f)) for role, own in places.items()}


def _cycle(pages: Pages, slots: Sequence[str], template: str) -> Table | None:
    """The rows of inline tags that come in one order again and again."""
    rows, orders = [], set()
    for page, document in enumerate(pages.tokens.documents):
        tags = sorted(tag for tag in document.annotations if tag.slot in slots)
        for start in range(0, len(tags), max(1, len(slots))):
            own = tags[start : start + len(slots)]
            orders.add(tuple(tag.slot for tag in own))
            rows.append(tuple(pages.field(page, tag.start, tag.end) for tag in own))
    several = len(rows) > len({row[0].page for row in rows})
    if several and len(orders) == 1 and len(set(order := orders.pop())) == len(slots) > 1:
        return Table(template, order, tuple(rows))
    return None


def _readings(pages: Pages, slot: str) -> list[Table]:
    """Every tag, and then one place for each value, as when values come without offsets.

    Each place of the rarest value is tried as the model for the places of the others.
    """
    values: dict[tuple[int, Symbols], list[Field]] = defaultdict(list)
    for page, document in enumerate(pages.tokens.documents):
        for field in pages.tagged(page, [tag for tag in document.annotations if tag.slot == slot]):
            values[page, tuple(pages.words[page][field.start : field.end])].append(field)
    choices = [
        sorted(max(own, key=lambda f: _likeness(pages, [model, f])) for own in values.values())
        for model in min(values.values(), key=len, default=[])[:MOST_READINGS]
    ]
    choices.sort(key=lambda fields: _likeness(pages, fields), reverse=True)
    every = sorted(field for own in values.values() for field in own)
    readings = (Table(slot, (slot,), tuple(zip(fields))) for fields in (every, *choices))
    return list(dict.fromkeys(readings))


def _likeness(pages: Pages, fields: Sequence[Field]) -> tuple[int, int]:
    """The sides on which a tag or a line break bounds them all, and the symbols that they share."""
    sides = [common([pages.outwards(field, side) for field in fields]) for side in (-1, 1)]
    return sum(bool(steps[0].marks) for steps in sides), sum(len(symbols(s)) for s in sides)
