import pytest
from hypothesis import given
from hypothesis import strategies as st

from prolog.errors import SortalError
from sorts import load_sorts, parse_sorts, wordnet
from sorts.language import GRAMMAR, KEYWORDS, format_statement, read_statements
from sorts.statements import (
    Disjoint,
    Equivalent,
    Identifier,
    Import,
    Labels,
    Members,
    Signature,
    Subsorts,
)

names = (st.sampled_from(KEYWORDS) | st.text() | st.text("ab.nv01-_e%\"'\\ \n“”")).filter(str.strip)
constants = names | st.integers() | st.floats(allow_nan=False, allow_infinity=False)


def some(items, fewest=1):
    return st.lists(items, min_size=fewest, max_size=3).map(tuple)


pairs = st.builds(Subsorts, some(names), some(names) | st.just(())) | st.builds(
    Members, some(constants), some(names)
)
statements = st.one_of(
    pairs,
    st.builds(Equivalent, some(names, 2)),
    st.builds(Disjoint, some(names, 2)),
    st.builds(Signature, names, some(names), st.none() | names),
    st.builds(Labels, names, some(names)),
    st.builds(Identifier, names, names),
    st.builds(Import, names),
)


def format_statements(written):
    return "".join(f"{format_statement(each)}\n" for each in written)


def problems(text, base=None):
    with pytest.raises(SortalError) as caught:
        parse_sorts(text, "my.sorts", base)
    return str(caught.value).splitlines()


def test_the_grammar_has_no_conflicts():
    assert GRAMMAR.conflicts() == []


@given(st.lists(statements, max_size=4))
def test_printed_statements_read_back(written):
    text = format_statements(written)
    assert read_statements(text) == (written, [])
    assert format_statements(read_statements(text)[0]) == text


LINES = [
    *("a < b.", 'a, "B c" : b, c.', 'label a : "x, y", z.', 'iri "A" : "x:y".', "label, iri."),
    *(
        "a <",
        "a,",
        "b",
        "% a.",
        "",
        'a : " ".',
        "a. % b",
        '"a.',
        "label",
        "a.n.01",
        "iri a : b, c.",
    ),
]


@given(st.lists(st.sampled_from(LINES)))
def test_plain_lines_are_read_as_the_grammar_reads_them(lines):
    def read(text):
        statements, errors = read_statements(text)
        return [(each, each.line) for each in statements], list(map(str, errors))

    assert read("\n".join(lines)) == read("\n".join(f" {line}" for line in lines))


def test_every_wordnet_name_can_be_written():
    odd = tuple(sort for sort in wordnet() if not sort.replace("_", "").isalpha())
    written = [Subsorts(odd)]
    assert read_statements(format_statements(written)) == (written, [])


@given(st.lists(st.sampled_from([*'abc<<:,.."%\n 1=()', "a.n.01", "A", *KEYWORDS])).map(" ".join))
def test_any_text_is_read_or_refused_with_a_line(text):
    try:
        parse_sorts(text)
    except SortalError as error:
        assert error.line >= 1


def test_members_are_atoms_phrases_and_numbers():
    text = """s. acme, IBM, 3m, "50% off.", 'O\\'Hare', “A B”, 7, -2.5, 02139 : s."""
    expected = ["acme", "IBM", "3m", "50% off.", "O'Hare", "A B", 7, -2.5, "02139"]
    assert list(parse_sorts(text).members) == expected


def test_a_full_stop_needs_no_space_after_it():
    assert parse_sorts("a<get.v.01.b<a.").edges() == [("a", "get.v.01"), ("b", "a")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_is_saved(tmp_path, encoding, newline):
    path = tmp_path / "my.sorts"
    path.write_text('% Cafés\ncafé < shop.\n\n"Chez Zoë" : café.', encoding, newline=newline)
    assert load_sorts(path).declared("CHEZ  ZOË") == ("café",)


def test_all_problems_come_at_once_with_their_lines():
    found = problems('a < b.\nb < c.\nc < a.\nx : colour.\nPerson < b.\n"open : b.\n3 < b.\nd < d.')
    expected = {
        3: "cycle: c < a < b < c",
        4: "colour is not declared",
        5: "Write person",
        6: "not closed",
        7: "number 3 cannot be a sort",
        8: "cycle: d < d",
    }
    for message, (line, words) in zip(found, expected.items(), strict=True):
        assert message.startswith(f"my.sorts:{line}: ") and words in message


def test_a_missing_full_stop_is_named():
    assert "my.sorts:2: expected ',' or '.', but found 'c'" in problems("a < b\nc < d.")[0]


def test_a_sort_may_be_declared_after_its_members():
    assert parse_sorts("red : colour. colour.").members == {"red": ("colour",)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("acme : organisaton.", "Did you mean organization?"),
        ("buyout < get.v.99.", "WordNet has no sort get.v.99"),
        ("entity < person.", "cycle: entity < person < "),
        ("person < person.n.01.", "cycle: person < person"),
    ],
)
def test_problems_with_wordnet(text, words):
    [message] = problems(f"\n{text}", wordnet())
    assert message.startswith("my.sorts:2: ") and words in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("".join(f"s{n + 1} < s{n}.\n" for n in range(2000)), "more than 100 levels"),
        (" < ".join([",".join("a" * 1001)] * 2) + ".", "the limit is 1,000,000"),
        ("s. " + "9" * 5000 + " : s.", "longer than 1000"),
        ("s. 1e999 : s.", "too large"),
        ('s. " " : s.', "empty"),
    ],
    ids=["deep", "wide", "long", "large", "blank"],
)
def test_limits(text, words):
    [message] = problems(text)
    assert words in message
