"""Which event of a sentence a record is about, for the polarity that a store gives it."""

from collections.abc import Sequence

from case_frames.english.word_lists import word_list
from case_frames.semantics.structures import Analysis
from case_frames.semantics.tree import Tree

_THIRD_PERSON = word_list("grammar.third_person_pronouns")
_SUBJECTS = "nsubj", "nsubjpass"


def is_called_off(analysis: Analysis, tree: Tree, heads: Sequence[int]) -> bool:
    """Whether the event in which these words of one sentence take part is negated, denied or
    dropped. The word that is most deeply embedded decides."""
    if not heads:
        return False
    words = analysis.words
    word = max(heads, key=lambda head: (*_depth(tree, head), head))
    verb = word
    while not tree.is_verb(verb) and words[verb].head != verb:
        verb = words[verb].head
    subject = tree.word_at(tree.child(verb, "nsubj"))
    if words[verb].dep == "relcl" and subject in _THIRD_PERSON:  # "the shares it does not own"
        return words[verb].head in analysis.called_off
    if word not in analysis.called_off and max(heads) < verb:  # They are all in its subject.
        while (below := _complement(tree, verb, analysis)) is not None:
            word = verb = below
    return word in analysis.called_off


def _depth(tree: Tree, word: int) -> tuple[int, int]:
    """The verbs above a word, and all the words above it. Conjuncts are equally deep."""
    verbs = words = 0
    while (head := tree.words[word].head) != word:
        if tree.words[word].dep not in ("conj", "appos"):
            verbs, words = verbs + tree.is_verb(head), words + 1
        word = head
    return verbs, words


def _complement(tree: Tree, verb: int, analysis: Analysis) -> int | None:
    """What a verb goes on to say about its subject: "said they called off their merger"."""
    for child in tree.below[verb] if tree.is_verb(verb) else ():
        dep, subject = tree.words[child].dep, tree.child(child, "nsubj", "nsubjpass")
        if dep == "ccomp" and subject is not None:
            if {tree.lower[subject], tree.word_at(tree.child(subject, "poss"))} & _THIRD_PERSON:
                return child
        elif dep == "xcomp" or (dep in ("dobj", *_SUBJECTS) and child in analysis.called_off):
            return child
    return None
