import warnings

import pytest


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
def read(folder, said, tmp_path, open_task):
    def read(options=None, **files):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            task = open_task(folder(**files), **(options or {}))
        said[:] = [str(warning.message).replace(f"{tmp_path}/", "") for warning in caught]
        return task

    return read
