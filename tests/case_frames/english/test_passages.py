import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.english.passages import MAX_PASSAGE, passages

FULL = "The committee met on a wet afternoon and heard a report by Professor"


def cut(text):
    return [" ".join(text[start:end].split()) for start, end, _ in passages(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one\n \ntwo", ["one", "two"]),
        (f"{FULL}\nAda Byron.", [f"{FULL} Ada Byron."]),
        (f"{FULL} Li.\n    It ended.", [f"{FULL} Li.", "It ended."]),
        ("She flew from\nParis.", ["She flew from Paris."]),
        ("Acme said it has agreed to take\nBolt.", ["Acme said it has agreed to take Bolt."]),
        ("IBM\nsaid so.", ["IBM said so."]),
        (f"{FULL.upper()}\nIt ended.", [FULL.upper(), "It ended."]),
        ("Ada Byron\nLondon University", ["Ada Byron", "London University"]),
        ("Who: Ada\nStart time:  noon", ["Who:", "Ada", "Start time:", "noon"]),
        ("He said: go home.", ["He said: go home."]),
        ("Bring:\n- a pen\n- some ink", ["Bring:", "- a pen", "- some ink"]),
        ("News\n=====\nall is well", ["News", "=====", "all is well"]),
        ("OSLO, March 3 - Acme said so.", ["OSLO, March 3 -", "Acme said so."]),
        ("NEW YORK (AP) — Acme said so.", ["NEW YORK (AP) —", "Acme said so."]),
        ("Oslo, March 3 - Acme said so.", ["Oslo, March 3 -", "Acme said so."]),
        ("IBM - a large firm - said so.", ["IBM - a large firm - said so."]),
    ],
)
def test_layout_ends_sentences(text, expected):
    assert cut(text) == expected


def test_a_long_paragraph_is_cut_between_sentences():
    found = cut("The dog barked at Dr. Li. It then slept. " * 400)
    assert len(found) > 1
    assert all(len(text) <= MAX_PASSAGE and text.endswith("slept.") for text in found)


@given(st.lists(st.sampled_from(["A", "OSLO", "b", " ", "\n", ":", " - ", ".", "---", "x" * 2000])))
def test_passages_hold_all_of_the_text_once(pieces):
    text = "".join(pieces)
    assert "".join("".join(cut(text)).split()) == "".join(text.split())
    assert all(end - start <= MAX_PASSAGE for start, end, _ in passages(text))
