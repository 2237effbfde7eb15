import warnings

import pytest

from case_frames.readers import read_corpus
from ilp.learners.demo import CORPUS


@pytest.mark.parametrize(("part", "size"), [("train", 40), ("test", 10)])
def test_the_demo_corpus_loads_without_a_warning(part, size):
    with warnings.catch_warnings(action="error"):
        documents, _ = read_corpus(CORPUS / part)
    assert len(documents) == size
    filled = {tuple(sorted(span.slot for span in document.annotations)) for document in documents}
    assert filled == {(), ("buyer", "target"), ("buyer", "price", "target")}
