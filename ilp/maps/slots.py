"""Which slots of an event type a map links, judged by what fills them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, permutations

from case_frames.semantics.entities import NAMED
from ilp.extraction.store import Store
from prolog.errors import check_choice
from prolog.support.grouping import grouped

SAMPLE = 10_000  # Fills, from the first documents by id.
_TIERS = ("name",), NAMED, (*NAMED, "thing")
Record = dict[str, set[str]]  # The cores in each slot.


@dataclass(frozen=True)
class LinkedSlot:
    name: str
    role: str  # The slot of which this one is the short form, or else its own name.
    names_only: bool  # In a slot of names, "a private firm" is no entity.


def slots_of(store: Store, template: str) -> list[str]:
    query = "SELECT DISTINCT slot FROM sortal_context WHERE template = ? ORDER BY slot"
    return [slot for (slot,) in store.select(query, template)]


def linked_slots(store: Store, template: str, chosen: Sequence[str] | None) -> list[LinkedSlot]:
    """The chosen slots, or else those of names. If they link nothing, add places, then things."""
    known = slots_of(store, template)
    for slot in chosen or ():
        check_choice(f"slot of {template}", slot, known)
    fills = _sample(store, template, known)
    kinds = _kinds(fills)
    records = [_record(rows) for _, rows in groupby(fills, lambda fill: fill[:2])]
    full = _full_slots(records, [slot for slot in known if kinds[slot] == "name"], fills)
    tiers = [chosen] if chosen else [[s for s in known if kinds[s] in tier] for tier in _TIERS]
    slots = next((tier for tier in tiers if _can_link(tier, full, records)), tiers[0])
    return [
        LinkedSlot(slot, full[slot] if full.get(slot) in slots else slot, kinds[slot] in NAMED)
        for slot in known
        if slot in slots
    ]


Fill = tuple[str, int, str, str, str, int]  # Document, record, slot, kind, core and length.


def _sample(store: Store, template: str, slots: Sequence[str]) -> list[Fill]:
    query = (
        "SELECT document, record, slot, kind, core, [end] - start FROM sortal_context"
        " WHERE template = ? AND {} ORDER BY document, record, slot, start, [end] LIMIT ?"
    )
    fills = store.select(query.format("1"), template, SAMPLE)
    for slot in sorted({*slots} - {fill[2] for fill in fills}):
        fills += store.select(query.format("slot = ?"), template, slot, SAMPLE // 10)
    return fills


def _kinds(fills: Sequence[Fill]) -> dict[str, str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _, _, slot, kind, _, _ in fills:
        counts[slot][kind] += 1

    def usual(count: Counter[str]) -> str:
        named = count["name"] + count["place"]
        if 2 * named >= count.total():
            return "place" if count["place"] > count["name"] else "name"
        return "thing" if 2 * (named + count["thing"]) > count.total() else "other"

    return {slot: usual(count) for slot, count in counts.items()}


def _record(fills: Iterable[Fill]) -> Record:
    record: Record = defaultdict(set)
    for _, _, slot, _, core, _ in fills:
        record[slot].add(core)
    return record


def _full_slots(records: list[Record], slots: list[str], fills: list[Fill]) -> dict[str, str]:
    """For each slot that mostly repeats the entity of a slot with longer fills, that slot."""
    both, same = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for record in records:
        for one, other in permutations(record.keys() & slots, 2):
            both[one, other] += 1
            same[one, other] += bool(record[one] & record[other])
    lengths = grouped((slot, length) for _, _, slot, _, _, length in fills)
    longest_first = sorted(slots, key=lambda slot: -sum(lengths[slot]) / len(lengths[slot]))
    full: dict[str, str] = {}
    for place, slot in enumerate(longest_first):
        repeated = [s for s in longest_first[:place] if 2 * same[slot, s] > both[slot, s]]
        if fuller := [each for each in repeated if each not in full]:
            full[slot] = max(fuller, key=lambda each: same[slot, each])
    return full


def _can_link(slots: Sequence[str], full: dict[str, str], records: list[Record]) -> bool:
    """Whether there are two roles, or one that usually has several entities."""
    if len({full.get(slot, slot) for slot in slots}) > 1:
        return True
    sizes = [max((len(record.get(slot, ())) for slot in slots), default=0) for record in records]
    return 2 * sum(size > 1 for size in sizes) >= sum(size > 0 for size in sizes) > 0
