"""A store follows its collection, and loses nothing that the user did not remove."""

import json
import shutil
import sqlite3
import threading
import warnings
from contextlib import closing
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document
from case_frames.readers import read_documents
from ilp.patterns import action
from ilp.patterns.run.plugins import load_plugin
from ilp.pipeline import jobs
from prolog.errors import SkippedDocument, SortalError, SortalWarning
from prolog.progress import listening

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")
DEAL = "Acme Systems agreed to buy Bolt Labs."


def update(documents="news", model="model.pl", **options):
    """The documents that were worked on, unchanged and removed."""
    return ilp.extract_to(model, documents, "found.db", **options)[1:]


def stored():
    return ilp.read_extractions("found.db")


def test_a_rerun_handles_what_changed_and_ends_as_a_fresh_run(news):
    assert update() == (10, 0, 0)
    reports = []
    with listening(lambda *report: reports.append(report)):
        assert update() == (0, 10, 0)
    assert reports[-1] == ("Extracting", 10, 10)
    (news / "41.txt").write_text("Nothing happened.")
    (news / "42.txt").touch()
    (news / "43.txt").unlink()
    (news / "0.txt").write_text(DEAL)
    with pytest.warns(SortalWarning, match=r"removed the document 43\.txt"):
        assert update() == (2, 8, 1)
    assert stored().equals(ilp.extract("model.pl", news))


def test_a_change_of_model_import_plugin_option_or_facts_redoes_all(news):
    warnings.filterwarnings("ignore", ".*replacing extractions")
    files = {
        "rules.dial": 'require ok; Words = file("words"); Hit :- Words -> x verify(ok(x));',
        "words": "buy\n",
        "plugin.py": "import ilp.patterns\n@ilp.patterns.condition\ndef ok(x): return True\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    load_plugin("plugin.py")
    assert update(model="rules.dial") == (10, 0, 0)
    for name, text in files.items():
        Path(name).write_text(text + "\n")
        load_plugin("plugin.py")
        assert [update(model="rules.dial")[0] for _ in range(2)] == [10, 0]
    assert update()[0] == update(repeats=True)[0] == update()[0] == 10
    facts = stored()
    assert [update(facts=table)[0] for table in (facts, facts, facts[1:])] == [10, 0, 1]


def test_a_moved_folder_is_not_done_again(news):
    update()
    moved = news.rename("moved")
    assert update(moved) == (0, 10, 0)
    (moved / "41.txt").write_text(DEAL)
    assert update(moved) == (1, 9, 0)


def test_another_folder_neither_overwrites_nor_removes_unless_asked(news):
    update()
    before = stored()
    Path("other").mkdir()
    for name in "41.txt", "new.txt":
        Path("other", name).write_text(DEAL)
    with (
        pytest.warns(SortalWarning, match="still holds 9 documents"),
        pytest.warns(SkippedDocument, match=r"another document called 41\.txt"),
    ):
        assert update("other") == (1, 0, 0)
    assert stored().query("document != 'new.txt'").equals(before)
    with pytest.warns(SortalWarning, match="removed 9"):
        assert update("other", replace=True) == (1, 1, 9)
    assert stored().equals(ilp.extract("model.pl", "other"))


def test_what_cannot_be_read_keeps_its_rows(news):
    (news / "part").mkdir()
    (news / "41.txt").rename(news / "part" / "41.txt")
    lines = [f'{{"id": "{name}", "text": "{DEAL}"}}\n' for name in "abc"]
    (news / "more.jsonl").write_text("".join(lines))
    update()
    before = stored()
    shutil.rmtree(news / "part")
    (news / "part").symlink_to("a disk that is not mounted")
    (news / "42.txt").write_bytes(b"\0")
    (news / "43.txt").write_text("A <buyer>tag\n\nleft open.")
    (news / "more.jsonl").write_text("".join(lines)[:-9])
    with pytest.warns(SortalWarning):
        assert update(replace=True) == (0, 9, 0)
    assert stored().equals(before)


def test_a_folder_that_is_emptied_after_use_keeps_its_rows(news):
    update()
    before = stored()
    for path in news.iterdir():
        path.unlink()
    with pytest.raises(SortalError, match="holds no documents"):
        update()
    (news / "99.txt").write_text(DEAL)
    with pytest.warns(SortalWarning, match="still holds 10"):
        assert update() == (1, 0, 0)
    with pytest.warns(SortalWarning, match="still holds 11"):
        assert update([Document("typed", DEAL)]) == (1, 0, 0)
    assert stored()[: len(before)].equals(before)


def test_frames_and_extractions_share_a_store(news):
    update()
    assert ilp.frames_to(news, "found.db") == (len(ilp.frames(news)), 10, 0, 0)
    assert ilp.frames_to(news, "found.db")[1:] == update() == (0, 10, 0)
    Path("own.sorts").write_text("firm < organization.")
    with pytest.warns(SortalWarning, match="replacing facts that came from another") as said:
        assert ilp.frames_to(news, "found.db", sorts="own.sorts").documents == 10
    assert len(said) == 1


def test_an_action_has_its_effect_in_the_caller_however_large_the_job(news, monkeypatch):
    monkeypatch.setattr(jobs, "SMALL_CHARACTERS", 0)
    seen = []

    @action
    def note(text):
        seen.append(text)

    Path("rules.dial").write_text("require note; Name :- @Capital -> x { note(x) };")
    assert list(ilp.extract("rules.dial", news)["text"]) == seen != []


def feed(*buyers, path="feed.jsonl"):
    lines = (json.dumps({"text": f"{buyer} Systems agreed to buy Bolt Labs."}) for buyer in buyers)
    Path(path).write_text("\n".join(lines))
    return path


def buyers():
    rows = stored().query("slot == 'buyer'")
    return {name: text.split()[0] for name, text in zip(rows.document, rows.text, strict=True)}


def test_strings_never_replace_each_other(news):
    warnings.filterwarnings("ignore", ".*still holds")
    for buyer in "Acme", "Elm", "Acme":
        update([f"{buyer} Systems agreed to buy Bolt Labs."])
    assert sorted(buyers().values()) == ["Acme", "Elm"]


def test_records_without_ids_never_replace_each_other(news):
    warnings.filterwarnings("ignore", ".*still holds")
    assert update(feed("Acme", "Corvan", "Acme")) == (3, 0, 0)
    first = buyers()
    assert first == {"feed.jsonl#1": "Acme", "feed.jsonl#2": "Corvan", "feed.jsonl#3": "Acme"}
    assert update(feed("Elm", "Acme", "Acme")) == (1, 2, 0)
    assert update("feed.jsonl") == (0, 3, 0)
    assert update(read_documents(feed("Fir"))) == (1, 0, 0)
    assert first.items() < buyers().items()
    assert sorted(buyers().values()) == ["Acme", "Acme", "Corvan", "Elm", "Fir"]
    ilp.frames_to("feed.jsonl", "found.db")
    assert [buyers()[name] for name in ilp.query("found.db", goal="document(D)").D] == ["Fir"]
    with pytest.warns(SortalWarning, match="removed 3"):
        update(feed("Corvan", "Elm"), replace=True)
    assert buyers() == {"feed.jsonl#1": "Corvan", "feed.jsonl#2": "Elm"}


def test_records_go_with_their_file(news):
    path = feed("Acme", path=news / "feed.jsonl")
    update()
    path.unlink()
    with pytest.warns(SortalWarning, match="removed the document feed.jsonl#1"):
        assert update() == (0, 10, 1)


@pytest.mark.parametrize("way", ["frames", "a copy that then changes", "rows with no stamps"])
def test_another_folder_has_no_other_way_to_replace_rows(news, way):
    warnings.filterwarnings("ignore", ".*still holds")
    if way == "rows with no stamps":
        ilp.write_extractions(ilp.extract("model.pl", news), "found.db")
    else:
        update()
    before = stored()
    Path("other").mkdir()
    shutil.copy(news / "41.txt", "other")
    if way == "a copy that then changes":
        assert update("other") == (0, 1, 0)
    Path("other/41.txt").write_text(DEAL)
    with pytest.warns(SkippedDocument, match=r"another document called 41\.txt"):
        ilp.frames_to("other", "found.db") if way == "frames" else update("other")
    assert stored().equals(before)
    assert update()[2] == 0 and stored().equals(before)


def test_two_runs_at_once_give_what_they_give_in_turn(news):
    Path("other").mkdir()
    for name in "41.txt", "new.txt":
        Path("other", name).write_text(DEAL)
    waiting = threading.Event()
    second = threading.Thread(target=update, args=["other"])

    def start_second(*_):
        if second.ident is None and Path("found.db").exists():
            second.start()
            assert waiting.wait(60)

    with warnings.catch_warnings(action="always"), listening(start_second):
        said = []
        warnings.showwarning = lambda message, *_: (said.append(str(message)), waiting.set())
        update()
        second.join()
    assert "waits" in said[0] and "another document called 41.txt" in said[1]
    assert stored().query("document != 'new.txt'").equals(ilp.extract("model.pl", news))
    assert "new.txt" in buyers() and list(Path().glob("found.db?*")) == []


@pytest.mark.parametrize("fate", ["deleted", "edited", "rows replaced", "deleted long ago"])
def test_removed_text_is_gone_from_the_private_file_and_its_log(news, fate):
    def holders():
        return [path.name for path in Path().glob("found.db*") if b"Zyxw" in path.read_bytes()]

    warnings.filterwarnings("ignore", ".*removed the document")
    secret = news / "secret.txt"
    secret.write_text("Zyxwvut Systems agreed to buy Bolt Labs.")
    update()
    assert holders() == ["found.db"] and Path("found.db").stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect("found.db")) as other:  # While it is open, the log stays.
        other.execute("SELECT count(*) FROM extraction").fetchall()
        secret.write_text(DEAL) if fate == "edited" else secret.unlink()
        if fate == "deleted long ago":
            other.executescript("""PRAGMA secure_delete = OFF; DROP TABLE sortal_compacted;
                DELETE FROM sortal_text WHERE text LIKE 'Zyxw%';
                DELETE FROM sortal_document WHERE document = 'secret.txt';
                DELETE FROM extraction WHERE document = 'secret.txt';""")
            assert holders()
        if fate == "rows replaced":
            ilp.write_extractions(stored().query("document != 'secret.txt'"), "found.db")
        else:
            update()
        assert holders() == []
    assert stored().equals(ilp.extract("model.pl", news))
