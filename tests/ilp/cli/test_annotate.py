import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ilp
from case_frames.documents import Document
from case_frames.readers import read_documents
from ilp.cli import main
from ilp.cli.annotation_dialogue import Dialogue, Draft
from prolog.errors import SortalError

NAMES = ["Ada King", "Bo Chen", "Cy O’Neil"]


@pytest.fixture
def annotate(tmp_path, monkeypatch, capsys):
    """Types the lines, and gives the screen and the saved fills."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for number, name in enumerate(NAMES):
        (tmp_path / f"in/p{number}").write_text(f"Who: {name}\nTime: 4pm, in Hall 4\n")

    def run(*lines, options=(), status=0):
        monkeypatch.setattr(sys, "argv", ["sortal", "annotate", "in", "--out", "out", *options])
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        with pytest.raises(SystemExit) as stop:
            main()
        assert (stop.value.code or 0) == status
        saved = read_documents("out") if list(tmp_path.glob("out/*.jsonl")) else []
        fills = {d.id: [(a.slot, d.text[a.start : a.end]) for a in d.annotations] for d in saved}
        return capsys.readouterr().out, fills

    return run


def test_enter_accepts_what_one_correction_taught(annotate):
    screen, fills = annotate("speaker: ada king", "", "", "q")
    assert "Who: [1 Bo Chen]" in screen
    assert fills == {"p0": [("speaker", "Ada King")], "p1": [("speaker", "Bo Chen")]}
    screen, fills = annotate("r all", "sp: cy o'neil", "", "")
    assert "p2: 2 reviewed, 1 waiting" in screen
    assert fills["p2"] == [("speaker", "Cy O’Neil")]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["speaker: Ada", "speaker: Ada King"], [("speaker", "Ada King")]),
        (["t", "speaker: #3-4"], [("speaker", "Ada King")]),
        (["room: 4", "r 1"], [("room", "4")]),
        (["speaker: Ada", "1 host"], [("host", "Ada")]),
        (["speaker: Ada", "r 1", "u", "speaker King", "u"], [("speaker", "Ada")]),
        (["speakr: Ada", "speaker: Eve", "r 1", "7 host", "speaker: #99", "what", "u", "b"], []),
        (["new speakers", "speakers: Ada"], [("speakers", "Ada")]),
        (["speaker: Ada", "", "b", "speaker: Ada King"], [("speaker", "Ada King")]),
        (["speaker: Ada", "s", "b"], [("speaker", "Ada")]),
    ],
)
def test_corrections(annotate, lines, expected):
    assert annotate(*lines, "", options=["--slots", "speaker"])[1] == {"p0": expected}


def test_unsaved_corrections_are_not_dropped_in_silence(annotate):
    screen, fills = annotate("speaker: Ada", "q", "?", "q", "q", "")
    assert screen.count("q again") == 2
    assert "Corrections to p0 were not saved" in screen
    assert not fills


def test_ctrl_c_ends_cleanly(annotate, monkeypatch):
    def interrupt(prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    assert "3 waiting" in annotate(status=130)[0]


def test_controls_and_markup_are_shown_as_text(annotate, tmp_path):
    (tmp_path / "in/a\x1b[2J").write_text("\x1b]0;x\x07 [bold]hi[/nope] :smile: \u202e")
    screen, _ = annotate("[red]: hi", "t")
    assert r"\x1b]0;x\x07 [bold]hi[/nope] :smile: \u202e" in screen
    assert "Slots: [red]" in screen
    assert "\x1b" not in screen


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return ilp.annotator([Document("d", "Ada 1")], tmp_path_factory.mktemp("a") / "out")


@given(st.lists(st.sampled_from([*'r-#:" ,12²é\x1b', "new", "all", "Ada", "9" * 5000]), min_size=1))
def test_any_line_is_obeyed_or_refused_with_a_message(session, pieces):
    draft = Draft("Ada 1", [])
    draft.add("who", [(0, 3)])
    try:
        Dialogue(session, "file").correct(draft, "".join(pieces).strip() or "x")
    except SortalError as error:
        assert error.cause
    assert all(fill.slot and fill.text == draft.text[fill.start : fill.end] for fill in draft.fills)


def test_a_kill_loses_at_most_the_open_document(annotate):
    command = [sys.executable, "-uc", "from ilp.cli import main; main()", "annotate", "in"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--out", "out"], **pipes) as process:
        process.stdin.write("speaker: Ada King\n\n\nroom: Hall 4\n")
        process.stdin.flush()
        assert any("room is a new slot" in line for line in process.stdout)
        process.kill()
    assert ilp.load_model("out.tagger").tagger.documents == 2
    screen, fills = annotate()
    assert fills == {"p0": [("speaker", "Ada King")], "p1": [("speaker", "Bo Chen")]}
    assert "p2: 2 reviewed, 1 waiting" in screen
