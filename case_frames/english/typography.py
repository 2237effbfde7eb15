"""Prepares text for a parser trained on edited prose: restores its case and hides decoration.

Every change keeps the length of the text, so offsets stay those of the original.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy.lang.en.stop_words import STOP_WORDS
from spacy.language import Language

from case_frames.english.passages import RULE, passages
from case_frames.english.word_lists import word_pattern
from case_frames.semantics.structures import Passage

Span = tuple[int, int]

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")
_WORD = re.compile(r"[^\W\d_]+")
_CODE = r"[A-Z][A-Z\d.:/&-]{0,11}|[A-Z]{2,8}: ?[A-Z.]{1,8}"
_ADDRESS = r"[\w.+-]{1,64}@[\w.-]{1,64}|https?://[^\s<>(){}\[\]]{1,200}"
_ASIDE = re.compile(rf"[(\[{{<](?:(?P<code>{_CODE})|{_ADDRESS})[)\]}}>]")
_AFTER_NAME = re.compile(r"[A-Z][\w.&'’-]*[}>]?\s*$")
_ORNAMENT = re.compile(
    rf"\S{{100,}}|(?<!\w){RULE.pattern}|{RULE.pattern}(?!\w)|[{{}}•▪◦‣]|\*\*"
    r"|\A\s*(?P<bullet>[-*+·–—]|#+)(?=\s)|^[ \t]*(?P<quote>>+)"
    r"|(?P<open><)[A-Z][^<>]{0,80}(?P<close>>)",
    re.M,
)
_KEEPS_CAPITALS = re.compile(
    rf"{_ASIDE.pattern}|\b(?:[A-Z]\.)+(?:[A-Z]\b)?|\d ?[AP]M\b|\d[A-Z]+|\b[A-Z]+\d|\bI\b"
)
_AMBIGUOUS = word_pattern("values.ambiguous_months")  # "May" and "march" are also verbs.
_CALENDAR = re.compile(
    rf"{_AMBIGUOUS}\s\d|(?!{_AMBIGUOUS}){word_pattern('values.months')}\b"
    rf"|{word_pattern('values.weekdays')}\b",
    re.IGNORECASE,
)


class Vocabulary:
    """The lemmatiser's lists of English words."""

    def __init__(self, nlp: Language) -> None:
        tables = nlp.get_pipe("lemmatizer").lookups  # type: ignore[attr-defined]
        kinds = "noun", "verb", "adj", "adv"
        self._lemmas = {k: frozenset(tables.get_table("lemma_index").get(k, ())) for k in kinds}
        self._irregular = {k: tables.get_table("lemma_exc").get(k, {}) for k in kinds}
        self._endings = {k: tables.get_table("lemma_rules").get(k, ()) for k in kinds}

    def is_ordinary(self, word: str) -> bool:
        if word in STOP_WORDS or len(word) < 3:
            return word in STOP_WORDS
        return any(word in self._lemmas[k] or self._is_inflected(word, k) for k in self._lemmas)

    def is_function_word(self, word: str) -> bool:
        return word in STOP_WORDS

    def is_inflected_verb(self, word: str) -> bool:
        return self._is_inflected(word, "verb")

    def _is_inflected(self, word: str, kind: str) -> bool:
        return word in self._irregular[kind] or any(
            word.endswith(ending) and word.removesuffix(ending) + base in self._lemmas[kind]
            for ending, base in self._endings[kind]
        )


class Prepared(NamedTuple):
    start: int
    text: str  # The passage in ordinary case.
    hidden: list[Span]  # Words of `text` that the parser is not to see.


def prepare(text: str, vocabulary: Vocabulary) -> Iterator[Prepared]:
    text = _INVISIBLE.sub(" ", text)
    found = list(passages(text))
    usage = _usage([text[start:end] for start, end, _ in found])
    for passage in found:
        cased = _ordinary_case(text, passage, usage, vocabulary)
        yield Prepared(passage.start, cased, _hidden(cased))


Usage = Callable[[tuple[str, ...]], tuple[str, ...] | None]


def _usage(texts: Sequence[str]) -> Usage:
    """How the mixed-case passages most often spell a word, or a pair of neighbouring words."""
    spellings: defaultdict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    in_capitals = {w.lower() for text in texts if text.isupper() for w in _WORD.findall(text)}
    for text in texts:
        if text.isupper():
            continue
        words = _WORD.findall(_ASIDE.sub(" ", text))
        for position, word in enumerate(words):
            if word.lower() in in_capitals:
                spellings[word.lower(),][word,] += 2 if position else 1
        for left, right in pairwise(words):
            if left.lower() in in_capitals and right.lower() in in_capitals:
                spellings[left.lower(), right.lower()][left, right] += 1
    return {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}.get


def _ordinary_case(text: str, passage: Passage, usage: Usage, vocabulary: Vocabulary) -> str:
    original = text[passage.start : passage.end]
    if not original.isupper() and not passage.is_label:
        return original
    masked = _KEEPS_CAPITALS.sub(lambda match: " " * len(match[0]), original)
    matches = list(_WORD.finditer(masked))
    words = [match[0].lower() for match in matches]
    verbal = any(vocabulary.is_function_word(w) or vocabulary.is_inflected_verb(w) for w in words)
    is_clause = verbal and not passage.is_label  # Otherwise it is a name or a heading.
    letters = list(original)
    for index, match in enumerate(matches):
        word = words[index]
        if not match[0].isupper() or len(word) != len(match[0]):
            continue
        if index and len(word) <= 2 and original[match.start() - 1] in "'’":
            spelling = word
        elif _CALENDAR.match(original, match.start()):
            spelling = word.capitalize()
        else:
            spelling = _as_used(words, index, usage, vocabulary) or _guess(
                word, is_clause, vocabulary
            )
        if index == 0 and not any(map(str.isalnum, original[: match.start()])):
            spelling = spelling.capitalize() if spelling.islower() else spelling
        if len(spelling) == len(word):
            letters[match.start() : match.end()] = spelling
    return "".join(letters)


def _as_used(words: list[str], index: int, usage: Usage, vocabulary: Vocabulary) -> str | None:
    word = words[index]
    if index and (pair := usage((words[index - 1], word))):
        return pair[1]
    if index + 1 < len(words) and (pair := usage((word, words[index + 1]))):
        return pair[0]
    alone = usage((word,))
    if alone is None or (alone[0].istitle() and vocabulary.is_function_word(word)):
        return None  # "The" owes its capital to the start of a sentence.
    return alone[0]


def _guess(word: str, is_clause: bool, vocabulary: Vocabulary) -> str:
    if vocabulary.is_ordinary(word):
        return word if is_clause else word.capitalize()
    pronounceable = re.search("[aeiouy]" if len(word) > 3 else "^[^aeiou][aeiou][^aeiou]$", word)
    return word.capitalize() if pronounceable else word.upper()


def _hidden(text: str) -> list[Span]:
    """Ornaments, and codes or addresses in brackets after a name."""
    spans: list[Span] = []
    letters = list(text)
    for match in _ASIDE.finditer(text):
        start, end = match.span()
        if _AFTER_NAME.search(text, max(0, start - 40), start):
            spans += (start, start + 1), (start + 1, end - 1), (end - 1, end)
            letters[start:end] = " " * (end - start)
    for match in _ORNAMENT.finditer("".join(letters)):
        parts = [name for name, part in match.groupdict().items() if part]
        spans += [match.span(name) for name in parts] or [match.span()]
    return sorted(
        word.span() for span in spans for word in re.compile(r"\S+").finditer(text, *span)
    )
