"""What the words of a name tell about the thing that it names."""

from case_frames.english.name_words import (
    BUSINESSES,
    GENDERS,
    GENERATIONS,
    LEGAL_FORMS,
    OFFICES,
    SPELT_OUT,
    TITLES,
    is_initial,
    is_number,
    plain,
)
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import DISTRICT, LOCATION, ORGANIZATION, PERSON, STRUCTURE, Senses
from case_frames.semantics.tree import Tree

Guess = tuple[tuple[str, ...], Evidence]


def describe_name(tree: Tree, first: int, last: int, senses: Senses) -> Phrase:
    """The phrase for a name, with its core, its legal form and its sorts."""
    core = [text for index in range(first, last + 1) if (text := plain(tree, index))[:1].isalnum()]
    titled = tree.word_at(first - 1) in OFFICES and tree.follows_on(first)
    while len(core) > 1 and core[0] in TITLES:
        titled = bool(core.pop(0))
    while len(core) > 1 and core[-1] in GENERATIONS:
        core.pop()
    form = ""
    while len(core) > 1 and (core[-1] in LEGAL_FORMS or core[-1] == "and"):
        form = form or SPELT_OUT.get(core[-1], core[-1])
        core.pop()
    name = Phrase(first, last, tree.head_of(first, last), "name", form=form)
    name.core = tuple(word for word in core if word != "and")
    name.declared = senses.declared(tree.source(first, last))
    name.gender = GENDERS.get(plain(tree, first), "")
    name.shouted = tree.source(first, last).isupper()
    initialled = len(core) > 2 and is_initial(tree.words[last - 1].text) and len(core[-1]) > 1
    if form or titled or (initialled and core[-1].isalpha()):
        name.senses = senses.known(ORGANIZATION if form else PERSON)
        name.evidence = Evidence.MARKED
    else:
        guess = _from_dictionary(tree, name, senses) or _from_recogniser(tree, name, senses)
        name.senses, name.evidence = guess
    if name.declared:
        name.evidence = Evidence.DECLARED
    return name


def _label(tree: Tree, name: Phrase) -> str:
    return tree.words[name.last].entity or tree.words[name.first].entity


def _from_dictionary(tree: Tree, name: Phrase, senses: Senses) -> Guess | None:
    """A place that WordNet knows, or a name with a telling noun: "Pasteur Institute"."""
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
    """The recogniser's guess, and after it what else a name may be."""
    label = _label(tree, name)
    if is_number(tree.words[name.last].text) and label not in ("FAC", "PRODUCT", "LAW", "EVENT"):
        return senses.known(LOCATION, ORGANIZATION), Evidence.NONE
    guessed = senses.of_entity(label) if label not in ("DATE", "TIME", "CARDINAL") else ()
    sorts = tuple(dict.fromkeys(guessed + senses.known(ORGANIZATION, PERSON, LOCATION)))
    return sorts, Evidence.GUESSED if guessed else Evidence.NONE
