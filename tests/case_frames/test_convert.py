import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from case_frames.convert import convert
from case_frames.corpus.registry import FORMATS
from case_frames.documents import (
    Annotation,
    Argument,
    Document,
    Element,
    Relation,
    Value,
    without_overlaps,
)
from case_frames.readers import read_documents
from prolog.errors import SortalError

WORDS = ["Ada", "naïve", "😀", "a&b", "<", '"', "=1", "#", "O", "3.5", "]]>", ",", "B-x", "'", "1"]
GAPS = [" ", " ", "", "\n", "\n\n", "\t", "  ", "\u2028", "\xa0"]
ADA, OSLO = Annotation(0, 3, "who"), Annotation(7, 11, "where")
AT = Relation("at", (Argument("who", (ADA,)), Argument("where", (OSLO,))))
SIMPLE = Document("a.txt", "Ada in Oslo", (ADA, OSLO), relations=(AT,))


@st.composite
def documents(draw):
    text, spans = draw(st.sampled_from(GAPS)), []
    for word in draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=10)):
        spans.append((len(text), len(text) + len(word)))
        text += word + draw(st.sampled_from(GAPS))
    ends = st.lists(st.sampled_from(spans), min_size=2, max_size=2).map(sorted)
    marks = draw(st.lists(st.tuples(ends, st.sampled_from(["who", "where"])), max_size=4))
    annotations = sorted({Annotation(a[0], b[1], slot) for (a, b), slot in marks})
    relations = []
    if annotations:
        groups = st.lists(st.sampled_from(annotations), min_size=1, max_size=3)
        for group in draw(st.lists(groups, max_size=2)):
            roles = ["head", "tail"] if len(group) == 2 else ["trigger", "agent", "agent"]
            arguments = (Argument(role, (a,)) for role, a in zip(roles, group, strict=False))
            relations.append(Relation(group[0].slot, tuple(arguments)))
    return Document("a", text, tuple(annotations), relations=tuple(relations))


def round_trip(document, format):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out" + FORMATS[format].suffixes[0] * FORMATS[format].many)
        losses = convert([document], format, out)
        [read] = read_documents(out)
    return replace(read, id=document.id), set(losses["kind"])


@pytest.mark.parametrize("format", ["jsonl", "brat", "xmi"])
@settings(max_examples=30)
@given(documents())
def test_standoff_formats_keep_spans_and_relations(format, document):
    assert round_trip(document, format) == (document, set())


@pytest.mark.parametrize("format", ["docbin", "inline", "html", "xml"])
@settings(max_examples=30)
@given(documents())
def test_other_formats_keep_the_text_and_the_spans_that_they_can_hold(format, document):
    kept = (
        document.annotations
        if format == "docbin"
        else without_overlaps(document.annotations, nesting=True)
    )
    document = Document(document.id, document.text, tuple(sorted(kept)))
    read, kinds = round_trip(document, format)
    assert (replace(read, elements=()), kinds) == (document, set())


@settings(max_examples=30)
@given(documents())
def test_columns_keep_all_but_spacing_and_overlaps(document):
    def fillers(text, annotations):
        return [(a.slot, "".join(text[a.start : a.end].split())) for a in annotations]

    read, kinds = round_trip(document, "conll")
    kept = without_overlaps(document.annotations)
    assert fillers(read.text, read.annotations) == fillers(document.text, kept)
    assert ("annotation" in kinds) == (len(kept) < len(document.annotations))
    assert kinds <= {"spacing", "annotation", "relation"}


@pytest.mark.filterwarnings("ignore::prolog.errors.SortalWarning")
@pytest.mark.parametrize("format", ["csv", "templates"])
@settings(max_examples=30)
@given(documents())
def test_templates_keep_the_text_and_every_value(format, document):
    def values(d):
        found = [(a.slot, d.text[a.start : a.end]) for a in d.annotations]
        return {(slot, *text.split()) for slot, text in [*found, *d.unaligned]}

    read, _ = round_trip(document, format)
    assert read.text == document.text
    assert values(read) >= values(document)
    assert len(read.relations) == len(document.relations)


@given(st.lists(st.sampled_from(["<p>", "<b>", "</b>", "<br>", "<td a=1>", "</p>", "x", "y "])))
def test_xml_keeps_the_structure_of_html(pieces):
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "a.html")
        page.write_text("".join([*pieces[:3], "<who>z", *pieces[3:9], "</who>", *pieces[9:]]))
        [document] = read_documents(page)
    assert round_trip(document, "xml") == (document, set())


def test_only_the_slots_asked_for_are_written(tmp_path):
    assert convert([SIMPLE], "jsonl", tmp_path / "a.jsonl", slots=["who"]).empty
    assert read_documents(tmp_path / "a.jsonl") == [Document("a.txt", SIMPLE.text, (ADA,))]


def test_json_lines_hold_everything():
    gapped = Annotation(0, 11, "Both", ((0, 3), (7, 11)), (("note", "odd"),))
    link = Relation("at", (Argument("x", (ADA, OSLO), ("Bo",)),), (("sure", "no"),))
    elements = (Element("p", 0, 11), Element("b", 0, 3, 0, (("id", "x"),)))
    unaligned = (Value("who", "Cy"),)
    document = Document("a", SIMPLE.text, (ADA, gapped, OSLO), None, elements, (link,), unaligned)
    assert round_trip(document, "jsonl") == (document, {"unaligned"})
    lost = {"relation", "structure", "unaligned", "gap", "attributes", "slot name"}
    assert round_trip(document, "inline")[1] == lost


@pytest.mark.parametrize("format", FORMATS)
def test_output_is_the_same_each_time_and_losses_are_reported(tmp_path, format):
    for name in "ab":
        losses = convert([SIMPLE], format, tmp_path / name / "out")
    a, b = (
        [p.read_bytes() for p in sorted((tmp_path / n).rglob("*")) if p.is_file()] for n in "ab"
    )
    assert a == b
    keeps_relations = format in ("brat", "jsonl", "xmi", "templates", "csv")
    assert ("relation" not in set(losses["kind"])) == keeps_relations


@pytest.mark.parametrize("format", ["inline", "brat", "xmi"])
def test_no_id_escapes_the_folder_or_takes_the_file_of_another(tmp_path, format):
    ids = ["../up", str(tmp_path / "root"), "a", "a.txt", "A", "a.txt/b", "a.ann/c", "..", "", "\0"]
    ids += [".hidden", "x" * 999, "c:\\d", "d/" * 3000, "README"]
    corpus = [replace(SIMPLE, id=id, relations=()) for id in ids]
    losses = convert(corpus, format, tmp_path / "in" / "out")
    assert [path.name for path in (*tmp_path.iterdir(), *(tmp_path / "in").iterdir())] == [
        "in",
        "out",
    ]
    assert len(read_documents(tmp_path / "in" / "out")) == len(ids)
    assert set(losses["kind"]) == {"id"}


@pytest.mark.parametrize(
    ("to", "out"),
    [
        ("jsonl", "in/a"),
        ("jsonl", "in/b"),
        ("brat", "in"),
        ("brat", "."),
        ("csv", "notes"),
        ("xml", "notes"),
    ],
)
def test_nothing_is_overwritten(tmp_path, to, out):
    (tmp_path / "in").mkdir()
    files = [tmp_path / "in" / "a", tmp_path / "notes"]
    for file in files:
        file.write_text("Mine.")
    with pytest.raises(SortalError, match=r"input|not a folder|exists already"):
        convert(tmp_path / "in", to, tmp_path / out)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["Mine."] * 2
