"""What kinds of record a corpus has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from case_frames.documents import Argument, Document, Relation
from ilp.models.features.tuples import MOST_SLOTS

REGULAR = 0.9  # The share of a relation's records that have exactly its slots.


@dataclass(frozen=True)
class Schema:
    relations: dict[str, tuple[str, ...]]  # Templates that always have the same slots, once each.
    merged: tuple[str, ...]  # The others, the commonest first.
    merged_slots: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.relations or self.merged)


def records_of(documents: Sequence[Document], *names: str) -> Iterator[tuple[int, Relation]]:
    """The records of some templates, each with its document's number."""
    for number, document in enumerate(documents):
        yield from ((number, each) for each in document.relations if each.name in names)


def roles_of(record: Relation) -> tuple[str, ...]:
    return tuple(argument.role for argument in record.arguments)


def schema(documents: Sequence[Document], slots: Collection[str]) -> Schema:
    """Only arguments that are tagged with these slots count. It is empty if the slots say it all,
    as when each document fills one template once."""
    if not _has_records(documents):
        return Schema({}, (), ())
    forms: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    wanted: dict[str, dict[str, None]] = defaultdict(dict)
    for record in (record for document in documents for record in document.relations):
        forms[record.name].append(roles_of(record))
        wanted[record.name] |= {a.role: None for a in record.arguments if _is_tagged(a, slots)}
    regular = {name: roles for name, seen in forms.items() if (roles := _usual_roles(seen))}
    loose = {role for name in forms.keys() - regular for role in wanted[name]}
    relations = {
        name: kept
        for name, roles in sorted(regular.items())
        if len(kept := tuple(role for role in roles if role in wanted[name])) > 1
        and loose.isdisjoint(roles)
    }
    merged = [name for name in forms if not loose.isdisjoint(wanted[name])]
    merged.sort(key=lambda name: (-len(forms[name]), name))
    return Schema(relations, tuple(merged), tuple(sorted({r for n in merged for r in wanted[n]})))


def _has_records(documents: Sequence[Document]) -> bool:
    records = [record for document in documents for record in document.relations]
    return (
        any(len(document.relations) > 1 for document in documents)
        or len({record.name for record in records}) > 1
        or any(m.slot != a.role for r in records for a in r.arguments for m in a.mentions)
    )


def _is_tagged(argument: Argument, slots: Collection[str]) -> bool:
    return any(mention.slot in slots for mention in argument.mentions)


def _usual_roles(seen: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    [(usual, times)] = Counter(tuple(sorted(roles)) for roles in seen).most_common(1)
    if times < REGULAR * len(seen) or not 2 <= len(set(usual)) == len(usual) <= MOST_SLOTS:
        return ()
    return next(roles for roles in seen if tuple(sorted(roles)) == usual)
