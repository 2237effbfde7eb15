import csv
import io
import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ilp.extraction import store
from ilp.extraction.outputs import check_output, read_extractions, write_extractions
from ilp.extraction.rows import Extraction, as_rows, as_table
from prolog.errors import SortalError, SortalWarning

EXTENSIONS = [".jsonl", ".csv", ".db", ".pl"]
ROW = Extraction("007", "deal", 1, "buyer", "Café Noir", 0, 9, 0.93, "buyer/1")
HEADER = "document,template,record,slot,text,start,end,confidence,rule\n"
LINE = "007,deal,1,buyer,Café Noir,0,9,0.93,buyer/1\n"

AWKWARD = [*"'\"=+-@;,\t\n\r \\%_\x85\u2028\ufeff😀", "NA", "007", "[]", "_x000D_", "_x005F", "1e5"]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=6).map("".join)
whole = st.integers(0, 2**63 - 1)
rows = st.builds(
    Extraction,
    **dict.fromkeys(["document", "template", "text", "rule"], texts),
    slot=texts.filter(bool),
    record=whole,
    start=st.integers(0, 99),
    end=st.integers(99, 2**63 - 1),
    confidence=st.floats(allow_nan=False, allow_infinity=False),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stores")


def stored(path, *found):
    write_extractions(as_table(found), path)
    return path


def read(path):
    return as_rows(read_extractions(path))


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def swipl(goal, *files):
    command = ["swipl", "-q", "-f", "none", "-g", goal, "-t", "halt", *files]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert not result.stderr
    return result.stdout


def test_an_empty_table_has_the_same_types():
    assert list(as_table([]).dtypes) == list(as_table([ROW]).dtypes)


@pytest.mark.parametrize("extension", EXTENSIONS)
@given(found=st.lists(rows, max_size=4))
@example(found=[])
@example(found=[ROW._replace(text=text) for text in [*AWKWARD, "", "\0", "x" * 200_000]])
def test_what_is_written_is_read_back(folder, extension, found):
    table = read_extractions(stored(folder / f"out{extension}", *found))
    assert_frame_equal(table, as_table(found), check_exact=True)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_same_rows_give_the_same_bytes_under_any_name(tmp_path, extension):
    odd = stored(tmp_path / "new folder" / f"what?#%{extension.upper()}", ROW)
    assert odd.read_bytes() == stored(tmp_path / f"a{extension}", ROW).read_bytes()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_bad_table_leaves_the_old_file(tmp_path, extension):
    path = stored(tmp_path / f"out{extension}", ROW)
    with pytest.raises(SortalError, match="confidence must be a finite number"):
        stored(path, ROW._replace(confidence=float("nan")))
    assert read(path) == [ROW]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_file_name_that_is_not_utf8_does_not_lose_the_batch(tmp_path, extension):
    path = stored(tmp_path / f"out{extension}", ROW._replace(document="caf\udce9"))
    assert read(path) == [ROW._replace(document="caf\\udce9")]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_reading_a_missing_file_says_so_and_creates_nothing(tmp_path, extension):
    with pytest.raises(SortalError, match="cannot be read"):
        read(tmp_path / f"absent{extension}")
    assert not list(tmp_path.iterdir())


def test_a_bad_output_path_is_refused_early(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "notes.db").write_text("These are my notes, not a database.")
    for name, cause in [
        ("out.xlsx", r"not stored as \.xlsx.*\.jsonl, \.csv, \.db, \.pl"),
        ("folder.csv", "not a regular file"),
        ("notes.db", "not a database"),
        ("notes.db/out.csv", "not a folder"),
    ]:
        with pytest.raises(SortalError, match=cause):
            check_output(tmp_path / name)


@given(text=texts)
@example(text="=1+1")
@example(text="a; =1+1\n@b")
def test_no_cell_is_a_formula_whatever_delimiter_the_spreadsheet_expects(folder, text):
    saved = stored(folder / "safe.csv", ROW._replace(text=text)).read_bytes().decode()
    assert saved.startswith("\ufeff" + HEADER.strip())
    for delimiter in ",;\t":
        for cells in csv.reader(io.StringIO(saved, newline=""), delimiter=delimiter):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + (HEADER + LINE).replace(",", ";").replace(".", ","),
        (HEADER + LINE).replace(",", "\t").replace("\n", "\r\n"),
        (HEADER + LINE).replace(",", ", "),
        (HEADER + LINE).replace("\n", ",,\n"),
        f"Deals,,\n\n{HEADER.upper()},,,,,,,,\n{LINE}\n",
        HEADER + LINE.replace("0.93", "93%").replace(",9,", ",9.00,"),
        "\n".join(",".join(reversed(line.strip().split(","))) for line in (HEADER, LINE)),
    ],
)
def test_csv_is_read_as_a_spreadsheet_saves_it(tmp_path, text, encoding):
    (tmp_path / "saved.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "saved.csv") == [ROW]


def test_an_added_column_is_left_out_with_a_warning(tmp_path):
    (tmp_path / "a.csv").write_text(f"Note,{HEADER}fine,{LINE}", encoding="utf-8")
    with pytest.warns(SortalWarning, match="extra column note"):
        assert read(tmp_path / "a.csv") == [ROW]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "name,age\n", "no header"),
        ("a.csv", HEADER.replace("slot", "role"), ":1: there is no column slot"),
        ("a.csv", "text," + HEADER, ":1: the column text is there twice"),
        ("a.csv", HEADER + LINE.replace("0.93", "0,93"), ":2: this row has 10 cells"),
        ("a.csv", HEADER + LINE[:20], ":2: this row has 5 cells"),
        ("a.csv", HEADER + LINE.replace(",9,", ",1.000,"), ":2: end must be a whole number"),
        ("a.csv", HEADER + LINE.replace(",0,", ",10,"), r":2: end \(9\) is before start"),
        ("a.csv", HEADER + LINE.replace("Café Noir", '"a\nb"') + '"' + LINE, ":4: .* not CSV"),
        ("a.csv", HEADER + LINE + "Total,,1,,,0,9,0.93,", ":3: the slot is empty"),
        ("a.jsonl", "\n{oops", ":2: this line is not JSON"),
        ("a.jsonl", "[1]", ":1: this line is not a JSON object"),
        pytest.param("a.jsonl", "[" * 100_000, ":1: this line is not JSON", id="deep"),
        ("a.jsonl", json.dumps(ROW._asdict() | {"text": None}), ":1: text must be text"),
        ("a.pl", "\nextraction(a, b).", ":2: this is not an extraction"),
        ("a.pl", ":- halt.", ":1: this is not an extraction"),
        ("a.pl", "extraction(a, b, 1, c, d, x, 2, 0.5, r).", ":1: start must be a whole"),
        ("a.pl", "extraction_format(2).\nextraction(a).", "version 2.*Upgrade Sortal"),
    ],
)
def test_a_bad_file_is_an_error_at_its_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(SortalError, match=message):
        read(tmp_path / name)


def test_plain_swipl_loads_the_facts(tmp_path):
    text = "é'). :- halt(1).\n"
    empty, full = stored(tmp_path / "a.pl"), stored(tmp_path / "b.pl", ROW._replace(text=text))
    assert swipl(r"\+ extraction(_,_,_,_,_,_,_,_,_), extraction_format(V), print(V)", empty) == "1"
    goal = "extraction('007',deal,1,buyer,T,0,9,0.93,_), atom(T), atom_codes(T,C), print(C)"
    assert json.loads(swipl(goal, full, empty)) == [ord(character) for character in text]


def test_rewriting_a_database_keeps_what_the_user_added(tmp_path):
    path = stored(tmp_path / "a.db", ROW, ROW)
    sql(path, "CREATE TABLE mine AS SELECT 7", "CREATE VIEW names AS SELECT text FROM extraction")
    stored(path, ROW._replace(text="Other"))
    assert sql(path, "SELECT * FROM mine, names") == [(7, "Other")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA application_id = 0", "not Sortal's"),
        ("PRAGMA user_version = 3", "version 3.*Upgrade Sortal"),
        ("ALTER TABLE extraction ADD COLUMN note", "added column note"),
        ("CREATE UNIQUE INDEX one ON extraction (slot)", "UNIQUE constraint"),
    ],
)
def test_a_database_that_cannot_be_replaced_safely_is_untouched(tmp_path, change, message):
    path = stored(tmp_path / "a.db", ROW)
    sql(path, change)
    before = path.read_bytes()
    with pytest.raises(SortalError, match=message):
        stored(path, ROW, ROW)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 3", "version 3.*Upgrade Sortal"),
        ("UPDATE extraction SET start = 'soon'", "rowid 1: start must be"),
        ("ALTER TABLE extraction DROP COLUMN rule", "no such column"),
    ],
)
def test_a_changed_database_is_not_misread(tmp_path, change, message):
    sql(stored(tmp_path / "a.db", ROW), change)
    with pytest.raises(SortalError, match=message):
        read(tmp_path / "a.db")


def test_a_locked_database_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(stored(tmp_path / "a.db", ROW))) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(SortalError, match="Close the program"):
            stored(tmp_path / "a.db")
