"""Each construct. The `find` fixture also holds each rule base to SWI-Prolog's answers."""

import pytest

from case_frames.documents import Document, Element
from ilp.patterns import action, condition, matches
from ilp.patterns.run.results import rewritten, run_actions
from prolog.errors import SortalError

NEWS = "Acme Corp bought 40 shares of New York Life in March.\nIBM sold them, said Mr Lee."
LETTERS = "a b b c a b c c a"
TAGGED = '<table><tr><td class="x price">12 <b>euros</b></td><td>New <i>York</i></td></tr></table>'
PAGE = Document(
    "page",
    "12 euros New York",
    elements=(
        Element("table", 0, 17),
        Element("tr", 0, 17, 0),
        Element("td", 0, 8, 1, (("class", "x price"),)),
        Element("b", 3, 8, 2),
        Element("td", 9, 17, 1),
        Element("i", 13, 17, 4),
    ),
)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ('R :- "acme CORP";', ["Acme Corp"]),
        ('R :- Exact("ibm") | Exact("Lee");', ["Lee"]),
        ('R :- W; W = "new york", march 40;', ["40", "New York", "March"]),
        ("R :- @AllCaps | @Number;", ["40", "IBM"]),
        ("R :- @LineStart @Word | @Lower @Punctuation;", ["Acme", "IBM", "them,"]),
        ('R :- Match(@Capital & W); W = "new york" shares;', ["New York"]),
        ('R :- CapitalWords "in" & !W & !@AllCaps; W = "new york life in";', ["York Life in"]),
        ("R :- num noun;", ["40 shares"]),
        (
            'R :- Lemma(buy) | Tag(prp) | Shape("dd") | Regex("M[a-z]");',
            ["bought", "40", "them", "Mr"],
        ),
        ('R :- Entity(date) | Dependency(dobj) "of";', ["shares of", "March"]),
        ('R(X) :- CapitalWords -> X "Corp";', ["Acme"]),
        ('R(X) :- Org(X) "bought"; Org :- Firm; Firm :- CapitalWords;', ["Acme Corp"]),
        ('R(X) :- "bought" skip(@Capital, SkipFail, 3) -> X;', ["40 shares of"]),
        ('R :- "bought" skip(@Capital, SkipFail, 2);', []),
        ('R :- "March" skip("sold", SkipFail, 9);', []),
        ('R :- "March" skip("sold", SkipFail, 9); SkipFail :- "never";', ["March.\nIBM"]),
        ('$n = 3; $w = "of"; R :- "bought" skip($w, Never, $n) $w;', ["bought 40 shares of"]),
        ('R :- Behind("of") @Any | @Any Ahead("sold");', ["New", "IBM"]),
        ("R :- NotBehind(@Capital) @Capital NotAhead(@Capital);", ["March", "IBM"]),
        ('R(X) :- NP -> X "sold" verify(IsA(X, organization));', ["IBM"]),
        ('R :- Sort(organization) "sold";', ["IBM sold"]),
        ('R :- Concept("purchase") @Number;', ["bought 40"]),
        ('R :- Role(subject, "buy") & Mention(name);', ["Acme Corp"]),
        ('R :- Role(n1, Sort("get.v.01"));', ["Acme Corp"]),
        (
            'R(X, V) :- NP -> X verb -> V verify(HasRole(V, n1, X) & V != "sold");',
            [("Acme Corp", "bought")],
        ),
        ("R(X) :- CapitalWords -> X verify(Length(X) >= 3);", ["New York Life"]),
        ("R(X) :- @Number -> X verify(X > 39.5 & !(X = 41) & (X < 2 | X <= 40));", ["40"]),
        ('R(X) :- "bought" -> v @Any* @Capital -> X verify(Distance(v, X) == 4);', ["York"]),
        (
            'R(X) :- CapitalWords -> X verify(StartInPredicate(X, "new")'
            ' & EndNotInPredicate(X, "life"));',
            ["New York"],
        ),
        ('R(X) :- @Line -> X verify(Contains(X, "sold"));', ["IBM sold them, said Mr Lee."]),
        ('R(X) :- @Capital -> X verify(Inside(X, W)); W = "new york";', ["New", "York"]),
        ('R(X) :- @Word -> X verify(Matches(X, "s.*d"));', ["sold", "said"]),
        ('R(X) :- "Acme" -> a @Any "bought" -> b { X = a + b };', ["Acme bought"]),
        ('R(X) :- "Mr" @Any -> n { X = Upper(n) + ", " + Lower("MR") };', ["LEE, mr"]),
        ("R(X) :- @Number -> n { X = Number(n) };", ["40"]),
        (
            'R(X, Kind) :- W -> X { if (X == "bought") { Kind = "in" } else if (Length(X) > 1) '
            '{ Kind = "long" } else { Kind = "out" } }; W = bought sold "Mr Lee";',
            [("bought", "in"), ("sold", "out"), ("Mr Lee", "long")],
        ),
        (
            'template R(a, b); R(b) :- "sold" -> b; R(b, a) :- "Mr" -> b "Lee" -> a;',
            ["sold", ("Lee", "Mr")],
        ),
        ('R(A, B) :- ("Mr" -> A)? ("Lee" | "IBM") -> B;', ["IBM", ("Mr", "Lee")]),
        ('R(N) :- AnyOrder("shares", "bought", @Number -> N);', ["40"]),
        (
            ':- CapitalWords -> x "bought" { Mark(Buyer, x) }; R :- Buyer verb;',
            ["Acme Corp bought"],
        ),
        (
            ":- @Capital { Score(R, 1) }; :- @Any -> x verb { Score(R, 1.5, x) };"
            ':- "corp" { Score(R, -1) }; threshold R 2;',
            ["IBM"],
        ),
        ('within @Line & "IBM" @Any* { R :- @Capital; }', ["IBM", "Mr", "Lee"]),
        (
            'when "sold" { R :- "Acme"; } when "lent" { R :- "IBM"; }'
            ' unless "lent" { R :- "Lee"; }',
            ["Acme", "Lee"],
        ),
        ('$n = 1; when verify($n > 2) { R :- "Acme"; }', []),
        (
            'hiding "corp" | @Number { R :- "Acme bought" W; W = shares; }',
            ["Acme Corp bought 40 shares"],
        ),
        ('stub S(x); R :- S(x) | "Lee";', ["Lee"]),
    ],
)
def test_constructs_on_news(find, rules, expected):
    assert find(rules, NEWS) == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ('R :- "a" @Any* "c";', ["a b b c a b c c"]),
        ('R :- "a" @Any*? "c";', ["a b b c", "a b c"]),
        ('R(X, Y) :- "b"+ -> X "b"* -> Y "c";', ["b b", "b"]),
        ('R(X, Y) :- "b"+? -> X "b"* -> Y "c"+;', [("b", "b"), "b"]),
        ('R :- Short; Short :- "a" @Any+? "c";', ["a b b c", "a b c"]),
        ('R :- ("b" | "c"){2,3};', ["b b c", "b c c"]),
        ('R :- (!"a"){3,} "a";', ["b b c a", "b c c a"]),
        ('R :- !@% | "c c";', ["c c"]),
        ('R :- ("z" -> x)? "c c" verify(!x & !Inside(x, @Line) & Length(x) = 0);', ["c c"]),
        ('R :- "b" R | "c";', ["b b c", "b c", "c"]),
        ('R :- "a" R "c" | "b" R R | "b";', ["b", "b", "a b c"]),
        ("R :- @Any -> x @Any -> y verify(Same(x, y));", ["b b", "c c"]),
        (':- "a" @Any -> x { Set($v, x) }; R :- @Any -> x "c" verify(x == $v);', ["b c", "b c"]),
        ('R :- "b"+; overlap R shortest;', ["b", "b", "b"]),
        ('R :- "b"+; overlap all;', ["b", "b b", "b", "b"]),
        ('R :- "b c"; R :- "a b"+ "b"?; overlap R priority;', ["a b", "b c", "b c"]),
        (
            'R :- "a"; R :- "c"+ { Confidence(0.5) }; R :- "b" { Confidence(0.1) }; overlap R one;',
            ["a"],
        ),
    ],
)
def test_choice_among_matches(find, rules, expected):
    assert find(rules, LETTERS) == expected


def test_nothing_reaches_from_one_document_into_the_next(find):
    rules = 'R :- "a" @Any* "b" | "a" skip("b", Never, 9) "b" | Behind("a") "b";'
    assert find(rules, "x a", "", "b x") == []


@pytest.mark.parametrize("document", [TAGGED, PAGE], ids=["tags as text", "elements"])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ('R :- Element("table/*/td/b");', ["euros"]),
        ('within Element(td, class, "price") { R :- @Number; }', ["12"]),
        ("R(X) :- Open(i) @Any -> X Close(i) @HtmlTag;", ["York"]),
        ("R(X) :- Element(td, class) -> c { X = Attribute(c, class) };", ["x price"]),
        ('R :- "12" skip("York", SkipFail, 40);', []),
        ('hiding @HtmlTag { R(X) :- "12" skip("York", SkipFail, 40) @Any -> X; }', ["York"]),
        ('hiding @HtmlTag { R(X) :- @Number @Lower+ -> X W; W = "new york"; }', ["euros"]),
    ],
)
def test_markup(find, document, rules, expected):
    assert find(rules, document) == expected


def test_text_can_be_replaced_and_deleted(matcher_for):
    rules = """
    :- "Mr" CapitalWords -> name { Replace(name, "[" + Lower(name) + "]") };
    :- "," "said" { Delete() };
    :- "said" -> x { Replace(x, "overlapped") };
    """
    assert rewritten(matcher_for(rules, NEWS)) == [NEWS.replace(", said Mr Lee", " Mr [lee]")]


def test_imports(find, tmp_path):
    (tmp_path / "lib").mkdir()
    files = {
        "lib/firms.dial": 'import "../main.dial"; Firms = file("firms.txt");',
        "lib/firms.txt": "// Firms\n\n ACME corp \nIBM\n",
        "own.pl": "short(T) :- atom_length(T, N), N < 4.\n"
        "initial(T, I) :- sub_atom(T, 0, 1, _, I).\n"
        "amount(Doc, X) :- token(Doc, X), pos(X, num).\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-16")
    rules = """import "lib/firms.dial" "own.pl";
    R(X) :- Firms -> f verify(!short(f)) { X = initial(f) };
    R(X) :- Prolog(amount) -> X;"""
    (tmp_path / "main.dial").write_text(rules)
    assert find(rules, NEWS, file=str(tmp_path / "main.dial")) == ["A", "40"]


def test_python_conditions_and_actions(find, matcher_for):
    heard = []

    @condition
    def is_even(text):
        return int(text) % 2 == 0

    @action
    def halved(text):
        return int(text) // 2

    @action
    def tell(text):
        heard.append(text)

    rules = """require is_even halved tell;
    R(X) :- @Number -> n verify(is_even(n)) { X = halved(n); tell(n) };"""
    assert find(rules, "3 40 7 8") == ["20", "4"]
    run_actions(matcher_for(rules, "3 40 7 8"))
    assert heard == ["40", "8"]
    with pytest.raises(SortalError, match=r"1:\d+: is_even\('a',\) raised ValueError"):
        matches(matcher_for("require is_even; R :- @Any -> x verify(is_even(x));", "a"), "R")
    with pytest.raises(SortalError, match="no Python function absent is registered"):
        matcher_for("require absent;", "a")


def test_the_work_grows_with_the_length_and_no_faster(matcher_for, monkeypatch):
    rules = 'R :- (@Word+ ","?)+ "sold" skip("Lee", Never, 50) @Any*? "Corp";'
    work = []
    for times in 12, 120:
        matcher, rows = matcher_for(rules, f"{NEWS}\n\n" * times), []
        monkeypatch.setattr(matcher, "_spend", rows.append)
        monkeypatch.setattr(matcher.built_ins, "spend", rows.append)
        assert matches(matcher, "R")
        work.append(sum(rows) / times)
    assert work[1] < 2 * work[0]


def test_a_rule_that_passes_its_budget_is_named(matcher_for):
    matcher = matcher_for('Fine :- "a"+;\nwild: R :- ((@Any*)* "a"*)* "a";', "a " * 600)
    assert len(matches(matcher, "Fine")) == 3
    with pytest.raises(SortalError, match=r"<rules>:2:\d+: the rule wild passed its budget"):
        matches(matcher, "R")
