"""The places of events, where the parse or the sort of a noun does not show them."""

from collections.abc import Iterator
from itertools import islice

from case_frames.english.adjuncts import LOCATIVES, MOST_HOSTS, is_place, is_time, prepositional
from case_frames.english.mentions import Phrases
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Argument, Evidence, Phrase
from case_frames.semantics.senses import GROUP, ORGANIZATION, PERSON, POSSESSION
from case_frames.semantics.structures import FUNCTIONS

_PLACING = word_list("grammar.verbs_that_place_objects")
_DISTANT = word_list("grammar.verbs_with_distant_objects")
_MEDIA = word_list("grammar.media")
_SETTINGS = tuple(word_list("grammar.sorts_of_settings"))
_FIXED = tuple(word_list("grammar.sorts_with_own_places"))
_SURFACES = tuple(word_list("grammar.sorts_of_surfaces"))


def is_medium(phrases: Phrases, phrase: Phrase) -> bool:
    """Whether things appear "on" it. A word that no dictionary has is taken for a site's name.

    With a capital and right after the verb, it is more likely an object: "commented on Tessel".
    """
    word = phrases.tree.words[phrase.head]
    if phrase.kind not in ("name", "nominal"):
        return False
    if word.lemma.lower() in _MEDIA or phrases.senses.under(phrase.sorts, "web_site"):
        return True
    is_bare = phrase.first == phrase.last and not phrases.tree.below[phrase.head]
    is_unknown = phrase.evidence == Evidence.NONE and word.text.isalpha()
    is_object = phrases.tree.is_verb(max(phrase.first - 2, 0)) and not word.text.islower()
    return is_bare and is_unknown and word.pos in ("NOUN", "PROPN") and not is_object


def is_setting(phrases: Phrases, argument: Argument) -> bool:
    """Whether a prepositional phrase says where, in space or otherwise: "in this market"."""
    marker, filler, _ = argument
    if marker not in LOCATIVES or filler.kind in ("clause", "value") or is_time(phrases, filler):
        return False
    if marker == "on":  # "a book on Norway" and "a tax on cars" have no place.
        is_surface = filler.kind == "nominal" and phrases.senses.under(filler.sorts, *_SURFACES)
        return bool(is_surface) or is_medium(phrases, filler)
    if is_place(phrases, filler) or phrases.senses.under(filler.sorts, *_SETTINGS):
        return True
    if marker == "at":
        return filler.kind == "name" or bool(phrases.senses.under(filler.sorts, GROUP))
    return is_medium(phrases, filler)


def default_places(phrases: Phrases, arguments: list[Argument]) -> tuple[Phrase, ...]:
    """The fillers that are places unless the valency dictionary has a role for them."""
    return tuple(
        each.filler
        for each in arguments
        if each.marker == "on" and not each.host and is_medium(phrases, each.filler)
    )


def places_of_objects(
    phrases: Phrases, verb: int, lemma: str, arguments: list[Argument]
) -> list[Argument]:
    """The places that the parser attached to an object, but which are the verb's too.

    So it is in "there is a mill in Oslo", "found a mill in Oslo" and "bought boots in Oslo". A
    mill has a place of its own, and may be bought from afar.
    """
    senses = phrases.senses
    is_existential = phrases.tree.child(verb, "expl") is not None
    if not is_existential and (
        lemma in _DISTANT
        or any(each.marker in LOCATIVES and not is_time(phrases, each.filler) for each in arguments)
    ):
        return []
    markers = ("complement", "subject") if is_existential else ("object",)
    things = [each.filler for each in arguments if each.marker in markers]
    is_placing = is_existential or lemma in _PLACING
    found = []
    for thing in things[:MOST_HOSTS]:
        for argument, host in _locatives_under(phrases, thing):
            if senses.under(thing.sorts, POSSESSION):  # "has a stake in Acme"
                break
            is_fixed = any(
                senses.under(each.sorts, PERSON, ORGANIZATION, *_FIXED) for each in (thing, host)
            )
            if is_fixed and not is_placing:
                continue
            is_sure = is_placing and host is thing
            if is_setting(phrases, argument) or (
                is_sure and (is_existential or _is_on_or_in(phrases, argument))
            ):
                found.append(argument)
    return found


def _is_on_or_in(phrases: Phrases, argument: Argument) -> bool:
    """Whether a phrase can be the place of a thing that is seen or kept: "a spot in the egg"."""
    marker, filler, _ = argument
    if filler.kind == "name":
        return marker in ("at", "on")
    is_definite = phrases.tree.child(filler.head, "det", "poss") is not None
    is_thing = phrases.senses.under(filler.sorts, "physical_entity")
    return is_place(phrases, filler) or bool(is_definite and is_thing)


def _locatives_under(phrases: Phrases, thing: Phrase) -> Iterator[tuple[Argument, Phrase]]:
    """The locative phrases of a noun, and of those after its "of": "lots of bars in Oslo"."""
    tree, hosts = phrases.tree, [thing]
    for host in islice(hosts, MOST_HOSTS):  # Grows as it is read.
        for child in phrases.dependents(host)[:MOST_HOSTS]:
            if tree.words[child].dep != "prep":
                continue
            if tree.lower[child] == "of":
                hosts += phrases.preposition(child)[1][-1:]
            elif tree.lower[child] in LOCATIVES:
                yield from ((argument, host) for argument in prepositional(phrases, child))


def shared_places(phrases: Phrases, first: list[Argument], last: list[Argument]) -> list[Argument]:
    """In "live and work in Leeds", the first verb has the place of the last."""
    if any(each.marker in LOCATIVES or each.marker == "where" for each in first):
        return []
    own = (each for each in last if each.marker not in FUNCTIONS and not each.host)
    return [each for each in own if each.marker == "where" or is_setting(phrases, each)]
