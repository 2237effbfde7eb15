import pytest

from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from ilp.learners.demo import CORPUS
from ilp.tagging import Tagger


@pytest.fixture(scope="session")
def train():
    return Knowledge().analyse(read_documents(CORPUS / "train")[:20])


@pytest.fixture(scope="session")
def unseen():
    return Knowledge().analyse(read_documents(CORPUS / "test"))


@pytest.fixture(scope="session")
def trained(train):
    """Shared, so no test trains it further."""
    return Tagger().fit(train)


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    trained.save(path := tmp_path_factory.mktemp("tagger") / "weights")
    return path


@pytest.fixture(scope="session")
def f1(unseen):
    """Of a tagger's proposals, over every tagged occurrence."""

    def score(tagger):
        found = {(a.document.id, f.annotation) for a in unseen for f in tagger.propose(a).fills}
        tagged = {(a.document.id, tag) for a in unseen for tag in a.document.annotations}
        return 2 * len(found & tagged) / (len(found) + len(tagged))

    return score
