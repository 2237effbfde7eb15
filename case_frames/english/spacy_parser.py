"""Parses prepared text with spaCy, giving the words of the original. Importing this is slow."""

import gc
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc, Token
from thinc.api import use_ops
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from case_frames.english.typography import Prepared, Vocabulary, prepare
from case_frames.semantics.structures import Word
from prolog.errors import SortalError
from prolog.support.extras import python_remedy

BATCH_WORDS = 2000
MOST_STRINGS = 150_000  # spaCy keeps each word that it meets. It starts with 85,000 strings.

_OPENING, _CLOSING = frozenset("([{<"), frozenset(")]}>")

COMPONENTS = "attribute_ruler", "lemmatizer"
_STOP = [".", ".", "punct"]

Lemma = tuple[str, str]  # In lower case, and the part of speech.


class _Tokenised(NamedTuple):
    passage: Prepared
    doc: Doc
    starts: list[int]  # Where each token of `doc` is in the passage.


class Lemmas:
    """The lemmas and parts of speech of spaCy's attribute ruler and lemmatiser, memoised.

    Nearly all of their rules look only at one token's text, tag and dependency, so they are run
    once for each such triple. A passage that matches a rule of several tokens is run whole.
    """

    def __init__(self, nlp: Language) -> None:
        self._components = [nlp.get_pipe(name) for name in COMPONENTS]
        rules = self._components[0].patterns  # type: ignore[attr-defined]
        self._phrases = Matcher(nlp.vocab)
        self._phrases.add("phrase", [p for rule in rules for p in rule["patterns"] if len(p) > 1])
        self._known: dict[tuple[int, ...], Lemma] = {}

    def of(self, docs: list[Doc]) -> list[list[Lemma]]:
        """For each token of each tagged and parsed passage."""
        keys = [list(map(tuple, doc.to_array(["ORTH", "TAG", "DEP"]).tolist())) for doc in docs]
        if new := {key: None for each in keys for key in each if key not in self._known}:
            self._learn(docs[0], list(new))
        return [
            self._run(doc) if self._phrases(doc) else [self._known[key] for key in own]
            for doc, own in zip(docs, keys, strict=True)
        ]

    def _learn(self, like: Doc, keys: list[tuple[int, ...]]) -> None:
        """A full stop after each token keeps rules of several tokens from matching."""
        texts = [[like.vocab.strings[value] for value in key] for key in keys]
        words, tags, deps = zip(*(t for own in texts for t in (own, _STOP)), strict=True)
        heads = list(range(len(words)))
        doc = Doc(like.vocab, list(words), tags=list(tags), deps=list(deps), heads=heads)
        self._known.update(zip(keys, self._run(doc)[::2], strict=True))

    def _run(self, doc: Doc) -> list[Lemma]:
        for component in self._components:
            doc = component(doc)
        return [(token.lemma_.lower(), token.pos_) for token in doc]


class Parser:
    def __init__(self, model: str) -> None:
        self._model = model
        self._vocabulary = Vocabulary(self._nlp)
        self._threads = ThreadpoolController()

    @cached_property
    def _nlp(self) -> Language:
        return _load(self._model)

    @cached_property
    def _lemmas(self) -> Lemmas:
        return Lemmas(self._nlp)

    def parse(self, text: str) -> tuple[Word, ...]:
        if len(self._nlp.vocab.strings) > MOST_STRINGS:
            del self._nlp  # The next use loads it anew.
            vars(self).pop("_lemmas", None)
            gc.collect()
        words: list[Word] = []
        for batch in _batches(map(self._tokenise, prepare(text, self._vocabulary))):
            # The parser and the entity recogniser each take a quarter of a batch at a time.
            with self._threads.limit(limits=1, user_api="blas"):  # More threads are no faster.
                docs = [item.doc for item in batch]
                docs = list(self._nlp.pipe(docs, batch_size=4 * len(batch), disable=COMPONENTS))
            for item, doc, lemmas in zip(batch, docs, self._lemmas.of(docs), strict=True):
                sentence = words[-1].sentence + 1 if words else 0
                words += _words(item._replace(doc=doc), lemmas, len(words), sentence)
        return tuple(words)

    def _tokenise(self, passage: Prepared) -> _Tokenised:
        letters = [" " if letter.isspace() else letter for letter in passage.text]
        for start, end in passage.hidden:
            letters[start:end] = " " * (end - start)
        tokens = [t for t in self._nlp.tokenizer("".join(letters)) if not t.is_space]
        spaces = [
            after.idx > token.idx + len(token)
            and (passage.text[after.idx - 1].isspace() or after.text[0].isalnum())
            for token, after in pairwise(tokens)
        ]
        texts = [token.text for token in tokens]
        doc = Doc(self._nlp.vocab, texts, [*spaces, False][: len(tokens)])
        for copy, token in zip(doc, tokens, strict=True):
            copy.norm_ = token.norm_
        for after, spaced in enumerate(spaces, 1):
            if not spaced:  # No sentence starts inside "Ada.Lovelace@example.org".
                doc[after].is_sent_start = False
        return _Tokenised(passage, doc, [token.idx for token in tokens])


@cache
def load_parser(model: str) -> Parser:
    return Parser(model)


def _load(model: str) -> Language:
    try:
        # On the small matrices of one document, numpy multiplies faster than spaCy's BLIS.
        with use_ops("numpy", use_blis=False):
            return spacy.load(model, exclude=["senter"])
    except (OSError, ValueError) as error:
        remedy = python_remedy("spacy", "download", model)
        cause = f"the language model {model} cannot be loaded"
        raise SortalError(cause, remedy=remedy) from error


def _batches(items: Iterable[_Tokenised]) -> Iterator[list[_Tokenised]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item.doc) + 4  # The network pads each passage.
        if size >= BATCH_WORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _words(parsed: _Tokenised, lemmas: list[Lemma], first: int, sentence: int) -> list[Word]:
    """The parsed and the hidden words of a passage, numbered from `first` and `sentence`."""
    passage, doc, starts = parsed
    order = sorted([*starts, *(start for start, _ in passage.hidden)])
    index = {start: first + position for position, start in enumerate(order)}
    seen = []
    for token, start, lemma in zip(doc, starts, lemmas, strict=True):
        sentence += bool(token.i and token.is_sent_start)
        head = index[starts[token.head.i]]
        seen.append(_word(token, lemma, passage.start + start, head, sentence))
    hidden: list[Word] = []
    for start, end in passage.hidden:
        text = passage.text[start:end]
        word = _unparsed(text, passage.start + start, first, sentence)
        if seen:
            after = bisect_left(starts, start)
            leads = after == 0 or (after < len(seen) and text in _OPENING and starts[after] == end)
            host = after if leads else after - 1
            word = word._replace(head=index[starts[host]], sentence=seen[host].sentence)
            if after < len(seen) and not seen[after].begins_entity:
                word = word._replace(entity=seen[after].entity)
        elif not hidden:
            word = word._replace(dep="ROOT")
        hidden.append(word)
    return sorted(seen + hidden)


def _word(token: Token, lemma: Lemma, start: int, head: int, sentence: int) -> Word:
    text, tag, dep = token.text, token.tag_, token.dep_
    entity, begins = token.ent_type_, token.ent_iob_ == "B"
    return Word(start, start + len(text), text, *lemma, tag, dep, head, entity, begins, sentence)


def _unparsed(text: str, start: int, head: int, sentence: int) -> Word:
    if text.isupper() and "@" not in text:
        pos, tag, dep = "PROPN", "NNP", "appos"
    elif any(map(str.isalnum, text)):
        pos, tag, dep = "X", "ADD", "dep"
    else:
        tag = "-LRB-" if text in _OPENING else "-RRB-" if text in _CLOSING else "NFP"
        pos, dep = "PUNCT", "punct"
    end = start + len(text)
    return Word(start, end, text, text.lower(), pos, tag, dep, head, "", False, sentence)
