"""JSON with offsets of characters or of words, in the shapes that annotation tools export.

What Sortal writes is Prodigy's shape with further keys, and holds everything that a document can.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from case_frames.documents import (
    Annotation,
    Argument,
    Attributes,
    Document,
    Element,
    Relation,
    Value,
)
from case_frames.formats import json_templates
from case_frames.formats.json_records import (
    TEXT_KEYS,
    WORD_KEYS,
    first,
    id_of,
    records,
    string,
    text_of,
    understanding,
    whole,
    write_records,
)
from case_frames.formats.offsets import (
    Counting,
    Standoff,
    annotated,
    argument,
    counting_for,
    placed,
)
from case_frames.formats.reading import File, Reading
from case_frames.formats.token_tags import TAG, tagged_runs, word_spans
from prolog.errors import warn

SPAN_KEYS = ("spans", "entities", "ents", "annotations", "labels", "label", "ner")
TAG_KEYS = ("ner_tags", "tags", "labels", "ner")

_Record = Mapping[str, Any]
_Filler = Annotation | Value


def read(file: File, reading: Reading) -> Iterator[Document]:
    found = ((line, _as_object(record)) for line, record in records(file, reading))
    head = list(islice(found, 2))
    if len(head) == 1 and len(reading.files) > 1 and _describes_nothing(head[0][1]):
        warn("this JSON holds no documents, and is left out", file.path)
        return
    for number, (line, record) in enumerate(chain(head, found), 1):
        with reading.skipping(), understanding(file, line):
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
            if record.get("answer", "accept") in ("reject", "ignore"):
                warn(f"this example is marked {record['answer']}, and is left out", file.path, line)
            elif json_templates.holds_templates(record):
                yield from json_templates.read_record(record, file, number, line, reading)
            else:
                yield _document(record, file, number, line)


def _as_object(record: Any) -> Any:
    """spaCy's training examples are pairs of a text and its annotations."""
    match record:
        case [str(text), dict(annotations)]:
            return {**annotations, "text": text}
    return record


def _describes_nothing(record: Any) -> bool:
    keys = {*TEXT_KEYS, *WORD_KEYS}
    return isinstance(record, dict) and not keys & record.keys() and id_of(record) is None


def _document(record: _Record, file: File, number: int, line: int) -> Document:
    raw = text_of(record)
    items: Sequence[Any] = next(
        (record[key] for key in SPAN_KEYS if _lists_spans(record.get(key))), []
    )
    if raw is None or (not items and _tags(record)):
        if not isinstance(given := first(record, *WORD_KEYS, default=None), list):
            raise ValueError("it has neither a text nor a list of tokens")
        words = [string(word) for word in given]
        raw, items = " ".join(words), _word_items(record, words, items)
    stated = [_standoff(item, line) for item in items]
    counting = counting_for(raw, stated)
    fillers = [placed(counting, each, file.path) for each in stated]
    for at, (filler, item) in enumerate(zip(fillers, items, strict=True)):
        if isinstance(filler, Annotation) and isinstance(item, dict):
            fillers[at] = replace(filler, attributes=_attributes(item))
    ends = _Ends(items, stated, fillers)
    relations = [ends.relation(each) for each in first(record, "relations", default=())]
    fillers += [Value(string(s), string(t)) for s, t in record.get("unaligned", ())]
    document = file.member(id_of(record), number, counting.text)
    elements = tuple(_elements(record.get("elements", ()), counting))
    return replace(annotated(document, fillers, relations), elements=elements)


def _lists_spans(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _tags(record: _Record) -> Sequence[Any]:
    if not any(key in record for key in WORD_KEYS):
        return ()
    lists = (record.get(key) for key in TAG_KEYS)
    return next((tags for tags in lists if isinstance(tags, list) and not _lists_spans(tags)), ())


def _word_items(record: _Record, words: list[str], items: Sequence[Any]) -> list[dict[str, Any]]:
    """Spans of words, whose end is the word after the last, as spans of characters."""
    if not items and (tags := _tags(record)):
        if len(tags) != len(words):
            raise ValueError(f"it has {len(words)} words and {len(tags)} tags")
        if wrong := [tag for tag in tags if not (isinstance(tag, str) and TAG.fullmatch(tag))]:
            raise ValueError(f"{wrong[0]!r:.40} is not a tag such as B-person or O")
        items = list(tagged_runs(tags))
    spans, result = word_spans(words), []
    for item in items:
        slot, [(start, end)], *_ = _standoff(item, 0)
        if not 0 <= start < end <= len(words):
            raise ValueError(f"{start}-{end} is not a span of its {len(words)} words")
        rest = item if isinstance(item, dict) else {}
        result.append({**rest, "start": spans[start][0], "end": spans[end - 1][1], "label": slot})
    return result


def _standoff(item: Any, line: int) -> Standoff:
    if not isinstance(item, dict):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    start = first(item, "start", "start_offset", "begin", "start_char")
    parts = item.get("parts") or [(start, first(item, "end", "end_offset", "end_char"))]
    if not (slot := string(first(item, "label", "type", "slot", "tag"))).strip():
        raise ValueError("a label is empty")
    quoted = string(item["text"]) if item.get("text") is not None else None
    return Standoff(slot, [(whole(start), whole(end)) for start, end in parts], quoted, line)


def _attributes(item: _Record) -> Attributes:
    given = item.get("attributes") or ()
    pairs = given.items() if isinstance(given, dict) else given
    return tuple((string(name), string(str(value))) for name, value in pairs)


class _Ends:
    """Relations, whose ends name a span by its position, its id or its offsets."""

    def __init__(self, items: Sequence[Any], stated: Sequence[Standoff], fillers: list[_Filler]):
        self.known: dict[tuple[str, Any], _Filler] = {}
        for at, (item, each, filler) in enumerate(zip(items, stated, fillers, strict=True)):
            self.known["number", at] = self.known["span", (*each.parts, each.slot)] = filler
            if isinstance(item, dict) and "id" in item:
                self.known["id", item["id"]] = filler

    def find(self, kind: str, key: Any) -> _Filler:
        if (kind, key) not in self.known:
            raise ValueError(f"a relation names the {kind} {key}, which none of its spans has")
        return self.known[kind, key]

    def relation(self, item: _Record) -> Relation:
        name = string(first(item, "label", "type"))
        if "arguments" in item:
            return Relation(name, tuple(map(self._argument, item["arguments"])), _attributes(item))
        if "head_span" in item:
            spans = (_standoff(item[key], 0) for key in ("head_span", "child_span"))
            head, tail = (self.find("span", (*span.parts, span.slot)) for span in spans)
        elif "from_id" in item:
            head, tail = self.find("id", item["from_id"]), self.find("id", item["to_id"])
        else:
            head, tail = self.find("number", item["head"]), self.find("number", item["tail"])
        return Relation(name, (argument("head", head), argument("tail", tail)))

    def _argument(self, item: _Record) -> Argument:
        found = [self.find("number", at) for at in item.get("spans", ())]
        mentions = tuple(each for each in found if isinstance(each, Annotation))
        lost = [each.text for each in found if isinstance(each, Value)]
        unaligned = (*map(string, item.get("unaligned", ())), *lost)
        return Argument(string(item["role"]), mentions, unaligned)


def _elements(items: Sequence[_Record], counting: Counting) -> Iterator[Element]:
    for at, item in enumerate(items):
        start, end = (counting.offset(whole(item[key])) for key in ("start", "end"))
        parent = item.get("parent")
        if not 0 <= start <= end <= len(counting.text):
            raise ValueError(f"element {at} is not a span of the text")
        if parent is not None and not 0 <= whole(parent) < at:
            raise ValueError(f"the parent of element {at} is not an earlier element")
        yield Element(string(item["name"]), start, end, parent, _attributes(item))


def write(documents: Sequence[Document], path: Path) -> None:
    write_records(map(_record, documents), path)


def _record(document: Document) -> dict[str, Any]:
    numbers = {annotation: at for at, annotation in enumerate(document.annotations)}
    spans = []
    for a in document.annotations:
        text = " ".join(document.text[start:end] for start, end in a.parts or [(a.start, a.end)])
        span = {"start": a.start, "end": a.end, "label": a.slot, "text": text}
        spans.append(span | _present(parts=a.parts, attributes=a.attributes))
    relations = []
    for relation in document.relations:
        arguments = [
            {"role": a.role}
            | _present(spans=[numbers[m] for m in a.mentions], unaligned=a.unaligned)
            for a in relation.arguments
        ]
        described = _present(attributes=relation.attributes)
        relations.append({"label": relation.name, "arguments": arguments} | described)
    elements = [
        {"name": e.name, "start": e.start, "end": e.end, "parent": e.parent}
        | _present(attributes=e.attributes)
        for e in document.elements
    ]
    rest = _present(relations=relations, elements=elements, unaligned=document.unaligned)
    return {"id": document.id, "text": document.text, "spans": spans} | rest


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
