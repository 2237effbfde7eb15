import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp.patterns import (
    Matcher,
    apply,
    delete,
    insert,
    matches,
    parent_of,
    parse,
    parse_rules,
    print_tree,
    quote,
    replace,
)

TOKENS = """import "a.dial" ; $n = 3 ; W = one "two three" , 4 file( "w" ) ;
within @Line { r1 :{0.5,nop} A( X , Y ) :- ( "a" | B( x ) & ! noun ) *? -> X :{1} @Any {1,2}
skip( W , SkipFail , $n ) verify( ! Same( X , x ) | Length( X ) > 2 ) @% @!
{ if( x == "é\\"" ) { Y = x + "s" } else { Mark( M ) ; } } ; } B :- ."""
TOKENS = TOKENS.split(" ")
LAYOUT = st.sampled_from([" ", "\n", "\t", "\r\n", "  // a; {note}\n", ' /* :- "\n */ ', "\n\n"])
TEXT = """// Firms.
W = inc  ltd;   // Suffixes.
A(X) :-
    "the"?:{0.2}
    CapitalWords -> X (W | "plc") skip("!", Never, 0);
B :- "dog";
C :- A "!";
"""


def shape(node):
    return [(each.kind, " ".join(each.value.split()), len(each.children)) for each in node.walk()]


@given(st.lists(LAYOUT, min_size=len(TOKENS), max_size=len(TOKENS)))
def test_parse_then_print_is_the_identity(gaps):
    pairs = zip(gaps, TOKENS, strict=True)
    text = "".join((" " if token == 'three"' else gap) + token for gap, token in pairs)
    tree = parse(text)
    assert print_tree(tree) == text
    assert shape(tree) == shape(parse(" ".join(TOKENS)))
    assert all(node.value in node.text for node in tree.walk() if node.kind != "string")


@given(st.text().filter(lambda text: "\n" not in text))
def test_a_quoted_text_reads_back(text):
    assert parse(f"W = {quote(text)};").children[0].children[0].value == text


def locate(tree, text):
    return next(node for node in tree.walk() if node.text == text and node.kind != "sequence")


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [
        ("ltd", "inc  ltd;", "inc ;"),
        ('"the"?', '    "the"?:{0.2}\n', ""),
        ('(W | "plc")', ' (W | "plc")', ""),
        ('B :- "dog";', 'B :- "dog";\n', ""),
        ("Never", "Never, ", ""),
    ],
)
def test_deleting_leaves_the_other_bytes(target, old, new):
    tree = parse(TEXT)
    node = locate(tree, target)
    assert apply(TEXT, [delete(parent_of(tree, node), node)]) == TEXT.replace(old, new)


def test_replacing_and_inserting():
    tree = parse(TEXT)
    edits = [
        replace(locate(tree, '"the"?'), "det"),
        insert(locate(tree, 'W | "plc"'), 2, '"ag"'),
        insert(tree, 1, "V = co;"),
    ]
    expected = TEXT.replace('"the"?', "det").replace('"plc"', '"plc" | "ag"')
    assert apply(TEXT, edits) == expected.replace("A(X) :-", "V = co;\nA(X) :-")


@pytest.mark.parametrize(
    "edit",
    [
        lambda tree: replace(locate(tree, "0"), "2"),
        lambda tree: insert(tree.children[0], 2, "corp"),
        lambda tree: insert(tree, 2, 'A(X) :- "hello" -> X;'),
        lambda tree: delete(tree, tree.children[3]),
    ],
)
def test_a_trial_redoes_only_what_an_edit_affects(matcher_for, edit):
    before = matcher_for(TEXT, "Acme Corp! A dog, hello! Zenith Inc grew!")
    for name in before.rules.names:
        matches(before, name)
    change = [edit(before.rules.tree)]
    after = before.with_rules(before.rules.trial(change))
    afresh = Matcher(parse_rules(apply(TEXT, change)), before.facts)
    assert after.rules.names == afresh.rules.names
    for name in afresh.rules.names:
        assert [m[:5] for m in matches(after, name)] == [m[:5] for m in matches(afresh, name)]
    assert matches(before, "A") == []
    if "C" in after.rules.names:
        assert matches(after, "C")
        assert after.rules.rules["B"] == before.rules.rules["B"]
        assert after._stored["dial B chosen"] is before._stored["dial B chosen"]


def test_a_hierarchy_is_read_from_the_rules():
    rules = parse_rules('Agent :- Firm; Agent :- W; Firm :- "a" "b"; W = x;')
    assert rules.hierarchy() == [("Firm", "Agent"), ("W", "Agent")]
