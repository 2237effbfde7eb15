"""Whether a sentence says that an event holds, or that it is denied or called off.

The frames above a fill are read from the fill upwards, as far as each governs the one below.
"""

from collections.abc import Iterator, Sequence

from case_frames.english.arguments import RELATIVES
from case_frames.english.tense import polarities
from case_frames.semantics.structures import Analysis
from case_frames.semantics.tree import Tree

POLARITIES = ("positive", "negative")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNDOING = _words(
    "deny refute dismiss reject rebuff spurn refuse decline veto block bar prohibit cancel"
    " terminate rescind revoke withdraw abandon scrap abort suspend discontinue halt fail collapse"
    " expire lapse call_off break_off break_down rule_out turn_down back_out back_off pull_out"
    " fall_through fall_apart give_up walk_away termination cancellation withdrawal rejection"
    " denial failure collapse"
)
_ENDING = _words("end drop stop cease kill")  # These undo only a plan.
_PLANS = _words(
    "talk talks negotiation discussion plan agreement pact accord deal offer bid proposal effort"
    " attempt merger acquisition takeover purchase sale letter contract intention interest"
)
_TELLING = _words(  # "Did not disclose the price of its purchase" leaves the purchase standing.
    "disclose say comment reveal give specify identify name confirm know elaborate detail discuss"
    " provide release announce affect change"
)
_PURSUING = _words(  # A plan stands even if one "does not see any problems with" it.
    "be have make plan intend consider seek pursue hold enter reach sign receive accept approve"
    " allow support proceed go go_ahead go_through continue renew complete close consummate happen"
    " materialize succeed"
)
_THEY = _words("it its they their he his she her")
_ARGUMENTS = {"dobj", "nsubj", "nsubjpass"}
_APART = {"relcl", "advcl", "parataxis", "conj"}


class Polarities:
    def __init__(self, analysis: Analysis) -> None:
        self._tree = Tree(analysis.document.text, analysis.words)
        self._words = analysis.words
        self._negated = [each == "negative" for each in polarities(self._tree)]
        self._frames = {frame.word: frame.predicate for frame in analysis.frames}

    def of(self, heads: Sequence[int]) -> str:
        """The polarity of the event whose participants have these words of a sentence as heads."""
        chains = [list(self._governors(head)) for head in sorted(heads, reverse=True)]
        chain = max(chains, key=len, default=[])
        if chain and all(head < chain[0] for head in heads):  # They are all in its subject.
            while (below := self._complement(chain[0])) is not None:
                chain.insert(0, below)
        negative = False
        for place, word in enumerate(chain):
            predicate, negated = self._predicate(word), self._negated[word]
            if predicate in _TELLING and place:
                if negated or self._words[word].dep == "xcomp":
                    break
            elif place and self._undoes(word, chain[place - 1]):
                negative = negative or not negated
            elif negated and self._reaches(word, chain[:place]):
                negative = True
        return POLARITIES[negative]

    def _governors(self, word: int) -> Iterator[int]:
        """The verbs and nouns above a word, up to a clause that stands by itself."""
        while (head := self._words[word].head) != word and not self._stands_apart(word):
            link, word = self._words[word].dep, head
            is_noun = self._words[word].pos == "NOUN" or self._predicate(word) in _PLANS
            if link not in ("conj", "appos") and (word in self._frames or is_noun):
                yield word

    def _complement(self, verb: int) -> int | None:
        """What a verb goes on to say about its subject: "said they called off their merger"."""
        tree = self._tree
        for child in tree.below[verb] if self._is_verb(verb) else ():
            dep, subject = self._words[child].dep, tree.child(child, "nsubj", "nsubjpass")
            if dep == "ccomp" and subject is not None:
                if {tree.lower[subject], tree.word_at(tree.child(subject, "poss"))} & _THEY:
                    return child
            elif dep == "xcomp" or (dep in _ARGUMENTS and self._predicate(child) in _PLANS):
                return child
        return None

    def _stands_apart(self, word: int) -> bool:
        dep, tree = self._words[word].dep, self._tree
        if not self._is_verb(word) or tree.word_at(tree.child(word, "aux")) == "to":
            return False
        if dep == "relcl":  # Not in "a report that it will buy" or "a deal under which it buys".
            about = self._predicate(self._words[word].head) in _PLANS and any(
                self._words[child].dep == "prep" for child in tree.below[word] if child < word
            )
            return not about and tree.child(word, "mark") is None
        return dep in _APART

    def _reaches(self, word: int, below: Sequence[int]) -> bool:
        """Whether a negation is of the event. It is not in "the shares that it does not own"."""
        subject = self._tree.child(word, "nsubj")
        if self._words[word].dep == "relcl" and subject is not None:
            about_plan = self._predicate(self._words[word].head) in _PLANS
            return self._tree.lower[subject] in RELATIVES or (about_plan and bool(below))
        if below and self._is_verb(below[-1]):
            return self._words[below[-1]].dep != "ccomp"
        planned = any(self._predicate(each) in _PLANS for each in below)
        return not planned or not self._is_verb(word) or self._predicate(word) in _PURSUING

    def _undoes(self, word: int, below: int) -> bool:
        predicate = self._predicate(word)
        if predicate in _ENDING or (predicate in _UNDOING and not self._is_verb(below)):
            return self._predicate(below) in _PLANS or (
                predicate in _UNDOING and (below in self._frames or predicate == "deny")
            )
        return predicate in _UNDOING

    def _predicate(self, word: int) -> str:
        own = self._words[word]
        particle = self._tree.child(word, "prt")
        return own.lemma if particle is None else f"{own.lemma}_{self._tree.lower[particle]}"

    def _is_verb(self, word: int) -> bool:
        return self._words[word].pos in ("VERB", "AUX")
