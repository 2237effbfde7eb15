"""The entity that a fill names, and a key that its spellings share across documents."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from case_frames.english.names import GENDERS, LEGAL_FORMS, LONGEST_NAME, SHORT_FORMS, TITLES
from case_frames.english.values import VALUE_TYPES
from case_frames.english.word_lists import word_list, word_pattern, word_table
from case_frames.semantics.entities import NAMED, Entity
from case_frames.semantics.identity import TITLE_FORMS
from case_frames.semantics.phrases import Phrase
from case_frames.semantics.senses import DISTRICT, GROUP, LOCATION, ORGANIZATION, PERSON, Senses
from case_frames.semantics.structures import Analysis, Mention, Name
from case_frames.semantics.tree import Tree
from prolog.support.grouping import grouped
from sorts import Hierarchy, wordnet

LONGEST_SHOWN = 200  # Characters.
LONGEST_ACRONYM = 8  # Letters.

_ASIDE = re.compile(r"(?<=\S)\s*[{<\[][A-Z\d. ]{1,12}[}>\]]|['’][sS]$")  # A ticker, a possessive.
_WORD = re.compile(r"[^\W_]+[+#]*")
_ABBREVIATIONS = word_table("names.abbreviations")
_MONTH = word_pattern("values.short_months")
_VALUE = re.compile(
    rf"[$€£¥%]|^\W*\d[\d.,:/-]*(?:\s*[ap]\.?m\b|\W*$|\s+(?-i:[a-z]))|\b{_MONTH}[a-z]*\.? \d"
    rf"|\d {_MONTH}|\d {word_pattern('values.amount_words')}\b"
    rf"|\b{word_pattern('values.weekdays')}$",
    re.IGNORECASE,
)
_VALUE_TYPES = VALUE_TYPES | {"ORDINAL"}
_NOT_NAMES = word_list("names.not_names")


@lru_cache(maxsize=1 << 12)
def name_key(name: str) -> tuple[str, str]:
    """The core and the legal form: ("acme", "corp") for "The ACME Corporation"."""
    if _is_value(name):
        return " ".join(name.casefold().split()), ""
    letters = unicodedata.normalize("NFKD", _ASIDE.sub("", name)).casefold()
    plain = "".join(c for c in letters if c not in ".'’" and not "\u0300" <= c <= "\u036f")
    words = [_ABBREVIATIONS.get(word, word) for word in _WORD.findall(plain) if word != "and"]
    while len(words) > 1 and (words[0] == "the" or (words[0] in TITLES and "." in name[:6])):
        del words[0]
    form = ""
    while len(words) > 1 and words[-1] in LEGAL_FORMS:
        last = words.pop()
        form = form or SHORT_FORMS.get(last, last)
    return " ".join(words), form


def entity_key(name: str) -> tuple[str, str]:
    """The core and the form, which for a surname alone is its title: "mr" for "Mr Lee"."""
    title, _, rest = name.replace(".", ". ", 1).partition(" ")
    title = title.rstrip(".").lower()
    gender = GENDERS.get(title) if title in TITLES else None
    if gender and (key := name_key(rest.strip()))[0] and not key[1]:
        return key[0], "" if " " in key[0] else TITLE_FORMS[gender == "female"]
    return name_key(name)


def entity_names(phrases: Sequence[Phrase], tree: Tree, senses: Senses) -> dict[int, Name]:
    """What a document shows of each entity that has a name, by the place of its main phrase."""
    aliases = grouped((phrase.main, phrase) for phrase in phrases if phrase.kind == "name")
    names = {}
    for index, main in enumerate(phrases):
        if main not in aliases or main.members:
            continue
        core, form = entity_key(" ".join(tree.source(main.first, main.last).split()))
        if not core:
            continue
        sorts = main.sorts[:1] if main.evidence else ()
        if main.stated and not main.declared:  # A president is a vote for `person`.
            kinds = {PERSON: PERSON, GROUP: ORGANIZATION}
            broad = (sort for kind, sort in kinds.items() if senses.under(sorts, kind))
            sorts = senses.known(*broad)[:1] or sorts
        if " " in core and senses.under(sorts, PERSON):
            short = core.rpartition(" ")[2]
        else:
            texts = (tree.source(a.first, a.last) for a in aliases[main] if a.in_capitals)
            acronyms = [name_key(t)[0] for t in texts if len(t) <= LONGEST_ACRONYM and " " not in t]
            is_one = acronyms.count(core) == len(aliases[main])
            short = core if is_one else next((a for a in acronyms if a not in core.split()), "")
        closure = senses.hierarchy.closure(sorts[0]) if sorts else ()
        names[index] = Name(core, form, short, closure, main.stated)
    return names


def entity_of_text(text: str) -> Entity:
    """The entity of a text that has no analysis, judged by its wording alone."""
    if _is_value(text):
        return _entity(text, "value")
    if not _looks_like_name(text):
        return _entity(text, "thing" if len(text.split()) <= LONGEST_NAME else "other")
    hierarchy, town = wordnet(), " ".join(text.split(",")[0].lower().split())
    sorts = () if name_key(text)[1] else hierarchy.senses(town, "n")[:1]
    return _entity(text, "place" if _under(hierarchy, sorts, DISTRICT) else "name")


class Mentions:
    """Finds the words and the mention at a place in one document."""

    def __init__(self, analysis: Analysis, hierarchy: Hierarchy) -> None:
        self.analysis, self._hierarchy = analysis, hierarchy
        self._starts = [word.start for word in analysis.words]
        self._ends = [word.end for word in analysis.words]
        self._by_head = defaultdict(list)
        for mention in analysis.mentions:
            self._by_head[mention.head].append(mention)

    def words(self, start: int, end: int) -> range:
        return range(bisect_right(self._ends, start), bisect_left(self._starts, end))

    def text(self, mention: Mention) -> str:
        return self.analysis.document.text[mention.start : mention.end]

    def mention(self, start: int, end: int) -> Mention | None:
        """The mention that has these words, give or take an article or a legal form."""
        core, words = name_key(self.analysis.document.text[start:end])[0], self.words(start, end)
        inside = (each for at in words[: 2 * LONGEST_NAME] for each in self._by_head.get(at, ()))
        return next((each for each in inside if name_key(self.text(each))[0] == core), None)

    def entity(self, start: int, end: int) -> Entity:
        text = self.analysis.document.text[start:end]
        words = [self.analysis.words[at] for at in self.words(start, end)]
        mention = self.mention(start, end)
        main = self.analysis.mentions[mention.entity] if mention else None
        if mention and main and mention.members:
            entity = _entity(self.text(main), self._kind(main) if main.kind == "name" else "thing")
            core, form = name_key(str(mention.members[0]))
            return entity._replace(core=core, form=form)
        if main and main.kind == "name" and not _is_value(text):
            own = name_key(text)[1] not in ("", name_key(self.text(main))[1])
            keep = (own and _looks_like_name(text)) or name_key(text) == name_key(self.text(main))
            return _entity(text if keep else self.text(main), self._kind(main))
        if main and main.kind in ("value", "pronoun"):
            return _entity(text, "value" if main.kind == "value" else "other")
        if not words or _is_value(text) or (words[0].tag == "CD" and text.islower()):
            return _entity(text, "value")
        if _looks_like_name(text) and any(word.pos in ("PROPN", "NOUN") for word in words):
            place = words[0].entity in ("GPE", "LOC") and not name_key(text)[1]
            return _entity(text, "place" if place else "name")
        if words[-1].entity in _VALUE_TYPES:
            return _entity(text, "value")
        nominal = words[-1].pos in ("NOUN", "PROPN") and len(words) <= LONGEST_NAME
        return _entity(text, "thing" if nominal else "other")

    def _kind(self, name: Mention) -> str:
        place = _under(self._hierarchy, name.sorts[:1], LOCATION)
        body = _under(self._hierarchy, name.sorts[:1], ORGANIZATION)
        return "place" if place and not body else "name"


def with_full_names(entities: Sequence[Entity]) -> list[Entity]:
    """The entities of one document, with a short form replaced by its only full name."""
    fuller: dict[str, dict[tuple[str, str], Entity]] = defaultdict(dict)
    for entity in entities:
        if entity.kind == "name":
            words = entity.core.split()[:LONGEST_NAME]
            shorts = [" ".join(words[:size]) for size in range(1, len(words) + bool(entity.form))]
            initials = "".join(word[0] for word in words if word not in ("of", "the", "for"))
            for short in (*shorts, *([initials] if len(initials) > 2 else [])):
                fuller[short].setdefault((entity.core, entity.form), entity)

    def fullest(entity: Entity) -> Entity:
        if entity.kind != "name" or entity.form:
            return entity
        known = fuller.get(entity.core, {}).values()
        ends = [each for each in known if each.form or each.core not in fuller]
        return ends[0] if len(ends) == 1 else entity

    return [fullest(entity) for entity in entities]


def kept_apart(text: str, entity: Entity, later: Iterable[str]) -> Entity:
    """A name is not short for one that comes later in its sentence: "Acme sold Acme Foods"."""
    core = name_key(text)[0]
    longer = entity.core.startswith(f"{core} ") and entity.core in (name_key(t)[0] for t in later)
    return _entity(text, entity.kind) if longer else entity


def _entity(text: str, kind: str) -> Entity:
    bare = _ASIDE.sub("", text) if kind in NAMED else text
    name = " ".join(bare.split())[:LONGEST_SHOWN].strip()
    core, form = entity_key(name)
    return Entity(name, kind if core else "other", core, form)


def _is_value(text: str) -> bool:
    return bool(_VALUE.search(text[:LONGEST_SHOWN]))


def _looks_like_name(text: str) -> bool:
    """Whether most of its longer words have capitals. The first word settles a tie."""
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    words = words[1:] if words and words[0].lower() == "the" else words
    if not words or len(words) > LONGEST_NAME or " ".join(words).lower() in _NOT_NAMES:
        return False
    long = [word for word in words if len(word) > 3] or words
    capitals = sum(not word.islower() for word in long)
    return 2 * capitals > len(long) or (2 * capitals == len(long) and not words[0].islower())


def _under(hierarchy: Hierarchy, sorts: Sequence[str], general: str) -> bool:
    return any(general in hierarchy.closure(sort) for sort in sorts)
