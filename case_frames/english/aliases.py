"""Which phrases stand for the same thing."""

from collections.abc import Iterator
from itertools import dropwhile

from case_frames.english.mentions import Phrases
from case_frames.english.name_words import is_number
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import GROUP, LOCATION, PERSON, Senses

_MINOR_WORDS = {"of", "the", "for", "de"}
_COMMON_THINGS = ("abstraction.n.06", "artifact", "matter.n.03", LOCATION)
_BRACKETS = ("(", "[", "{", "<")
_RANK = {"name": 3, "nominal": 2, "value": 1, "pronoun": 0, "clause": 0}


def join(one: Phrase, other: Phrase) -> None:
    """Make one entity of two. Its main phrase is the fullest name, with the firmest sorts."""
    lesser, main = sorted((one.main, other.main), key=_fullness)
    if lesser is not main:
        lesser.same_as = main
        main.gender = main.gender or lesser.gender
        main.declared = tuple(dict.fromkeys(main.declared + lesser.declared))
        if lesser.evidence > main.evidence and lesser.senses:
            main.senses, main.evidence = lesser.senses, lesser.evidence


def _fullness(phrase: Phrase) -> tuple[int, bool, int, int, bool, int]:
    size = phrase.last - phrase.first if phrase.kind == "name" else 0
    return (
        _RANK[phrase.kind],
        bool(phrase.form),
        len(phrase.core),
        size,
        not phrase.shouted,
        -phrase.first,
    )


def join_names(phrases: Phrases) -> None:
    """Join each name to the fuller one of which it is a short form, a surname or the acronym."""
    names = [phrase for phrase in phrases.in_order() if phrase.kind == "name" and phrase.core]
    exact: dict[tuple[tuple[str, ...], str], Phrase] = {}
    shortened: dict[tuple[str, ...], tuple[tuple[int, bool, int], Phrase]] = {}
    for name in sorted(names, key=lambda name: (not name.form, -len(name.core))):
        full = exact.get((name.core, name.form))
        if not full and not name.form and name.core in shortened:
            _, longer = shortened[name.core]
            full = longer if _may_shorten(phrases, name, longer) else None
        if full and not name.differs_in_gender(full):
            join(name, full)
        exact.setdefault((name.core, name.form), name)
        exact.setdefault((name.core, ""), name)
        for short, unusual in _short_forms(name, phrases.senses):
            rank = (unusual, not name.main.form, name.first)
            if short not in shortened or rank < shortened[short][0]:
                shortened[short] = rank, name
    for name in names:
        if before := _glossed(phrases, name):
            join(name, before)


def _short_forms(name: Phrase, senses: Senses) -> Iterator[tuple[tuple[str, ...], int]]:
    """What a name may be cut down to, and how unusual each cut is."""
    core = name.core
    if len(core) < 2 or ((is_number(core[0]) or is_number(core[-1])) and not name.form):
        return
    if senses.under(name.main.sorts, PERSON):
        yield from ((core[-1:], 0), ((core[0], core[-1]), 0), (core[:1], 2))
        return
    shortest = 3 if senses.under(name.main.sorts, LOCATION) or core[1] in _MINOR_WORDS else 1
    yield from ((core[:size], 0) for size in range(shortest, len(core)))
    initials = "".join(word[0] for word in core if word not in _MINOR_WORDS)
    yield from (((short,), 1) for short in (initials, initials + name.form[:1], "".join(core)))
    if len(core) > 3:  # "Federal Home Loan Bank Board"
        yield core[-2:], 3
    if len(core[0]) <= 2 and shortest == 1:  # "J.P. Morgan"
        yield tuple(dropwhile(lambda word: len(word) <= 2, core)), 1
    if shortest == 1 and not senses.under(senses.of_noun(core[-1]), *_COMMON_THINGS):
        yield core[-1:], 3


def _may_shorten(phrases: Phrases, short: Phrase, full: Phrase) -> bool:
    """ "Texas" is a place, even beside "Texas Instruments", unless it acts."""
    senses, word = phrases.senses, phrases.tree.words[short.head]
    if short.declared and full.declared:
        return bool(set(short.declared) & set(full.declared))
    if short.evidence >= Evidence.MARKED and senses.under(short.sorts, PERSON):
        return not full.form
    if word.tag == "JJ" and short.first == short.last and word.entity != "ORG":
        return False
    if word.dep in ("nsubj", "poss") or word.entity not in ("GPE", "NORP", "LOC"):
        return True
    return word.entity != "NORP" and not senses.under(
        senses.of_noun(" ".join(short.core)), LOCATION
    )


def _glossed(phrases: Phrases, name: Phrase) -> Phrase | None:
    """The name that this one abbreviates, as in "World Health Organization (WHO)"."""
    tree = phrases.tree
    if name.first < 2 or name.first != name.last or tree.lower[name.first - 1] not in _BRACKETS:
        return None
    possessive = name.first > 2 and tree.words[name.first - 2].tag == "POS"
    before = phrases.owner[name.first - 2 - possessive]
    if before and before.kind == "name" and name.shouted:
        place = before.evidence >= Evidence.MARKED and phrases.senses.under(before.sorts, LOCATION)
        return before if not place and name.core[0][0] in "".join(before.core) else None
    return None


def join_appositives(phrases: Phrases) -> None:
    """Join "Acme, a maker of tools", "the toolmaker Acme" and "its subsidiary, Acme"."""
    words = phrases.tree.words
    for phrase in phrases.in_order():
        word = words[phrase.head]
        other = phrases.owner[word.head]
        if not other or other is phrase:
            continue
        titled = word.dep == "compound" and phrase.kind == "nominal" and other.kind == "name"
        if word.dep == "appos" or titled:
            name, description = sorted((phrase, other), key=lambda each: each.kind)
            if (name.kind, description.kind) == ("name", "nominal"):
                _describe(phrases, name, description, titled)


def _describe(phrases: Phrases, name: Phrase, description: Phrase, titled: bool) -> None:
    senses, tree, main = phrases.senses, phrases.tree, name.main
    if tree.words[description.head].tag == "NNS" or description.same_as:
        return
    if tree.word_at(max(name.first, description.first) - 1) in (*_BRACKETS, ":"):
        return
    kinds = (PERSON, GROUP, LOCATION)
    own = [kind for kind in kinds if senses.under(main.sorts, kind)]
    sense = senses.under(description.senses, *own)
    if not sense and main.evidence >= Evidence.MARKED and own == [LOCATION]:
        return  # "Acme of Dallas, a toolmaker", with the description hung on the town.
    sense = sense or senses.under(description.senses[:3], *kinds)
    if not sense and (titled or tree.child(description.head, "det", "poss") is None):
        return
    if sense:
        description.settle(sense)
    if not sense or (senses.under([sense], PERSON) and own == [GROUP]):
        description.evidence = Evidence.NONE  # A "maker" is as often a firm as a person.
    join(name, description)
