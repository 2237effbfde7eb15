"""The tokens of a batch of documents, as parallel arrays.

Tokens are finer than the parser's words: letters, digits and punctuation come apart, so that a
filler can start or end inside "4-5pm". Each token inherits the tags of the word it lies in.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from case_frames.language import Language
from case_frames.languages import DEFAULT, language_of
from case_frames.semantics.structures import Analysis, Word
from prolog.interning import Ids, Mask
from sorts import Hierarchy

WORDNET_POS = {"NOUN": "n", "PROPN": "n", "VERB": "v"}


def split(text: str, language: Language = DEFAULT) -> list[str]:
    """The tokens of a phrase, as they would be in a document."""
    return [text[start:end] for start, end in language.token_spans(text)]


class Tokens:
    """Token numbers run through all the documents, and so do word and sentence numbers."""

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self.documents = [analysis.document for analysis in analyses]
        self.words: list[Word] = [word for analysis in analyses for word in analysis.words]
        self.first_word: Ids = np.cumsum([0, *(len(analysis.words) for analysis in analyses)])
        self._word_sorts = {
            first + index: sorts
            for first, analysis in zip(self.first_word.tolist(), analyses, strict=False)
            for index, sorts in analysis.word_sorts.items()
        }
        self.text: list[str] = []
        self.shape: list[str] = []
        rows: list[tuple[int, int, int, int]] = []
        for number, analysis in enumerate(analyses):
            source, previous = analysis.document.lined_text, 0
            language = language_of(analysis.language)
            for start, end in language.token_spans(source) if analysis.words else ():
                rows.append((number, start, end, source.count("\n", previous, start)))
                self.text.append(source[start:end])
                previous = end
            self.shape += map(language.shape, self.text[len(self.shape) :])
        columns = np.array(rows, np.intp).reshape(-1, 4).T
        self.document, self.start, self.end, self.breaks_before = columns
        self.first_token: Ids = np.searchsorted(self.document, np.arange(len(analyses) + 1))
        self.lower = [text.lower() for text in self.text]

    def __len__(self) -> int:
        return len(self.text)

    def covering(self, document: Ids, start: Ids, end: Ids) -> tuple[Ids, Ids]:
        """The first and last tokens that each range of characters touches."""
        first = np.searchsorted(_place(self.document, self.end), _place(document, start), "right")
        after = np.searchsorted(_place(self.document, self.start), _place(document, end))
        return first, after - 1

    @cached_property
    def word(self) -> Ids:
        """The word that each token lies in."""
        document = np.repeat(np.arange(len(self.documents)), np.diff(self.first_word))
        starts = _place(document, np.array([word.start for word in self.words], np.intp))
        found = np.searchsorted(starts, _place(self.document, self.start), "right") - 1
        return np.maximum(found, self.first_word[self.document])

    @cached_property
    def starts_document(self) -> Mask:
        starts: Mask = np.arange(len(self)) == self.first_token[self.document]
        return starts

    @cached_property
    def starts_line(self) -> Mask:
        return self.starts_document | (self.breaks_before > 0)

    @cached_property
    def starts_paragraph(self) -> Mask:
        return self.starts_document | (self.breaks_before > 1)

    @cached_property
    def starts_sentence(self) -> Mask:
        sentence = np.array([word.sentence for word in self.words], np.intp)[self.word]
        starts: Mask = self.starts_document | (sentence != np.roll(sentence, 1))
        return starts

    @cached_property
    def indented(self) -> Mask:
        """True at the first token of a line that starts with two or more white-space characters."""
        indented, openers = np.zeros(len(self), bool), np.flatnonzero(self.starts_line)
        places = zip(self.document[openers].tolist(), self.start[openers].tolist(), strict=True)
        indented[openers] = [
            start > 1 and not {"\n", "\r"} & set(self.documents[number].text[start - 2 : start])
            for number, start in places
        ]
        return indented

    def sorts(self, hierarchy: Hierarchy) -> list[tuple[str, ...]]:
        """The sorts that analysis gave each token's word, or else its commonest sense."""

        @cache
        def usual(text: str, lemma: str, pos: str) -> tuple[str, ...]:
            known = pos in WORDNET_POS and text.isalpha()
            return hierarchy.senses(lemma, WORDNET_POS[pos])[:1] if known else ()

        found = []
        for text, number in zip(self.lower, self.word.tolist(), strict=True):
            word = self.words[number]
            is_part = len(text) < word.end - word.start  # As "pm" is of "4pm".
            own = (hierarchy.declared(text) or None) if is_part else self._word_sorts.get(number)
            found.append(usual(text, word.lemma, word.pos) if own is None else own)
        return found

    def opener(self, starts: Mask) -> Ids:
        """For each token, the first token of its line, sentence or paragraph."""
        return np.flatnonzero(starts)[np.cumsum(starts) - 1]

    def ordinal(self, starts: Mask) -> Ids:
        """For each token, the number of its line, sentence or paragraph in its document, from 1."""
        running = np.cumsum(starts)
        number: Ids = running - running[self.first_token[self.document]] + 1
        return number


def _place(document: Ids, offset: Ids) -> Ids:
    return (document << 32) | offset
