"""In every format that has offsets, `text[start:end]` is the fill, in the string that was given."""

import json
import re
import tempfile
from pathlib import Path

import cassis
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span

import ilp
from case_frames.readers import read_documents

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

PIECES = st.sampled_from(
    ["\r\n", "\r", "\n", " ", "\t", "\xa0", "\u2028", "\ufeff", "😀", "👩‍👧", "<b>"]
)
TEXTS = st.lists(PIECES | st.characters(min_codepoint=32, max_codepoint=0xD7FF), max_size=6).map(
    "".join
)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def as_json(shape):
    def files(before, fill, after):
        text, start, end = before + fill + after, len(before), len(before + fill)
        return {
            "a.json": json.dumps(
                [shape(text, fill, start, end, units(before), units(before + fill))]
            )
        }

    return files


def brat(before, fill, after):
    parts = list(re.compile(r"\S+").finditer(before + fill, len(before)))
    offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
    return {"a.txt": before + fill + after, "a.ann": f"T1\tx {offsets}\t{' '.join(fill.split())}\n"}


def spacy_doc(before, fill, after):
    words = [before, fill, after]
    doc = Doc(spacy.vocab.Vocab(), words=words, spaces=[False] * 3)
    doc.spans["sc"] = [Span(doc, 1, 2, "x")]
    return doc


def xmi(before, fill, after):
    types = cassis.TypeSystem()
    cas = cassis.Cas(types, sofa_string=before + fill + after)
    cas.add(types.create_type("my.x")(begin=len(before), end=len(before + fill)))
    return {"a.xmi": cas.to_xmi(), "TypeSystem.xml": types.to_xml()}


def table(*parts):
    return {"a.csv": 'date,text\r\n1,"' + "".join(parts).replace('"', '""') + '"\r\n'}


def label_studio(text, fill, start, end, *_):
    value = {"start": start, "end": end, "text": fill, "labels": ["x"]}
    return {"data": {"text": text}, "annotations": [{"result": [{"value": value}]}]}


WRITERS = {
    "prodigy": as_json(
        lambda t, f, s, e, *_: {"text": t, "spans": [{"start": s, "end": e, "label": "x"}]}
    ),
    "doccano": as_json(
        lambda t, f, _s, _e, s, e: {"text": t, "label": [[s, e, "x"]], "Comments": []}
    ),
    "training pair": as_json(lambda t, f, s, e, *_: [t, {"entities": [[s, e, "x"]]}]),
    "templates": as_json(lambda t, f, s, *_: {"text": t, "templates": [{"x": [[f, s]]}]}),
    "label studio": as_json(label_studio),
    "label studio in UTF-16": as_json(lambda t, f, _s, _e, s, e: label_studio(t, f, s, e)),
    "to_json": lambda *parts: {"a.json": json.dumps(spacy_doc(*parts).to_json())},
    "docbin": lambda *parts: {"a.spacy": DocBin(docs=[spacy_doc(*parts)]).to_bytes()},
    "brat": brat,
    "xmi": xmi,
}


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=25)
@given(TEXTS, TEXTS, TEXTS)
def test_a_span_is_the_fill_in_the_very_text(format, before, inside, after):
    before, fill, after = f"A{before} ", f"Ada{inside}Park", f" {after}"
    with tempfile.TemporaryDirectory() as folder:
        for name, data in WRITERS[format](before, fill, after).items():
            Path(folder, name).write_bytes(data if isinstance(data, bytes) else data.encode())
        [document] = read_documents(folder)
    assert document.text == before + fill + after
    assert [(a.start, a.end) for a in document.annotations] == [(len(before), len(before + fill))]


def test_extracted_offsets_index_the_very_text(folder):
    text = "One 😀.\r\nTwo.\r\nIvy Corp bought Jam\r\nLabs."
    rule = 'Deal(buyer, target) :- Mention(name) -> buyer "bought" Mention(name) -> target;'
    root = folder({"a.jsonl": json.dumps({"text": text}), "deals.dial": rule})
    rows = ilp.extract(root / "deals.dial", root / "a.jsonl")
    assert [text[start:end] for start, end in rows[["start", "end"]].values] == list(rows["text"])
    assert rows["text"][0] == "Ivy Corp"


@pytest.mark.parametrize("format", [*WRITERS, "csv"])
@settings(max_examples=3, deadline=None)
@given(TEXTS, TEXTS)
def test_extracted_offsets_index_the_given_text_in_every_format(format, before, after):
    before, fill, after = f"It was the end{before} 😀.\r\n\r\n", "Ada", f" left the room {after}"
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as rules:
        for name, data in WRITERS.get(format, table)(before, fill, after).items():
            Path(folder, name).write_bytes(data if isinstance(data, bytes) else data.encode())
        Path(rules, "who.dial").write_text('Who(x) :- "Ada" -> x;')
        rows = ilp.extract(Path(rules, "who.dial"), folder, jobs=1)
    assert [fill, len(before), len(before + fill)] in rows[["text", "start", "end"]].values.tolist()
