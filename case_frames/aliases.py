"""Which phrases stand for the same thing."""

from collections.abc import Iterator, Sequence

from case_frames.mentions import Phrases
from case_frames.phrases import Evidence, Phrase
from case_frames.senses import GROUP, LOCATION, ORGANIZATION, PERSON, Senses

_MINOR_WORDS = {"of", "the", "for", "de"}
_RANK = {"name": 3, "nominal": 2, "value": 1, "pronoun": 0, "clause": 0}


def join(one: Phrase, other: Phrase) -> None:
    """Make one entity of two. Its main phrase is the fullest name, with the firmest sorts."""
    lesser, main = sorted((one.main, other.main), key=_fullness)
    if lesser is not main:
        lesser.same_as = main
        main.declared = tuple(dict.fromkeys(main.declared + lesser.declared))
        if lesser.evidence > main.evidence and lesser.senses:
            main.senses, main.evidence = lesser.senses, lesser.evidence


def _fullness(phrase: Phrase) -> tuple[int, bool, int, int, int]:
    size = phrase.last - phrase.first if phrase.kind == "name" else 0
    return _RANK[phrase.kind], bool(phrase.form), len(phrase.core), size, -phrase.first


def join_names(phrases: Phrases) -> None:
    """Join each name to the fuller one of which it is a short form, a surname or the acronym."""
    names = [phrase for phrase in phrases.in_order() if phrase.kind == "name" and phrase.core]
    exact: dict[tuple[tuple[str, ...], str], Phrase] = {}
    shortened: dict[tuple[str, ...], Phrase] = {}
    for name in sorted(names, key=lambda name: (not name.form, -len(name.core))):
        full = exact.get((name.core, name.form))
        if not full and not name.form:
            full = shortened.get(name.core)
            if full and not _may_shorten(phrases, name, full):
                full = None
        if full:
            join(name, full)
        exact.setdefault((name.core, name.form), name)
        exact.setdefault((name.core, ""), name)
        for short in _short_forms(name, phrases.senses):
            if short not in shortened or name.first < shortened[short].first:
                shortened[short] = name
    for name in names:
        if before := _glossed(phrases, name):
            join(name, before)


def _short_forms(name: Phrase, senses: Senses) -> Iterator[tuple[str, ...]]:
    core = name.core
    if len(core) < 2:
        return
    if senses.under(name.main.sorts, PERSON):
        yield from (core[-1:], (core[0], core[-1]), core[:1])
        return
    if senses.under(name.main.sorts, LOCATION) or _MINOR_WORDS & set(core[1:2]):
        yield from (core[:size] for size in range(3, len(core)))
    else:
        yield from (core[:size] for size in range(1, len(core)))
    initials = "".join(word[0] for word in core if word not in _MINOR_WORDS)
    yield from ((initials,), (initials + name.form[:1],), ("".join(core),))


def _may_shorten(phrases: Phrases, short: Phrase, full: Phrase) -> bool:
    """ "Texas" is a place, even beside "Texas Instruments", unless it acts."""
    senses, word = phrases.senses, phrases.tree.words[short.head]
    if short.declared and full.declared:
        return bool(set(short.declared) & set(full.declared))
    if short.evidence >= Evidence.MARKED and senses.under(short.sorts, PERSON):
        return not full.form
    if word.dep in ("nsubj", "poss") or word.entity not in ("GPE", "NORP", "LOC"):
        return True
    return word.entity != "NORP" and not senses.under(
        senses.of_noun(" ".join(short.core)), LOCATION
    )


def _glossed(phrases: Phrases, name: Phrase) -> Phrase | None:
    """The name that this one abbreviates, as in "World Health Organization (WHO)"."""
    tree = phrases.tree
    if name.first < 2 or name.first != name.last or tree.lower[name.first - 1] not in "([{<":
        return None
    before, text = phrases.owner[name.first - 2], tree.source(name.first, name.last)
    if before and before.kind == "name" and text.isupper() and before.core:
        return before if before.core[0][0] == text[0].lower() else None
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
    if tree.word_at(name.first - 1) in ("(", "{", "[", "<", ":"):
        return
    kinds: Sequence[str] = (PERSON, GROUP, LOCATION)
    own = [kind for kind in kinds if senses.under(main.sorts, kind)]
    firm = main.evidence >= Evidence.MARKED
    sense = senses.under(description.senses, *own)
    if not sense or not firm:
        sense = senses.under(description.senses[:1], *kinds) or sense
    if own == [LOCATION] and not senses.under(description.senses[:1], LOCATION) and not titled:
        if tree.words[name.head].dep == "appos" or tree.words[name.head].dep == "pobj":
            return
    if sense:
        description.settle(sense)
        if senses.under([sense], PERSON) and senses.under(main.sorts, ORGANIZATION):
            description.evidence = Evidence.GUESSED  # A "maker" is as often a firm.
    elif titled:
        return
    join(name, description)
