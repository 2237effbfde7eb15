"""Texts as they are given: in Python, in tables, and in a folder of anything."""

import csv
import json
import warnings

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ilp
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import Collection, read_corpus, read_documents
from prolog.errors import SkippedDocument, SortalError, SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

DEALS = 'Deal(buyer, target) :- Mention(name) -> buyer "bought" Mention(name) -> target;'
ACME, ELM = "Acme Corp bought Bolt Labs today.", "Elm Corp bought Fir Labs today."
GERMAN = "Die Firma Norvik kaufte gestern die Mühle von Anna Weber. Der Preis war nicht hoch."


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deals.dial").write_text(DEALS)
    return tmp_path


@pytest.fixture
def news(here):
    def write(files):
        (here / "news").mkdir()
        for name, text in files.items():
            (here / "news" / name).write_bytes(text.encode())
        return here / "news"

    return write


def buyers(source, **options):
    table = ilp.extract("deals.dial", source, **options)
    return table[table.slot == "buyer"][["document", "text", "start"]].values.tolist()


def texts(source, slots=("buyer",), format=None):
    return {d.id: d.text for d, _ in Collection(source, format, slots)}


def test_offsets_index_the_given_string_in_every_source(here):
    text = "\ufeff😀 <buyer>A</buyer>\r\n'-1_x000D_\r\n\r\nIvy Corp bought Jam Labs.\r"
    (here / "a.jsonl").write_text(json.dumps({"text": text}))
    (frame := pd.DataFrame({"text": [text], "year": [2024]})).to_csv("a.csv", index=False)
    for source in "a.jsonl", "a.csv", text, [text], frame, frame.text:
        [(_, fill, start)] = buyers(source)
        assert (fill, start) == ("Ivy Corp", text.index("Ivy"))


@settings(max_examples=40)
@given(st.lists(st.text("a é😀\r\n\t,;\"'=-<>_", max_size=12).map("x{}".format), min_size=1))
def test_a_row_keeps_its_text_and_its_position(tmp_path_factory, given):
    path = tmp_path_factory.mktemp("rows") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("year", "text"), *((2024, text) for text in given)])
    assert texts(path) == {f"a.csv#{n}": text for n, text in enumerate(given, 1)}
    assert texts(pd.DataFrame({"text": given})) == {str(n): text for n, text in enumerate(given)}


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_ends_change_no_fact_but_offsets_and_texts(end):
    text = "ACME BUYS BOLT\n\nPlace: Hall 2\n   Acme\nCorp said that it\nbought Bolt Labs.\n* One\n"
    found = []
    for each in text, text.replace("\n", end):
        tables = Knowledge().facts([Document("a", each)]).tables
        kept = set(tables.rows) - {("span", 3), ("text", 2)}
        found.append({name: len(list(tables.facts(name))) for name in kept})
        found.append(ilp.frames([each]).drop(columns="start").values.tolist())
    assert found[:2] == found[2:] and found[1]


def test_equal_and_empty_rows_keep_their_places(here):
    (here / "news.csv").write_text(f'text\n{ACME}\n{ACME}\n""\n{ELM}\n')
    with pytest.warns(SortalWarning, match="news.csv#3: the document is empty"):
        assert [row[0] for row in buyers("news.csv")] == ["news.csv#1", "news.csv#2", "news.csv#4"]


def test_rows_with_values_for_one_text_are_records_of_one_document(here):
    (here / "a.csv").write_text(f"text,buyer\n{ACME},Acme Corp\n{ACME},Bolt Labs\n{ELM},Elm Corp\n")
    found = [(each.id, len(each.relations)) for each in read_documents("a.csv")]
    assert found == [("a.csv#1", 2), ("a.csv#3", 1)]


def test_other_columns_are_no_slots(here):
    (here / "a.csv").write_text(f"id,date,buyer,text\n7,2024-01-02,Acme Corp,{ACME}\n")
    assert buyers("a.csv") == [["7", "Acme Corp", 0]]
    assert len(ilp.frames("a.csv")) == 1
    for source in "a.csv", pd.read_csv("a.csv"):
        [document], slots = read_corpus(source, slots=["buyer"])
        assert (document.id, slots, document.annotations[0].end) == ("7", ("buyer",), 9)


def test_angle_brackets_that_are_not_the_models_tags_are_text(news):
    folder = news(
        {"1.txt": f"Use <b>care</b> here. {ACME}", "2.txt": f"The <b> tag is bold. {ELM}"}
    )
    assert buyers(folder) == [["1.txt", "Acme Corp", 22], ["2.txt", "Elm Corp", 21]]
    assert set(ilp.explain("deals.dial", folder / "1.txt", slot="buyer").start) == {22}
    assert texts(folder / "1.txt", format="inline") == {"1.txt": f"Use care here. {ACME}"}


def test_the_other_tags_of_the_models_corpus_are_tags(news):
    folder = news({"1": "<s><buyer>Al</buyer> buys</s>", "2": "<s>No <b>deal</b></s>"})
    assert texts(folder) == {"1": "Al buys", "2": "No <b>deal</b>"}


def test_each_file_that_is_left_out_is_named(news):
    files = {"1.txt": ACME, "2.html": f"<p>{ELM}</p>", "README.txt": ELM, ".3.txt": ELM}
    files |= {"notes.txt": f"1.txt\t{ELM}", "4.txt~": ELM, ".DS_Store": "", "5.jsonl": ""}
    files |= {
        "6.csv": f"id,article\n9,{ELM}",
        "7.jsonl": '{"id": 1, "text": "A"}\n{"id": 2, "story": "B"}',
    }
    with pytest.warns(SortalWarning) as caught:
        assert list(texts(news(files))) == ["1.txt", "2.html", "1"]
    said = " ".join(str(each.message) for each in caught)
    assert {name for name in files if name not in said} == {"1.txt", "2.html", ".DS_Store"}


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        (ACME, ["0"]),
        ("Acme bought Amazon.com", ["0"]),
        (ACME * 300, ["0"]),
        (["Acme", Document("b", ELM), ACME], ["0", "b", "2"]),
        (pd.Series([ACME, ELM], index=[7, 3]), ["0", "1"]),
        (pd.Series({"a": ACME, "b": ELM}), ["a", "b"]),
        (pd.DataFrame({"story": [ACME, ACME]}), ["0", "1"]),
        (pd.DataFrame({"Text": [ACME, ELM], "ID": [7.0, 3.0], "x": [[1], None]}), ["7", "3"]),
        (pd.DataFrame({"text": [ACME], "id": [7], "x": [1]}).set_index("id"), ["7"]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_texts_in_python_are_documents(source, ids):
    assert list(texts(source)) == ids


def test_a_missing_text_keeps_the_places_of_the_rest():
    for source in [None, ELM], pd.Series([None, ELM]), pd.DataFrame({"text": [None, ELM]}):
        assert texts(source) == {"0": "", "1": ELM}


def test_a_dataframe_gives_frames():
    frames = ilp.frames(pd.DataFrame({"text": ["Norvik Ltd bought a mill."]}))
    assert frames.predicate.tolist() == ["buy"]


def test_strings_to_learn_from_or_score_on_have_inline_tags():
    tagged = "<buyer>Acme Corp</buyer> bought <target>Bolt Labs</target> today." + " So it is." * 30
    assert read_corpus([tagged])[1] == read_corpus(pd.DataFrame({"text": [tagged]}))[1]
    assert ilp.evaluate("deals.dial", tagged)["recall"].min() == 1


@pytest.mark.parametrize(
    "name", ["nws", "my news", "news/a b c", "the news of May.txt", "all the nws of May", "a.", ""]
)
def test_a_mistyped_path_is_no_document(here, name):
    (here / "all the news of May").write_text(ACME)
    assert texts("all the news of May") == {"all the news of May": ACME}
    with pytest.raises(SortalError, match=r"no such file or folder\. If it is a text"):
        texts(name)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a.txt", "deals.dial"], r"a\.txt is the name of a file"),
        ([3], "not int"),
        ({"a": ACME}, "not dict"),
        (pd.DataFrame({"a": [ACME], "b": [ELM]}), "no column called text: it has a, b"),
    ],
)
def test_what_is_no_text_is_refused(source, message):
    with pytest.raises(SortalError, match=message):
        texts(source)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GERMAN, "German"),
        ("La société a acheté le moulin hier, mais elle ne dit pas pour quel prix.", "French"),
        ("La empresa compró ayer el molino, pero no dijo que el precio fue muy alto.", "Spanish"),
        ("Компания Norvik вчера купила мельницу у Анны Вебер, и цена была невысокой.", "Latin"),
        ("ノルビック社は昨日、古い製粉所を買収した。", "Latin"),
    ],
)
def test_another_language_is_refused(text, cause):
    with pytest.raises(SortalError, match=f"not English.*{cause}"):
        ilp.frames(text)
    with pytest.warns(SkippedDocument, match="not English"):
        assert len(read_corpus([text, "<buyer>Acme</buyer> buys."])[0]) == 1
    assert read_documents([text])[0].text == text


def test_a_foreign_file_costs_only_itself(news):
    with pytest.warns(SkippedDocument, match="de.txt: this text is not English"):
        assert list(texts(news({"de.txt": GERMAN, "en.txt": ACME}))) == ["en.txt"]


@pytest.mark.parametrize(
    "text",
    [
        "Das ist nicht gut.",
        "東京タワー",
        f"{GERMAN} Norvik said that it was a fair price.",
        "Norvik bought a mill from 株式会社東京製粉ホールディングス研究開発本部 on Monday.",
        "ludwig von mises, jan van der berg, maria de la cruz, luis de los santos, le thi son",
        "name\tunit\tprice\nson\tper\t3\nmet\tpar\t4\nwar\tdie\t5\nacme\tbolt\t6\nelm\tfir\t7",
        "omg lol im gonna die haha #yolo @bob http://t.co/er/es/ist c u l8r ya im so done rn",
        "MIT, UN, EST, SE, PAR, AU, CE, NE, IL, ET, SA, QUE, UNE, POUR",
        "𝐒𝐚𝐥𝐞 𝐭𝐨𝐝𝐚𝐲 𝐨𝐧𝐥𝐲 " * 9,
    ],
)
def test_short_mixed_and_odd_english_is_never_refused(text):
    with warnings.catch_warnings(action="error"):
        assert texts([text]) == {"0": text}
