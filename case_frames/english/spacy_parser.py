"""Parses prepared text with spaCy, giving the words of the original. Importing this is slow."""

import gc
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc, Token
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from case_frames.english.spacy_loading import COMPONENTS, is_standard, load, vocabulary_source
from case_frames.english.typography import Prepared, Vocabulary, prepare
from case_frames.semantics.structures import Word

BATCH_WORDS = 2000
TRANSFORMER_BATCH = 16  # Passages of similar lengths, since each is padded to the longest.
MOST_NEW_STRINGS = 65_000  # spaCy keeps each word that it meets, until it is loaded anew.

_OPENING, _CLOSING = frozenset("([{<"), frozenset(")]}>")

_STOP = [".", ".", "punct"]

Lemma = tuple[str, str]  # In lower case, and the part of speech.


class _Tokenised(NamedTuple):
    passage: Prepared
    doc: Doc
    starts: list[int]  # Where each token of `doc` is in the passage.
    offsets: list[int]  # And in the text of `doc`. A component may later merge or split tokens.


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
        return _lemmas_in(doc)


class Parser:
    """A batch never holds passages of two texts, so a parse depends on its own text alone."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._load()
        self._vocabulary = Vocabulary(vocabulary_source(self._nlp))
        self._threads = ThreadpoolController()  # It finds the libraries that are loaded by now.
        factories = (self._nlp.get_pipe_meta(name).factory for name in self._nlp.pipe_names)
        self._has_transformer = any("transformer" in factory for factory in factories)

    def _load(self) -> None:
        self._nlp = load(self._source)
        self._lemmas = Lemmas(self._nlp) if is_standard(self._nlp) else None
        self._first_strings = len(self._nlp.vocab.strings)

    def parse(self, text: str) -> tuple[Word, ...]:
        if len(self._nlp.vocab.strings) > self._first_strings + MOST_NEW_STRINGS:
            self._nlp, self._lemmas = spacy.blank("en"), None
            gc.collect()
            self._load()
        words: list[Word] = []
        for batch in _batches(map(self._tokenise, prepare(text, self._vocabulary))):
            docs = self._run([item.doc for item in batch])
            lemmas = self._lemmas.of(docs) if self._lemmas else map(_lemmas_in, docs)
            for item, doc, own in zip(batch, docs, lemmas, strict=True):
                sentence = words[-1].sentence + 1 if words else 0
                words += _words(item._replace(doc=doc), own, len(words), sentence)
        return tuple(words)

    def _run(self, docs: list[Doc]) -> list[Doc]:
        order = list(range(len(docs)))
        size = 4 * len(docs)  # The parser and the recogniser take a quarter of a batch at a time.
        if self._has_transformer:
            order.sort(key=lambda number: len(docs[number]))
            size = TRANSFORMER_BATCH
        memoised = COMPONENTS if self._lemmas else ()
        # Workers use the other cores, and the number of threads could change a sum's last digits.
        with self._threads.limit(limits=1):
            done = self._nlp.pipe([docs[n] for n in order], batch_size=size, disable=memoised)
            parsed = dict(zip(order, done, strict=True))
        return [parsed[number] for number in range(len(docs))]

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
        return _Tokenised(passage, doc, [t.idx for t in tokens], [t.idx for t in doc])


@lru_cache(maxsize=3)
def load_parser(source: str, key: str) -> Parser:
    return Parser(source)


def _lemmas_in(doc: Doc) -> list[Lemma]:
    return [(token.lemma_.lower(), token.pos_) for token in doc]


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
    passage, doc = parsed.passage, parsed.doc
    starts, ends = _extents(parsed)
    unseen = [
        (start, end)
        for start, end in passage.hidden
        if bisect_right(starts, start) == bisect_right(ends, start)  # It is not inside a token.
    ]
    order = sorted([*starts, *(start for start, _ in unseen)])
    index = {start: first + position for position, start in enumerate(order)}
    seen = []
    for token, start, end, lemma in zip(doc, starts, ends, lemmas, strict=True):
        sentence += bool(token.i and token.is_sent_start)
        head = index[starts[token.head.i]]
        seen.append(_word(token, lemma, passage.start + start, passage.start + end, head, sentence))
    hidden: list[Word] = []
    for start, end in unseen:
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


def _extents(parsed: _Tokenised) -> tuple[list[int], list[int]]:
    """Where each token starts and ends in the passage."""

    def place(offset: int) -> int:
        at = bisect_right(parsed.offsets, offset) - 1
        return parsed.starts[at] + offset - parsed.offsets[at]

    spans = [(token.idx, len(token)) for token in parsed.doc]
    return [place(at) for at, _ in spans], [place(at + size - 1) + 1 for at, size in spans]


def _word(token: Token, lemma: Lemma, start: int, end: int, head: int, sentence: int) -> Word:
    text, tag, dep = token.text, token.tag_, token.dep_
    entity, begins = token.ent_type_, token.ent_iob_ == "B"
    return Word(start, end, text, *lemma, tag, dep, head, entity, begins, sentence)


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
