"""Names: their extent in the text, their core and legal form, and the sorts that they suggest."""

import re
from collections.abc import Iterator, Sequence

from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import (
    ARTIFACT,
    DISTRICT,
    GROUP,
    LOCATION,
    ORGANIZATION,
    PERSON,
    STRUCTURE,
    Senses,
)
from case_frames.semantics.tree import Tree

LONGEST_NAME = 12  # Words.
LONGEST_SYLLABLE = 5  # Letters, in a part of a hyphenated name that is in lower case.

_CLOSED_CLASSES = {"DET", "ADP", "PRON", "CCONJ", "SCONJ", "AUX", "PART", "PUNCT", "SYM", "X"}
_HYPHENS = ("-", "‐", "‑")
_ONLY_LEGAL_FORMS = word_list("names.unambiguous_legal_forms")
_HAS_SYMBOL = re.compile(r"[@\\:=~()<>]").search

TITLES = word_list("names.titles")
GENDERS = word_table("names.genders")
OFFICES = word_list("names.offices")
LEGAL_FORMS = word_list("names.legal_forms")
SHORT_FORMS = word_table("names.short_legal_forms")
BUSINESSES = word_list("names.businesses")
GENERATIONS = word_list("names.generations")
PARTICLES = word_list("names.particles")
_PREFIXES = word_list("names.prefixes")
_SURNAME_PARTICLES = word_list("names.surname_particles")
_BETWEEN_NAMES = word_list("names.between_names")
TAKE_OF = word_list("names.followed_by_of")
RANKS = OFFICES | word_list("names.ranks")
_GREETINGS = word_list("names.greetings")
_PAIRS = word_list("names.pairs")

Guess = tuple[tuple[str, ...], Evidence]  # Possible sorts, the likeliest first.

_is_initial = re.compile(r"[A-Z]\.?").fullmatch
is_number = re.compile(r"[A-Z]?\d{1,5}[A-Za-z]?\.?").fullmatch


def _plain(tree: Tree, index: int) -> str:
    """A word as the word lists spell it: in lower case, without full stops."""
    return tree.word_at(index).replace(".", "")


def find_names(tree: Tree, senses: Senses, taken: Sequence[bool]) -> list[Phrase]:
    """The names among the words that are not taken."""
    finder = _NameFinder(tree, senses, taken)
    parts = (part for run in finder.runs() for part in finder.parts(*run))
    return [describe_name(tree, first, last, senses) for first, last in parts]


class _NameFinder:
    def __init__(self, tree: Tree, senses: Senses, taken: Sequence[bool]) -> None:
        self.tree, self.words, self.senses, self.taken = tree, tree.words, senses, taken
        capitals = [index for index, word in enumerate(self.words) if word.text[0].isupper()]
        self.inside = {self.words[index].text for index in capitals if not self._opens(index)}
        self.tagged = {word.text for word in self.words if word.pos == "PROPN"}
        self.alone = {tree.lower[index] for index in capitals if tree.word_at(index + 1) != "and"}
        self.proper = {i for i, busy in enumerate(taken) if not busy and self._is_proper(i)}
        for hyphen in (i for i, text in enumerate(tree.lower) if text in _HYPHENS and i):
            if self._is_hyphen(hyphen) and not any(taken[hyphen - 1 : hyphen + 2]):
                self.proper.update(self._hyphenated(hyphen))

    def _is_hyphen(self, index: int) -> bool:
        tree = self.tree
        if tree.word_at(index) not in _HYPHENS or not tree.word_at(index + 1):
            return False
        return not tree.gap_before(index) and not tree.gap_before(index + 1)

    def _hyphenated(self, hyphen: int) -> tuple[int, ...]:
        """The words in lower case of "al-Tessari", "Stratford-upon-Avon" and "Ban Ki-moon"."""
        before, after = self.words[hyphen - 1], self.words[hyphen + 1]
        if self.tree.lower[hyphen - 1] in _PREFIXES and after.text.istitle():
            return hyphen - 1, hyphen + 1
        if hyphen - 1 not in self.proper or not before.text.istitle() or not after.text.islower():
            return ()
        is_short = after.text.isalpha() and len(after.text) <= LONGEST_SYLLABLE
        if not is_short or after.tag in ("VBN", "VBD"):  # "Acme-led"
            return ()
        if self._is_hyphen(hyphen + 2):
            is_linked = self.words[hyphen + 3].text.istitle() and after.text not in _BETWEEN_NAMES
            return (hyphen + 1, hyphen + 3) if is_linked and not self.taken[hyphen + 3] else ()
        is_given_name = hyphen - 2 in self.proper and len(before.text) <= LONGEST_SYLLABLE
        is_part = after.pos == "PROPN" or after.entity == "PERSON"
        return (hyphen + 1,) if is_given_name and is_part else ()

    def runs(self) -> Iterator[tuple[int, int]]:
        last = -1
        for start in sorted(self.proper):
            if start > last:
                free, last = start - 1 > last, start
                while last - start < LONGEST_NAME and (after := self._next_part(start, last)):
                    last = after
                if self._is_number_after(last):
                    last += 1
                leads = free and (
                    self._is_house_number(start, last) or self._is_particle(start - 1)
                )
                yield start - leads, last

    def parts(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """Separate the employer and the person in "Acme Chairman Ann Lee"."""
        tree = self.tree
        office = next((i for i in range(last - 1, first - 1, -1) if self._is_office(i)), None)
        if office is not None and _plain(tree, last) not in LEGAL_FORMS | OFFICES:
            person = office + 1
            while office > first and tree.lower[office - 1] in RANKS:
                office -= 1
            if office - 1 in self.proper and office > first:
                yield first, office - 1
            first = person
        if first < last or _plain(tree, first) not in TITLES | OFFICES | _ONLY_LEGAL_FORMS:
            yield first, last

    def _opens(self, index: int) -> bool:
        """Whether the word's position alone would give it a capital."""
        return (
            not self.tree.follows_on(index)
            or self.words[index].sentence != self.words[index - 1].sentence
            or self.tree.lower[index - 1] in ('"', "“", ":", "-", "--")
        )

    def _is_proper(self, index: int) -> bool:
        tree, word = self.tree, self.words[index]
        if word.text == tree.lower[index] or _HAS_SYMBOL(word.text):
            return tree.lower[index].replace(".", "") in _ONLY_LEGAL_FORMS
        if word.text[0].isdigit() and not word.tag.startswith("NNP"):
            return False
        leads = tree.follows_on(index + 1) and self.words[index + 1].text[0].isupper()
        if word.pos in _CLOSED_CLASSES and _plain(tree, index) not in LEGAL_FORMS:
            if _is_initial(word.text):
                initials = leads and _is_initial(self.words[index + 1].text)
                return word.text.endswith(".") or bool(initials)
            if word.text.isupper():
                return bool(word.entity)
            return leads and not self._opens(index) and word.pos == "DET" and word.lemma != "the"
        if not self._opens(index) or word.text in self.inside:
            return True
        if tree.word_at(index + 1) == ":":
            return False  # The label of a field.
        if word.text in self.tagged or word.entity in ("ORG", "PERSON", "GPE"):
            return True
        if leads:
            return word.dep in ("compound", "amod", "nmod")
        return word.pos == "NOUN" and not self.senses.of_noun(word.lemma)

    def _is_office(self, index: int) -> bool:
        """Whether a word says what the person after it is."""
        text, after = self.tree.lower[index], self.words[index + 1]
        if index + 1 not in self.proper or _plain(self.tree, index) in TITLES:
            return False
        if after.entity == "PERSON" and after.begins_entity:
            word = self.words[index]
            noun = word.pos != "ADJ" and word.entity != "NORP"
            return noun and bool(self.senses.under(self.senses.of_noun(text)[:1], PERSON))
        return text in OFFICES

    def _is_free_number(self, index: int) -> bool:
        return bool(is_number(self.words[index].text)) and not self.taken[index]

    def _is_number_after(self, last: int) -> bool:
        """Whether a number completes the name: "Apollo 11", but not "Acme 1986 sales"."""
        tree, index = self.tree, last + 1
        if not tree.follows_on(index) or "\n" in tree.gap_before(index):
            return False
        word = self.words[index]
        counts = word.head > index and self.words[word.head].text.islower()
        closed = _plain(tree, last) in LEGAL_FORMS or tree.word_at(index + 1) in ("/", ":")
        return self._is_free_number(index) and not counts and not closed

    def _is_particle(self, index: int) -> bool:
        """Whether a word is the "bin" of "bin Laden"."""
        if self.tree.word_at(index) not in _SURNAME_PARTICLES or self.taken[index]:
            return False
        return self.words[index].pos == "PROPN" and self.tree.gap_before(index + 1) == " "

    def _is_house_number(self, first: int, last: int) -> bool:
        """Whether the name starts with the number before it, as "10 Downing Street" does."""
        if first == last or self.tree.gap_before(first) != " " or not first:
            return False
        noun = self.senses.of_noun(_plain(self.tree, last))[:1]
        return self._is_free_number(first - 1) and bool(self.senses.under(noun, ARTIFACT))

    def _next_part(self, first: int, last: int) -> int | None:
        """The next capitalised word of a name, perhaps after linking words."""
        if self.tree.word_at(last + 1) == "(":
            return self._after_brackets(last)
        for after in range(last + 1, last + 4):
            if not self.tree.follows_on(after):
                return None
            if after in self.proper:
                return after if self._joins(first, last, after) else None
        return None

    def _after_brackets(self, last: int) -> int | None:
        """Brackets stay inside "Acme (Canada) Ltd" and "R. (Bob) Jones"."""
        close = next(
            index
            for index in range(last + 2, len(self.words) + 2)
            if index not in self.proper or index > last + 4
        )
        if self.tree.word_at(close) != ")" or close + 1 not in self.proper:
            return None
        unfinished = _is_initial(self.words[last].text) or self._form_follows(close + 1)
        closed = _plain(self.tree, last) in LEGAL_FORMS
        return close + 1 if unfinished and not closed and self.tree.follows_on(close + 1) else None

    def _form_follows(self, start: int) -> bool:
        for index in range(start, start + 3):
            if index not in self.proper:
                break
            if _plain(self.tree, index) in LEGAL_FORMS:
                return True
        return False

    def _joins(self, first: int, last: int, after: int) -> bool:
        tree, between = self.tree, self.tree.lower[last + 1 : after]
        before, behind = _plain(tree, last), _plain(tree, after)
        closed = last > first and before in LEGAL_FORMS
        short = len(before) == 1 or before in TITLES or before in ("st", "mt")
        match between:
            case [] if closed:
                return behind in LEGAL_FORMS
            case []:
                same = self.words[last].sentence == self.words[after].sentence
                return same or short or not self.words[last].text.endswith(".")
            case ["-" | "‐" | "‑" | "/" | "'" | "+"]:
                return not tree.gap_before(last + 1) and not tree.gap_before(after)
            case ["."]:
                return short
            case [","]:
                return behind in (LEGAL_FORMS | GENERATIONS) - {"co", "company"}
            case ["of"] | ["of", "the"] | ["for"] if before in TAKE_OF:
                fits = between == ["of"] or self._one_entity(last, after)
                address = last > first and self._is_address(after)
                return fits and not address and (not closed or behind == "america")
            case ["and"]:
                return not closed and self._and_joins(first, last, after)
            case ["'s" | "’s"]:
                return not closed and behind in LEGAL_FORMS
        return not closed and all(word in PARTICLES for word in between)

    def _is_address(self, start: int) -> bool:
        """Whether "Town, Region" starts here."""
        for comma in range(start + 1, min(start + 4, len(self.words) - 1)):
            if comma not in self.proper:
                return self.tree.lower[comma] == "," and self.words[comma + 1].entity == "GPE"
        return False

    def _one_entity(self, last: int, after: int) -> bool:
        rest = self.words[last + 1 : after + 1]
        return all(word.entity and not word.begins_entity for word in rest)

    def _and_joins(self, first: int, last: int, after: int) -> bool:
        """One name in "Smith and Co" and "Pacific Gas and Electric Co"; two in "Ann and Bob"."""
        left, right = _plain(self.tree, last), _plain(self.tree, after)
        if right in LEGAL_FORMS or right in ("sons", "associates"):
            return True
        if f"{left}+{right}" in _PAIRS or len(left + right) == 2:
            return True
        word = self.words[last]
        if self._form_follows(after) and word.entity != "GPE" and left not in self.alone:
            modifies = word.dep in ("nmod", "compound")
            return first == last or modifies or self._one_entity(last, after)
        return self._one_entity(last, after) and word.entity != "PERSON" and last - first < 3


def describe_name(tree: Tree, first: int, last: int, senses: Senses) -> Phrase:
    """The phrase for a name, with its core, its legal form and its sorts."""
    core = [text for index in range(first, last + 1) if (text := _plain(tree, index))[:1].isalnum()]
    titled = tree.word_at(first - 1) in OFFICES and tree.follows_on(first)
    while len(core) > 1 and core[0] in TITLES:
        titled = bool(core.pop(0))
    while len(core) > 1 and core[-1] in GENERATIONS:
        core.pop()
    form = ""
    while len(core) > 1 and (core[-1] in LEGAL_FORMS or core[-1] == "and"):
        form = form or SHORT_FORMS.get(core[-1], core[-1])
        core.pop()
    name = Phrase(first, last, tree.head_of(first, last), "name", form=form)
    name.core = tuple(word for word in core if word != "and")
    name.gender = GENDERS.get(_plain(tree, first), "")
    name.in_capitals = tree.source(first, last).isupper()
    initialled = len(core) > 2 and _is_initial(tree.words[last - 1].text) and len(core[-1]) > 1
    if form or titled or (initialled and core[-1].isalpha()):
        name.senses = senses.known(ORGANIZATION if form else PERSON)
        name.evidence = Evidence.MARKED
    elif _label(tree, name) == "NORP" and _greets_or_signs(tree, name, senses):
        name.senses, name.evidence = senses.known(PERSON), Evidence.MARKED
    else:
        guess = _from_dictionary(tree, name, senses) or _from_recogniser(tree, name, senses)
        name.senses, name.evidence = guess
    return name


def _label(tree: Tree, name: Phrase) -> str:
    return tree.words[name.last].entity or tree.words[name.first].entity


def _greets_or_signs(tree: Tree, name: Phrase, senses: Senses) -> bool:
    """Whether a name follows a greeting or has a line to itself, and is no word for a people."""
    text = tree.lower[name.last]
    known = senses.of_noun(text) + senses.of_noun(text.removesuffix("s"))
    if name.first < name.last or senses.under(known, PERSON, GROUP, "language"):
        return False
    before = name.first - 1 - (tree.word_at(name.first - 1) == ",")
    after = name.last + 1 + (tree.word_at(name.last + 1) in (",", ":", "!"))
    ends_line = after == len(tree.words) or "\n" in tree.gap_before(after)
    if tree.word_at(before) in _GREETINGS:
        return ends_line or after > name.last + 1
    return ends_line and (not name.first or "\n" in tree.gap_before(name.first))


def _from_dictionary(tree: Tree, name: Phrase, senses: Senses) -> Guess | None:
    """A place that WordNet knows, or a name whose noun shows its sort: "Pasteur Institute"."""
    label, stretch = _label(tree, name), range(name.first, name.last + 1)
    known = senses.of_noun(tree.source(name.first, name.last).lower())
    if label in ("NORP", "LANGUAGE") and (language := senses.under(known, "language")):
        return (*senses.of_entity(label), language), Evidence.GUESSED
    if senses.under(known[:1], DISTRICT) and label != "PERSON":
        if label == "GPE":
            return senses.of_entity(label), Evidence.MARKED
        return senses.known(DISTRICT, ORGANIZATION, PERSON), Evidence.GUESSED
    if name.first == name.last:
        return None
    if tree.lower[name.last] in BUSINESSES:
        return senses.known(ORGANIZATION), Evidence.MARKED
    numbered = bool(is_number(tree.words[name.last].text))
    ends = (index for index in stretch[1:] if tree.lower[index] in ("of", "for"))
    common = senses.of_noun(tree.lower[next(ends, name.last + 1 - numbered) - 1])[:3]
    if sort := senses.under(common[:1], STRUCTURE):
        if numbered or is_number(tree.words[name.first].text):
            return (sort,), Evidence.MARKED
        if label not in ("PERSON", "GPE"):
            return (sort, *senses.known(ORGANIZATION)), Evidence.GUESSED
    if label != "PERSON" and not numbered and senses.under(common, ORGANIZATION):
        return senses.known(ORGANIZATION), Evidence.MARKED
    return None


def _from_recogniser(tree: Tree, name: Phrase, senses: Senses) -> Guess:
    """The entity recogniser's guess, followed by the other sorts that a name may have."""
    label = _label(tree, name)
    if is_number(tree.words[name.last].text) and label not in ("FAC", "PRODUCT", "LAW", "EVENT"):
        return senses.known(LOCATION, ORGANIZATION), Evidence.NONE
    guessed = senses.of_entity(label) if label not in ("DATE", "TIME", "CARDINAL") else ()
    sorts = tuple(dict.fromkeys(guessed + senses.known(ORGANIZATION, PERSON, LOCATION)))
    return sorts, Evidence.GUESSED if guessed else Evidence.NONE
