"""The tense and polarity of a verb."""

from case_frames.semantics.tree import Tree

_TENSES = {"VBD": "past", "VBZ": "present", "VBP": "present", "MD": "present"}
_FUTURE = {"will", "shall", "wo", "'ll", "’ll"}
_NEGATIVE_WORDS = {"nobody", "nothing", "none", "neither"}


def tenses(tree: Tree) -> list[str]:
    """The tense of each word. A bare conjunct has that of the verb before it."""
    found = ["none"] * len(tree.words)
    for index in tree.top_down:
        word = tree.words[index]
        if word.pos in ("VERB", "AUX"):
            found[index] = found[word.head] if _is_bare_conjunct(tree, index) else _own(tree, index)
    return found


def polarities(tree: Tree) -> list[str]:
    """The polarity of each word. In "did not buy or sell", both verbs are negative."""
    found = ["positive"] * len(tree.words)
    for index in tree.top_down:
        head = tree.words[index].head
        if _is_negated(tree, index):
            found[index] = "negative"
        elif _is_bare_conjunct(tree, index) and tree.word_at(tree.child(head, "cc")) != "but":
            found[index] = found[head]
    return found


def _is_bare_conjunct(tree: Tree, verb: int) -> bool:
    word = tree.words[verb]
    if word.dep != "conj" or word.tag in _TENSES:
        return False
    return tree.child(verb, "aux", "auxpass", "nsubj", "nsubjpass") is None


def _own(tree: Tree, verb: int) -> str:
    word, auxiliaries = tree.words[verb], tree.children(verb, ("aux", "auxpass"))
    if not auxiliaries:
        if (
            word.tag in ("VB", "VBN")
            and tree.child(verb, "nsubj") is not None
            and word.head == verb
        ):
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
            if determiner in ("no", "neither") or tree.lower[child] in _NEGATIVE_WORDS:
                return True
    return False
