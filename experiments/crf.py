"""The statistical baseline: a linear-chain CRF (python-crfsuite), untuned.

It sees the same tokens and the same spaCy parse as Sortal: words within 4 tokens, shapes, tags and
entity types within 2, affixes, the dependency head and the line.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pycrfsuite

from case_frames.documents import Annotation, Document
from case_frames.facts.tokens import Tokens
from case_frames.parsing import parse
from case_frames.semantics.structures import Analysis
from ilp.extraction.rows import Extraction

SETTINGS = {"c1": 0.05, "c2": 0.05, "max_iterations": 80, "feature.possible_transitions": True}


def tokenised(documents: Sequence[Document]) -> Iterator[tuple[Document, Tokens]]:
    for document, words in zip(documents, parse(documents), strict=True):
        if words:
            yield document, Tokens([Analysis(document, "en", words, (), ())])


def features(tokens: Tokens) -> Iterator[list[str]]:
    words = [tokens.words[number] for number in tokens.word]
    lower, size = tokens.lower, len(tokens)
    opener, line = tokens.opener(tokens.starts_line), tokens.ordinal(tokens.starts_line)
    ends_line = np.roll(tokens.starts_line, -1)
    for n, word in enumerate(words):
        own = [f"w{d}={lower[n + d]}" for d in range(-4, 5) if 0 <= n + d < size]
        for d in (d for d in range(-2, 3) if 0 <= n + d < size):
            near = words[n + d]
            own += f"s{d}={tokens.shape[n + d]}", f"t{d}={near.tag}", f"e{d}={near.entity}"
        head = tokens.words[word.head].lemma
        yield [
            *own,
            "bias",
            f"prefix={lower[n][:3]}",
            f"suffix={lower[n][-3:]}",
            f"dep={word.dep}",
            f"head={head}",
            f"dep+head={word.dep} {head}",
            f"opener={lower[opener[n]]}",
            f"line={min(line[n], 20)}",
            f"edges={tokens.starts_line[n]} {ends_line[n]}",
        ]


def labels(spans: Sequence[Annotation], tokens: Tokens) -> list[str]:
    tags = ["O"] * len(tokens)
    for span in spans:
        inside = np.flatnonzero((tokens.end > span.start) & (tokens.start < span.end))
        for n in inside:
            tags[n] = f"{'B' if n == inside[0] else 'I'}-{span.slot}"
    return tags


def train_and_tag(train: Sequence[Document], test: Sequence[Document]) -> list[Extraction]:
    """A fill's confidence is the least marginal of its tokens."""
    trainer, tagger = pycrfsuite.Trainer(verbose=False, params=SETTINGS), pycrfsuite.Tagger()
    for document, tokens in tokenised(train):
        trainer.append(list(features(tokens)), labels(document.annotations, tokens))
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(model := str(Path(scratch, "crf")))
        tagger.open(model)
    rows = []
    for document, tokens in tokenised(test):
        tags = tagger.tag(list(features(tokens)))
        for slot, first, last in runs(tags):
            start, end = int(tokens.start[first]), int(tokens.end[last])
            sure = min(tagger.marginal(tags[n], n) for n in range(first, last + 1))
            text = document.text[start:end]
            rows.append(Extraction(document.id, "main", 1, slot, text, start, end, sure, "crf"))
    return rows


def runs(tags: Sequence[str]) -> list[list]:
    found: list[list] = []
    for n, tag in enumerate(tags):
        if tag[0] == "I" and found and found[-1][::2] == [tag[2:], n - 1]:
            found[-1][2] = n
        elif tag != "O":
            found.append([tag[2:], n, n])
    return found
