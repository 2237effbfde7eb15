import re

import pytest

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.extraction.results import extraction_results
from ilp.extraction.rows import Extraction


@pytest.mark.parametrize(
    ("marked", "names"),
    [
        ("Acme Corp grew. [It] bought [Bolt Inc] today.", "Acme Corp/Bolt Inc"),
        ("[ACME] BUYS [BOLT]\n\nAcme Corp bought Bolt Labs Inc today.", "Acme Corp/Bolt Labs Inc"),
        ("[First Bank of A] bought [First Bank of B].", "First Bank of A/First Bank of B"),
        ("[Acme Corp] sued [Acme Ltd] today.", "Acme Corp/Acme Ltd"),
        ("[Acme Motors] sold [Acme Motors Credit Corp].", "Acme Motors/Acme Motors Credit Corp"),
        ("[Texas Tools Inc] bought a firm in [Texas].", "Texas Tools Inc/Texas"),
        ("They bought [Bolt {BLT.L} Plc].", "Bolt Plc"),
    ],
)
def test_a_fill_names_the_entity_that_its_document_means(marked, names):
    rows = [
        Extraction(
            "d", "t", 1, f"s{n}", fill[1], fill.start() - 2 * n, fill.end() - 2 * n - 2, 1, ""
        )
        for n, fill in enumerate(re.finditer(r"\[(.*?)]", marked))
    ]
    facts = Knowledge().facts([Document("d", re.sub(r"[][]", "", marked))])
    (result,) = extraction_results(facts, rows, {"d": ""})
    assert "/".join(context.entity.name for context in result.contexts) == names
