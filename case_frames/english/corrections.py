"""Corrections of the parser's usual mistakes, made before mentions and arguments are found.

The parser labels a word by its context, and the tagger by its form. Where they disagree, the
dictionary decides. The words of an `Analysis` stay as the parser gave them.
"""

import re

from case_frames.english.word_lists import word_list
from case_frames.semantics.senses import Senses
from case_frames.semantics.structures import Word
from case_frames.semantics.tree import Tree

_NEED_OBJECTS = word_list("grammar.verbs_of_harm")
_SUBJECT_PRONOUNS = word_list("grammar.subject_pronouns")
_PLACES = tuple(word_list("grammar.sorts_of_places"))
_OPPOSING = word_list("grammar.verbs_of_opposing")
_PLANS = word_list("grammar.nouns_of_plans")
_PASTS = dict(pair.split(":") for pair in word_list("grammar.irregular_pasts"))
_CLAUSES = {"ROOT", "conj", "advcl", "relcl", "ccomp", "xcomp", "parataxis"}
_AS_CLAUSE = {"pobj": "pcomp", "nsubj": "csubj", "dobj": "ccomp"}
_DOUBLES = re.compile("[^aeiou]+[aeiou][bdgklmnprt]").fullmatch
_ENDINGS = (
    ("", "", "VB"),
    ("s", "", "VBZ"),
    ("es", "", "VBZ"),
    ("ies", "y", "VBZ"),
    ("ed", "e", "VBD"),
    ("ed", "", "VBD"),
    ("ied", "y", "VBD"),
    ("ing", "e", "VBG"),
    ("ing", "", "VBG"),
)


def corrected(tree: Tree, senses: Senses) -> Tree:
    """The tree with the mistakes corrected that its own words show."""
    tree = _with_headline_subjects(tree, senses)
    words = list(tree.words)
    for index in tree.top_down:
        if not tree.below[index]:
            continue
        if verb := _as_verb(tree, index, senses):
            words[index] = verb
        if lemma := _with_silent_e(words[index], senses):
            words[index] = words[index]._replace(lemma=lemma)
        if words[index].pos == "VERB" and words[index].lemma in _PASTS:
            words[index] = _as_past(tree, index, words[index])
        is_clause = tree.words[index].dep in _CLAUSES
        if is_clause and (plan := _opposed_plan(tree, index)):
            words[index] = words[index]._replace(dep="acl", head=plan)
        if is_clause and (noun := _antecedent(tree, index) or _place_before(tree, index, senses)):
            words[index] = words[index]._replace(dep="relcl", head=noun)
        if is_clause and _is_subject(tree, index - 1, index):
            words[index - 1] = words[index - 1]._replace(dep="nsubj")
        if words[index].pos == "VERB" and _is_reduced_passive(tree, words, index):
            words[index] = words[index]._replace(tag="VBN")
            for subject in tree.children(index, ("nsubj",)):
                words[subject] = words[subject]._replace(dep="nsubjpass")
    return tree if words == list(tree.words) else Tree(tree.text, words)


def is_opposed_plan(tree: Tree, noun: int) -> bool:
    """Whether a noun is a plan that the subject of its verb is against: "foiled a plot"."""
    word = tree.words[noun]
    return word.dep == "dobj" and word.lemma in _PLANS and tree.words[word.head].lemma in _OPPOSING


def _opposed_plan(tree: Tree, verb: int) -> int | None:
    """The plan whose infinitive was taken for the purpose of opposing it."""
    word, first = tree.words[verb], tree.first[verb]
    noun = tree.child(word.head, "dobj")
    if word.dep not in ("advcl", "xcomp") or tree.lower[first] != "to" or noun is None:
        return None
    follows = noun < first and "," not in tree.lower[noun:first]
    return noun if follows and is_opposed_plan(tree, noun) else None


def _with_headline_subjects(tree: Tree, senses: Senses) -> Tree:
    """In "Acme to buy Bolt", a name that is no verb may have been taken for a command."""
    words = list(tree.words)
    for index, word in enumerate(tree.words):
        if word.head != index or word.pos != "VERB" or tree.word_at(index + 1) != "to":
            continue
        to, verb = words[index + 1], words[index + 1].head
        opens = tree.first[index] == index and word.text[0].isupper() and word.tag == "VB"
        if not opens or to.dep != "aux" or words[verb].head != index or verb == index:
            continue
        if not senses.of_verb(word.lemma) and word.lemma not in _PASTS:
            for child in tree.below[index]:
                words[child] = words[child]._replace(head=verb)
            words[verb] = words[verb]._replace(dep="ROOT")
            words[index] = word._replace(pos="PROPN", tag="NNP", dep="nsubj", head=verb)
    return tree if words == list(tree.words) else Tree(tree.text, words)


def _as_past(tree: Tree, index: int, word: Word) -> Word:
    """An irregular past form that was taken for a verb of its own."""
    has_auxiliary = tree.child(index, "aux", "auxpass") is not None
    tag = "VBN" if has_auxiliary or word.tag == "VBN" else "VBD"
    return word._replace(lemma=_PASTS[word.lemma], tag=tag)


def _with_silent_e(word: Word, senses: Senses) -> str | None:
    """ "Staged" is a form of "stage", since "stag" would double its consonant."""
    is_regular = word.pos == "VERB" and word.text.lower().removeprefix(word.lemma) in ("ed", "ing")
    if is_regular and _DOUBLES(word.lemma) and senses.of_verb(word.lemma + "e"):
        return word.lemma + "e"
    return None


def _antecedent(tree: Tree, verb: int) -> int | None:
    """The noun of a relative clause that was attached to the verb over that noun."""
    word, first = tree.words[verb], tree.first[verb]
    if word.dep not in ("ccomp", "advcl") or tree.lower[first] not in ("that", "which", "who"):
        return None
    pronoun = tree.words[first]
    if not first or pronoun.head != verb or pronoun.dep not in ("nsubj", "nsubjpass", "dobj"):
        return None
    noun = tree.words[first - 1]
    is_object = noun.dep == "dobj" and noun.head == word.head and noun.pos in ("NOUN", "PROPN")
    return first - 1 if is_object and tree.words[word.head].lemma not in ("ask", "tell") else None


def _place_before(tree: Tree, verb: int, senses: Senses) -> int | None:
    """The place right before a clause with "where", whatever the clause was attached to."""
    word, first = tree.words[verb], tree.first[verb]
    if tree.lower[first] != "where" or word.dep not in ("relcl", "advcl", "ccomp"):
        return None
    index = first - 1 - (tree.word_at(first - 1) == ",")
    if index < word.head or word.head > verb or tree.words[first + 1].pos == "AUX":  # A question.
        return None
    noun = tree.words[index]
    if noun.dep not in ("pobj", "dobj", "attr", "appos", "conj"):
        return None
    if noun.pos == "PROPN":
        return index if noun.entity in ("GPE", "LOC", "FAC") else None
    is_place = noun.pos == "NOUN" and senses.under(senses.of_noun(noun.lemma)[:2], *_PLACES)
    return index if is_place else None


def _is_subject(tree: Tree, name: int, verb: int) -> bool:
    """Whether a name that was parsed as an adverbial is the subject that the next word lacks."""
    if name < 0 or not tree.is_verb(verb) or tree.words[verb].dep != "ROOT":
        return False
    word = tree.words[name]
    is_name = word.pos == "PROPN" and word.entity not in ("DATE", "TIME")
    is_adverbial = word.head == verb and word.dep == "npadvmod" and tree.gap_before(verb) == " "
    return is_name and is_adverbial and tree.child(verb, "nsubj", "nsubjpass") is None


def _as_verb(tree: Tree, index: int, senses: Senses) -> Word | None:
    """A word with a verb's dependents that was not taken for the verb of a clause."""
    word = tree.words[index]
    if word.pos == "VERB":
        if word.dep in _AS_CLAUSE and _is_clause(tree, index):
            return word._replace(dep=_AS_CLAUSE[word.dep])
        return None
    if word.pos == "AUX" or not word.text.islower() or not _acts_as_verb(tree, index):
        return None
    for ending, base, tag in _ENDINGS:
        lemma = word.text.removesuffix(ending) + base
        if word.text.endswith(ending) and senses.hierarchy.lexicon.senses(lemma, "v"):
            dep = _AS_CLAUSE.get(word.dep, word.dep)
            tag = "VBN" if tree.child(index, "agent") is not None else tag
            return word._replace(lemma=lemma, pos="VERB", tag=tag, dep=dep)
    return None


def _is_clause(tree: Tree, index: int) -> bool:
    has_determiner = tree.child(index, "det", "poss") is not None
    return not has_determiner and tree.child(index, "nsubj", "aux", "dobj") is not None


def _acts_as_verb(tree: Tree, index: int) -> bool:
    word = tree.words[index]
    if tree.child(index, "det", "poss", "amod", "nummod") is not None:
        return False
    if tree.child(index, "agent") is not None:  # "was surprised by the news"
        return word.text.endswith("ed")
    if (auxiliary := tree.child(index, "aux")) is not None:
        return tree.words[auxiliary].lemma != "be" or word.text.endswith("ing")
    if tree.child(index, "dobj") is not None:
        return word.pos != "ADP"
    if (subject := tree.child(index, "nsubj")) is None or word.dep not in _CLAUSES:
        return False
    if tree.lower[subject] in _SUBJECT_PRONOUNS:
        return True
    # Without a conjunction this may be a small clause: "found the room clean".
    is_small = word.dep == "ccomp" and tree.child(index, "mark") is None
    return word.pos in ("NOUN", "ADV") and not is_small


def _is_reduced_passive(tree: Tree, words: list[Word], verb: int) -> bool:
    """Whether a participle without an auxiliary has its patient for a subject.

    So it is in "with twelve people killed", in "had his car stolen" and in headlines.
    """
    word = words[verb]
    if word.tag not in ("VBN", "VBD") or tree.child(verb, "nsubj") is None:
        return False
    if tree.child(verb, "aux", "auxpass", "dobj", "ccomp", "xcomp", "attr", "acomp") is not None:
        return False
    absolute = ("with", "without")
    if tree.word_at(tree.child(verb, "mark")) in absolute:
        return word.tag == "VBN" or word.lemma in _NEED_OBJECTS
    if word.dep == "pcomp" and tree.lower[word.head] in absolute:
        return True
    if word.dep == "ccomp" and words[word.head].lemma in ("have", "get", "leave", "keep", "want"):
        return tree.child(verb, "mark") is None and word.tag == "VBN"
    if word.dep == "conj" and word.tag == "VBN" and tree.child(word.head, "aux", "auxpass") is None:
        first = words[word.head]
        if first.tag == "VBN" and (first.dep in ("acl", "pcomp", "oprd")):
            return True
    # A relative clause lacks its object anyway, and "shot and killed him" has it later.
    shares = any(tree.child(other, "dobj") for other in tree.children(verb, ("conj",)))
    is_relative = word.dep in ("relcl", "acl") or tree.words[tree.first[verb]].tag[0] == "W"
    is_agent = tree.word_at(tree.child(verb, "nsubj")) in _SUBJECT_PRONOUNS
    return word.lemma in _NEED_OBJECTS and not (shares or is_relative or is_agent)
