"""The place that an antecedent has in a relative clause without a pronoun for it.

It may be an adjunct ("the town where they met"), the object of a preposition ("the firm it dealt
with"), the object ("the firm Acme bought") or that of a later verb ("the firm Acme wants to buy").
"""

from collections.abc import Callable, Container

from case_frames.english.adjuncts import conjunction
from case_frames.english.control import Control, is_infinitive
from case_frames.english.mentions import Phrases
from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.phrases import Argument, Phrase

COMPLEMENTS = ("dobj", "ccomp", "xcomp", "attr", "acomp", "oprd")
_ADVERBIAL_NOUNS = word_table("grammar.adverbial_nouns")
_TAKE_ADVERBIAL_NOUNS = word_list("grammar.verbs_before_adverbial_nouns")


class Gaps:
    """`markers` gives those that a verb's own entries mention. Ask about governors first."""

    def __init__(
        self, phrases: Phrases, control: Control, markers: Callable[[str], Container[str]]
    ) -> None:
        self.tree, self.words = phrases.tree, phrases.tree.words
        self._control, self._markers = control, markers
        self._open: dict[int, Phrase] = {}  # By verb, what it passes to the verbs below it.

    def fill(
        self, verb: int, lemma: str, antecedent: Phrase | None, own: list[Argument], passive: bool
    ) -> list[Argument]:
        """The argument that the verb lacks, if any. `own` has those that it has."""
        markers = {argument.marker for argument in own}
        if not antecedent:
            moved = self._from_above(verb, "subject" in markers)
        elif not is_infinitive(self.tree, verb) and not (
            self.words[verb].dep == "relcl" and "subject" in markers
        ):
            return []
        elif marker := self._adverbial(verb, antecedent):
            return [Argument(marker, antecedent)] if marker != "by" else []
        else:
            moved = antecedent if self._may_be_object(verb, antecedent) else None
        return self._object(verb, lemma, moved, markers, passive) if moved else []

    def _from_above(self, verb: int, has_subject: bool) -> Phrase | None:
        word = self.words[verb]
        if word.dep == "conj" and has_subject:
            return None
        if word.dep in ("xcomp", "conj") and word.head in self._open:
            return self._open[word.head]
        return None if has_subject else next(iter(self._control.tough_object(verb)), None)

    def _may_be_object(self, verb: int, antecedent: Phrase) -> bool:
        """Not in "the man whose ship sank", "an offer to sell" or the headline "Bank to sell"."""
        if self.words[self.tree.first[verb]].tag[0] == "W":
            return False
        if not is_infinitive(self.tree, verb):
            return True
        is_headline = self.words[antecedent.head].dep == "ROOT"
        is_subject = is_headline or self._control.is_agent(antecedent)
        return self.words[verb].dep == "relcl" and not is_subject

    def _object(
        self, verb: int, lemma: str, moved: Phrase, markers: set[str], passive: bool
    ) -> list[Argument]:
        tree = self.tree
        for child in tree.children(verb, ("prep",)):
            if child > verb and not tree.below[child]:
                return [Argument(tree.lower[child], moved)]
        if markers & {"object", "clause", "complement"} or passive:
            return []
        self._open[verb] = moved
        inner = tree.child(verb, "xcomp")
        if inner is not None and tree.child(inner, *COMPLEMENTS) is None:
            return []
        is_doubtful = is_infinitive(tree, verb) or self.words[verb].dep == "conj"
        if is_doubtful and "object" not in self._markers(lemma):
            return []
        return [Argument("object", moved)]

    def _adverbial(self, verb: int, antecedent: Phrase) -> str:
        """The marker of "the day when", "a place to sleep" and "the reason it left"."""
        tree, noun = self.tree, antecedent.head
        if (marker := conjunction(tree, verb)) in ("when", "where"):
            return marker
        if tree.lower[tree.first[verb]] == "why":
            return "because"
        if tree.lower[noun] == "one" and tree.word_at(noun + 1) == "of":  # "one of the places"
            noun = tree.child(noun + 1, "pobj") or noun
        lacks_object = tree.child(verb, *COMPLEMENTS) is None
        if lacks_object and self.words[verb].lemma in _TAKE_ADVERBIAL_NOUNS:
            return ""
        return _ADVERBIAL_NOUNS.get(self.words[noun].lemma, "")
