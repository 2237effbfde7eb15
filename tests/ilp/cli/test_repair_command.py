import sys
from xml.etree import ElementTree

import pytest

from ilp.cli import main


@pytest.fixture
def repair(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/post").write_text("<doc id=1>\n<a>x<b>y</a>z</b></doc>")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sortal", "repair", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_a_file_is_printed_with_its_faults_apart(repair):
    status, out, err = repair("in/post")
    assert (status, ElementTree.fromstring(out).attrib) == (0, {"id": "1"})
    assert "in/post:2: overlap: <b> is split into 2 parts" in err


def test_a_folder_is_checked_and_then_written(repair, tmp_path):
    assert "Found 2 faults" in repair("in")[2]
    (tmp_path / "in/deep.xml").write_text("<a>" * 2000)
    status, out, err = repair("in", "--out", "out")
    assert (status, [path.name for path in (tmp_path / "out").iterdir()]) == (3, ["post.xml"])
    assert "unquoted attribute" in out
    assert "deep.xml:1: elements are nested" in err
