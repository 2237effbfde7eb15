"""Entities across a collection: which names are one entity, and the sort that it has.

Analysis sees one document, and says of each named entity in it what that document shows, as a
`Name`. A `Vote` counts the names of a collection. Counts do not depend on the order of documents
or on how they were batched, and so neither does any answer here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from case_frames.semantics.senses import GROUP, LOCATION, PERSON
from case_frames.semantics.structures import Name
from prolog.support.grouping import grouped

STATED_VOTES = 3  # A document that states a name's sort has the votes of this many guesses.
ONE_BEARER = 0.8  # A surname means one person if more than this share of its full names are one.
TITLE_FORMS = "mr", "ms"  # These tell two surnames apart, as legal forms do two firms.

_REMEMBERED = 1 << 14

Counts = Mapping[Name, int]


class Key(NamedTuple):
    """The identity of an entity."""

    core: str
    form: str
    document: str = ""  # Only for a surname that several people of the collection have.


class Named(NamedTuple):
    """An entity of one document."""

    document: str
    name: Name
    mentions: tuple[str, ...]
    guessed: tuple[str, ...]  # The mentions whose sort is a guess, which the vote may change.


class Tally:
    """The counts of some names, in memory."""

    def __init__(self, named: Iterable[Named] = ()) -> None:
        self._counts: dict[str, Counter[Name]] = defaultdict(Counter)
        self.add(named)

    def add(self, named: Iterable[Named]) -> None:
        for each in named:
            for core in {each.name.core, each.name.short} - {""}:
                self._counts[core][each.name] += 1

    def __call__(self, core: str) -> Counts:
        return self._counts.get(core, {})

    def sorts(self) -> set[str]:
        """The sorts that some name has."""
        return {sort for names in self._counts.values() for name in names for sort in name.sorts}


class Vote:
    """Each source gives the names that have a core or a short form, with their counts."""

    def __init__(self, *sources: Callable[[str], Counts]) -> None:
        self._sources = sources
        self._names = lru_cache(_REMEMBERED)(self._counted)
        self._shared = lru_cache(_REMEMBERED)(self._shared_key)
        self._sorts = lru_cache(_REMEMBERED)(self._usual_sorts)

    def key(self, core: str, form: str, document: str) -> Key:
        """The entity that a document means by a name."""
        key = self._shared(core, form)
        return key._replace(document=document) if self._is_common_surname(key) else key

    def atom(self, key: Key) -> str:
        """The core, with a form only if that is not the usual one: `acme`, `'acme ltd'`."""
        words = [key.core]
        if key.form != self._usual_form(key.core):
            words.insert(key.form not in TITLE_FORMS, key.form)
        return " ".join([*words, f"({key.document})"] if key.document else words)

    def spellings(self, key: Key) -> list[tuple[str, str]]:
        """The cores and forms that documents may have for an entity."""
        shorts = sorted({name.short for name in self._own(key.core)} - {""})
        possible = (key.core, key.form), *((core, "") for core in (key.core, *shorts))
        return [each for each in dict.fromkeys(possible) if self._shared(*each)[:2] == key[:2]]

    def sorts(self, name: Name) -> tuple[str, ...]:
        """A name's sort and those above it: its own if that is stated, or else the usual one."""
        return name.sorts if name.stated else self._sorts(self._shared(name.core, name.form))

    def cores(self, atom: str) -> set[str]:
        """The cores of the names that may refer to an atom, and perhaps some more."""
        words = atom.partition(" (")[0].split(" ")
        cores = {atom, *(" ".join(each) for each in (words, words[1:], words[:-1]) if each)}
        return cores | {name.short for core in cores for name in self._own(core)} - {""}

    def _counted(self, core: str) -> Counts:
        return sum((Counter(source(core)) for source in self._sources), Counter[Name]())

    def _own(self, core: str) -> Counts:
        return {name: count for name, count in self._names(core).items() if name.core == core}

    def _shared_key(self, core: str, form: str) -> Key:
        if form := form or self._usual_form(core):
            return Key(core, form)
        if any(n.short != core or (n.stated and GROUP not in n.sorts) for n in self._own(core)):
            return Key(core, "")  # It is not always an acronym, or not that of an organization.
        longer = {n: c for n, c in self._names(core).items() if n.core != core and _is_acronym(n)}
        if not (full := _majority((name.core, count) for name, count in longer.items())):
            return Key(core, "")
        forms = ((n.form, count) for n, count in longer.items() if n.core == full and n.form)
        return Key(full, _majority(forms) or self._usual_form(full))

    def _usual_form(self, core: str) -> str:
        """The form of a name that is written with none. The place Jordan is not Jordan Ltd."""
        own = self._own(core)
        form = _majority((name.form, count) for name, count in own.items() if name.form)
        others = (LOCATION,) if form in TITLE_FORMS else (LOCATION, PERSON)
        stated = (name for name in own if name.stated and not name.form)
        return "" if any(kind_of(name.sorts) in others for name in stated) else form

    def _is_common_surname(self, key: Key) -> bool:
        names = self._names(key.core).items()
        bearers = [(n.core, count) for n, count in names if not _is_acronym(n)]
        return bool(bearers) and not _majority(bearers, ONE_BEARER) and PERSON in self._sorts(key)

    def _usual_sorts(self, key: Key) -> tuple[str, ...]:
        """The votes go first to person, group or place, and then to a sort of that kind."""
        votes, kinds = Counter[tuple[str, ...]](), Counter[str]()
        for core, form in self.spellings(key):
            for name, count in self._own(core).items():
                if name.form == form and name.sorts:
                    weight = count * (STATED_VOTES if name.stated else 1)
                    votes[name.sorts] += weight
                    kinds[kind_of(name.sorts)] += weight

        def order(sorts: tuple[str, ...]) -> tuple[int, bool, str, int, tuple[str, ...]]:
            kind = kind_of(sorts)
            return -kinds[kind], kind != GROUP, kind, -votes[sorts], sorts

        return min(votes, key=order, default=())


def _is_acronym(name: Name) -> bool:
    """Whether its short form is an acronym, and not a surname."""
    return not name.core.endswith(f" {name.short}")


def kind_of(sorts: tuple[str, ...]) -> str:
    """Person, group or place if one of them is among these sorts, and otherwise the first."""
    return next((kind for kind in (PERSON, GROUP, LOCATION, *sorts) if kind in sorts), "")


def _majority(counts: Iterable[tuple[str, int]], share: float = 0.5) -> str:
    """What has more than this share of the counts, or ""."""
    totals = {item: sum(own) for item, own in grouped(counts).items()}
    return next((item for item in totals if totals[item] > share * sum(totals.values())), "")
