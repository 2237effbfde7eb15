import json
import tracemalloc
import warnings

import pytest

from case_frames.corpus import reading
from case_frames.corpus.formats import json_records
from case_frames.readers import Collection, read_documents
from prolog.errors import SkippedDocument, SortalError, SortalWarning

FILES = {
    "README": "About this corpus.",
    "a.txt": "<who>Ada</who> wrote to <ada@example.org>.",
    "a/b.txt": "Then <who>Bob left.\n\nAnd more.",
    "a-b.txt": " ",
    "brat.ann": "T1\twho 0 3\tEve\n",
    "brat.txt": "Eve <who> came.",
    "page.html": "<html><p>Hello <b>you</b></p></html>",
    "one.jsonl": '{"id": "x", "text": "One"}\n{"id": "x", "text": "Two"}\n{oops\n{"text": "Three"}',
    "two.json": '[{"id": "a.txt", "text": "Four"}, {"id": "y", "text": "Five"}]',
    "table.csv": "id,text\nz,Six\n",
    "picture": "\0\1",
}


@pytest.fixture
def long(monkeypatch):
    """Makes a small file count as a long one, and as more than a collection may be."""
    monkeypatch.setattr(json_records, "MAX_BYTES", 10)
    monkeypatch.setattr(reading, "MAX_COLLECTION_BYTES", 100)


def told(read):
    with warnings.catch_warnings(record=True, action="always") as caught:
        documents = read()
    return documents, sorted((each.category.__name__, str(each.message)) for each in caught)


def streamed(source, format=None):
    return [entry.document for entry in Collection(source, format)]


@pytest.mark.parametrize("format", [None, "plain", "inline"])
def test_the_documents_and_messages_are_those_of_reading_all_at_once(tmp_path, format):
    (tmp_path / "a").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "damaged").write_bytes("Café and 5 €".encode()[:-1])
    expected = told(lambda: read_documents(tmp_path, format=format))
    assert len(expected[0]) > 8 and len(expected[1]) > 2
    assert told(lambda: streamed(tmp_path, format)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_json_lines_of_any_length_as_users_save_them(tmp_path, long, encoding, end):
    lines = ['{"text": "Café “Zoë”"}', "", "{oops", *['{"text": "More"}'] * 9]
    (tmp_path / "all.jsonl").write_bytes(end.join(lines).encode(encoding))
    with pytest.warns(SkippedDocument, match=r"all\.jsonl:3: this is not JSON"):
        assert [d.text for d in streamed(tmp_path / "all.jsonl")] == ["Café “Zoë”", *["More"] * 9]
    with pytest.raises(SortalError, match="the limit for a collection"):
        read_documents(tmp_path / "all.jsonl")


def test_a_damaged_line_of_a_long_file_is_not_garbled_in_silence(tmp_path, long):
    (tmp_path / "all.jsonl").write_bytes(b'{"text": "Caf\xc3\xa9 \xe2\x82"}\n{"text": "Fine"}\n')
    with pytest.warns(SortalWarning, match=":1: this is not UTF-8"):
        assert streamed(tmp_path)[1].text == "Fine"


@pytest.mark.parametrize("kind", ["files", "lines"])
def test_documents_are_not_held_in_memory(tmp_path, kind):
    text, count = "word " * 10_000, 600
    if kind == "lines":
        (tmp_path / "all.jsonl").write_text((json.dumps({"text": text}) + "\n") * count)
    for number in range(count if kind == "files" else 0):
        (tmp_path / str(number)).write_text(text)
    tracemalloc.start()
    try:
        assert sum(1 for _ in Collection(tmp_path, None)) == count
        assert tracemalloc.get_traced_memory()[1] < len(text) * count / 3
    finally:
        tracemalloc.stop()


def test_a_folder_with_nothing_to_read_is_refused_at_once(tmp_path):
    with pytest.raises(SortalError, match="holds no documents"):
        Collection(tmp_path, None)


def test_only_the_chosen_files_are_opened(tmp_path):
    (tmp_path / "out").mkdir()
    for name, text in {"in": "Read.", "out/side": "Not read.", "rules.pl": "\0"}.items():
        (tmp_path / name).write_text(text)
    documents, messages = told(lambda: read_documents(tmp_path, only=lambda p: p.name == "in"))
    assert ([document.id for document in documents], messages) == (["in"], [])


@pytest.mark.parametrize(
    ("name", "content", "id"),
    [
        ("a.csv", ",text\n0, Ada left \n", "a.csv#1"),
        ("a.csv", 'text,"city, state"\n Ada left ,Bonn\n', "a.csv#1"),
        ("a.csv", "page,id,text\n1,x, Ada left \n", "x"),
        ("a.jsonl", '{"page": 1, "id": "x", "text": " Ada left "}', "x"),
        ("a.jsonl", '{"text": " Ada left ", "values": [1, 2]}', "a.jsonl#1"),
        ("a.jsonl", '{"text": " Ada left ", "entities": [{"name": "Ada"}]}', "a.jsonl#1"),
        ("a.jsonl", '{"text": " Ada left ", "tokens": ["ada"], "tags": ["news"]}', "a.jsonl#1"),
    ],
)
def test_other_columns_and_fields_change_neither_the_text_nor_the_id(tmp_path, name, content, id):
    (tmp_path / name).write_text(content)
    [document], messages = told(lambda: streamed(tmp_path))
    assert (document.id, document.text, messages) == (id, " Ada left ", [])


def test_records_whose_text_has_another_name_are_reported(tmp_path):
    (tmp_path / "a.csv").write_text("id,review\n1,Ada left\n")
    with pytest.warns(SortalWarning, match="no field called text"), pytest.raises(SortalError):
        streamed(tmp_path)
