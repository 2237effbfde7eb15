"""Annotations as one tag for each token, and the tokens to write them on.

The schemes are IO, IOB1, IOB2, IOE, BIOES, BILOU and BMES, stacked tags, and brackets.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise, zip_longest
from typing import TYPE_CHECKING

from case_frames.documents import Document
from case_frames.languages import DEFAULT

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

TAG = re.compile(r"O|[BIESLUMW][-_]\S.*", re.I)
BRACKETS = re.compile(r"(?:\([^()*\s]+)*\*\)*|(?:\([^()*\s]+)+\)+")  # (ORG*, *, *) and (ORG).
OUTSIDE = frozenset("Oo_-")
UNNAMED = "entity"  # The slot of tags that are only B, I and O.

_BARE = frozenset("BIESLUMW")
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLUMW])")

Run = tuple[int, int, str]  # The first word, the word after the last, and the slot.


def prefixed(tags: Iterable[str]) -> dict[str, str]:
    """These tags, each as O or like B-person. One that does not fit their scheme is left out."""
    distinct = set(tags)
    inside, result = distinct - OUTSIDE, dict.fromkeys(distinct & OUTSIDE, "O")
    if any(tag[:2].upper() in ("B-", "I-") for tag in inside) or all(map(TAG.fullmatch, inside)):
        return result | {tag: tag for tag in inside if TAG.fullmatch(tag)}
    if inside <= _BARE and "B" in inside:
        return result | {tag: f"{tag}-{UNNAMED}" for tag in inside}
    if all(map(_SUFFIXED.fullmatch, inside)):
        return result | {tag: _SUFFIXED.sub(r"\2-\1", tag) for tag in inside}
    return result | {tag: f"I-{UNNAMED if tag == 'I' else tag}" for tag in inside if tag.strip()}


def tagged_runs(tags: Sequence[str]) -> Iterator[Run]:
    """The fillers that prefixed tags mark. B-ORG|B-LOC is a tag in each of two layers."""
    stacks = [re.split(r"\|(?=[BIESLUMW]-|O(?:\||$))", tag) for tag in [*tags, "O"]]
    for layer in zip_longest(*stacks, fillvalue="O"):
        first, slot, last = 0, "", "O"
        for number, tag in enumerate(layer):
            if slot and (tag[0].upper() in "OBSUW" or tag[2:] != slot or last in "ELSUW"):
                yield first, number, slot
                slot = ""
            if not slot:
                first, slot = number, tag[2:]
            last = tag[0].upper()


def bracketed_runs(tags: Sequence[str]) -> Iterator[Run]:
    opened: list[tuple[int, str]] = []
    for number, tag in enumerate(tags):
        opened += [(number, slot) for slot in re.findall(r"\(([^()*]+)", tag)]
        for _ in range(tag.count(")")):
            if not opened:
                raise ValueError(f"{tag} closes a bracket that is not open")
            first, slot = opened.pop()
            yield first, number + 1, slot
    if opened:
        raise ValueError(f"({opened[0][1]} is not closed in its sentence")


def word_spans(words: Sequence[str], start: int = 0) -> list[tuple[int, int]]:
    """Where the words stand when they are joined by spaces."""
    starts = accumulate((len(word) + 1 for word in words), initial=start)
    return [(at, at + len(word)) for at, word in zip(starts, words, strict=False)]


@cache
def _blank() -> "Language":
    import spacy

    return spacy.blank(DEFAULT.code)


def tokenised(document: Document) -> "Doc":
    """spaCy's tokens, also cut wherever an annotation starts or ends inside one."""
    from spacy.tokens import Doc

    text, blank = document.text, _blank()
    cuts = sorted({at for a in document.annotations for at in (a.start, a.end)})
    spans: list[tuple[int, int]] = []
    for token in blank.tokenizer(text):
        start, end = token.idx, token.idx + len(token)
        spans += pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])
    spaces = [end < after for (_, end), (after, _) in pairwise([*spans, (len(text), 0)])]
    return Doc(blank.vocab, words=[text[start:end] for start, end in spans], spaces=spaces)
