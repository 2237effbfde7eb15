import warnings
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.documents import Annotation, Document
from case_frames.inline_tags import with_tags, without_tags
from prolog.errors import SortalError, SortalWarning

SLOTS = ["who", "where", "größe"]


def fillers(text):
    document = without_tags(Document("d", text), SLOTS)
    return [(a.slot, document.text[a.start : a.end]) for a in document.annotations]


def test_tags_may_cross_and_nest():
    assert fillers("<who>a <where>b</who> c</where>") == [("who", "a b"), ("where", "b c")]
    assert fillers("<who>a <who>b</who> c</who>") == [("who", "a b c"), ("who", "b")]


def test_tags_are_read_as_people_type_them():
    assert fillers("<WHO >\n Ada </ Who>") == [("who", "Ada")]


def test_an_empty_annotation_is_a_warning():
    with pytest.warns(SortalWarning, match="d:2: <who> encloses no text"):
        assert fillers("a\n<who> </who>") == []


@st.composite
def documents(draw):
    pieces = st.sampled_from(["a", "é", " ", "\n", "<", ">", "/", "<br>", "<a@b.c>", "&amp;"])
    text = "x" + "".join(draw(st.lists(pieces)))
    edges = st.sampled_from([i for i, letter in enumerate(text) if not letter.isspace()])
    kept = set()
    for i, j, slot in draw(st.lists(st.tuples(edges, edges, st.sampled_from(SLOTS)))):
        start, end = min(i, j), max(i, j) + 1
        rivals = [a for a in kept if a.slot == slot]
        if not any(a.start < start < a.end < end or start < a.start < end < a.end for a in rivals):
            kept.add(Annotation(start, end, slot))
    return Document("d", text, tuple(sorted(kept)))


@given(documents())
def test_a_printed_document_reads_back(document):
    assert without_tags(Document("d", with_tags(document)), SLOTS) == document


def test_what_tags_cannot_express_is_refused():
    crossing = Document("d", "a b c", (Annotation(0, 3, "who"), Annotation(2, 5, "who")))
    with pytest.raises(SortalError, match="cannot be written with inline tags"):
        with_tags(crossing)


@given(st.lists(st.sampled_from(["<who>", "</who>", "<where>", "</where>", "a", " ", "\n", "<"])))
def test_any_mess_of_tags_gives_trimmed_spans_or_a_message(pieces):
    with suppress(SortalError), warnings.catch_warnings(action="ignore"):
        assert all(text and text == text.strip() for _, text in fillers("".join(pieces)))
