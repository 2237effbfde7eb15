import os
import subprocess
import sys

import pytest

from case_frames.languages import DEFAULT
from ilp.installation import check_installation
from prolog import SortalError, installation


def doctor(**environment):
    command = [sys.executable, "-c", "from ilp.cli import main; main()", "doctor"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def failures():
    table = check_installation()
    assert list(table.columns) == ["part", "ok", "found", "remedy"]
    return {row.part: row for row in table[~table.ok].itertuples()}


def test_a_working_installation_passes():
    result = doctor()
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["ok"] * 6


def test_without_swipl_it_fails_names_the_remedy_and_checks_the_rest(tmp_path):
    result = doctor(PATH=str(tmp_path))
    assert (result.returncode, result.stderr) == (1, "error: not working: SWI-Prolog\n")
    assert "no swipl on PATH" in result.stdout
    assert len(result.stdout.splitlines()) == 7  # Six checks and one remedy.


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (["path/apt-get"], "sudo apt-get install swi-prolog-nox"),
        (["path/brew"], "brew install swi-prolog"),
        (["path/apt-get", "env/conda-meta/x"], "conda install -p ENV -c conda-forge swi-prolog"),
        (["path/apt-get", "env/bin/swipl"], 'export PATH=ENV/bin:"$PATH"'),
    ],
)
def test_a_missing_swipl_gets_the_command_for_this_machine(files, command, tmp_path, monkeypatch):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "env"))
    monkeypatch.setattr("sysconfig.get_platform", lambda: "linux-x86_64")
    with pytest.raises(SortalError) as raised:
        installation()
    assert raised.value.remedy == f"Run: {command}".replace("ENV", sys.prefix)


def test_conda_is_not_suggested_where_it_has_no_swipl(tmp_path, monkeypatch):
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "brew").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr("sysconfig.get_platform", lambda: "macosx-11.0-arm64")
    with pytest.raises(SortalError, match="brew install swi-prolog"):
        installation()


def test_an_old_swipl_is_named(tmp_path, monkeypatch):
    (tmp_path / "swipl").write_text("#!/bin/sh\necho 'PLVERSION=\"80402\";'\n")
    (tmp_path / "swipl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "8.4.2 is too old" in failures()["SWI-Prolog"].found


def test_a_missing_model_names_the_download(monkeypatch):
    monkeypatch.setattr(DEFAULT, "default_pipeline", "en_core_news_lg")
    assert "-m spacy download" in failures()["Language model"].remedy


def test_a_library_that_cannot_be_imported_is_a_failure_and_not_a_crash(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy.about", None)
    assert "pip install" in failures()["spaCy"].remedy


def test_a_cache_that_cannot_be_written_is_the_only_failure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SORTAL_CACHE", str(tmp_path / "file" / "cache"))
    failed = failures()
    assert list(failed) == ["Cache"]
    assert "SORTAL_CACHE" in failed["Cache"].remedy
