from hypothesis import given
from hypothesis import strategies as st

from case_frames.documents import Annotation, Document
from ilp.extraction.rows import Extraction
from ilp.workbench.documents.jobs import Mark, marks_of
from ilp.workbench.documents.text_view import pieces, unwrapped

SPANS = st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), max_size=6)


@given(st.text("ab \r\n😀", min_size=20, max_size=20), SPANS, st.integers(0, 8), st.integers(9, 20))
def test_pieces_are_the_text_and_each_mark_covers_its_own(text, spans, start, end):
    marks = [Mark(*span, "slot", "tag") for span in spans]
    cut = list(pieces(text, marks, start, end))
    assert "".join(piece.text for piece in cut) == text[start:end]
    for number, mark in enumerate(marks):
        own = [piece for piece in cut if number in piece.inside]
        assert "".join(p.text for p in own) == text[max(start, mark.start) : min(end, mark.end)]
        assert [piece for piece in cut if number in piece.ending] == own[-1:]


def test_fills_are_judged_by_their_words_and_only_in_tagged_slots():
    text = "Acme and Acme buy Bolt Ltd today"
    document = Document("a", text, (Annotation(0, 4, "buyer"), Annotation(18, 26, "target")))
    fills = [("buyer", 9, 13), ("target", 18, 22), ("day", 27, 32)]
    rows = [Extraction("a", "t", 1, slot, text[a:b], a, b, 1.0, "r") for slot, a, b in fills]
    marks = marks_of(document, rows, ["buyer", "target"])
    assert [(text[m.start : m.end], m.kind) for m in marks] == [
        ("Acme", "tag"),
        ("Acme", "right"),
        ("Bolt", "wrong"),
        ("Bolt Ltd", "missed"),
        ("today", "fill"),
    ]


def test_a_slot_with_one_fill_misses_nothing_once_that_is_right():
    document = Document("a", "ACME Acme", (Annotation(0, 4, "buyer"), Annotation(5, 9, "buyer")))
    rows = [Extraction("a", "t", 1, "buyer", "ACME", 0, 4, 1.0, "r")]
    assert [m.kind for m in marks_of(document, rows, ["buyer"])] == ["right", "missed"]
    assert [m.kind for m in marks_of(document, rows, ["buyer"], ["buyer"])] == ["right", "tag"]


def test_only_the_full_lines_of_wrapped_prose_are_joined():
    full = "word " * 11 + "end"
    kept = f"Title\n{full}\nDate: today\n{full}\n  Indented\n{full}\n- item\n{full}\n\n"
    assert unwrapped(f"{kept}{full}\nand more.\nLast") == f"{kept}{full} and more.\nLast"
    assert unwrapped("short\nlines") == "short\nlines"
