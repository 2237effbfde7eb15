"""Values and metadata in every source of a query, in DIAL and in conversion."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import ilp
from case_frames.readers import read_corpus, read_documents
from prolog import SortalError

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

TABLE = """\
id,Date,author,text
1,2020-01-02,Ann,Norvik Ltd paid $3 million yesterday.
2,2020-02-03,Bob,Orla Corp paid twelve million euros. It paid $300 too.
"""
METADATA = (("date", "2020-01-02"), ("author", "Ann"))
BIG = "Big(m) :- (Mention(value) & Sort(money)) -> m verify(m > 4000);"
BARE = 'Price(p) :- "$" (@Number "million") -> p;'  # Its fill is no mention.
DATES = "mention(D, _M), calendar_date(_M, Y, M, Day), metadata(D, author, A)"
PRICES = "extraction(_D, _, _, _, _, _A, _B, _, _), value_span(_D, _A, _B, _S), quantity(_S, N, _)"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"t.csv": TABLE, "big.dial": BIG, "bare.dial": BARE}.items():
        Path(name).write_text(text)


def answers(*sources, goal):
    return ilp.query(*sources, goal=goal).values.tolist()


def test_documents_stores_and_files_of_facts_agree():
    ilp.frames_to("t.csv", "t.db")
    ilp.frames_to("t.csv", "t.pl")
    ilp.frames_to("t.db", "stored.pl", only="values,mentions")
    Path("my.sorts").write_text("mill < organization.")  # With it, the store is analysed again.
    every = (
        ["t.csv"],
        [pd.read_csv("t.csv")],
        ["t.db"],
        ["t.pl"],
        ["stored.pl"],
        ["t.db", "my.sorts"],
    )
    for sources in every:
        assert answers(*sources, goal=DATES) == [["1", 2020, 1, 1, "Ann"]]


def test_a_new_analysis_does_not_hide_that_an_old_store_has_no_metadata():
    shutil.copy(Path(__file__).parents[1] / "fixtures/released/facts.db", "old.db")
    Path("my.sorts").write_text("mill < organization.")
    with pytest.raises(SortalError, match="needs metadata/3"):
        ilp.query("old.db", "my.sorts", goal="metadata(D, K, V)")


def test_a_changed_value_updates_the_store():
    ilp.frames_to("t.csv", "t.db")
    Path("t.csv").write_text(TABLE.replace("2020-01-02,Ann", "2021-06-01,Cy"))
    written = ilp.frames_to("t.csv", "t.db")
    assert (written.documents, written.unchanged) == (1, 1)
    assert answers("t.db", goal=DATES) == [["1", 2021, 5, 31, "Cy"]]


def test_dial_compares_values_in_python_and_in_plain_prolog():
    assert list(ilp.extract("big.dial", "t.csv")["text"]) == ["$3 million", "twelve million euros"]
    ilp.frames_to("t.csv", "all.pl", model="big.dial")
    goal = "forall((fill(D, _, A, B, _), value_span(D, A, B, S), quantity(S, N, _)), writeln(N))"
    shown = subprocess.check_output(["swipl", "-g", goal, "-t", "halt", "all.pl"], text=True)
    assert shown.split() == ["3000000", "12000000"]


def test_a_fill_that_is_no_mention_has_its_value_once_in_every_source():
    for out in "rows.db", "rows.csv", "both.db", "model.db":
        ilp.extract_to("bare.dial", "t.csv", out)
    ilp.frames_to("t.csv", "both.db")
    ilp.frames_to("t.csv", "model.db", model="bare.dial")
    for sources in ["bare.dial", "t.csv"], ["rows.db"], ["rows.csv"], ["both.db"], ["model.db"]:
        assert (
            answers(*sources, goal=f"findall(N, ({PRICES}), _L), _L = [Only]")[0][-1] == 3_000_000
        )


def test_a_written_model_tests_the_values_of_candidates():
    rows = [(f"Acme paid ${n} million for it.", f"${n} million") for n in (2, 4, 6, 8)]
    ilp.learn(pd.DataFrame(rows, columns=["text", "price"])).save("m.pl")
    goal = "candidate(_, price, _S), quantity(_S, N, usd)"
    assert answers("m.pl", "Acme paid $7 million for it.", goal=goal) == [[7_000_000]]


def test_your_own_predicate_wins():
    Path("own.pl").write_text("quantity(a, 1, b).\nmetadata(a, b, c).\n")
    assert answers("t.csv", "own.pl", goal="quantity(X, _, _), metadata(Y, _, _)") == [["a", "a"]]


def test_a_column_is_a_slot_if_a_value_is_in_its_text_or_it_is_asked_for():
    Path("c.csv").write_text("date,buyer,author,text\n2020-01-02,Acme,Ann,Acme won\n")
    [document], slots = read_corpus("c.csv")
    assert (slots, document.metadata, document.unaligned) == (("buyer",), METADATA, ())
    assert [[a.role for a in r.arguments] for r in document.relations] == [["buyer"]]
    with pytest.warns(match="this author is left unaligned"):
        [document] = read_documents("c.csv", slots=["buyer", "author"])
    assert document.metadata == METADATA[:1]


def test_metadata_changes_nothing_that_is_learned_and_answers_are_no_metadata():
    rows = [(f"{name} paid on Monday.", name) for name in ("Acme", "Bolt", "Cato", "Dray")]
    table = pd.DataFrame(rows, columns=["text", "buyer"])
    dated = table.assign(date="2020-01-02", kind=["x", "y", "x", "y"])
    model = ilp.learn(dated)
    assert model.text == ilp.learn(table).text
    assert answers(model, dated, goal="metadata(_, Key, _)") == [["date"], ["kind"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "Hi", "Date": "2020-01-02", "meta": {"author": "Ann"}, "x": null}'),
        ("a.eml", "Date: 2020-01-02\nAuthor: =?utf-8?q?Ann?=\nMIME-Version: 1.0\n\nHi"),
        ("a.html", "<meta name=date content=2020-01-02><meta property=author content=Ann><p>Hi"),
        ("a.xml", '<doc xmlns="urn:x" date="2020-01-02" author="Ann">Hi</doc>'),
    ],
)
def test_each_format_gives_its_metadata(name, content):
    Path(name).write_text(content)
    assert read_documents(name)[0].metadata == METADATA


@pytest.mark.parametrize(
    ("to", "out"),
    [
        ("jsonl", "o.jsonl"),
        ("templates", "o.json"),
        ("csv", "o.csv"),
        ("docbin", "o.spacy"),
        ("html", "o"),
    ],
)
def test_conversion_keeps_metadata_where_the_format_can_hold_it(to, out):
    meta = {"date": "2020-01-02", "tags": ["=a", 'b"<'], "page": 3, "body": "x"}
    Path("a.jsonl").write_text(json.dumps({"id": "a", "text": "Hi", "meta": meta}))
    assert "metadata" not in set(ilp.convert("a.jsonl", to, out)["kind"])
    [document] = read_documents(out)
    assert set(document.metadata) == set(read_documents("a.jsonl")[0].metadata)
    assert len(document.metadata) == 5


def test_conversion_reports_the_metadata_that_is_lost():
    lost = ilp.convert("t.csv", "brat", "out").values.tolist()
    assert lost[0] == ["1", "metadata", "date, author are lost"]
