import json

import pytest

from case_frames.documents import Value
from case_frames.readers import read_documents
from prolog.errors import SkippedDocument, SortalError, SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

TEXT = "Acme Corp buys Bolt &\nNut. Acme, not Acmes, pays."
FILLERS = [("buyer", "Acme"), ("target", "Bolt &\nNut"), ("buyer", "Acme")]


@pytest.mark.parametrize(
    "tables",
    [
        {"t.csv": "document,buyer,target\npages/a.txt,Acme,Bolt & Nut\n"},
        {"t.csv": "\ufeffDeals\r\n\r\nFile;buyer;target\r\n;;\r\na;ACME;Bolt & Nut\r\n"},
        {"t.tsv": "id\tslot\tvalue\na.txt\tbuyer\tAcme\na.txt\ttarget\tBolt & Nut\n"},
        {"t.json": '[{"id": "a", "buyer": "Acme", "target": ["Bolt & Nut"], "price": null}]'},
        {"buyer.txt": "a\tAcme\n", "target.txt": "my\ttitle\na\t1\tBolt &amp; Nut\na\t0\t-\n"},
    ],
)
def test_values_in_tables_are_found_in_the_documents_beside_them(folder, fillers, tables):
    [document] = read_documents(folder({"pages/a.txt": TEXT} | tables))
    assert fillers(document) == FILLERS


def test_a_table_may_hold_the_texts_and_several_records_for_each(folder, links):
    text = 'id,text,buyer,target\n1,"Acme buys Bolt, Nut buys Pin",Acme,Bolt\n1,,Nut,Pin\n'
    [document] = read_documents(folder({"t.csv": text}))
    assert links(document) == [
        ("main", [("buyer", "Acme"), ("target", "Bolt")]),
        ("main", [("buyer", "Nut"), ("target", "Pin")]),
    ]


@pytest.mark.parametrize("text", ["text,\nOne,\nTwo,\n", "```csv\ntext\nOne\nTwo\n```\n"])
def test_one_column_with_a_trailing_separator_or_in_a_fence(folder, text):
    assert [d.text for d in read_documents(folder({"t.csv": text}) / "t.csv")] == ["One", "Two"]


def test_a_fence_inside_a_cell_is_text(folder):
    text = '```csv\ntext\n"One\n```\nTwo"\n```\n\n'
    [document] = read_documents(folder({"t.csv": text}) / "t.csv")
    assert document.text == "One\n```\nTwo"


def test_a_filler_has_wordings_and_an_unaligned_one_is_still_counted(folder, links):
    buyer = [[["Acme Corp", 0], ["Acme", 27]]]
    template = {"deal_type": "sale", "buyer": buyer, "target": [[["Bolt", 3]], "Pin"]}
    root = folder(
        {"t.json": "\n" + json.dumps({"docid": "a", "doctext": TEXT, "templates": [template]})}
    )
    with pytest.warns(SortalWarning, match="t.json:2: .* left unaligned") as caught:
        [document] = read_documents(root)
    assert len(caught) == 2
    assert links(document) == [("sale", [("buyer", "Acme Corp", "Acme"), ("target",), ("target",)])]
    assert document.unaligned == (Value("target", "Bolt"), Value("target", "Pin"))


def test_rows_must_name_one_document(folder):
    root = folder({"1/a.txt": TEXT, "2/a.txt": TEXT, "t.csv": "id,buyer\na,Acme\nb,Acme\n"})
    with pytest.warns(SkippedDocument) as caught:
        read_documents(root)
    assert "t.csv:2: a may be 1/a.txt or 2/a.txt" in str(caught[0].message)
    assert "t.csv:3: there is no document b" in str(caught[1].message)


def test_a_table_without_a_header_is_refused(folder):
    with pytest.raises(SortalError, match="Head one column 'document' or 'text'"):
        read_documents(folder({"t.csv": "a,b\n1,2\n"}))
