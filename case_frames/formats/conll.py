"""CoNLL columns: a word and its tag on each line, and a blank line after each sentence.

`-DOCSTART-` starts a document. In a file without it, each sentence is one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from case_frames.documents import Annotation, Document
from case_frames.formats.reading import File, Reading
from case_frames.formats.spans import without_overlaps
from case_frames.formats.token_tags import TAG, tagged_runs, word_spans
from case_frames.layout import passages
from prolog.errors import SortalError
from prolog.output_files import write_text

START = "-DOCSTART-"
_ID = re.compile(r"# (?:newdoc )?id = (.+)")

_Row = tuple[int, list[str]]  # A line's number and its cells.


@dataclass
class _Block:
    id: str | None = None
    sentences: list[list[_Row]] = field(default_factory=list)


def read(file: File, reading: Reading) -> Iterator[Document]:
    blocks = _blocks(file.text.split("\n"))
    sentences = [sentence for block in blocks for sentence in block.sentences]
    columns = _word_column(sentences), _tag_column(sentences, file)
    for number, block in enumerate(blocks, 1):
        with reading.skipping():
            text, annotations = _joined(block, *columns, file)
            yield replace(file.member(block.id, number, text), annotations=annotations)


def _blocks(lines: list[str]) -> list[_Block]:
    marked = any(line.startswith(START) for line in lines)
    blocks: list[_Block] = []
    sentence: list[_Row] = []
    id = None
    for number, line in enumerate(lines, 1):
        cells = [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else line.split(" ")
        cells = [cell for cell in cells if cell]
        if not line.strip():
            sentence = []
        elif line.startswith(START):
            blocks.append(_Block())
            sentence = []
        elif named := _ID.fullmatch(line.rstrip()):
            if marked and blocks and not blocks[-1].sentences:
                blocks[-1].id = named[1]
            id = named[1]
        elif sentence or not line.startswith("#") or any(map(TAG.fullmatch, cells[1:][-2:])):
            if not sentence:
                if not (marked and blocks):
                    blocks.append(_Block(id))
                blocks[-1].sentences.append(sentence)
            sentence.append((number, cells))
            id = None
    return blocks


def _word_column(sentences: list[list[_Row]]) -> int:
    """The first column, unless that only numbers the words."""
    rows = ((n, cells) for sentence in sentences for n, (_, cells) in enumerate(sentence))
    return int(all(len(cells) > 2 and cells[0] in (str(n), str(n + 1)) for n, cells in rows))


def _tag_column(sentences: list[list[_Row]], file: File) -> int:
    """The last column that holds tags, counted from the end."""
    rows = [cells for sentence in sentences for _, cells in sentence]
    found = []
    for column in range(-1, -min(max(map(len, rows), default=0), 50), -1):
        cells = [row[column] for row in rows if len(row) > -column]
        if 2 * sum(bool(TAG.fullmatch(cell)) for cell in cells) >= len(rows):
            found.append(column)
    if rows and not found:
        remedy = "Put a word and a tag such as B-person or O on each line."
        raise SortalError("no column holds BIO tags", file.path, sentences[0][0][0], remedy)
    return found[0] if found else -1


def _joined(block: _Block, word: int, tag: int, file: File) -> tuple[str, tuple[Annotation, ...]]:
    lines, annotations, start = [], [], 0
    for sentence in block.sentences:
        for number, cells in sentence:
            if len(cells) <= word - tag or not TAG.fullmatch(cells[tag]):
                cause = f"expected a word and a tag, not {' '.join(cells)!r:.60}"
                raise SortalError(cause, file.path, number, "A tag is O, or like B-person.")
        words = [cells[word] for _, cells in sentence]
        spans = word_spans(words, start)
        for first, stop, slot in tagged_runs([cells[tag] for _, cells in sentence]):
            annotations.append(Annotation(spans[first][0], spans[stop - 1][1], slot))
        lines.append(" ".join(words))
        start += len(lines[-1]) + 2
    return "\n\n".join(lines), tuple(annotations)


def write(documents: Sequence[Document], path: Path) -> None:
    write_text(path, "".join(f"{line}\n" for document in documents for line in _lines(document)))


def _lines(document: Document) -> Iterator[str]:
    from spacy.pipeline import Sentencizer

    from case_frames.formats.words import tokenised

    yield f"{START}\tO\n# id = {' '.join(document.id.split())}"
    breaks = {passage.start for passage in passages(document.text)}
    waiting = without_overlaps(document.annotations)[::-1]
    begun = None
    for token in Sentencizer()(tokenised(document)):
        while waiting and waiting[-1].end <= token.idx:
            waiting.pop()
        if token.is_space:
            continue
        tag = "O"
        if waiting and waiting[-1].start <= token.idx:
            tag = f"{'I' if waiting[-1] is begun else 'B'}-{' '.join(waiting[-1].slot.split())}"
            begun = waiting[-1]
        if tag[0] != "I" and (token.is_sent_start or token.idx in breaks):
            yield ""
        yield f"{token.text}\t{tag}"
    yield ""
