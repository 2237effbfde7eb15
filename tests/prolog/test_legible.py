from hypothesis import given
from hypothesis import strategies as st

from prolog.reading import read_term
from prolog.terms import String, compound, format_term, legible


def test_only_invisible_characters_stay_escaped():
    assert legible(format_term("Café\x1b\\u00E9")) == r"'Café\u001B\\u00E9'"


@given(st.text())
def test_it_is_still_the_same_term(text):
    term = compound("f", text, String(text))
    assert read_term(legible(format_term(term))) == term
