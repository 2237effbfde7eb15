"""Prepositional phrases and adverbial clauses: their markers, and the verb that they belong to."""

from collections.abc import Iterator
from itertools import islice

from case_frames.english.mentions import Phrases
from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.phrases import Argument, Phrase
from case_frames.semantics.senses import LOCATION, TIMES
from case_frames.semantics.tree import MOST_CONJUNCTS, Tree

MOST_HOSTS = 10  # The nouns under a verb that are searched for phrases that belong to the verb.

LOCATIVES = word_list("grammar.locative_prepositions")
_COMPLEX = word_table("grammar.complex_prepositions")
_PAIRS = word_table("grammar.two_word_prepositions")
_IDIOMS = word_list("grammar.idioms")
_STATES = word_list("grammar.stative_verbs")
_COMMENTS = word_list("grammar.commenting_verbs")
_DIRECTIONS = word_list("grammar.directions")
_TIME_ADVERBS = word_list("grammar.adverbs_of_time")
_PLACE_ADVERBS = word_list("grammar.adverbs_of_place")
_MOVING = tuple(word_list("grammar.sorts_of_moving"))
_PLACES = tuple(word_list("grammar.sorts_of_places"))
_SUMS = word_list("grammar.nouns_of_sums")
_RELATIVE_ADVERBS = {"when": "when", "whenever": "when", "where": "where", "wherever": "where"}


def prepositional(phrases: Phrases, preposition: int) -> Iterator[Argument]:
    """A prepositional phrase, and those attached to it: "from Monday to Friday"."""
    tree, pending = phrases.tree, [preposition]
    while pending:
        word = pending.pop()
        marker, fillers = phrases.preposition(word)
        pending += tree.children(word, ("prep", "conj"))
        if fillers and (inner := _complex_preposition(phrases, marker, fillers[0])):
            marker, fillers = inner
        elif f"{marker}_{tree.word_at(word + 1)}" in _IDIOMS and _is_alone(phrases, fillers):
            continue
        marker = _PAIRS.get(f"{tree.word_at(word - 1)}_{marker}") or _PAIRS.get(marker, marker)
        if marker == "to" and tree.word_at(word - 1) == "close" and not tree.is_verb(word - 1):
            marker = "near" if fillers and is_place(phrases, fillers[0]) else marker
        yield from (Argument(marker, filler) for filler in fillers)
        if marker == "from" and fillers:
            below = phrases.dependents(fillers[0]) if fillers[0].kind != "clause" else []
            pending += [child for child in below if tree.lower[child] in ("to", "until")]


def _is_figure(phrases: Phrases, phrase: Phrase) -> bool:
    return phrase.kind == "value" and not is_time(phrases, phrase)


def _is_alone(phrases: Phrases, fillers: list[Phrase]) -> bool:
    return len(fillers) == 1 and not phrases.tree.below[fillers[0].head]


def _complex_preposition(
    phrases: Phrases, marker: str, noun: Phrase
) -> tuple[str, list[Phrase]] | None:
    """The marker that "in response to" or "in order to" amounts to, and what it governs."""
    tree, after = phrases.tree, noun.last + 1
    simple = _COMPLEX.get(f"{marker} {tree.lower[noun.head]} {tree.word_at(after)}")
    if not simple or noun.first != noun.last:
        return None
    if tree.words[after].dep == "aux":
        return simple, [phrases.clause(tree.words[after].head)]
    return simple, phrases.preposition(after)[1]


def conjunction(tree: Tree, clause: int) -> str:
    """The word that introduces a clause, or "". The parser takes "when" for an adverb."""
    adverbs = (tree.lower[child] for child in tree.children(clause, ("advmod",)) if child < clause)
    relative = next((_RELATIVE_ADVERBS[word] for word in adverbs if word in _RELATIVE_ADVERBS), "")
    opening = tree.words[first := tree.first[clause]]
    above = tree.words[opening.head]
    if above.dep == "conj" and above.head == clause and first < clause:  # "where we sat and ate"
        relative = relative or _RELATIVE_ADVERBS.get(tree.lower[first], "")
    return relative or tree.word_at(tree.child(clause, "mark"))


def adverbial_marker(tree: Tree, verb: int, clause: int) -> str:
    """The marker of an adverbial clause. "As" and "since" may give a time or a cause."""
    marker, word = conjunction(tree, clause), tree.words[clause]
    auxiliaries = [tree.words[child] for child in tree.children(clause, ("aux",))]
    has_modal = any(auxiliary.tag == "MD" for auxiliary in auxiliaries)
    if marker in ("so", "that"):
        opens_with_so = "so" in tree.lower[max(tree.first[clause] - 1, 0) : tree.first[clause] + 1]
        return "so" if opens_with_so and has_modal else ""
    if marker == "since":
        is_perfect = any(tree.words[a].lemma == "have" for a in tree.children(verb, ("aux",)))
        return "since" if is_perfect and word.tag in ("VBD", "VBN", "VBG") else "because"
    if marker != "as" or tree.child(clause, "nsubj", "nsubjpass", "expl") is None:
        return marker
    marks = tree.children(clause, ("mark",))
    if tree.word_at(marks[0] + 1) in ("if", "though"):
        return "like"
    if tree.word_at(marks[0] - 1) == "soon":
        return "when"
    if (word.lemma in _COMMENTS or word.tag == "MD") and tree.child(
        clause, "dobj", "ccomp", "xcomp"
    ) is None:
        return ""  # "as Ann said"
    return "because" if word.lemma in _STATES or has_modal else "while"


def adverb(phrases: Phrases, verb: str, word: int) -> Iterator[Argument]:
    """An adverb of time or place, or the phrase under one: "back to Oslo", "north of Oslo"."""
    tree, senses, text = phrases.tree, phrases.senses, phrases.tree.lower[word]
    prepositions = tree.children(word, ("prep",))
    for preposition in prepositions:
        if tree.lower[preposition] not in ("than", "as", "of") or f"{text}_of" in _PAIRS:
            yield from prepositional(phrases, preposition)
    yield from bearing(phrases, word)
    if prepositions or tree.words[word].dep == "prt":
        return
    if text in _TIME_ADVERBS and tree.word_at(word + 1) != "as":
        yield Argument("when", phrases.adverb(word, TIMES[0]))
    elif text in _PLACE_ADVERBS:
        follows = tree.words[word].head < word
        moves = follows and senses.under(senses.of_verb(verb)[:1], *_MOVING)
        yield Argument("to" if moves else "where", phrases.adverb(word, LOCATION))


def bearing(phrases: Phrases, word: int) -> list[Argument]:
    """What happens "north of Oslo" happens near it."""
    tree = phrases.tree
    if tree.lower[word] not in _DIRECTIONS or tree.word_at(word + 1) != "of":
        return []
    is_adverb = tree.child(word, "det", "poss") is None
    return [Argument("near", each) for each in phrases.preposition(word + 1)[1] if is_adverb]


def is_place(phrases: Phrases, phrase: Phrase) -> bool:
    sorts = phrase.sorts or phrase.main.sorts
    return bool(phrases.senses.under(sorts, *_PLACES))


def is_time(phrases: Phrases, phrase: Phrase) -> bool:
    return bool(phrases.senses.under(phrase.sorts, *TIMES))


def low_attachments(phrases: Phrases, arguments: list[Argument]) -> list[Argument]:
    """Phrases that the parser attached to the arguments, but which may belong to the verb."""
    words = phrases.tree.words
    taken = {argument.marker for argument in arguments} | {"of"}
    hosts = [argument.filler for argument in arguments[-MOST_HOSTS:]]
    found = []
    for host in islice(hosts, MOST_HOSTS):  # Grows as it is read.
        if host.kind == "clause":
            continue
        for child in phrases.dependents(host)[:MOST_HOSTS]:
            if words[child].dep == "prep" and child > host.head:
                marker, fillers = phrases.preposition(child)
                fillers = fillers[:MOST_CONJUNCTS]
                hosts += fillers
                if marker not in taken:
                    found += [Argument(marker, filler, host) for filler in fillers]
            elif words[child].dep in ("appos", "conj"):
                hosts += phrases.coordinated(child)[:1]
            elif words[child].dep == "npadvmod" and child > host.last and "adverbial" not in taken:
                found += [Argument("adverbial", f, host) for f in phrases.coordinated(child)[:1]]
    return found


def figures(phrases: Phrases, arguments: list[Argument]) -> Iterator[tuple[Phrase, Phrase]]:
    """Each noun of a sum, with the figure that states it: "a fee of $5" or "a $5 fee"."""
    tree = phrases.tree
    for _, noun, _ in arguments:
        if noun.kind != "nominal" or tree.words[noun.head].lemma not in _SUMS:
            continue
        near = phrases.owner[noun.first : noun.head]
        if tree.word_at(noun.last + 1) == "of":
            near = [*phrases.preposition(noun.last + 1)[1], *near]
        if figure := next((each for each in near if each and _is_figure(phrases, each)), None):
            yield noun, figure


def without_lower_bounds(phrases: Phrases, arguments: list[Argument]) -> list[Argument]:
    """A range such as "between $10 and $15" is one amount. Its last figure has the unit."""
    tree, starts = phrases.tree, {each.filler.first for each in arguments}

    def is_lower_bound(phrase: Phrase) -> bool:
        around = tree.word_at(phrase.first - 1), tree.word_at(phrase.last + 1)
        has_upper = around == ("between", "and") and phrase.last + 2 in starts
        return has_upper and _is_figure(phrases, phrase)

    return [each for each in arguments if not is_lower_bound(each.filler)]


def agent_as_subject(phrases: Phrases, argument: Argument) -> Argument:
    """The by-phrase of a passive is its deep subject, unless it is a deadline or a method."""
    marker, filler, host = argument
    if marker != "by" or filler.kind in ("clause", "value") or is_time(phrases, filler):
        return argument
    return Argument("subject", filler, host)
