"""Which phrases refer to the same entity.

Names are joined to their short forms, and appositives to what they describe. Pronouns and definite
descriptions are then resolved, in one pass, to a recent subject or name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

from case_frames.english.mentions import Phrases
from case_frames.english.names import is_number
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import (
    ARTIFACT,
    EVENT,
    GROUP,
    LOCATION,
    ORGANIZATION,
    PERSON,
    POSSESSION,
    Senses,
)
from prolog.support.grouping import grouped

_is_acronym = re.compile("[A-Z]{3,6}").fullmatch
_MINOR_WORDS = word_list("names.not_in_acronyms")
_COMMON_THINGS = ("abstraction.n.06", "artifact", "matter.n.03", LOCATION)
_BRACKETS = ("(", "[", "{", "<")
_RANK = {"name": 3, "nominal": 2, "value": 1, "pronoun": 0, "clause": 0}

MEMORY = 40  # How many phrases back an antecedent is sought.

_NEUTER = word_list("grammar.neuter_pronouns")
_PLURALS = word_list("grammar.plural_pronouns")
_COMPANY_NOUNS = word_list("names.company_nouns")
_BUSINESS_NOUNS = word_list("names.business_nouns")
_INSTITUTION_NOUNS = word_list("names.institution_nouns")
_SPECIFIC_NOUNS = _BUSINESS_NOUNS | _INSTITUTION_NOUNS
_ORGANIZATION_NOUNS = _COMPANY_NOUNS | _SPECIFIC_NOUNS | word_list("names.organization_nouns")
_TIME_ZONES = word_list("dates.time_zones")
_PART_OF = ("possessor", "modifier", "of")
_SUBJECTS = ("nsubj", "nsubjpass")


def resolve_coreference(phrases: Phrases) -> None:
    _join_names(phrases)
    _pool_guesses(phrases)
    _join_appositives(phrases)
    _resolve_anaphora(phrases)
    _settle_parts(phrases)
    for phrase in phrases.in_order():
        phrase.stated = phrase.evidence >= Evidence.MARKED


def _join(one: Phrase, other: Phrase) -> None:
    """Merge two entities. The fullest name becomes the main phrase, with the most certain sorts."""
    lesser, main = sorted((one.main, other.main), key=_fullness)
    if lesser is not main:
        lesser.same_as = main
        main.gender = main.gender or lesser.gender
        main.members = main.members or lesser.members
        main.declared = tuple(dict.fromkeys(main.declared + lesser.declared))
        if lesser.evidence > main.evidence and lesser.senses:
            main.senses, main.evidence = lesser.senses, lesser.evidence


def _fullness(phrase: Phrase) -> tuple[int, bool, int, int, bool, int]:
    size = phrase.last - phrase.first if phrase.kind == "name" else 0
    rank, has_form = _RANK[phrase.kind], bool(phrase.form)
    return rank, has_form, len(phrase.core), size, not phrase.in_capitals, -phrase.first


def _join_names(phrases: Phrases) -> None:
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
            _join(name, full)
        exact.setdefault((name.core, name.form), name)
        exact.setdefault((name.core, ""), name)
        for short, unusual in _short_forms(name, phrases.senses):
            rank = (unusual, not name.main.form, name.first)
            if short not in shortened or rank < shortened[short][0]:
                shortened[short] = rank, name
    for name in names:
        if before := _abbreviated_name(phrases, name):
            _join(name, before)


def _pool_guesses(phrases: Phrases) -> None:
    """An entity whose sort is a guess gets the one that most of its names were given."""
    senses, words = phrases.senses, phrases.tree.words
    names = grouped((each.main, each) for each in phrases.in_order() if each.kind == "name")
    for main, own in names.items():
        if main.evidence != Evidence.GUESSED:
            continue
        guessed = [name for name in own if name.evidence and name.senses]
        guesses = [name.senses[0] for name in guessed for _ in name.core[:2]]  # A full name twice.
        best = max((*main.senses[:1], *guesses), key=guesses.count, default=None)
        text = words[main.first].text
        is_acronym = main.first == main.last and _is_acronym(text) and not senses.of_noun(text)
        if best and is_acronym and senses.under([best], PERSON, *senses.of_entity("NORP")):
            best = ORGANIZATION
        main.senses = tuple(dict.fromkeys(senses.known(best) + main.senses))


def _short_forms(name: Phrase, senses: Senses) -> Iterator[tuple[tuple[str, ...], int]]:
    """The possible short forms of a name, each with a rank: the lower, the more usual."""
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
    """Unless it is a subject or a possessor, "Texas" is not short for "Texas Instruments"."""
    senses, word = phrases.senses, phrases.tree.words[short.head]
    if short.members and full.members:
        return bool(set(short.members) & set(full.members))
    if short.declared and full.declared:
        return bool(set(short.declared) & set(full.declared))
    if short.evidence >= Evidence.MARKED and senses.under(short.sorts, PERSON):
        return not full.form
    if word.tag == "JJ" and short.first == short.last and word.entity != "ORG":
        return False
    if word.dep in ("nsubj", "poss") or word.entity not in ("GPE", "NORP", "LOC"):
        return True
    is_place = senses.under(senses.of_noun(" ".join(short.core)), LOCATION)
    return word.entity != "NORP" and not is_place


def _abbreviated_name(phrases: Phrases, name: Phrase) -> Phrase | None:
    """The name that this one abbreviates, as in "World Health Organization (WHO)"."""
    tree = phrases.tree
    if name.first < 2 or name.first != name.last or tree.lower[name.first - 1] not in _BRACKETS:
        return None
    possessive = name.first > 2 and tree.words[name.first - 2].tag == "POS"
    before = phrases.owner[name.first - 2 - possessive]
    if before and before.kind == "name" and name.in_capitals:
        place = before.evidence >= Evidence.MARKED and phrases.senses.under(before.sorts, LOCATION)
        return before if not place and name.core[0][0] in "".join(before.core) else None
    return None


def _join_appositives(phrases: Phrases) -> None:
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
    """Join a name to its description if their sorts agree. A title stands before the name."""
    senses, tree, main = phrases.senses, phrases.tree, name.main
    if tree.words[description.head].tag == "NNS" or description.same_as:
        return
    if tree.word_at(max(name.first, description.first) - 1) in (*_BRACKETS, ":"):
        return
    kinds = (PERSON, GROUP, LOCATION)
    own = [kind for kind in kinds if senses.under(main.sorts, kind)]
    sense = senses.under(description.senses, *own)
    if not sense and main.evidence >= Evidence.MARKED and own == [LOCATION]:
        return  # "Acme of Dallas, a toolmaker", with the description attached to the town.
    sense = sense or senses.under(description.senses[:3], *kinds)
    if not sense and (titled or tree.child(description.head, "det", "poss") is None):
        return
    if sense:
        description.settle(sense)
    if not sense or (senses.under([sense], PERSON) and own == [GROUP]):
        description.evidence = Evidence.NONE  # A "maker" is as often a firm as a person.
    _join(name, description)


def _resolve_anaphora(phrases: Phrases) -> None:
    discourse = _Discourse(phrases)
    for phrase in sorted(phrases.in_order(), key=lambda phrase: phrase.head):
        if antecedent := discourse.antecedent(phrase):
            if phrase.kind == "nominal":
                agent = phrases.senses.under(phrase.senses, GROUP, PERSON)
                phrase.settle(agent or phrase.senses[0])
            elif phrases.tree.lower[phrase.head] in _NEUTER:
                _rule_out_person(phrases, antecedent.main)
            _join(phrase, antecedent)
        if phrase.kind != "value":
            discourse.seen.append(phrase)


def _rule_out_person(phrases: Phrases, main: Phrase) -> None:
    """The antecedent of "it" is not a person, whatever the entity recogniser guessed."""
    senses = phrases.senses
    guessed = main.kind == "name" and main.evidence < Evidence.MARKED
    if guessed and senses.under(main.sorts, PERSON) and senses.known(ORGANIZATION):
        main.settle(ORGANIZATION)


@dataclass
class _Discourse:
    phrases: Phrases
    seen: list[Phrase] = field(default_factory=list)

    def antecedent(self, phrase: Phrase) -> Phrase | None:
        if phrase.same_as or not (kind := self._antecedent_kind(phrase)):
            return None
        if kind == "plural" and self._follows_coordination(phrase):
            return None  # It stands for several entities.
        candidates = [other for other in self.seen[-MEMORY:] if self._agrees(other, kind, phrase)]
        if phrase.kind == "nominal" or self.phrases.tree.words[phrase.head].dep == "dobj":
            subject = self._subject_over(phrase)
            candidates = [other for other in candidates if other.main is not subject]
        if phrase.kind == "nominal":
            candidates = [other for other in candidates if self._may_describe(phrase, other.main)]
        return max(candidates, key=lambda other: self._salience(other, phrase), default=None)

    def _may_describe(self, description: Phrase, main: Phrase) -> bool:
        """Any firm may be "the company", but "the union" or "the bank" is often another party."""
        tree = self.phrases.tree
        noun = tree.words[description.head].lemma
        if noun not in _SPECIFIC_NOUNS or main.kind != "name":
            return True
        aliases = (each for each in self.seen[-MEMORY:] if each.main is main)
        said = {*main.core, *(tree.words[each.head].lemma for each in aliases)}
        if noun in said:
            return True
        if said & _SPECIFIC_NOUNS:
            return False
        if noun in _INSTITUTION_NOUNS:  # An acronym may stand for a name with this noun.
            is_acronym = len(main.core) == 1 and main.in_capitals and not main.form
            return is_acronym and noun[0] in main.core[0]
        word = tree.words[description.head]  # "Acme will buy Bolt if the bank agrees"
        return word.dep not in _SUBJECTS or tree.words[word.head].dep != "advcl"

    def _subject_over(self, phrase: Phrase) -> Phrase | None:
        """Acme is not "it" or "the company" in "Acme bought it", or "Acme bought the company"."""
        tree, word = self.phrases.tree, phrase.head
        if tree.words[word].dep in _SUBJECTS or tree.lower[word].endswith(("self", "selves")):
            return None
        for _ in range(8):
            word = tree.words[word].head
            if (subject := tree.child(word, *_SUBJECTS)) is not None:
                owner = self.phrases.owner[subject]
                return owner.main if owner and owner is not phrase else None
        return None

    def _follows_coordination(self, pronoun: Phrase) -> bool:
        tree = self.phrases.tree
        subject = tree.child(tree.words[tree.words[pronoun.head].head].head, *_SUBJECTS)
        return subject is not None and len(self.phrases.coordinated(subject)) > 1

    def _antecedent_kind(self, phrase: Phrase) -> str | None:
        """What kind of thing a phrase refers back to, if it does."""
        tree = self.phrases.tree
        text, word = tree.lower[phrase.head], tree.words[phrase.head]
        if phrase.kind == "pronoun":
            if text in _NEUTER:
                return None if self._is_expletive(phrase.head) else "thing"
            return PERSON if phrase.gender else "plural" if text in _PLURALS else None
        if phrase.kind != "nominal" or word.tag != "NN" or tree.word_at(phrase.first - 1) != "the":
            return None
        for child in tree.below[phrase.head]:
            restricted = tree.words[child].dep in ("acl", "relcl") and child == phrase.head + 2
            if restricted or tree.lower[child] == "of":
                return None
        if word.dep == "attr" or any(self.phrases.owner[phrase.first : phrase.head]):
            return None
        return ORGANIZATION if text in _ORGANIZATION_NOUNS and phrase.senses else None

    def _is_expletive(self, pronoun: int) -> bool:
        """The "it" of "it is likely that"."""
        tree = self.phrases.tree
        verb = tree.words[pronoun].head
        if tree.words[pronoun].dep != "nsubj" or tree.words[verb].lemma not in ("be", "seem"):
            return False
        return tree.child(verb, "ccomp") is not None

    def _agrees(self, other: Phrase, kind: str, anaphor: Phrase) -> bool:
        tree, senses, main = self.phrases.tree, self.phrases.senses, other.main
        word, own = tree.words[other.head], tree.words[anaphor.head]
        if main.kind in ("pronoun", "value") or anaphor.differs_in_gender(other):
            return False
        if main.in_capitals and " ".join(main.core) in _TIME_ZONES and word.dep not in _SUBJECTS:
            return False
        plural = main.kind == "nominal" and tree.words[main.head].tag == "NNS"
        if kind == "plural" or plural:
            return plural and kind == "plural"
        person = bool(senses.under(main.sorts, PERSON))
        unsure = main.kind == "name" and main.evidence < Evidence.MARKED
        if kind == PERSON:
            return person or (unsure and word.dep in _SUBJECTS and main.evidence == Evidence.NONE)
        acts = unsure and word.dep in _SUBJECTS
        if kind == ORGANIZATION:
            if main.kind != "name":
                return word.lemma == own.lemma
            return acts or bool(senses.under(main.sorts, GROUP))
        return not person or (acts and word.head == tree.words[own.head].head)

    def _salience(self, other: Phrase, anaphor: Phrase) -> tuple[float, int]:
        words, senses = self.phrases.tree.words, self.phrases.senses
        word, own = words[other.head], words[anaphor.head]
        score = -2.0 * min(own.sentence - word.sentence, 4)
        if word.dep in _SUBJECTS:
            is_main = words[word.head].head == word.head
            if own.dep == "poss" and own.sentence == word.sentence:
                score += 5
            elif own.dep != "dobj" or anaphor.kind != "pronoun":
                score += 5 if is_main else 3
        elif word.dep in ("dobj", "nsubjpass"):
            score += 1
        if own.dep != "dobj" or anaphor.kind != "pronoun":
            named = other.main.kind == "name" and not senses.under(other.main.sorts, LOCATION)
            score += 2 * named + 2 * bool(senses.under(other.main.sorts, GROUP, PERSON))
        if anaphor.kind == "nominal" and own.lemma not in _COMPANY_NOUNS:
            score += 5 * (own.lemma == word.lemma or own.lemma in other.main.core)
        return score, other.head


def _settle_parts(phrases: Phrases) -> None:
    """The unit in "its Widget unit" or "a unit of Acme Inc" is an organization."""
    senses = phrases.senses
    for noun, marker, other in phrases.links():
        if noun.kind == "nominal" and noun.evidence == Evidence.GUESSED and marker in _PART_OF:
            literal = senses.under(noun.sorts, ARTIFACT, POSSESSION, EVENT, PERSON)
            body = senses.under(noun.senses[:3], ORGANIZATION)
            if body and not literal and senses.under(other.main.sorts, ORGANIZATION):
                noun.settle(body)
