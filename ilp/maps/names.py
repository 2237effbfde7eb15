"""Entities across documents.

Names with the same core and legal form are one entity. A name with no legal form joins the form
that most mentions of its core have, so "Acme" joins "Acme Corp", and "Acme Ltd" stays apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

from case_frames.languages import DEFAULT
from ilp.extraction.store import Store
from prolog.errors import SortalError

USUAL_FORMS = """
    SELECT core, form FROM (
        SELECT core, form, max(count) AS most, sum(count) AS total
        FROM (SELECT core, form, count(*) AS count FROM sortal_context
              WHERE form <> '' AND {} GROUP BY core, form)
        GROUP BY core)
    WHERE 2 * most > total
"""


class Key(NamedTuple):
    core: str
    form: str


class Named(NamedTuple):
    entity: str
    mentions: int  # The extractions that name it, in the whole store.


def forms_of(store: Store, key: Key) -> tuple[str, str]:
    """The two legal forms, perhaps equal, that the entity's mentions may have."""
    return key.form, "" if _usual_form(store, key.core) == key.form else key.form


def named(store: Store, key: Key) -> Named:
    """An entity is called by its commonest full spelling, in capitals only if there is no other."""
    spellings = store.select(
        "SELECT entity, form, count(*) FROM sortal_context"
        " WHERE core = ? AND form IN (?, ?) GROUP BY entity, form",
        key.core,
        *forms_of(store, key),
    )
    best = min(spellings, key=lambda row: (not row[1], row[0].isupper(), -row[2], row[0]))
    return Named(best[0], sum(count for *_, count in spellings))


def key_of(store: Store, name: str) -> Key:
    """The entity that has this name, in any spelling."""
    core, form = DEFAULT.name_key(name)
    key = Key(core, form or _usual_form(store, core))
    if store.select("SELECT 1 FROM sortal_context WHERE core = ? AND form = ? LIMIT 1", *key):
        return key
    close = search(store, core, 3) or search(store, core[:4], 3)
    names = " or ".join(each.entity for each in close)
    remedy = f"Did you mean {names}?" if close else "Search for a part of its name."
    raise SortalError(f"there is no entity called {name}", store.path, remedy=remedy)


Searched = tuple[str, str, str]  # A template, a slot and a kind of fill.


def search(
    store: Store, text: str, first: int, slots: Sequence[Searched] | None = None
) -> list[Named]:
    """The most mentioned entities whose names have words that start as those of `text` do."""
    words = DEFAULT.name_key(text)[0].split()[:20]
    tests = ["instr(' ' || core, ?)"] * len(words)
    tests.append("kind IN ('name', 'place', 'thing')")
    if slots is not None:
        wanted = ", ".join(["(?, ?, ?)"] * len(slots)) or "(NULL, NULL, NULL)"
        tests.append(f"(template, slot, kind) IN (VALUES {wanted})")
    cores = store.select(
        "SELECT core FROM sortal_context INDEXED BY sortal_context_entity"
        f" WHERE {' AND '.join(tests)} GROUP BY core ORDER BY count(*) DESC, core LIMIT ?",
        *(f" {word}" for word in words),
        *(part for slot in slots or () for part in slot),
        first,
    )
    keys: set[Key] = set()
    for (core,) in cores:
        usual = _usual_form(store, core)
        forms = store.select("SELECT DISTINCT form FROM sortal_context WHERE core = ?", core)
        keys.update(Key(core, form or usual) for (form,) in forms)
    found = (named(store, key) for key in keys)
    return sorted(found, key=lambda each: (-each.mentions, each.entity))[:first]


def _usual_form(store: Store, core: str) -> str:
    return next((form for _, form in store.select(USUAL_FORMS.format("core = ?"), core)), "")
