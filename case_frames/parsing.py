"""The words of documents, with their tags, dependencies and entities."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import closing
from importlib import metadata

from case_frames.cache import ParseCache
from case_frames.documents import Document
from case_frames.semantics.structures import Word
from prolog.errors import SortalError
from prolog.progress import track
from prolog.support.extras import python_remedy
from prolog.support.files import with_newlines

MODEL = "en_core_web_sm"
PREPARATION = 2  # Raise this with any change that alters a parse: it is part of the cache's key.


def model_version() -> str:
    """The name and version of the language model, found without loading it."""
    try:
        return f"{MODEL}-{metadata.version(MODEL)}"
    except metadata.PackageNotFoundError:
        # Even under conda, whose package would bring its own spaCy and break the one from pip.
        remedy = python_remedy("spacy", "download", MODEL)
        raise SortalError(f"the language model {MODEL} is not installed", remedy=remedy) from None


def parse(documents: Sequence[Document]) -> list[tuple[Word, ...]]:
    """The words of each document. They depend on nothing but its own text, whatever ends a line."""
    texts = [with_newlines(document.text) for document in documents]
    with closing(ParseCache(f"{model_version()}/{PREPARATION}")) as cache:
        parses = {text: cache.get(text) for text in dict.fromkeys(texts)}
        missing = [text for text, words in parses.items() if words is None]
        if missing:
            from case_frames.english.spacy_parser import load_parser

            for text in track(missing, "Parsing", len(missing)):
                parses[text] = words = load_parser(MODEL).parse(text)
                cache.put(text, words)
    return [_placed(parses[text] or (), d.text) for text, d in zip(texts, documents, strict=True)]


def _placed(words: tuple[Word, ...], text: str) -> tuple[Word, ...]:
    """The words at their offsets in `text`, where each CRLF is one character longer."""
    line_ends = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
    if not line_ends:
        return words
    shifts = ((word, bisect_left(line_ends, word.start)) for word in words)
    return tuple(word._replace(start=word.start + n, end=word.end + n) for word, n in shifts)
