from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.analysis import analyse
from case_frames.documents import Annotation, Document, Element
from case_frames.facts.tokens import Tokens
from case_frames.outline import outline
from case_frames.semantics.nesting import nested
from prolog.errors import SortalError

TEXT = "Time: 4-5pm\n\nAda King will talk. She is\nfrom Acme Inc."
extents = st.tuples(st.integers(0, 12), st.integers(1, 12), st.integers(0, 2)).map(
    lambda drawn: (drawn[0], drawn[0] + drawn[1], drawn[2])
)


def path(tree, token):
    node = next(n for n in tree.tokens if tree.nodes[n].name == token)
    return [tree.nodes[n].name for n in tree.ancestors(node)][::-1]


@given(st.lists(extents, max_size=12))
def test_pieces_nest_and_cover_their_spans(spans):
    pieces = nested(spans)
    for number, (start, end, _) in enumerate(spans):
        covered = [at for p in pieces if p.span == number for at in range(p.start, p.end)]
        assert covered == list(range(start, end))
    for a, b in combinations(pieces, 2):
        assert a.start <= b.start < b.end
        assert b.end <= a.end or a.end <= b.start
    for number, piece in enumerate(pieces):
        around = [n for n in range(number) if pieces[n].end > piece.start]
        assert piece.parent == max(around, default=None)


@given(st.lists(extents, max_size=12))
def test_weaker_spans_never_split_stronger_ones(spans):
    spans.sort(key=lambda span: -span[2])
    strong = [span for span in spans if span[2] == 2]
    alone = [(p.span, p.start, p.end) for p in nested(strong)]
    assert [(p.span, p.start, p.end) for p in nested(spans) if p.span < len(strong)] == alone


def test_too_much_splitting_is_refused():
    inner = [(n, 400 - n, 1) for n in range(100)]
    with pytest.raises(SortalError, match="pieces"):
        nested(inner + [(200 + n, 500 + n, 0) for n in range(100)])


def test_each_token_lies_under_its_layout_sentence_and_phrase():
    [analysis] = analyse([Document("d", TEXT)])
    tree = outline(analysis)
    assert [tree.nodes[n].start for n in tree.tokens] == Tokens([analysis]).start.tolist()
    assert path(tree, "pm")[:3] == ["document", "paragraph", "time"]
    assert path(tree, "King") == ["document", "paragraph", "line", "sentence", "name"]


def test_a_sentence_is_split_at_an_element_and_slots_leave_no_trace():
    bold = Element("b", TEXT.index("talk"), TEXT.index(" is"))
    [plain] = analyse([Document("d", TEXT, elements=(bold,))])
    tree = outline(plain)
    assert path(tree, "talk")[-2:] == ["b", "sentence"]
    tagged = replace(
        plain.document,
        annotations=(Annotation(13, 16, "speaker"),),
        elements=(Element("Speaker", 13, 16), bold),
    )
    assert outline(replace(plain, document=tagged), ["speaker"]) == tree


def test_an_empty_document_is_a_root_alone():
    assert len(outline(analyse([Document("d", " ")])[0]).nodes) == 1
