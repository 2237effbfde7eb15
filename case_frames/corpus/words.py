"""spaCy's tokens of a document, cut wherever an annotation starts or ends inside one."""

from bisect import bisect_left, bisect_right
from functools import cache
from itertools import pairwise

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from case_frames.documents import Document


@cache
def _english() -> Language:
    return spacy.blank("en")


def tokenised(document: Document) -> Doc:
    text, english = document.text, _english()
    cuts = sorted({at for a in document.annotations for at in (a.start, a.end)})
    spans: list[tuple[int, int]] = []
    for token in english.tokenizer(text):
        start, end = token.idx, token.idx + len(token)
        spans += pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])
    spaces = [end < after for (_, end), (after, _) in pairwise([*spans, (len(text), 0)])]
    return Doc(english.vocab, words=[text[start:end] for start, end in spans], spaces=spaces)
