import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ilp.learners.fex.schema import SYNTAX, read_schema
from prolog.errors import SortalError
from sorts import wordnet

CLEAN = """[buyer]
denotation = "buyer"
syntax = "full name"
roles = ["subject"]
sorts = ["organization"]
terms = ["buy", "sell: goal"]
"""
WORDS = st.lists(
    st.from_regex(r"[a-zé']{1,8}( [a-z]{1,5})?", fullmatch=True), min_size=1, unique=True
)
REUSING = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "s.toml").write_bytes(text.encode(encoding))
        return read_schema(tmp_path / "s.toml", wordnet())

    return read


def test_a_term_has_the_slots_roles_or_its_own(read):
    assert read(CLEAN)[0].terms == (("buy", ("n1",)), ("sell", ("n5",)))


def test_a_file_as_people_type_it(read):
    typed = CLEAN.replace("sorts", "Sorts").replace("organization", "Organization")
    typed = typed.replace("full name", "Full  Name").replace(" = ", "\xa0= ").replace("\n", "\r\n")
    assert read(typed, "utf-16") == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("terms", "trems", "s.toml:6: .*Did you mean terms"),
        ("organization", "organizaton", "s.toml:5: .*Did you mean organization"),
        ("goal", "gaol", "s.toml:6: .*Did you mean goal"),
        ("full name", "adverb", "s.toml:3: .*Use one of name"),
        ('"buyer"', "buyer", "s.toml:2: this is not TOML"),
        ('"buyer"', "[]", "s.toml:1: buyer has no denotation"),
        ('["subject"]', "1", "s.toml:4: roles must be"),
        ('"buy"', '"buy, get"', "several entries in one"),
        ('"buy"', '": goal"', "s.toml:6: terms must be"),
        ('"buy"', '"buy", ' * 100 + '"get"', "more than 100 entries"),
        ("[buyer]", "version = 2\n[buyer]", "s.toml:1: this schema has version 2"),
        ("[buyer]\n", "", "is not a slot"),
        (CLEAN, "", "describes no slot"),
        (CLEAN, CLEAN + CLEAN.replace("[buyer]", "[Buyer]"), "described twice"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, message):
    with pytest.raises(SortalError, match=message):
        read(CLEAN.replace(old, new))


@REUSING
@given(WORDS, WORDS, st.sampled_from(SYNTAX))
def test_what_is_written_is_read(read, denotation, terms, syntax):
    entries = {"denotation": denotation, "terms": terms, "syntax": syntax}
    (found,) = read("[s]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in entries.items()))
    assert list(found.denotation) == denotation
    assert ([term for term, _ in found.terms], found.syntax) == (terms, (syntax,))


@REUSING
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text('[]"=.:{}, \nab1', max_size=6))
def test_a_damaged_file_is_read_or_refused(read, place, lost, added):
    try:
        assert read(CLEAN[:place] + added + CLEAN[place + lost :])
    except SortalError as error:
        assert error.file.name == "s.toml"
