"""Prepositional phrases as arguments, wherever the parser attached them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from case_frames.english.mentions import Phrases
from case_frames.semantics.phrases import Phrase
from case_frames.semantics.senses import TIMES
from case_frames.semantics.tree import MOST_CONJUNCTS

MOST_HOSTS = 10
"""How many nouns under a verb are searched for phrases that belong to the verb."""


class Argument(NamedTuple):
    marker: str  # A grammatical function or a preposition.
    filler: Phrase
    host: Phrase | None = None  # The noun on which the parser hung it, if not on the verb.


def prepositional(phrases: Phrases, preposition: int) -> Iterator[Argument]:
    """A prepositional phrase, and those that hang on it: "from Monday to Friday"."""
    pending = [preposition]
    while pending:
        word = pending.pop()
        marker, fillers = phrases.preposition(word)
        yield from (Argument(marker, filler) for filler in fillers)
        pending += phrases.tree.children(word, ("prep", "conj"))
        if marker == "from" and fillers:
            below = phrases.dependents(fillers[0]) if fillers[0].kind != "clause" else []
            pending += [child for child in below if phrases.tree.lower[child] in ("to", "until")]


def low_attachments(phrases: Phrases, arguments: list[Argument]) -> list[Argument]:
    """Phrases under the arguments, which the dictionary may claim for the verb."""
    taken = {argument.marker for argument in arguments} | {"of"}
    hosts = [argument.filler for argument in arguments[-MOST_HOSTS:]]
    found = []
    for host in islice(hosts, MOST_HOSTS):  # Grows as it is read.
        if host.kind == "clause":
            continue
        for child in phrases.dependents(host)[:MOST_HOSTS]:
            if phrases.tree.words[child].dep == "prep" and child > host.head:
                marker, fillers = phrases.preposition(child)
                fillers = fillers[:MOST_CONJUNCTS]
                hosts += fillers
                if marker not in taken:
                    found += [Argument(marker, filler, host) for filler in fillers]
            elif phrases.tree.words[child].dep in ("appos", "conj"):
                hosts += phrases.coordinated(child)[:1]
    return found


def demoted(phrases: Phrases, argument: Argument) -> Argument:
    """The by-phrase of a passive is its deep subject, unless it is a deadline or a method."""
    marker, filler, host = argument
    if marker != "by" or filler.kind in ("clause", "value"):
        return argument
    timed = phrases.senses.under(filler.sorts, *TIMES)
    return argument if timed else Argument("subject", filler, host)
