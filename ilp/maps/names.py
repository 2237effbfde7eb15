"""The entities of a store's extractions, and what they are called.

`case_frames.semantics.identity` decides which names are one entity, as it does for `refers_to/2`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from case_frames.languages import DEFAULT
from case_frames.semantics.identity import Counts, Key, Vote
from case_frames.semantics.structures import Name
from ilp.extraction.store import Store
from ilp.extraction.stored_names import StoredNames
from prolog.errors import SortalError

Searched = tuple[str, str, str]  # A template, a slot and a kind of fill.

_IN_DOCUMENT = re.compile(r"(.+?) \((.+)\)")
_IS_COUNTED = """EXISTS (
    SELECT 1 FROM sortal_document d CROSS JOIN sortal_name n INDEXED BY sortal_name_document
    ON n.id = d.id WHERE d.document = c.document AND n.core = c.core AND part = 'extractions')
"""


class Named(NamedTuple):
    entity: str
    mentions: int  # The extractions that name it, in the whole store.


class Entities:
    def __init__(self, store: Store) -> None:
        self.store, self._names = store, StoredNames(store.select, "extractions")
        self.vote = Vote(self._names, self._other_fills)

    def voted(self) -> Iterator[tuple[str, str, Key]]:
        """Each core and form that is not its own key. A surname's key has any document's id."""
        select = self.store.select
        has_form = "EXISTS (SELECT 1 FROM {} o WHERE o.core = c.core AND o.form <> '')".format
        tests = [has_form("sortal_context")]
        if self._names.exists:
            tests.append(has_form("sortal_name"))
        formless = "(SELECT DISTINCT core FROM sortal_context WHERE form = '') c"
        joined = select(f"SELECT core FROM {formless} WHERE {' OR '.join(tests)}")
        for core in {*(core for (core,) in joined), *self._names.shorts()}:
            for (form,) in select("SELECT DISTINCT form FROM sortal_context WHERE core = ?", core):
                if (key := self.vote.key(core, form, "any")) != Key(core, form):
                    yield core, form, key

    def named(self, key: Key) -> Named:
        """It is called by its commonest full spelling, in capitals only if there is no other."""
        spellings = self._spellings(key)
        best = min(spellings, key=lambda s: (s[1:3] != key[:2], s[0].isupper(), -s[3], s[0]))
        name = f"{best[0]} ({key.document})" if key.document else best[0]
        return Named(name, sum(count for *_, count in spellings))

    def key_of(self, name: str) -> Key:
        """The entity that has this name, in any spelling."""
        keys = [self.vote.key(*DEFAULT.name_key(name), "")]
        if parts := _IN_DOCUMENT.fullmatch(name):
            keys.append(self.vote.key(*DEFAULT.name_key(parts[1]), parts[2]))
        for key in keys:
            if self.vote.key(*key[:2], key.document or "any") == key and self._spellings(key):
                return key
        query = "SELECT core, form, document FROM sortal_context WHERE entity = ? COLLATE NOCASE"
        if len(found := {self.vote.key(*row) for row in self.store.select(query, name)}) == 1:
            return found.pop()  # A member's label, or a surname that one document has alone.
        close = self.search(keys[0].core, 3) or self.search(keys[0].core[:4], 3)
        names = " or ".join(each.entity for each in close)
        remedy = f"Did you mean {names}?" if close else "Search for a part of its name."
        raise SortalError(f"there is no entity called {name}", self.store.path, remedy=remedy)

    def search(self, text: str, first: int, slots: Sequence[Searched] | None = None) -> list[Named]:
        """The most mentioned entities whose names have words that start as those of `text` do."""
        words = DEFAULT.name_key(text)[0].split()[:20]
        tests = ["instr(' ' || core, ?)"] * len(words)
        tests.append("kind IN ('name', 'place', 'thing')")
        if slots is not None:
            wanted = ", ".join(["(?, ?, ?)"] * len(slots)) or "(NULL, NULL, NULL)"
            tests.append(f"(template, slot, kind) IN (VALUES {wanted})")
        cores = self.store.select(
            "SELECT core FROM sortal_context INDEXED BY sortal_context_entity"
            f" WHERE {' AND '.join(tests)} GROUP BY core ORDER BY count(*) DESC, core LIMIT ?",
            *(f" {word}" for word in words),
            *(part for slot in slots or () for part in slot),
            first,
        )
        found = map(self.named, {key for (core,) in cores for key in self._keys(core)})
        return sorted(found, key=lambda each: (-each.mentions, each.entity))[:first]

    def _keys(self, core: str) -> Iterator[Key]:
        select = self.store.select
        for (form,) in select("SELECT DISTINCT form FROM sortal_context WHERE core = ?", core):
            if not (key := self.vote.key(core, form, "any")).document:
                yield key
                continue
            query = "SELECT DISTINCT document FROM sortal_context WHERE core = ? AND form = ?"
            yield from (key._replace(document=name) for (name,) in select(query, core, form))

    def _spellings(self, key: Key) -> list[tuple[str, str, str, int]]:
        """Each text of an entity, with its core, its form and its count."""
        query = (
            "SELECT entity, core, form, count(*) FROM sortal_context"
            " WHERE core = ? AND form = ? AND ?3 IN ('', document) GROUP BY entity"
        )
        spellings = self.vote.spellings(key)
        return [row for each in spellings for row in self.store.select(query, *each, key.document)]

    def _other_fills(self, core: str) -> Counts:
        """The fills that no analysis has counted."""
        found = self.store.select(
            "SELECT form, count(*) FROM sortal_context c WHERE core = ?"
            f" AND NOT {_IS_COUNTED if self._names.exists else 0} GROUP BY form",
            core,
        )
        return {Name(core, form): count for form, count in found}
