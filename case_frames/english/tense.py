"""The tense of a verb."""

from case_frames.english.word_lists import word_list
from case_frames.semantics.tree import Tree

_TENSES = {"VBD": "past", "VBZ": "present", "VBP": "present", "MD": "present"}
_FUTURE = word_list("grammar.future_auxiliaries")


def tenses(tree: Tree) -> list[str]:
    """The tense of each word. A bare conjunct has that of the verb before it."""
    found = ["none"] * len(tree.words)
    for index in tree.top_down:
        if tree.is_verb(index):
            shared = found[tree.words[index].head]
            found[index] = shared if is_bare_conjunct(tree, index) else _own_tense(tree, index)
    return found


def is_bare_conjunct(tree: Tree, verb: int) -> bool:
    """Whether a verb shares its subject and auxiliaries: "sell" in "will buy and sell"."""
    word = tree.words[verb]
    if word.dep != "conj" or word.tag in _TENSES:
        return False
    return tree.child(verb, "aux", "auxpass", "nsubj", "nsubjpass") is None


def _own_tense(tree: Tree, verb: int) -> str:
    word, auxiliaries = tree.words[verb], tree.children(verb, ("aux", "auxpass"))
    if not auxiliaries:
        is_main = word.head == verb and tree.child(verb, "nsubj") is not None
        if is_main and word.tag in ("VB", "VBN"):
            return "past" if word.tag == "VBN" else "present"
        return _TENSES.get(word.tag, "none")
    first = auxiliaries[0]
    if tree.lower[first] in _FUTURE:
        return "future"
    if tree.lower[first] == "to":  # "is going to buy", and a headline's "Acme to buy"
        planned = word.head == verb or tree.lower[word.head] in ("going", "is", "are")
        above = tree.words[word.head]
        headline = above.pos in ("PROPN", "NOUN") and above.head == word.head
        return "future" if headline or (planned and word.dep in ("ROOT", "xcomp")) else "none"
    if any(tree.words[auxiliary].lemma == "have" for auxiliary in auxiliaries):
        return "past"
    return _TENSES.get(tree.words[first].tag, "none")
