"""A store follows its collection, and loses nothing that the user did not remove."""

import shutil
import subprocess
import warnings
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document
from ilp.extraction import jobs
from ilp.patterns import action
from ilp.patterns.plugins import load_plugin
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


def test_facts_in_batches_are_those_of_one_batch(news, monkeypatch):
    Path("own.sorts").write_text('firm < organization.\n"C#", acme : firm.')
    ilp.frames_to(news, "many.pl", sorts="own.sorts")
    monkeypatch.setattr(jobs, "BATCH_CHARACTERS", 10**9)
    ilp.frames_to(news, "one.pl", sorts="own.sorts")
    many, one = (
        sorted(line for line in Path(name).read_text().split("\n") if line[:2] not in ("", ":-"))
        for name in ("many.pl", "one.pl")
    )
    assert many == one and "isa('C#', firm)." in one
    done = subprocess.run(["swipl", "-f", "none", "-g", "halt", "many.pl"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_action_has_its_effect_in_the_caller_however_large_the_job(news, monkeypatch):
    monkeypatch.setattr(jobs, "SMALL_CHARACTERS", 0)
    seen = []

    @action
    def note(text):
        seen.append(text)

    Path("rules.dial").write_text("require note; Name :- @Capital -> x { note(x) };")
    assert list(ilp.extract("rules.dial", news)["text"]) == seen != []
