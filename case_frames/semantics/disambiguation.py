"""The sense of each noun, from the restrictions of its roles and the other words of its document.

A noun has one sense throughout a document, except where a restriction or a description rules that
one out. It is the first of its senses unless another scores clearly better.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from case_frames.semantics.case_analyser import Assignment
from case_frames.semantics.phrases import Evidence, Phrase, Predicate
from case_frames.semantics.senses import PERSON, Senses
from case_frames.semantics.structures import Word
from sorts import word_key
from sorts.sense_evidence import sense_evidence

MARGIN = 0.5  # The score by which another sense must beat the first.

_CONTENT = ("NOUN", "VERB", "ADJ")

Sorts = tuple[str, ...]


def disambiguate(
    phrases: Sequence[Phrase],
    words: Sequence[Word],
    frames: Sequence[tuple[Predicate, Assignment]],
    senses: Senses,
) -> dict[int, Sorts]:
    """Settle the sense of each phrase, and give by index that of each noun among the words."""
    nominals = [phrase for phrase in phrases if phrase.kind == "nominal" and phrase.senses]
    lemma = {phrase: _lemma(phrase, words, senses) for phrase in nominals}
    for _, assignment in frames:
        _waive_restrictions(assignment, lemma, senses)
    allowed = _restrictions([assignment for _, assignment in frames], senses)
    nouns = {index: word.lemma for index, word in enumerate(words) if word.pos == "NOUN"}
    context = Counter(word.lemma for word in words if word.pos in _CONTENT)
    every: dict[str, set[str]] = {noun: set() for noun in (*lemma.values(), *nouns.values())}
    for index, word in enumerate(words):
        for one, other in (index, word.head), (word.head, index):
            if one in nouns and words[other].pos in _CONTENT:
                every[nouns[one]].add(words[other].lemma)
    ranked = ranked_senses(every, context, _certain_verbs(frames, senses), senses)

    def best(noun: str, among: Sorts) -> str:
        return next((sense for sense in ranked[noun] if sense in among), among[0])

    usual: dict[str, str] = {}
    for phrase in nominals:  # "A drone strike" is later "the strike".
        head, is_plain = words[phrase.head].lemma, len(phrase.senses) == 1
        if lemma[phrase] != head and is_plain and phrase.senses[0] in ranked.get(head, ()):
            usual.setdefault(head, phrase.senses[0])
    for phrase in nominals:
        among = phrase.senses[:1] if phrase.evidence == Evidence.MARKED else allowed.get(phrase)
        if among:
            usual.setdefault(lemma[phrase], best(lemma[phrase], among))
    usual = {noun: own[0] for noun, own in ranked.items() if own} | usual
    for phrase in nominals:
        if phrase.evidence == Evidence.GUESSED or phrase in allowed:
            among, sense = allowed.get(phrase, phrase.senses), usual.get(lemma[phrase], "")
            phrase.settle(sense if sense in among else best(lemma[phrase], among))
    found = {index: usual[noun] for index, noun in nouns.items() if noun in usual}
    found |= {p.head: p.senses[0] for p in nominals if lemma[p] == nouns.get(p.head)}
    return {index: (sense,) for index, sense in found.items()}


def ranked_senses(
    nouns: Mapping[str, set[str]], context: Mapping[str, int], verbs: set[str], senses: Senses
) -> dict[str, Sorts]:
    """The senses of each noun, the best first. A first sense that is not WordNet's stays first.

    Each noun comes with the lemmas that govern it or depend on it.
    """
    lexicon, ranked = senses.hierarchy.lexicon, {noun: senses.of_noun(noun) for noun in nouns}
    keys = {
        noun: word_key(noun)
        for noun, own in ranked.items()
        if len(own) > 1
        and [own[0]] == lexicon.senses(word_key(noun), "n")[:1]
        and not senses.hierarchy.declared(noun)
    }
    neighbours = {key: nouns[noun] for noun, key in keys.items()}
    scores = sense_evidence().scores(neighbours, context, verbs) if keys else {}
    for noun, key in keys.items():
        if key in scores:
            own, listed = ranked[noun], lexicon.senses(key, "n")
            score = dict(zip(listed, scores[key], strict=False))
            score[own[0]] += MARGIN
            ranked[noun] = tuple(sorted(own, key=lambda sense: -score.get(sense, -1e9)))
    return ranked


def _waive_restrictions(
    assignment: Assignment, nouns: Mapping[Phrase, str], senses: Senses
) -> None:
    """A thing often stands for its people, as in "the plant employs 300".

    That is likelier than a rare sense in which the noun is a person, so the filler keeps its role
    without meeting the restriction.
    """
    for place, (fit, filler) in enumerate(assignment.roles):
        if filler in nouns and fit.sense in filler.senses[1:] and senses.under([fit.sense], PERSON):
            key = word_key(nouns[filler])
            listed = senses.hierarchy.lexicon.senses(key, "n")
            if dict(zip(listed, sense_evidence().rare(key), strict=False)).get(fit.sense):
                assignment.roles[place] = fit._replace(asked="", sense=""), filler


def _restrictions(assignments: Sequence[Assignment], senses: Senses) -> dict[Phrase, Sorts]:
    """The senses of each nominal that meet the restriction of its first role.

    Any other filler is settled at once, since no other word tells the sorts of a name apart.
    """
    allowed: dict[Phrase, Sorts] = {}
    for assignment in assignments:
        for fit, filler in assignment.roles:
            phrase = filler if filler.kind == "nominal" else filler.main
            if fit.sense not in phrase.senses or phrase.evidence >= Evidence.MARKED:
                continue
            if phrase.kind != "nominal":
                phrase.settle(fit.sense)
            elif phrase not in allowed:
                meeting = (s for s in phrase.senses if senses.distance(fit.asked, s) is not None)
                allowed[phrase] = tuple(meeting)
    return allowed


def _certain_verbs(frames: Sequence[tuple[Predicate, Assignment]], senses: Senses) -> set[str]:
    """The sorts of the verbs that their arguments show to have a sense other than the first."""
    return {
        sort
        for predicate, assignment in frames
        if any(fit.asked for fit, _ in assignment.roles)
        for sort in assignment.sorts
        if sort not in senses.of_verb(predicate.lemma)[:1]
    }


def _lemma(phrase: Phrase, words: Sequence[Word], senses: Senses) -> str:
    """The noun, or the compound, whose senses a nominal has."""
    head = words[phrase.head]
    compound = f"{words[phrase.head - 1].text.lower()} {head.lemma}"
    if phrase.first < phrase.head and phrase.senses[0] in senses.of_noun(compound):
        return compound
    return head.lemma if senses.of_noun(head.lemma) else head.text.lower()
