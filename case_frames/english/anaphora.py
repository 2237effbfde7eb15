"""Pronouns and definite descriptions, resolved in one pass to a recent subject or name."""

from dataclasses import dataclass, field

from case_frames.english.aliases import join
from case_frames.english.mentions import Phrases
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import GROUP, LOCATION, ORGANIZATION, PERSON

MEMORY = 40
"""How many phrases back an antecedent is sought."""

_THINGS = {"it", "its", "itself"}
_PLURALS = {"they", "them", "their", "themselves"}
_SUBJECTS = ("nsubj", "nsubjpass")


def resolve_anaphora(phrases: Phrases) -> None:
    discourse = _Discourse(phrases)
    for phrase in sorted(phrases.in_order(), key=lambda phrase: phrase.head):
        if antecedent := discourse.antecedent(phrase):
            if phrase.kind == "nominal":
                phrase.settle(
                    phrases.senses.under(phrase.senses, GROUP, PERSON) or phrase.senses[0]
                )
            elif phrases.tree.lower[phrase.head] in _THINGS:
                _doubt_person(phrases, antecedent.main)
            join(phrase, antecedent)
        if phrase.kind != "value":
            discourse.seen.append(phrase)


def _doubt_person(phrases: Phrases, main: Phrase) -> None:
    """What is called "it" is no person, whatever the recogniser guessed."""
    senses = phrases.senses
    guessed = main.kind == "name" and main.evidence < Evidence.MARKED
    if guessed and senses.under(main.sorts, PERSON) and senses.known(ORGANIZATION):
        main.settle(ORGANIZATION)


@dataclass
class _Discourse:
    phrases: Phrases
    seen: list[Phrase] = field(default_factory=list)

    def antecedent(self, phrase: Phrase) -> Phrase | None:
        if phrase.same_as or not (kind := self._wanted(phrase)):
            return None
        if kind == "plural" and self._follows_coordination(phrase):
            return None  # It stands for several entities.
        candidates = [other for other in self.seen[-MEMORY:] if self._agrees(other, kind, phrase)]
        if phrase.kind == "nominal" or self.phrases.tree.words[phrase.head].dep == "dobj":
            subject = self._subject_over(phrase)
            candidates = [other for other in candidates if other.main is not subject]
        return max(candidates, key=lambda other: self._salience(other, phrase), default=None)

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

    def _wanted(self, phrase: Phrase) -> str | None:
        """What kind of thing a phrase refers back to, if it does."""
        tree = self.phrases.tree
        text, word = tree.lower[phrase.head], tree.words[phrase.head]
        if phrase.kind == "pronoun":
            if text in _THINGS:
                return None if self._is_empty(phrase.head) else "thing"
            return PERSON if phrase.gender else "plural" if text in _PLURALS else None
        if phrase.kind != "nominal" or word.tag != "NN" or tree.word_at(phrase.first - 1) != "the":
            return None
        for child in tree.below[phrase.head]:
            restricted = tree.words[child].dep in ("acl", "relcl") and child == phrase.head + 2
            if restricted or tree.lower[child] == "of":
                return None
        if word.dep == "attr" or any(
            self.phrases.owner[index] for index in range(phrase.first, phrase.head)
        ):
            return None
        return ORGANIZATION if text in _BODIES and phrase.senses else None

    def _is_empty(self, pronoun: int) -> bool:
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
        if anaphor.kind == "nominal" and own.lemma not in _ANY_BODY:
            score += 5 * (own.lemma == word.lemma or own.lemma in other.main.core)
        return score, other.head


_ANY_BODY = {"company", "firm", "corporation"}
_BODIES = {
    *_ANY_BODY,
    *("group", "concern", "conglomerate", "bank"),
    *("organization", "organisation", "agency", "airline", "university", "institute", "union"),
    *("party", "club", "team", "partnership", "association", "charity", "ministry"),
}
