"""CoNLL columns: a word and its tags on each line, and a blank line after each sentence.

`-DOCSTART-`, `# newdoc` or `#begin document` starts a document. In a file without them, each
sentence is one. Which columns hold the words and the tags is decided once, for the whole file.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from case_frames.corpus.reading import File, Reading, unread
from case_frames.corpus.token_tags import (
    BRACKETS,
    OUTSIDE,
    TAG,
    Run,
    bracketed_runs,
    prefixed,
    tagged_runs,
    tokenised,
    word_spans,
)
from case_frames.documents import Annotation, Document, without_overlaps
from case_frames.languages import DEFAULT
from prolog.errors import SortalError, warn
from prolog.support.output_files import write_text

START = "-DOCSTART-"
_WIDEST = 50  # Columns.
_NEW = re.compile(rf"{START}(?:\s.*)?|# ?newdoc(?: id ?= ?(.+))?|#begin document\b ?(.*)")
_ID = re.compile(r"# id = (.+)")
_NUMBER = re.compile(r"\d+(?:[-.]\d+)?")  # CoNLL-U has 1-2 for a multiword token, 1.1 for no word.
_NO_VALUE = {"-", "-X-"}
_MISC_TAG = re.compile(r"(?:^|\|)(?:(?:ner?|name)=([^|]+)|([BIESLU]-[^|=]+)(?:\||$))", re.I)
_HEADING = re.compile(r".*(?:word|token|form|text).*\s(?:(?:ner[_ ]?)?(?:tag|label)s?|ner?)", re.I)
_SYNTAX = re.compile(r"[NVP][PC]|AD[JV]P|S|SBAR|PRT|TOP|V")  # Of chunks, parses and propositions.


class _Row(NamedTuple):
    line: int
    cells: list[str]


_Sentence = list[_Row]


@dataclass
class _Block:
    id: str | None = None
    sentences: list[_Sentence] = field(default_factory=list)


@dataclass
class _Column:
    """A column of tags. One after the words is counted from the end, unless it holds brackets."""

    index: int
    tags: dict[str, str] | None  # Each as O or like B-person. None for brackets.

    def runs(self, sentence: _Sentence, word: int, file: File) -> list[Run]:
        for line, cells in sentence:
            at = self.index + len(cells) * (self.index < 0)
            placed = max(at, word) < len(cells) and (self.index >= 0 or at > word)
            if not (placed and self._is_tag(cells[at])):
                cause = f"expected a word and a tag, not {' '.join(cells)!r:.60}"
                raise SortalError(cause, file.path, line, "A tag is O, or like B-person.")
        column = [cells[self.index] for _, cells in sentence]
        if self.tags is not None:
            return list(tagged_runs([self.tags[tag] for tag in column]))
        try:
            return list(bracketed_runs(column))
        except ValueError as error:
            raise SortalError(str(error), file.path, sentence[0].line) from error

    def _is_tag(self, cell: str) -> bool:
        return bool(BRACKETS.fullmatch(cell)) if self.tags is None else cell in self.tags


def read(file: File, reading: Reading) -> Iterator[Document]:
    blocks = _blocks(file)
    sentences = [sentence for block in blocks for sentence in block.sentences]
    word, columns = _layout(sentences, file) if sentences else (0, [])
    for number, block in enumerate(blocks, 1):
        with reading.skipping():
            lines, annotations, start = [], set(), 0
            for sentence in block.sentences:
                runs = [run for column in columns for run in column.runs(sentence, word, file)]
                words = [cells[word] for _, cells in sentence]
                spans = word_spans(words, start)
                annotations |= {Annotation(spans[a][0], spans[b - 1][1], s) for a, b, s in runs}
                lines.append(" ".join(words))
                start += len(lines[-1]) + 2
            document = file.member(block.id, number, "\n\n".join(lines))
            yield replace(document, annotations=tuple(sorted(annotations)))


def _cells(line: str) -> list[str]:
    return [cell for each in line.split("\t" if "\t" in line else " ") if (cell := each.strip(" "))]


def _blocks(file: File) -> list[_Block]:
    lines = [line.strip(" \t") for line in file.text.split("\n")]
    rows = [_cells(line) for line in lines if line.strip() and line[0] != "#" and START not in line]
    tabs = any("\t" in line for line in lines)
    widths = {len(cells) for cells in rows}
    last = {cells[-1] for cells in rows}
    numbered = all(len(cells) > 2 and _NUMBER.fullmatch(cells[0]) for cells in rows)
    numbered = numbered and any(cells[1] not in _NO_VALUE for cells in rows)

    def is_comment(line: str, cells: list[str]) -> bool:
        """A word may start with # too, but then its line is shaped as the others are."""
        if line[0] != "#":
            return False
        if numbered or (tabs and "\t" not in line) or "=" in cells[1:3]:
            return True
        is_tagged = cells[-1] in last or any(map(TAG.fullmatch, cells[1:][-2:]))
        return not (is_tagged and (not widths or len(cells) in widths))

    starts = sum(bool(_NEW.fullmatch(line)) for line in lines)
    # Label Studio writes one -DOCSTART- for the whole file, and a blank line after each task.
    marked = starts > bool(rows and all(cells[1:3] == ["-X-", "_"] for cells in rows))
    blocks: list[_Block] = []
    sentence: _Sentence = []
    id = None
    for number, line in enumerate(lines, 1):
        cells = _cells(line)
        if not line.strip():
            sentence = []
        elif new := _NEW.fullmatch(line):
            if marked:
                blocks.append(_Block(new[1] or new[2] or None))
            sentence = []
        elif named := _ID.fullmatch(line):
            if marked and blocks and not blocks[-1].sentences:
                blocks[-1].id = named[1]
            id = named[1]
        elif is_comment(line, cells) and (not sentence or len(cells) not in widths or numbered):
            unread(file.path, "comments")
        elif numbered and len(cells) > 4 and not cells[0].isdigit():
            unread(file.path, "multiword tokens and empty nodes")
        elif blocks or not _HEADING.fullmatch(line):
            if not sentence:
                if not (marked and blocks):
                    blocks.append(_Block(id))
                blocks[-1].sentences.append(sentence)
                if len(cells) == 4 and cells[2].startswith("id="):
                    blocks[-1].id, cells[2] = unquote(cells[2][3:]), "-"
            if numbered and len(cells) == 10 and not TAG.fullmatch(cells[9]):
                found = _MISC_TAG.search(cells[9])
                cells[9] = (found[1] or found[2]) if found else "O"
            sentence.append(_Row(number, cells))
            id = None
    return blocks


def _layout(sentences: list[_Sentence], file: File) -> tuple[int, list[_Column]]:
    """The column of words, and those of tags."""
    rows = [cells for sentence in sentences for _, cells in sentence]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [cells for cells in rows if len(cells) == width]
    counts = [Counter(cells[at] for cells in usual) for at in range(min(width, _WIDEST))]

    def share(at: int, pattern: re.Pattern[str]) -> float:
        return sum(n for cell, n in counts[at].items() if pattern.fullmatch(cell)) / len(usual)

    def is_numbering(at: int) -> bool:
        cells = ((n, row.cells) for sentence in sentences for n, row in enumerate(sentence))
        return all(row[at] in (str(n), str(n + 1)) for n, row in cells if len(row) == width)

    def is_tagged(at: int) -> bool:
        marks = counts[at].keys() - OUTSIDE
        return share(at, TAG) >= 0.5 or (bool(marks) and all(map(TAG.fullmatch, marks)))

    def column(at: int) -> _Column:
        index = at - width if at > word else at
        return _Column(
            index, prefixed(cells[index] for cells in rows if len(cells) >= max(2, -index))
        )

    numbering = (
        at
        for at in (0, 2)
        if width > at + 2 and counts[at + 1].keys() - _NO_VALUE and is_numbering(at)
    )
    word, later = next(numbering, -1) + 1, range(len(counts))
    # CoNLL-U has lemmas in its third column, where e-mail is no tag.
    lemma = 2 if (word, width) == (1, 10) and "O" not in counts[2] else None
    columns = [column(at) for at in later[word + 1 :] if at != lemma and is_tagged(at)]
    columns = columns or [_Column(at, None) for at in later[word + 1 :] if share(at, BRACKETS) == 1]
    if not columns and width > 1 and "O" in counts[-1]:
        columns = [column(width - 1)]
    elif not columns and width > 1 and (is_tagged(0) or counts[0].most_common(1)[0][0] == "O"):
        word = 1
        columns = [column(0)]
    elif not columns:
        remedy = "Put a word and a tag such as B-person or O on each line."
        raise SortalError("no column holds tags", file.path, sentences[0][0].line, remedy)
    columns = _layers(columns, sentences, word, file)
    used = {*range(word + 1), *(each.index % width for each in columns)}
    for at in set(later) - used:
        if counts[at].keys() - OUTSIDE - _NO_VALUE:
            unread(file.path, f"column {at + 1}")
    wider = (row for sentence in sentences for row in sentence if len(row.cells) > width)
    if columns[0].tags is not None and (row := next(wider, None)):
        cause = f"this row has more than {width} columns, and its word is read as"
        warn(f"{cause} {row.cells[word]!r:.40}", file.path, row.line)
    return word, columns


def _layers(
    columns: list[_Column], sentences: list[_Sentence], word: int, file: File
) -> list[_Column]:
    """The columns that mark fillers, without those of syntax, or a second tagging of the same."""
    if len(columns) == 1:
        return columns
    layers = []
    for column in columns:
        runs: set[tuple[int, int, int, str]] = set()
        for number, sentence in enumerate(sentences):
            with suppress(SortalError):  # It is reported with its document.
                runs.update((number, *run) for run in column.runs(sentence, word, file))
        slots = Counter(run[-1] for run in runs)
        if (
            2 * sum(n for s, n in slots.items() if _SYNTAX.fullmatch(s)) <= len(runs)
            and "V" not in slots
        ):
            layers.append((column, runs))
    kept = layers[-1:]
    for column, runs in reversed(layers[:-1]):
        if any(2 * len(runs & other) > min(len(runs), len(other)) for _, other in kept):
            warn("two columns tag much the same spans, so only the later one is read", file.path)
        else:
            kept.append((column, runs))
    return [column for column, _ in kept] or columns[-1:]


def write(documents: Sequence[Document], path: Path) -> None:
    write_text(path, "".join(f"{line}\n" for document in documents for line in _lines(document)))


def _lines(document: Document) -> Iterator[str]:
    """CoNLL-2003's four columns. spaCy takes no comments, so the first chunk cell holds the id."""
    from spacy.pipeline import Sentencizer

    yield f"{START} -X- O O"
    id = "id=" + re.sub(r"[\s%|]", lambda found: quote(found[0]), document.id)
    breaks = {passage.start for passage in DEFAULT.passages(document.text)}
    waiting = without_overlaps(document.annotations)[::-1]
    begun, is_new = None, True
    for token in Sentencizer()(tokenised(document)):
        while waiting and waiting[-1].end <= token.idx:
            waiting.pop()
        is_new = is_new or bool(token.is_sent_start) or token.idx in breaks
        if token.is_space:
            continue
        tag = "O"
        if waiting and waiting[-1].start <= token.idx:
            tag = f"{'I' if waiting[-1] is begun else 'B'}-{'_'.join(waiting[-1].slot.split())}"
            begun = waiting[-1]
        if is_new and tag[0] != "I":
            yield ""
        yield f"{token.text}\t-\t{id}\t{tag}"
        id, is_new = "-", False
    yield ""
