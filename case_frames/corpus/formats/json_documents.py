"""Documents from JSON records: spans as annotation tools export them, and templates.

Spans have offsets of characters or of words. What Sortal writes as `jsonl` is Prodigy's shape with
further keys, and holds everything that a document can.

A template gives a document's text or its name, with the values of its slots. A slot holds a filler
or a list of them. Inside that list, a list is one filler's wordings. A wording is a string, or a
string and its offset.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from case_frames.corpus.alignment import (
    DEFAULT_TEMPLATE,
    Counting,
    Filler,
    Standoff,
    Template,
    Wording,
    annotated,
    argument,
    counting_for,
    filled,
    placed,
    templates_of,
)
from case_frames.corpus.formats.json_records import (
    METADATA_KEYS,
    TEXT_KEYS,
    VERSION_KEY,
    WORD_KEYS,
    first,
    id_of,
    integer,
    is_id_key,
    metadata_field,
    metadata_of,
    records,
    reporting_bad_record,
    string,
    text_of,
    write_records,
)
from case_frames.corpus.reading import File, Reading, unread
from case_frames.corpus.token_tags import prefixed, tagged_runs, word_spans
from case_frames.documents import (
    Annotation,
    Argument,
    Attributes,
    Document,
    Element,
    Relation,
    Value,
    with_metadata,
)
from prolog.errors import warn

SPAN_KEYS = ("spans", "entities", "ents", "annotations", "labels", "label", "ner")
TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "entities")

_ANNOTATION_KEYS = {*SPAN_KEYS, *TAG_KEYS, "relations", "unaligned"}
_REFUSED = ("reject", "ignore")  # Prodigy's answers.
_START, _END = ("start", "start_offset", "begin", "start_char"), ("end", "end_offset", "end_char")
_LABEL = ("label", "type", "slot", "tag")
_SPAN_FIELDS = {*_START, *_END, *_LABEL, "id", "text", "parts", "attributes", "kb_id", "answer"}
_SPAN_FIELDS |= {"token_start", "token_end"}

_Record = Mapping[str, Any]
_Filler = Annotation | Value

_BOOKKEEPING = ("annotator", "created_at", "updated_at")  # Label Studio's own fields.

_LIST_KEYS = ("templates", "records")
_NAME_KEY = re.compile(r"template|(?:\w+_)?type")


def read_spans(file: File, reading: Reading) -> Iterator[Document]:
    found = ((line, _as_object(record)) for line, record in records(file, reading))
    head = list(islice(found, 2))
    if len(head) == 1 and _describes_nothing(head[0][1]) and any(islice(reading.files, 1, None)):
        warn("this JSON holds no documents, and is left out", file.path)
        return
    for number, (line, record) in enumerate(chain(head, found), 1):
        with reading.skipping(), reporting_bad_record(file, line):
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
            if record.get("answer") in _REFUSED:
                warn(f"this example is marked {record['answer']}, and is left out", file.path, line)
            elif _is_task(record):
                if reshaped := _from_task(record, file, line):
                    yield _document(reshaped, file, number, line)
            elif reading.texts_only and text_of(record) is not None:
                bare = {key: record[key] for key in record if not _annotates(record, key)}
                yield _document(bare, file, number, line)
            elif _holds_templates(record):
                yield from _from_templates(record, file, number, line, reading)
            else:
                yield _document(record, file, number, line)


def _annotates(record: _Record, key: str) -> bool:
    """A `label` or `tags` of the whole text is metadata."""
    value = record[key]
    is_nested = isinstance(value, dict) or _lists_spans(value)
    return key in _ANNOTATION_KEYS and (
        is_nested or key not in {*SPAN_KEYS, *TAG_KEYS} or key == _tag_key(record)
    )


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
    text, (keys, items) = text_of(record), _span_items(record)
    tagged = None if items else _tag_key(record)
    if text is None or tagged:
        text, items = _from_words(record, text, record[tagged] if tagged else None, items)
        keys += [*WORD_KEYS, tagged or ""]
    stated = [_standoff(item, line) for item in items]
    counting = counting_for(text, stated, _utf16_choices(record, items))
    fillers = [
        None if _is_refused(item, "span", file) else placed(counting, each, file.path)
        for item, each in zip(items, stated, strict=True)
    ]
    index, relations = _SpanIndex(items, stated, fillers), []
    for item in first(record, "relations", default=()):
        if _is_refused(item, "relation", file):
            continue
        if relation := index.relation(item):
            relations.append(relation)
        else:
            cause = f"an end of this {first(item, 'label', 'type')} is not a labelled span"
            warn(f"{cause}, so the relation is left out", file.path, line)
    fillers += [Value(string(s), string(t)) for s, t in record.get("unaligned", ())]
    read = {*keys, "relations", "unaligned", "elements", "answer"}
    if any(key in record for key in WORD_KEYS):  # A list as long as the words is about them.
        words = first(record, *WORD_KEYS, default=None)
        lists = (k for k, v in record.items() if isinstance(v, list) and isinstance(words, list))
        for key in {key for key in lists if len(record[key]) == len(words)} - read:
            unread(file.path, f"the field {key}")
            read.add(key)
    for key in {key for item in items if isinstance(item, dict) for key in item} - _SPAN_FIELDS:
        unread(file.path, f"the field {key} of spans")
    document = file.member(id_of(record), number, text)
    document = with_metadata(document, metadata_of(record, read, file))
    elements = tuple(_elements(record.get("elements", ()), counting))
    return replace(annotated(document, [*filter(None, fillers)], relations), elements=elements)


def _span_items(record: _Record) -> tuple[list[str], list[Any]]:
    """The first list of spans, then those of spaCy's span groups; and the keys that held them."""
    keys = [key for key in SPAN_KEYS if _lists_spans(record.get(key))][:1]
    items = [item for key in keys for item in record[key]]
    if isinstance(groups := record.get("spans"), dict):
        keys.append("spans")
        for name, group in groups.items():
            items += [{**s, "label": s.get("label") or name} for s in map(_as_span, group)]
    return keys, items


def _lists_spans(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _utf16_choices(record: _Record, items: Sequence[Any]) -> tuple[bool, ...]:
    """Which counting to prefer. doccano's editor counts UTF-16, but imported spans may not."""
    if "Comments" in record or any(isinstance(i, dict) and "start_offset" in i for i in items):
        return True, False
    return (False, True) if any(_lists_spans(record.get(k)) for k in ("label", "labels")) else ()


def _is_refused(item: Any, what: str, file: File) -> bool:
    if refused := isinstance(item, dict) and item.get("answer") in _REFUSED:
        unread(file.path, f"each {what} that is marked {item['answer']}")
    return refused


def _tag_key(record: _Record) -> str | None:
    if not any(key in record for key in WORD_KEYS):
        return None
    lists = (key for key in TAG_KEYS if isinstance(record.get(key), list) and record[key])
    return next((key for key in lists if not _lists_spans(record[key])), None)


def _from_words(
    record: _Record, text: str | None, tags: Sequence[Any] | None, items: Sequence[Any]
) -> tuple[str, list[Any]]:
    """The text, and spans of its characters. A given span ends at the word after its last."""
    if not isinstance(given := first(record, *WORD_KEYS, default=None), list):
        raise ValueError("it has neither a text nor a list of tokens")
    words = [string(word["text"] if isinstance(word, dict) else word) for word in given]
    if text is None or not (spans := _found_in(text, words)):
        text, spans = " ".join(words), word_spans(words)
    if tags:
        if len(tags) != len(words):
            raise ValueError(f"it has {len(words)} words and {len(tags)} tags")
        known = prefixed(tag for tag in tags if isinstance(tag, str) and not tag.isdigit())
        if wrong := [tag for tag in tags if not isinstance(tag, str) or tag not in known]:
            raise ValueError(f"{wrong[0]!r:.40} is not a tag such as B-person or O")
        items = list(tagged_runs([known[tag] for tag in tags]))
    result = []
    for item in map(_as_span, items):
        _, [(start, end)], *_ = _standoff(item, 0)
        if not 0 <= start < end <= len(words):
            raise ValueError(f"{start}-{end} is not a span of its {len(words)} words")
        result.append({**item, "start": spans[start][0], "end": spans[end - 1][1]})
    return text, result


def _found_in(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """Where the words stand in the text, or nothing if they are not its words."""
    spans, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0:
            return []
        spans.append((start, end := start + len(word)))
    return spans


def _as_span(item: Any) -> _Record:
    return (
        item if isinstance(item, dict) else dict(zip(("start", "end", "label"), item, strict=False))
    )


def _standoff(given: Any, line: int) -> Standoff:
    item = _as_span(given)
    if not (slot := string(first(item, *_LABEL))).strip():
        raise ValueError("a label is empty")
    quoted = string(item["text"]) if item.get("text") is not None else None
    reference = [("reference", string(item["kb_id"]))] if item.get("kb_id") else []
    return Standoff(slot, _parts(item), quoted, line, (*_attributes(item), *reference))


def _parts(item: _Record) -> tuple[tuple[int, int], ...]:
    parts = item.get("parts") or [(first(item, *_START), first(item, *_END))]
    return tuple((integer(start), integer(end)) for start, end in parts)


def _attributes(item: _Record) -> Attributes:
    given = item.get("attributes") or ()
    pairs = given.items() if isinstance(given, dict) else given
    return tuple((string(name), string(str(value))) for name, value in pairs)


class _SpanIndex:
    """A record's spans, by position, id and offsets, which are how its relations refer to them."""

    def __init__(
        self, items: Sequence[Any], stated: Sequence[Standoff], fillers: Sequence[_Filler | None]
    ) -> None:
        self.known: dict[tuple[str, Any], _Filler | None] = {}  # None for a rejected span.
        for at, (item, each, filler) in enumerate(zip(items, stated, fillers, strict=True)):
            self.known["number", at] = filler
            for slot in (each.slot, None) if filler else ():
                self.known["span", (each.parts, slot)] = filler
            if isinstance(item, dict) and "id" in item:
                self.known.setdefault(("id", item["id"]), filler)

    def find(self, kind: str, key: Any) -> _Filler | None:
        if (kind, key) not in self.known:
            raise ValueError(f"a relation names the {kind} {key}, which none of its spans has")
        return self.known[kind, key]

    def relation(self, item: _Record) -> Relation | None:
        """None if an end is a rejected span or, as Prodigy allows, a token without a label."""
        name = string(first(item, "label", "type"))
        if "arguments" in item:
            return Relation(name, tuple(map(self._argument, item["arguments"])), _attributes(item))
        if "head_span" in item:
            spans = item["head_span"], item["child_span"]
            head, tail = (self.known.get(("span", (_parts(s), s.get("label")))) for s in spans)
        elif "from_id" in item:
            head, tail = self.find("id", item["from_id"]), self.find("id", item["to_id"])
        else:
            head, tail = self.find("number", item["head"]), self.find("number", item["tail"])
        if head is None or tail is None:
            return None
        return Relation(name, (argument("head", head), argument("tail", tail)), _attributes(item))

    def _argument(self, item: _Record) -> Argument:
        found = [self.find("number", at) for at in item.get("spans", ())]
        mentions = tuple(each for each in found if isinstance(each, Annotation))
        lost = [each.text for each in found if isinstance(each, Value)]
        unaligned = (*map(string, item.get("unaligned", ())), *lost)
        return Argument(string(item["role"]), mentions, unaligned)


def _elements(items: Sequence[_Record], counting: Counting) -> Iterator[Element]:
    for at, item in enumerate(items):
        start, end = (counting.offset(integer(item[key])) for key in ("start", "end"))
        parent = item.get("parent")
        if not 0 <= start <= end <= len(counting.text):
            raise ValueError(f"element {at} is not a span of the text")
        if parent is not None and not 0 <= integer(parent) < at:
            raise ValueError(f"the parent of element {at} is not an earlier element")
        yield Element(string(item["name"]), start, end, parent, _attributes(item))


def write_spans(documents: Sequence[Document], path: Path) -> None:
    write_records(map(_record, documents), path)


def _record(document: Document) -> dict[str, Any]:
    numbers = {annotation: at for at, annotation in enumerate(document.annotations)}
    spans = []
    for a in document.annotations:
        text = " ".join(document.text[start:end] for start, end in a.extents)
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
    return (
        {"id": document.id, "text": document.text, "spans": spans} | rest | metadata_field(document)
    )


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _is_task(record: _Record) -> bool:
    whole = isinstance(record.get("data"), dict) and record.keys().isdisjoint({"text", "tokens"})
    return whole or {"annotator", "annotation_id"} <= record.keys()


def _from_task(task: _Record, file: File, line: int) -> dict[str, Any] | None:
    """A Label Studio task as a record with `spans`, or None if its annotators skipped it."""
    if isinstance(data := task.get("data"), dict):
        given = task.get("annotations") or task.get("completions") or [{"result": []}]
        if not (done := [a for a in given if not (a.get("was_cancelled") or a.get("skipped"))]):
            warn("this task was skipped, and is left out", file.path, line)
            return None
        done.sort(key=lambda a: (bool(a.get("ground_truth")), a.get("created_at") or ""))
        if len(done) > 1:
            which = "ground truth" if done[-1].get("ground_truth") else "latest"
            cause = f"task {task.get('id')} has {len(done)} annotations: only the {which} is read"
            warn(cause, file.path, line)
        results = done[-1]["result"]
        unread(file.path, "the predictions and the history of each task")
    else:
        regions = {key: value for key, value in task.items() if _are_regions(value)}
        results = [{"value": region} for each in regions.values() for region in each]
        data = {key: value for key, value in task.items() if key not in regions}
    key = _task_text_key(data, [each["value"] for each in results if "value" in each])
    rest = {name: value for name, value in data.items() if name not in (key, "id")}
    for name in rest.keys() & {*_BOOKKEEPING, "annotation_id", "lead_time"}:
        unread(file.path, f"the field {name}")
        del rest[name]
    spans = list(_task_spans(results, data[key], file, line))
    relations = list(_task_relations(results, {span["id"] for span in spans}, file, line))
    record = {"id": task.get("id"), "text": data[key], "spans": spans, "relations": relations}
    return record | {METADATA_KEYS[0]: rest}


def _are_regions(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(v, dict) and "start" in v for v in value)


def _task_text_key(data: _Record, regions: list[_Record]) -> str:
    """A project names its own fields. The text is the one that the regions quote."""
    quoted = [each["text"] for each in regions if isinstance(each.get("text"), str)]
    keys = [k for k, value in data.items() if isinstance(value, str) and k not in _BOOKKEEPING]
    if not keys:
        raise ValueError("this task has no text")
    return max(
        keys, key=lambda k: (sum(q in data[k] for q in quoted), k in TEXT_KEYS, len(data[k]))
    )


def _task_spans(
    results: list[_Record], text: str, file: File, line: int
) -> Iterator[dict[str, Any]]:
    for result in results:
        value = result.get("value", {})
        if value.get("labels") and "startOffset" not in value:
            quoted = value.get("text")
            if quoted and quoted not in text:
                quoted = quoted.replace("\\n", "\n")  # The editor quotes a line break so.
            place = {"start_offset": value["start"], "end_offset": value["end"], "text": quoted}
            for label in value["labels"]:
                yield place | {"id": result.get("id"), "label": label}
        elif "start" in value and not value.keys() & {"choices", "rating", "number"}:
            warn("a region that is not a labelled span of plain text is left out", file.path, line)
        elif value:
            unread(file.path, f"the results of {result.get('from_name', 'other controls')}")


def _task_relations(
    results: list[_Record], ids: set[str], file: File, line: int
) -> Iterator[_Record]:
    for result in results:
        if result.get("type") != "relation":
            continue
        ends = result["from_id"], result["to_id"]
        if not ids.issuperset(ends):
            warn("a relation whose end is not a labelled span is left out", file.path, line)
            continue
        ways = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}
        for label in result.get("labels") or ["relation"]:
            for head, tail in ways.get(result.get("direction", ""), [ends]):
                yield {"from_id": head, "to_id": tail, "label": label}


def _holds_templates(record: _Record) -> bool:
    """Whether it lists templates or values, or names a document whose text is elsewhere."""
    if any(key in record for key in (*_LIST_KEYS, "values")):
        return True
    return id_of(record) is not None and not record.keys() & {*TEXT_KEYS, *WORD_KEYS}


def read_templates(file: File, reading: Reading) -> Iterator[Document]:
    for number, (line, record) in enumerate(records(file, reading), 1):
        with reading.skipping(), reporting_bad_record(file, line):
            yield from _from_templates(record, file, number, line, reading)


def _from_templates(
    record: _Record, file: File, number: int, line: int, reading: Reading
) -> Iterator[Document]:
    id, raw = id_of(record), text_of(record)
    listed = next((record[key] or [] for key in _LIST_KEYS if key in record), None)
    if listed is None and "values" not in record:
        other = (*TEXT_KEYS, VERSION_KEY)
        fields = {k: v for k, v in record.items() if k not in other and not is_id_key(k)}
        listed = [{k: v for k, v in fields.items() if _is_slot(k, v, raw, reading)}]
        metadata = metadata_of(record, listed[0], file)
    else:
        metadata = metadata_of(record, {*_LIST_KEYS, "values"}, file)
    for field, _ in metadata if raw is None else ():
        unread(file.path, f"the field {field}")
    templates = []
    for item in listed or ():
        key = next((k for k in item if _NAME_KEY.fullmatch(k) and isinstance(item[k], str)), None)
        fillers = list(_fillers({k: v for k, v in item.items() if k != key}))
        name = string(item[key]) if key else DEFAULT_TEMPLATE
        if fillers or key:
            templates.append(Template(name, fillers, file.path, line))
    if loose := list(_fillers(record.get("values", {}))):
        templates.append(Template(None, loose, file.path, line))
    if raw is not None:
        document = with_metadata(file.member(id, number, raw), metadata)
        yield filled(document, [] if reading.texts_only else templates)
    elif id is not None:
        reading.add_templates(id, templates)
    else:
        raise ValueError("it has neither a text nor the name of a document")


def _is_slot(key: str, value: object, text: str | None, reading: Reading) -> bool:
    """Whether a field of a record that lists no templates is a slot, rather than metadata."""
    if key in METADATA_KEYS and isinstance(value, dict) and "text" not in value:
        return False
    return text is None or not reading.texts_only or key.lower() in map(str.lower, reading.slots)


def _fillers(slots: _Record) -> Iterator[Filler]:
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


def write_templates(documents: Sequence[Document], path: Path) -> None:
    write_records(map(_template_record, documents), path)


def _template_record(document: Document) -> dict[str, Any]:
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
    return record | metadata_field(document)
