import json
import zlib

import cassis
import pytest
import spacy
from spacy.tokens import DocBin, Span

from case_frames.documents import Value
from case_frames.readers import read_corpus, read_documents
from prolog.errors import SkippedDocument, SortalError, SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

TEXT = "Acme bought North and South Mills."
ANN = """T1\tBuyer 0 4\tAcme
T2\tTarget 12 17;28 33\tNorth Mills
T3\tDeal 5 11\tbought
R1\tOwns Arg1:T1 Arg2:T2\t
E1\tDeal:T3 Agent:T1 Theme:T2
E2\tReport:T3 Theme:E1
*\tEquiv T1 T2
A1\tRumoured E1
N1\tReference T1 Register:7\tAcme Inc
#1\tAnnotatorNotes T2\ttwo firms
"""


def test_brat_gives_spans_relations_events_and_notes(folder, links):
    root = folder({"a.txt": TEXT, "a.ann": ANN, "annotation.conf": "[entities]"})
    [document], slots = read_corpus(root, slots=["buyer"])
    buyer, _, target = document.annotations
    assert slots == ("Buyer",)
    assert buyer.attributes == (("reference", "Register:7"),)
    assert (target.parts, target.attributes) == (((12, 17), (28, 33)), (("note", "two firms"),))
    mills = "North and South Mills"
    assert links(document) == [
        ("Owns", [("Arg1", "Acme"), ("Arg2", mills)]),
        ("Deal", [("trigger", "bought"), ("Agent", "Acme"), ("Theme", mills)]),
        ("Report", [("trigger", "bought"), ("Theme", "bought")]),
        ("Equiv", [("member", "Acme"), ("member", mills)]),
    ]
    assert document.relations[1].attributes == (("Rumoured", ""),)
    assert read_documents(root / "a.ann") == read_documents(root / "a.txt") == [document]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("start", range(5, 11))
def test_offsets_may_count_the_mark_line_ends_and_surrogates(folder, fillers, encoding, start):
    text = "😀😀\r\na\r\nAda".encode(encoding)
    [document] = read_documents(
        folder({"a.txt": text, "a.ann": f"T1\tP {start} {start + 3}\tAda\r\n"})
    )
    assert (document.text, fillers(document)) == ("😀😀\r\na\r\nAda", [("P", "Ada")])


def test_text_that_disagrees_with_its_offsets_is_reported_and_still_counted(folder):
    root = folder({"a.txt": TEXT, "a.ann": "T1\tBuyer 0 4\tAcme\nT2\tDeal 6 12\tbought\n"})
    with pytest.warns(SortalWarning, match=r"a.ann:2: the text at 6-12 is 'ought ', not 'bought'"):
        [document] = read_documents(root)
    assert (len(document.annotations), document.unaligned) == (1, (Value("Deal", "bought"),))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": TEXT, "a.ann": "\nT1\tBuyer zero\tAcme"}, r"a.ann:2: this is not brat"),
        ({"a.txt": TEXT, "a.ann": "T1\tA 0 4\tAcme\nT1\tB 0 4\tAcme"}, "a.ann:2: .* used twice"),
        ({"a.ann": ANN}, "a.ann: .* no text"),
    ],
)
def test_bad_brat_is_named(folder, files, message):
    with pytest.raises(SortalError, match=message):
        read_documents(folder(files))


@pytest.mark.parametrize(
    "tags", ["I-P I-P B-P O I-L", "B-P I-P B-P O B-L", "B-P E-P S-P O S-L", "B-P L-P U-P O U-L"]
)
@pytest.mark.parametrize(
    "row", ["{word} {tag}", "{word}\tNN\tB-NP\t{tag}", "{n}\t{word}\t{tag}\t_"]
)
def test_every_tagging_scheme_and_layout_of_columns(folder, fillers, tags, row):
    pairs = enumerate(zip(["Ada", "Park", "Bo", "#", "Oslo"], tags.split(), strict=True), 1)
    text = "# a comment\n" + "\n".join(row.format(n=n, word=w, tag=t) for n, (w, t) in pairs)
    [document] = read_documents(folder({"train": text}))
    assert document.text == "Ada Park Bo # Oslo"
    assert fillers(document) == [("P", "Ada Park"), ("P", "Bo"), ("L", "Oslo")]


def test_docstart_groups_sentences_and_a_bad_row_costs_one_document(folder):
    text = "-DOCSTART- -X- O\n\nA B-x\n\t\nB I-x\n\n-DOCSTART- O\nC\n-DOCSTART- O\nD O\n"
    with pytest.warns(SkippedDocument, match="a.conll:8: expected a word and a tag"):
        documents = read_documents(folder({"a.conll": text}))
    found = [(d.id, d.text, len(d.annotations)) for d in documents]
    assert found == [("a.conll#1", "A\n\nB", 2), ("a.conll#3", "D", 0)]


ADA, OSLO = {"start": 0, "end": 3, "label": "P"}, {"start": 7, "end": 11, "label": "L"}
WORDS, LINK = ["Ada", "in", "Oslo"], [{"head": 0, "tail": 1, "type": "At"}]


@pytest.mark.parametrize(
    "record",
    [
        {
            "spans": [ADA, OSLO],
            "relations": [{"head_span": ADA, "child_span": OSLO, "label": "At"}],
        },
        {"label": [[0, 3, "P"], [7, 11, "L"]], "relations": LINK},
        {
            "entities": [
                {"id": 9, "start_offset": 0, "end_offset": 3, "label": "P"},
                {"id": 0, "start_offset": 7, "end_offset": 11, "label": "L"},
            ],
            "relations": [{"from_id": 9, "to_id": 0, "type": "At"}],
        },
        ["Ada in Oslo", {"entities": [[0, 3, "P"], [7, 11, "L"]], "relations": LINK}],
        {"tokens": WORDS, "tags": ["U-P", "O", "U-L"], "relations": LINK},
        {
            "tokens": WORDS,
            "entities": [ADA | {"end": 1}, OSLO | {"start": 2, "end": 3}],
            "relations": LINK,
        },
    ],
)
@pytest.mark.parametrize("as_array", [False, True])
def test_the_usual_shapes_of_json(folder, fillers, links, record, as_array):
    if isinstance(record, dict) and "tokens" not in record:
        record = record | {"text": "Ada in Oslo"}
    text = json.dumps([record] * 2, indent=1) if as_array else f"{json.dumps(record)}\n\n" * 2
    document, _ = read_documents(folder({"data": text}))
    assert fillers(document) == [("P", "Ada"), ("L", "Oslo")]
    assert links(document) == [("At", [("head", "Ada"), ("tail", "Oslo")])]


def test_json_offsets_survive_line_ends_and_surrogates(folder, fillers):
    plain = {"text": "a\r\nAda", "spans": [[3.0, "6", "P"]]}
    wide = {"text": "😀 Ada", "spans": [{"start": 3, "end": 6, "label": "P", "text": "Ada"}]}
    documents = read_documents(folder({"a.jsonl": f"{json.dumps(plain)}\n{json.dumps(wide)}"}))
    assert [fillers(document) for document in documents] == [[("P", "Ada")]] * 2


@pytest.mark.parametrize(
    "line",
    [
        '{"text": "a", ',
        "[" * 100_000,
        "7",
        '{"text": "\\ud800"}',
        '{"text": "a", "spans": [{"start": 0}]}',
        '{"text": "a", "spans": [[0.5, 1, "x"]]}',
        '{"text": "a", "relations": [{"head": 0, "tail": 1, "type": "x"}]}',
        '{"tokens": ["a"], "tags": [3]}',
        '{"text": "a", "sortal": 2}',
    ],
    ids=lambda line: line[:30],
)
def test_a_bad_line_of_json_costs_only_itself(folder, line):
    with pytest.warns(SkippedDocument, match="a.jsonl:2: "):
        assert (
            len(read_documents(folder({"a.jsonl": f'{{"text": "a"}}\n{line}\n{{"text": "b"}}'})))
            == 2
        )


def test_repeated_ids_are_told_apart(folder):
    line = '{"id": 1, "text": "a"}\n'
    documents = read_documents(folder({"a.jsonl": line * 2, "b.jsonl": line}))
    assert [d.id for d in documents] == ["a.jsonl#1", "a.jsonl#1#2", "b.jsonl#1"]


def test_a_docbin_from_spacy(folder, fillers):
    doc = spacy.blank("en")("Hi\r\nAda Park")
    doc.ents, doc.spans["first"] = [Span(doc, 2, 4, "P")], [doc[2:3]]
    [document] = read_documents(folder({"a.spacy": DocBin(docs=[doc]).to_bytes()}))
    assert fillers(document) == [("first", "Ada"), ("P", "Ada Park")]


@pytest.mark.parametrize("name", ["a.spacy", "a.xmi"])
@pytest.mark.parametrize("data", [b"junk", zlib.compress(b"junk"), b"<a/>"])
def test_damaged_files_of_other_libraries_are_named(folder, name, data):
    with pytest.raises(SortalError, match=name):
        read_documents(folder({name: data}))


def test_xmi_with_its_own_types_counts_in_utf16(folder, fillers, links):
    types = cassis.TypeSystem()
    person, token, knows = map(types.create_type, ["my.Person", "my.Token", "my.Knows"])
    for end in ("Governor", "Dependent"):
        types.create_feature(knows, end, person)
    cas = cassis.Cas(types, sofa_string="😀\r\nAda, Bo")
    ada, bo = person(begin=3, end=6), person(begin=8, end=10)
    cas.add_all(
        [ada, bo, token(begin=0, end=1), knows(begin=8, end=10, Governor=ada, Dependent=bo)]
    )
    assert 'begin="4"' in cas.to_xmi()
    root = folder({"a.xmi": cas.to_xmi(), "TypeSystem.xml": types.to_xml()})
    [document] = read_documents(root)
    assert fillers(document) == [("Person", "Ada"), ("Person", "Bo")]
    assert links(document) == [("Knows", [("Governor", "Ada"), ("Dependent", "Bo")])]
    (root / "TypeSystem.xml").unlink()
    with pytest.raises(SortalError, match=r"TypeSystem\.xml"):
        read_documents(root)
