import shutil
from pathlib import Path

import pytest

from case_frames.parsing import parse
from case_frames.readers import read_documents
from ilp.learners.demo import CORPUS
from ilp.patterns.run import plugins
from ilp.pipeline import jobs


@pytest.fixture
def news(tmp_path, monkeypatch):
    """Ten documents in the current folder, about two to a batch, whose parses are cached."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "BATCH_CHARACTERS", 700)
    shutil.copytree(CORPUS / "test", "news")
    shutil.copy(Path(__file__).parents[3] / "fixtures" / "model-format-1.pl", "model.pl")
    parse(read_documents("news"))
    before = dict(plugins.REGISTERED)
    yield Path("news")
    plugins.REGISTERED.clear()
    plugins.REGISTERED.update(before)
