"""Label Studio's JSON and JSON-MIN exports, reshaped as records with `spans` and `relations`."""

from collections.abc import Iterator, Mapping
from typing import Any

from case_frames.corpus.formats.json_records import TEXT_KEYS
from case_frames.corpus.losses import unread
from case_frames.corpus.reading import File
from prolog.errors import warn

_Record = Mapping[str, Any]
_BOOKKEEPING = ("annotator", "created_at", "updated_at")


def is_task(record: _Record) -> bool:
    whole = isinstance(record.get("data"), dict) and record.keys().isdisjoint({"text", "tokens"})
    return whole or {"annotator", "annotation_id"} <= record.keys()


def reshaped(task: _Record, file: File, line: int) -> dict[str, Any] | None:
    """None for a task that its annotators skipped."""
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
    key = _text_key(data, [each["value"] for each in results if "value" in each])
    rest = {name: value for name, value in data.items() if name != key}
    for name in rest.keys() - {"id"}:
        unread(file.path, f"the field {name}")
    spans = list(_spans(results, data[key], file, line))
    relations = list(_relations(results, {span["id"] for span in spans}, file, line))
    return {"id": task.get("id"), "text": data[key], "spans": spans, "relations": relations}


def _are_regions(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(v, dict) and "start" in v for v in value)


def _text_key(data: _Record, regions: list[_Record]) -> str:
    """A project names its own fields. The text is the one that the regions quote."""
    quoted = [each["text"] for each in regions if isinstance(each.get("text"), str)]
    keys = [k for k, value in data.items() if isinstance(value, str) and k not in _BOOKKEEPING]
    if not keys:
        raise ValueError("this task has no text")
    return max(
        keys, key=lambda k: (sum(q in data[k] for q in quoted), k in TEXT_KEYS, len(data[k]))
    )


def _spans(results: list[_Record], text: str, file: File, line: int) -> Iterator[dict[str, Any]]:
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


def _relations(results: list[_Record], ids: set[str], file: File, line: int) -> Iterator[_Record]:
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
