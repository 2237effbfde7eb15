import pytest


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            path = tmp_path / "corpus" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "corpus"

    return write


@pytest.fixture
def fillers():
    return lambda document: [(a.slot, document.text[a.start : a.end]) for a in document.annotations]


@pytest.fixture
def links():
    def outline(document):
        return [
            (
                r.name,
                [
                    (a.role, *(document.text[m.start : m.end] for m in a.mentions))
                    for a in r.arguments
                ],
            )
            for r in document.relations
        ]

    return outline
