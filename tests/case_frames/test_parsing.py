import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.documents import Document
from case_frames.languages import DEFAULT
from case_frames.parsing import FILE_NAME, ParseCache, parse
from case_frames.pipelines import current_pipeline
from prolog.errors import SortalError, SortalWarning
from prolog.progress import listening

NEWS = """ACME {ACM} TO BUY WIDGET UNIT
    OSLO, March 3 - Acme Corp {ACM.O} said it
agreed to buy a unit of {Zenith Ltd}.
"""


def words_of(text):
    return parse([Document("d", text)])[0]


def sentences(text):
    words = words_of(text)
    count = words[-1].sentence + 1
    return [" ".join(w.text for w in words if w.sentence == number) for number in range(count)]


def links(text):
    words = words_of(text)
    return {(word.text, word.dep, words[word.head].text) for word in words}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SORTAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_news_item_is_parsed_as_prose():
    assert sentences(NEWS) == [
        "Acme { ACM } to buy widget unit",
        "Oslo , March 3 -",
        "Acme Corp { ACM.O } said it agreed to buy a unit of { Zenith Ltd } .",
    ]
    expected = {("Corp", "nsubj", "said"), ("ACM.O", "appos", "Corp"), ("Ltd", "pobj", "of")}
    assert expected | {("unit", "dobj", "buy")} <= links(NEWS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("IBM BUYS MCKAY'S SHOPS\n\nIBM paid McKay.", "IBM buys McKay 's shops"),
        ("U.S. FIRM CLOSES ON MONDAY AT 4 PM", "U.S. firm closes on Monday at 4 PM"),
        ("JOHN A. SMITH", "John A. Smith"),
        ("WHO SOLD THIS SHOP\n\nNobody knows. This is odd.", "Who sold this shop"),
    ],
)
def test_capitals_get_their_ordinary_case_back(text, expected):
    assert sentences(text)[0] == expected


def test_asides_and_ornaments_do_not_change_the_parse():
    plain = links("Ada Byron will give a talk.")
    assert plain < links("*** Ada Byron <ada@example.org> will give\na talk. ***")


PIECES = [
    "Acme",
    "BUYS",
    "it",
    "İß",
    "'s",
    "(AB)",
    "{",
    "}",
    "<Ab c>",
    "<a@b.c>",
    "---",
    "**",
    "* ",
]
PIECES += [" ", " ", "\n", "\n\n", "\t", "\xa0", ".", ":", " - ", "> ", "😀", "x" * 120]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_words_cover_the_text_and_form_one_tree_a_sentence(text):
    words = words_of(text)
    assert "".join(text[word.start : word.end] for word in words) == "".join(text.split())
    roots = [word.sentence for index, word in enumerate(words) if word.head == index]
    assert roots == list(range(len({word.sentence for word in words})))
    assert [word.sentence for word in words] == sorted(word.sentence for word in words)
    for word in words:
        assert len(word.text) == word.end - word.start
        assert words[word.head].sentence == word.sentence


def test_a_long_document_is_numbered_throughout():
    words = words_of("The dog barked.\n\n" * 300)
    assert [word.head for word in words[-4:]] == [1197, 1198, 1198, 1198]
    assert words[-1].sentence == 299


def test_each_text_is_parsed_once_whatever_its_company(cache):
    alone = words_of(NEWS)
    (cache / FILE_NAME).unlink()
    reports = []
    with listening(lambda *report: reports.append(report)):
        together = parse([Document("a", "Hello."), Document("b", NEWS), Document("c", NEWS)])
    assert together[1] == together[2] == alone == words_of(NEWS)
    assert reports[-1] == ("Parsing", 2, 2)


def test_cached_parses_are_private_and_need_no_spacy(cache):
    words = words_of(NEWS)
    script = f"""
import sys
from case_frames.parsing import Document, parse
print(parse([Document("other", {NEWS!r})])[0], "spacy" in sys.modules)"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == f"{words} False\n"
    assert [p.stat().st_mode & 0o077 for p in (cache, cache / FILE_NAME)] == [0, 0]


def test_another_parser_version_does_not_share_parses(cache):
    with closing(ParseCache("1")) as old, closing(ParseCache("2")) as new:
        old.put("", ())
        assert (old.get(""), new.get("")) == ((), None)


def test_processes_can_fill_one_cache_at_once(cache):
    script = """
from case_frames.parsing import ParseCache
cache = ParseCache("1")
for number in range(100):
    cache.put(str(number), ())
    assert cache.get(str(number)) == ()"""
    processes = [subprocess.Popen([sys.executable, "-Werror", "-c", script]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]


def test_a_damaged_cache_changes_nothing_and_mends(cache, recwarn):
    words = words_of(NEWS)
    with closing(sqlite3.connect(cache / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE parses SET words = substr(words, 1, 50)")
    assert words_of(NEWS) == words
    (cache / FILE_NAME).write_bytes(b"not a database" * 100)
    assert words_of(NEWS) == words_of(NEWS) == words
    assert [warning.category for warning in recwarn].count(SortalWarning) == 1


def test_an_unwritable_cache_is_only_a_warning(cache):
    cache.write_text("A file is in the way.")
    with pytest.warns(SortalWarning, match="working without the cache"):
        assert sentences("It works.") == ["It works ."]


def test_a_missing_model_names_the_remedy(monkeypatch):
    assert current_pipeline().label.startswith("en_core_web_sm-3.")
    monkeypatch.setattr(DEFAULT, "default_pipeline", "en_core_news_lg")
    with pytest.raises(SortalError, match="-m spacy download en_core_news_lg"):
        words_of("Hello.")


def test_the_oldest_parses_make_room(cache, monkeypatch):
    monkeypatch.setenv("SORTAL_CACHE_MB", "0.1")
    words = words_of(NEWS)
    with closing(ParseCache("1")) as bounded:
        for number in range(2000):
            bounded.put(str(number), words)
        assert (bounded.get("0"), bounded.get("1999")) == (None, words)
    assert (cache / FILE_NAME).stat().st_size < 200_000


def test_forgetting_the_vocabulary_changes_no_parse(monkeypatch):
    from case_frames.english import spacy_parser

    parser = current_pipeline().parser()
    before = parser.parse(NEWS), parser.parse("Zyxxy came.")
    monkeypatch.setattr(spacy_parser, "MOST_NEW_STRINGS", 0)
    assert parser.parse(NEWS) == before[0]
    assert "Zyxxy" not in parser._nlp.vocab.strings
