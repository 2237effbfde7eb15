"""Templates as a table: a column for each slot, a row for each value, or a file for each slot."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from case_frames.corpus.alignment import (
    DEFAULT_TEMPLATE,
    Filler,
    Template,
    Wording,
    filled,
    places,
    templates_of,
)
from case_frames.corpus.formats.json_records import TEXT_KEYS, id_keys, is_id_key
from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document, with_metadata
from prolog.errors import SortalError
from prolog.support import spreadsheets

COLUMNS = ("document", "template", "record", "filler", "slot", "value", "text")
Key = str | int  # Of a document: its id, its text or the number of its row.


def is_header(cells: Sequence[str]) -> bool:
    """A title row has one name and then empty cells. pandas heads its index with an empty cell."""
    names = [cell.strip().lower() for cell in cells if cell.strip()]
    known = any(is_id_key(name) or name in TEXT_KEYS for name in names)
    return known and (len(names) > 1 or (len(cells) <= 2 and bool(cells[-1].strip())))


def _heads_only_texts(cells: Sequence[str]) -> bool:
    """One name and then empty cells. It is no title if the file has no better header."""
    return "".join(cells).strip().lower() in TEXT_KEYS


def read(file: File, reading: Reading) -> Iterator[Document]:
    lines = io.StringIO(file.raw, newline="").readlines()
    start = spreadsheets.find_header(lines, is_header)
    if (start := start or spreadsheets.find_header(lines, _heads_only_texts)) is None:
        remedy = "Head one column 'document' or 'text', and the others with slots."
        raise SortalError("no row names the columns of a table of values", file.path, 1, remedy)
    header, rows = spreadsheets.table(lines, *start, file.path)
    table = Table(header, file.path, reading)
    escaped = set(COLUMNS) <= set(table.names)  # Only a table that Sortal wrote has escapes.
    for number, (line, cells) in enumerate(rows, 1):
        with reading.skipping():
            spreadsheets.check_width(cells, header, 0, start[1], file.path, line)
            table.add(list(map(spreadsheets.cell_text, cells)) if escaped else cells, number, line)
    yield from table.documents(file.member)


class Table:
    """The rows of a CSV file or a DataFrame.

    Without ids, a document is known by the number of its row. Rows that give values for one text
    are records of one document, which has the number of the first.

    A column that is no slot is metadata. Where nobody says which the slots are, a column is one if
    any of its values is in its text, or if the texts are in other files.
    """

    def __init__(self, header: Sequence[str], path: Path, reading: Reading) -> None:
        self.path, self.reading = path, reading
        self.names = names = [name.strip().lower() for name in header]
        self.id = next(iter(id_keys(names)), None)
        self.value = next((n for n in ("value", "text") if n in names and "slot" in names), None)
        self.text = next((n for n in TEXT_KEYS if n in names and n != self.value), None)
        others = set(names) - {self.id, self.text, "template", "record", ""}
        others -= {"filler", "slot", self.value} if self.value else set()
        self.asked = asked = {slot.lower() for slot in reading.slots}
        slots = set() if self.value else others
        if reading.only_slots or reading.texts_only or (asked and asked <= slots):
            slots = slots & asked
        self.others = [(at, name) for at, name in enumerate(names) if name in others - slots]
        self.metadata: dict[Key, list[tuple[str, str]]] = defaultdict(list)
        self.slots = {at: header[at].strip() for at, name in enumerate(names) if name in slots}
        self.texts: dict[Key, str] = {}
        self.numbers: dict[Key, int] = {}
        self.templates: dict[Key, dict[object, Template]] = defaultdict(dict)
        self.wordings: dict[object, list[Wording]] = {}

    def documents(self, member: Callable[[str | None, int, str], Document]) -> Iterator[Document]:
        self._demote(self._absent_columns())
        for key, number in self.numbers.items():
            records = list(self.templates[key].values())
            if key not in self.texts:
                self.reading.add_templates(str(key), records)
                continue
            with self.reading.skipping():
                document = member(str(key) if self.id else None, number, self.texts[key])
                document = with_metadata(document, self.metadata.get(key, ()))
                yield document if self.reading.texts_only else filled(document, records)

    def _absent_columns(self) -> set[str]:
        """The columns that were not asked for as slots, and have no value that is in its text."""
        absent = {slot for slot in self.slots.values() if slot.lower() not in self.asked}
        for key, templates in self.templates.items():
            for slot, [wording, *_] in (f for each in templates.values() for f in each.fillers):
                if slot in absent and (
                    key not in self.texts or places(Document("", self.texts[key]), wording.text)
                ):
                    absent.remove(slot)
        return absent

    def _demote(self, columns: set[str]) -> None:
        """Make metadata of these columns. A row with nothing else is no record."""
        for key, templates in self.templates.items() if columns else ():
            for line, template in list(templates.items()):
                moved = [filler for filler in template.fillers if filler.slot in columns]
                self.metadata[key] += [(slot, wordings[0].text) for slot, wordings in moved]
                template.fillers[:] = [f for f in template.fillers if f.slot not in columns]
                if not template.fillers:
                    del templates[line]

    def add(self, cells: Sequence[str], number: int, line: int) -> None:
        row: dict[str | None, str] = defaultdict(str, zip(self.names, cells, strict=False))
        key: Key = number
        if self.id or self.value or (self.slots and not self.reading.texts_only):
            key = row[self.id].strip() if self.id else row[self.text]
            if not key.strip():
                cause = f"this row has no {self.id or self.text}"
                raise SortalError(cause, self.path, line, "Fill it in, or remove the row.")
        if self.text and not self.texts.get(key):
            self.texts[key] = row[self.text]
        elif self.text and row[self.text] not in ("", self.texts[key]):
            raise SortalError(f"{key} has two texts", self.path, line, "Rename one.")
        self.numbers.setdefault(key, number)
        if self.text and self.others:
            self.metadata[key] += [(name, cells[at]) for at, name in self.others if at < len(cells)]
        if self.value:
            self._add_value(key, row, line)
            return
        values = ((slot, cells[at]) for at, slot in self.slots.items() if at < len(cells))
        if fillers := [Filler(slot, [Wording(cell)]) for slot, cell in values if cell.strip()]:
            name = row["template"] or DEFAULT_TEMPLATE
            self.templates[key][line] = Template(name, fillers, self.path, line)

    def _add_value(self, key: Key, row: dict[str | None, str], line: int) -> None:
        """Rows of one record make a template, and rows of one filler are its wordings."""
        name = row["template"] or (DEFAULT_TEMPLATE if row["record"] else None)
        record = (name, row["record"]) if name else line
        slot, text = row["slot"].strip(), row[self.value]
        if text.strip() and not slot:
            raise SortalError("this value has no slot", self.path, line, "Name its slot.")
        empty = Template(name, [], self.path, line)
        template = self.templates[key].setdefault(record, empty)
        if text.strip():
            wordings = self.wordings.setdefault((key, record, slot, row["filler"] or line), [])
            if not wordings:
                template.fillers.append(Filler(slot, wordings))
            wordings.append(Wording(text))


def is_value_list(file: File, names_document: Callable[[str], bool]) -> bool:
    """Whether it is rows of cells between tabs, some of which start with a document's name."""
    if file.suffix not in (".txt", ".tsv") or "\t" not in file.text:
        return False
    rows = [line.split("\t") for line in file.text.split("\n") if line.strip()]
    if file.suffix == ".tsv" and any(map(is_header, rows[: spreadsheets.HEADER_WITHIN_LINES])):
        return False
    named = sum(len(row) > 1 and names_document(row[0].strip()) for row in rows)
    return named > 0 and sum(len(row) > 1 for row in rows) >= 0.9 * len(rows)


def read_value_list(file: File, reading: Reading) -> None:
    """A file named after a slot. Each row is a document's name, perhaps a count, and values."""
    rows = [
        (line, [cell.strip() for cell in text.rstrip().split("\t")])
        for line, text in enumerate(file.text.split("\n"), 1)
        if text.strip()
    ]

    def is_counted(cells: list[str]) -> bool:
        return len(cells) > 1 and cells[1] in ("0", str(len(cells) - 2))

    if counted := 2 * sum(is_counted(cells) for _, cells in rows) > len(rows):
        rows = rows[next(at for at, (_, cells) in enumerate(rows) if is_counted(cells)) :]
    elif is_header(rows[0][1]):
        rows = rows[1:]
    for line, cells in rows:
        with reading.skipping():
            if counted and not is_counted(cells):
                cause = "the count in this row is not the number of its values"
                raise SortalError(cause, file.path, line, "Correct the second cell.")
            values = cells[1:] if not counted else cells[2:] if cells[1] != "0" else []
            fillers = [Filler(file.path.stem, [Wording(value)]) for value in values if value]
            reading.add_templates(cells[0], [Template(None, fillers, file.path, line)])


def write(documents: Sequence[Document], path: Path) -> None:
    """Metadata has a column for each key, and a further row for each further value of a key."""
    used = dict.fromkeys(key for document in documents for key, _ in document.metadata)
    keys = [key for key in used if key not in COLUMNS]
    rows: list[Sequence[object]] = [(*COLUMNS, *keys)]
    for document in documents:
        values = ([v for k, v in document.metadata if k == key] for key in keys)
        for cells in zip_longest([document.text], *values, fillvalue=""):
            rows.append((document.id, "", "", "", "", "", *cells))
        for record, (name, fillers) in enumerate(templates_of(document), 1):
            start = (document.id, name, record) if name else (document.id, "", "")
            if not fillers:
                rows.append((*start, "", "", "", ""))
            for filler, (slot, wordings) in enumerate(fillers, 1):
                rows += [(*start, filler, slot, wording, "") for wording in wordings]
    spreadsheets.write_table([(*r, *[""] * (len(rows[0]) - len(r))) for r in rows], path)
