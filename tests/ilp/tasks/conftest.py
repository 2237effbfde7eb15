import subprocess
import warnings

import pytest

from ilp.tasks.reading import read_task


@pytest.fixture
def folder(tmp_path):
    """Write files into the task's folder. `a_b="..."` is the file `a.b`."""

    def write(**files):
        for name, text in files.items():
            (tmp_path / ".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
        return tmp_path

    return write


@pytest.fixture
def said():
    """The warnings of `read`, without the folder."""
    return []


@pytest.fixture
def read(folder, said, tmp_path):
    tasks = []

    def read(options=None, **files):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            tasks.append(read_task(folder(**files), **(options or {})))
        said[:] = [str(warning.message).replace(f"{tmp_path}/", "") for warning in caught]
        return tasks[-1]

    yield read
    for task in tasks:
        task.background.close()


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
