import pytest

from sorts.sources import load_with_counts

PREFIXES = (
    "@prefix : <http://example.org/zoo#> . @prefix owl: <http://www.w3.org/2002/07/owl#> . "
    "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
    "@prefix skos: <http://www.w3.org/2004/02/skos/core#> . "
    "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . "
)


@pytest.fixture
def write(tmp_path):
    """Write a file. Turtle gets the usual prefixes, on its first line."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(PREFIXES + text if name.endswith(".ttl") else text, "utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    """The hierarchy of a text, and the counts of what is left out."""
    return lambda text, name="zoo.ttl", base=None: load_with_counts(write(name, text), base)[:2]
