"""Templates as JSON: a document's text or its name, with the values of its slots.

A slot holds a filler or a list of them. Inside that list, a list is one filler's wordings. A
wording is a string, or a string and its offset.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from case_frames.corpus.alignment import (
    DEFAULT_TEMPLATE,
    Filler,
    Template,
    Wording,
    filled,
    templates_of,
)
from case_frames.corpus.formats.json_records import (
    TEXT_KEYS,
    VERSION_KEY,
    WORD_KEYS,
    id_of,
    is_id_key,
    note_other_fields,
    records,
    string,
    text_of,
    understanding,
    write_records,
)
from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document

_LIST_KEYS = ("templates", "records")
_NAME_KEY = re.compile(r"template|(?:\w+_)?type")


def holds_templates(record: Mapping[str, Any]) -> bool:
    """Whether it lists templates or values, or names a document whose text is elsewhere."""
    if any(key in record for key in (*_LIST_KEYS, "values")):
        return True
    return id_of(record) is not None and not record.keys() & {*TEXT_KEYS, *WORD_KEYS}


def read(file: File, reading: Reading) -> Iterator[Document]:
    for number, (line, record) in enumerate(records(file, reading), 1):
        with reading.skipping(), understanding(file, line):
            yield from read_record(record, file, number, line, reading)


def read_record(
    record: Mapping[str, Any], file: File, number: int, line: int, reading: Reading
) -> Iterator[Document]:
    id, raw = id_of(record), text_of(record)
    listed = next((record[key] or [] for key in _LIST_KEYS if key in record), None)
    if listed is None and "values" not in record:
        other = (*TEXT_KEYS, VERSION_KEY)
        listed = [{k: v for k, v in record.items() if k not in other and not is_id_key(k)}]
    else:
        note_other_fields(record, {*_LIST_KEYS, "values"}, file)
    templates = []
    for item in listed or ():
        key = next((k for k in item if _NAME_KEY.fullmatch(k) and isinstance(item[k], str)), None)
        fillers = list(_fillers({k: v for k, v in item.items() if k != key}))
        name = string(item[key]) if key else DEFAULT_TEMPLATE
        if fillers or key:
            templates.append(Template(name, fillers, file.path, line))
    loose = list(_fillers(record.get("values", {})))
    templates += [Template(None, loose, file.path, line)] * bool(loose)
    if raw is not None:
        yield filled(file.member(id, number, raw), templates)
    elif id is not None:
        reading.templates.extend((id, template) for template in templates)
    else:
        raise ValueError("it has neither a text nor the name of a document")


def _fillers(slots: Mapping[str, Any]) -> Iterator[Filler]:
    for slot, value in slots.items():
        for filler in _listed(value):
            wordings = [_wording(each) for each in _listed(filler)]
            if wordings := [wording for wording in wordings if wording.text.strip()]:
                yield Filler(string(slot), wordings)


def _listed(value: Any) -> list[Any]:
    match value:
        case None:
            return []
        case [str(), int()]:
            return [value]
    return value if isinstance(value, list) else [value]


def _wording(value: Any) -> Wording:
    match value:
        case [str(text), int(start)] | {"text": str(text), "start": int(start)}:
            return Wording(string(text), start)
        case {"text": str(text)} | str(text):
            return Wording(string(text))
        case int() | float() if not isinstance(value, bool):
            return Wording(str(value))
    raise ValueError(f"{value!r:.40} is not the text of a value")


def write(documents: Sequence[Document], path: Path) -> None:
    write_records(map(_record, documents), path)


def _record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id, "text": document.text, "templates": []}
    for name, fillers in templates_of(document):
        slots: dict[str, list[str | list[str]]] = {}
        for slot, wordings in fillers:
            slots.setdefault(slot, []).append(wordings if len(wordings) > 1 else wordings[0])
        if name is None:
            record["values"] = slots
        else:
            record["templates"].append(
                {"type" if "template" in slots else "template": name} | slots
            )
    return record
