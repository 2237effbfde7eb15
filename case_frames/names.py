"""Names: runs of capitalised words, with the small words that belong inside them."""

import re
from collections.abc import Iterator, Sequence

from case_frames.phrases import Evidence, Phrase
from case_frames.senses import GROUP, LOCATION, ORGANIZATION, PERSON, STRUCTURE, Senses
from case_frames.tree import Tree


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LONGEST_NAME = 12
TITLES = _words(
    "mr mrs ms miss mx dr prof professor sir dame lord lady rev reverend gen col capt lt sgt sen"
    " rep gov"
)
OFFICES = _words(
    "president chairman chairwoman chair director secretary minister senator governor mayor"
    " officer judge ambassador spokesman spokeswoman"
)
LEGAL_FORMS = _words(
    "inc incorporated corp corporation co cos company ltd limited plc llc llp lp ag sa nv bv ab"
    " spa gmbh kg kk oy asa pty pte bhd cie na fsb"
)
_SPELT_OUT = {"incorporated": "inc", "corporation": "corp", "company": "co", "limited": "ltd"}
_GENERATIONS = _words("jr sr ii iii iv")
_PARTICLES = _words("de del della der den des di da do du la le van von bin al el y et und &")
_TAKE_OF = _words(
    "bank university institute department school college ministry board bureau office center"
    " centre museum academy society association council committee commission federation union"
    " church court house republic state states kingdom gulf isle bay corp corporation co company"
    " laboratory hospital league order"
)
_CLOSED_CLASSES = _words("DET ADP PRON CCONJ SCONJ AUX PART PUNCT SYM")
_ADDRESS = re.compile(r"[@/\\:=]|\.[a-z]{2,}\.").search
_INITIAL = re.compile(r"[A-Z]\.?").fullmatch


def find_names(tree: Tree, senses: Senses, taken: Sequence[bool]) -> list[Phrase]:
    """The names among the words that are not taken."""
    words = tree.words
    inside = {
        word.text
        for index, word in enumerate(words)
        if word.text[0].isupper() and not _opens(tree, index)
    }
    proper = [
        not taken[index] and _is_proper(tree, index, inside, senses) for index in range(len(words))
    ]
    return [
        _name(tree, *part, senses) for run in _runs(tree, proper) for part in _parts(tree, *run)
    ]


def _plain(tree: Tree, index: int) -> str:
    return tree.word_at(index).replace(".", "")


def _opens(tree: Tree, index: int) -> bool:
    """Whether the word would have a capital in any case."""
    return (
        not tree.follows_on(index)
        or tree.words[index].sentence != tree.words[index - 1].sentence
        or tree.lower[index - 1] in ('"', "“", ":", "-", "--")
    )


def _is_proper(tree: Tree, index: int, inside: set[str], senses: Senses) -> bool:
    word = tree.words[index]
    if word.text.islower() or tree.lower[index] == word.text or _ADDRESS(word.text):
        return False
    if word.text[0].isdigit() and not word.tag.startswith("NNP"):
        return False
    if word.pos in _CLOSED_CLASSES:
        initial = _INITIAL(word.text) and word.text.endswith(".")
        return bool(initial) or (len(word.text) > 1 and word.text.isupper() and bool(word.entity))
    if not _opens(tree, index):
        return True
    if tree.word_at(index + 1) == ":" and senses.of_noun(word.lemma) and word.text not in inside:
        return False  # The label of a field.
    if word.pos == "PROPN" or word.text in inside or word.entity in ("ORG", "PERSON", "GPE"):
        return True
    if tree.follows_on(index + 1) and tree.words[index + 1].text[0].isupper():
        return word.dep in ("compound", "amod", "nmod")
    return word.pos == "NOUN" and not senses.of_noun(word.lemma)


def _runs(tree: Tree, proper: Sequence[bool]) -> Iterator[tuple[int, int]]:
    first = 0
    while first < len(proper):
        last = first
        if proper[first]:
            while last - first < LONGEST_NAME and (after := _next_part(tree, proper, first, last)):
                last = after
            yield first, last
        first = last + 1


def _next_part(tree: Tree, proper: Sequence[bool], first: int, last: int) -> int | None:
    """The word with which a name goes on, perhaps after some that only join."""
    for after in range(last + 1, last + 4):
        if not tree.follows_on(after):
            return None
        if proper[after]:
            joined = _joins(tree, first, last, after, proper)
            return after if joined else None
    return None


def _joins(tree: Tree, first: int, last: int, after: int, proper: Sequence[bool]) -> bool:
    words, between = tree.words, tree.lower[last + 1 : after]
    closed = last > first and _plain(tree, last) in LEGAL_FORMS
    if not between:
        if closed:
            return _plain(tree, after) in LEGAL_FORMS
        same = words[last].sentence == words[after].sentence
        return same or not words[last].text.endswith(".") or _is_short_form(tree, last)
    if all(word in _PARTICLES for word in between):
        return not closed
    match between:
        case ["-" | "/" | "'" | "+"]:
            return not tree.gap_before(last + 1) and not tree.gap_before(after)
        case ["."]:
            return _is_short_form(tree, last)
        case [","]:
            return _plain(tree, after) in (LEGAL_FORMS | _GENERATIONS) - {"co", "company"}
        case ["of"] | ["of", "the"] | ["for"]:
            fits = between == ["of"] or _one_entity(tree, last, after)
            own = not closed or _plain(tree, after) == "america"
            return fits and own and _plain(tree, last) in _TAKE_OF
        case ["and"]:
            return not closed and _and_joins(tree, last, after, proper)
        case ["'s" | "’s"]:
            return not closed and _plain(tree, after) in LEGAL_FORMS
    return False


def _is_short_form(tree: Tree, index: int) -> bool:
    plain = _plain(tree, index)
    return len(plain) == 1 or plain in TITLES or plain in ("st", "mt")


def _one_entity(tree: Tree, last: int, after: int) -> bool:
    rest = tree.words[last + 1 : after + 1]
    return all(word.entity and not word.begins_entity for word in rest)


def _and_joins(tree: Tree, last: int, after: int, proper: Sequence[bool]) -> bool:
    """ "Smith and Co" and "Pacific Gas and Electric Co" are one name; "Ann and Bob" are two."""
    if _plain(tree, after) in LEGAL_FORMS or _plain(tree, after) in ("sons", "associates"):
        return True
    if _plain(tree, after + 1) in LEGAL_FORMS and proper[after + 1]:
        return _one_entity(tree, last, after) or tree.words[last].dep in ("nmod", "compound")
    return _one_entity(tree, last, after) and tree.words[last].entity != "PERSON"


def _parts(tree: Tree, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Split "Acme Chairman Ann Lee" into the employer, the office and the person."""
    for index in range(last - 1, first - 1, -1):
        if tree.lower[index] in OFFICES and tree.words[index + 1].text[0].isupper():
            if tree.lower[index + 1] in OFFICES or _plain(tree, last) in LEGAL_FORMS:
                break
            office = index
            while office > first and tree.lower[office - 1] in _RANKS:
                office -= 1
            if office > first:
                yield first, office - 1
            first = index + 1
            break
    if first < last or _plain(tree, first) not in TITLES | OFFICES:
        yield first, last


_RANKS = OFFICES | _words("vice deputy chief executive financial operating managing prime senior")


def _name(tree: Tree, first: int, last: int, senses: Senses) -> Phrase:
    core = [plain for index in range(first, last + 1) if (plain := _plain(tree, index)).isalnum()]
    titled = tree.word_at(first - 1) in OFFICES and tree.follows_on(first)
    while len(core) > 1 and core[0] in TITLES:
        titled = bool(core.pop(0))
    while len(core) > 1 and core[-1] in _GENERATIONS:
        core.pop()
    form = ""
    while len(core) > 1 and (core[-1] in LEGAL_FORMS or core[-1] == "and"):
        form = form or _SPELT_OUT.get(core[-1], core[-1])
        core.pop()
    name = Phrase(first, last, tree.head_of(first, last), "name", form=form)
    name.core = tuple(word for word in core if word != "and")
    name.declared = senses.declared(tree.source(first, last))
    initialled = len(core) > 2 and _INITIAL(tree.words[last - 1].text) and len(core[-1]) > 1
    if form or titled or initialled:
        name.senses = senses.known(ORGANIZATION if form else PERSON)
        name.evidence = Evidence.MARKED
    else:
        name.senses, name.evidence = _guess(tree, name, senses)
    if name.declared:
        name.evidence = Evidence.DECLARED
    return name


def _guess(tree: Tree, name: Phrase, senses: Senses) -> tuple[tuple[str, ...], Evidence]:
    """The sorts of a name, from its last word ("Mellon Institute") or from the recogniser."""
    words = tree.words
    stretch = range(name.first, name.last + 1)
    label = words[name.last].entity or words[name.first].entity
    noun = next((index - 1 for index in stretch if tree.lower[index] in ("of", "for")), name.last)
    if name.first < name.last:
        common = senses.of_noun(tree.lower[noun])[:3]
        if label != "PERSON" and (sort := senses.under(common, ORGANIZATION)):
            return (sort,), Evidence.MARKED
        if label not in ("PERSON", "GPE") and (sort := senses.under(common[:1], STRUCTURE)):
            return (sort,), Evidence.GUESSED
    guessed = senses.of_entity(label)
    usual = senses.known(ORGANIZATION, PERSON, LOCATION)
    if senses.under(guessed, GROUP, PERSON, LOCATION):
        return tuple(dict.fromkeys(guessed + usual)), Evidence.GUESSED
    return guessed + usual, Evidence.GUESSED if guessed else Evidence.NONE
