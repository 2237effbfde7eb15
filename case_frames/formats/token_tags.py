"""Words with a tag each. One decoder serves IOB1, IOB2, BIOES and BILOU."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

TAG = re.compile(r"O|[BIESLU][-_]\S.*")


def tagged_runs(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The first word, the word after the last, and the slot of each filler."""
    first, slot = 0, ""
    for number, tag in enumerate([*tags, "O"]):
        if slot and (tag[0] in "OBSU" or tag[2:] != slot or tags[number - 1][0] in "ELSU"):
            yield first, number, slot
            slot = ""
        if not slot:
            first, slot = number, tag[2:]


def word_spans(words: Sequence[str], start: int = 0) -> list[tuple[int, int]]:
    """Where the words stand when they are joined by spaces."""
    starts = accumulate((len(word) + 1 for word in words), initial=start)
    return [(at, at + len(word)) for at, word in zip(starts, words, strict=False)]
