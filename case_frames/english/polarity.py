"""Polarity: whether a sentence asserts an event, or denies it or calls it off.

`word_polarities` finds grammatical negation, and gives a frame its `polarity` fact.
`Polarities` builds on it for a record of a store. It also reads the predicates that govern
the record's fills, so that "called off its purchase of Bolt" is negative.
"""

from collections.abc import Iterator, Sequence

from case_frames.english.arguments import RELATIVES
from case_frames.english.tense import is_bare_conjunct
from case_frames.english.word_lists import word_list
from case_frames.semantics.structures import POLARITIES, Analysis
from case_frames.semantics.tree import Tree

_CANCELLING = word_list("polarity.cancelling")
_ENDING = word_list("polarity.ending")
_PLANS = word_list("polarity.plans")
_REPORTING = word_list("polarity.reporting")
_PURSUING = word_list("polarity.pursuing")
_THIRD_PERSON = word_list("grammar.third_person_pronouns")
_NEGATIVE_PRONOUNS = word_list("grammar.negative_pronouns")
_ARGUMENTS = {"dobj", "nsubj", "nsubjpass"}
_INDEPENDENT = {"relcl", "advcl", "parataxis", "conj"}


def word_polarities(tree: Tree) -> list[str]:
    """The polarity of each word. In "did not buy or sell", both verbs are negative."""
    found = ["positive"] * len(tree.words)
    for index in tree.top_down:
        head = tree.words[index].head
        if _is_negated(tree, index):
            found[index] = "negative"
        elif is_bare_conjunct(tree, index) and tree.word_at(tree.child(head, "cc")) != "but":
            found[index] = found[head]
    return found


def _is_negated(tree: Tree, verb: int) -> bool:
    for child in tree.below[verb]:
        dep = tree.words[child].dep
        if dep == "neg" and tree.word_at(child + 1) != "only":
            return True
        if dep == "det" and tree.lower[child] == "no":
            return True
        if dep == "advmod" and tree.word_at(child - 1) == "no":  # "no longer"
            return True
        if dep in ("nsubj", "nsubjpass", "dobj", "attr"):
            determiner = tree.word_at(tree.child(child, "det", "preconj"))
            if determiner in ("no", "neither") or tree.lower[child] in _NEGATIVE_PRONOUNS:
                return True
    return False


class Polarities:
    """The polarity of the events of one analysed document."""

    def __init__(self, analysis: Analysis) -> None:
        self._tree = Tree(analysis.document.text, analysis.words)
        self._words = analysis.words
        self._negated = [each == "negative" for each in word_polarities(self._tree)]
        self._frames = {frame.word: frame.predicate for frame in analysis.frames}

    def of(self, heads: Sequence[int]) -> str:
        """The polarity of an event, given the head words of its fills in one sentence."""
        chains = [list(self._governors(head)) for head in sorted(heads, reverse=True)]
        chain = max(chains, key=len, default=[])
        if chain and all(head < chain[0] for head in heads):  # They are all in its subject.
            while (below := self._complement(chain[0])) is not None:
                chain.insert(0, below)
        negative = False
        for place, word in enumerate(chain):
            predicate, negated = self._predicate(word), self._negated[word]
            if predicate in _REPORTING and place:
                if negated or self._words[word].dep == "xcomp":
                    break
            elif place and self._cancels(word, chain[place - 1]):
                negative = negative or not negated
            elif negated and self._has_scope(word, chain[:place]):
                negative = True
        return POLARITIES[negative]

    def _governors(self, word: int) -> Iterator[int]:
        """The verbs and nouns above a word, up to the first independent clause."""
        while (head := self._words[word].head) != word and not self._is_independent(word):
            link, word = self._words[word].dep, head
            is_noun = self._words[word].pos == "NOUN" or self._predicate(word) in _PLANS
            if link not in ("conj", "appos") and (word in self._frames or is_noun):
                yield word

    def _complement(self, verb: int) -> int | None:
        """What a verb goes on to say about its subject: "said they called off their merger"."""
        tree = self._tree
        for child in tree.below[verb] if self._tree.is_verb(verb) else ():
            dep, subject = self._words[child].dep, tree.child(child, "nsubj", "nsubjpass")
            if dep == "ccomp" and subject is not None:
                if {tree.lower[subject], tree.word_at(tree.child(subject, "poss"))} & _THIRD_PERSON:
                    return child
            elif dep == "xcomp" or (dep in _ARGUMENTS and self._predicate(child) in _PLANS):
                return child
        return None

    def _is_independent(self, word: int) -> bool:
        dep, tree = self._words[word].dep, self._tree
        if not self._tree.is_verb(word) or tree.word_at(tree.child(word, "aux")) == "to":
            return False
        if dep == "relcl":  # Not in "a report that it will buy" or "a deal under which it buys".
            about = self._predicate(self._words[word].head) in _PLANS and any(
                self._words[child].dep == "prep" for child in tree.below[word] if child < word
            )
            return not about and tree.child(word, "mark") is None
        return dep in _INDEPENDENT

    def _has_scope(self, word: int, below: Sequence[int]) -> bool:
        """Whether a negation applies to the event. In "the shares it does not own" it does not."""
        subject = self._tree.child(word, "nsubj")
        if self._words[word].dep == "relcl" and subject is not None:
            about_plan = self._predicate(self._words[word].head) in _PLANS
            return self._tree.lower[subject] in RELATIVES or (about_plan and bool(below))
        if below and self._tree.is_verb(below[-1]):
            return self._words[below[-1]].dep != "ccomp"
        planned = any(self._predicate(each) in _PLANS for each in below)
        return not planned or not self._tree.is_verb(word) or self._predicate(word) in _PURSUING

    def _cancels(self, word: int, below: int) -> bool:
        predicate = self._predicate(word)
        if predicate in _ENDING or (predicate in _CANCELLING and not self._tree.is_verb(below)):
            return self._predicate(below) in _PLANS or (
                predicate in _CANCELLING and (below in self._frames or predicate == "deny")
            )
        return predicate in _CANCELLING

    def _predicate(self, word: int) -> str:
        own = self._words[word]
        particle = self._tree.child(word, "prt")
        return own.lemma if particle is None else f"{own.lemma}_{self._tree.lower[particle]}"
