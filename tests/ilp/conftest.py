import subprocess

import pytest

from ilp.cli import main
from ilp.tasks.formats.read_task import read_task


@pytest.fixture
def open_task():
    """`read_task`, with each task's Prolog closed after the test."""
    tasks = []

    def opened(path, **options):
        tasks.append(read_task(path, **options))
        return tasks[-1]

    yield opened
    for task in tasks:
        task.background.close()


@pytest.fixture
def sortal(monkeypatch, capsys, tmp_path):
    """Run a command in this process, in `tmp_path`. It gives the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["sortal", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def swipl(tmp_path_factory):
    """What plain swipl prints for a goal, after loading each text as a file of its own."""

    def run(goal, *texts):
        files = [tmp_path_factory.mktemp("swipl") / "program.pl" for _ in texts]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text, encoding="utf-8")
        done = subprocess.run(
            ["swipl", "-f", "none", "-g", goal, "-t", "halt", *files],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
