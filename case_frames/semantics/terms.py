"""The words and phrases that a user's hierarchy gives to its sorts and members."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sorts import Constant, Hierarchy

_SEPARATORS = re.compile(r"[\s_\-‐‑–]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


class Entry(NamedTuple):
    """A text that stands for a member or, if `member` is None, for its one sort."""

    text: str
    sorts: tuple[str, ...]
    member: Constant | None
    is_label: bool  # It is a label, or a name in an ontology. Those are names of things.


def term_key(text: str) -> str:
    """A text in lower case, without accents, with one space for spaces, hyphens and `_`."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")
    return _SEPARATORS.sub(" ", text.casefold())


def without_humps(text: str) -> str:
    """`Pizza Topping` for `PizzaTopping`."""
    return text if text.islower() else _HUMP.sub(" ", text)


class Terms:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._entries: dict[str, tuple[Entry, ...]] = {}
        for entry in _entries(hierarchy):
            spaced = without_humps(entry.text)
            for text in (entry.text,) if spaced == entry.text else (entry.text, spaced):
                key = term_key(text).strip() or text
                self._entries[key] = (*self._entries.get(key, ()), entry)
        self._keys = sorted(self._entries)

    def __bool__(self) -> bool:
        return bool(self._keys)

    def get(self, key: str) -> tuple[Entry, ...]:
        return self._entries.get(key, ())

    def has_prefix(self, key: str) -> bool:
        place = bisect_left(self._keys, key)
        return place < len(self._keys) and self._keys[place].startswith(key)


@lru_cache(maxsize=2)
def terms_of(hierarchy: Hierarchy) -> Terms:
    return Terms(hierarchy)


def _entries(hierarchy: Hierarchy) -> Iterator[Entry]:
    labels, iris, links = hierarchy.labels, hierarchy.iris, hierarchy.links
    for member, sorts in hierarchy.members.items():
        texts = labels.get(member, ()) if isinstance(member, str) else ()
        yield Entry(str(member), sorts, member, member in iris)
        yield from (Entry(text, sorts, member, True) for text in texts)
    own = {*hierarchy.own_sorts}

    def is_sort(name: str) -> bool:
        """The individual `italy` has nothing to do with WordNet's sort of that name."""
        return name in own or (name in links and name not in hierarchy.members)

    named = filter(is_sort, iris)
    for name in dict.fromkeys((*hierarchy.own_sorts, *hierarchy.aliases, *named)):
        if (sort := hierarchy.canonical(name)) in links:
            yield Entry(name, (sort,), None, name in iris or sort in iris)
    for name, texts in labels.items():
        if is_sort(name):
            yield from (Entry(text, (name,), None, True) for text in texts)
