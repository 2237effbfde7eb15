import warnings
from importlib.resources import files

import pytest

from case_frames.readers import read_corpus


@pytest.mark.parametrize(("part", "size"), [("train", 40), ("test", 10)])
def test_the_demo_corpus_loads_without_a_warning(part, size):
    with warnings.catch_warnings(action="error"):
        documents, _ = read_corpus(files("ilp.extraction") / "data" / "demo" / part)
    assert len(documents) == size
    filled = {tuple(sorted(span.slot for span in document.annotations)) for document in documents}
    assert filled == {(), ("buyer", "target"), ("buyer", "price", "target")}
