"""Files in the shapes that annotation tools export, and what Sortal writes for brat."""

import json

import cassis
import pytest
import spacy
from spacy.tokens import Span

from case_frames.convert import convert
from case_frames.documents import Annotation, Argument, Document, Relation
from case_frames.readers import read_documents
from prolog.errors import SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

TEXT = "Mirela joins Quandle"
MIRELA, JOINS = {"start": 0, "end": 6, "label": "PER"}, {"start": 7, "end": 12, "label": None}
QUANDLE = {"start": 13, "end": 20, "label": "ORG"}
BOTH = [("PER", "Mirela"), ("ORG", "Quandle")]
PRODIGY = {"text": TEXT, "_view_id": "ner_manual", "_session_id": "a", "answer": "accept"}


@pytest.fixture
def read(folder):
    return lambda *records: read_documents(folder({"a.json": json.dumps(records)}))


@pytest.mark.parametrize("extra", [{}, {"Comments": []}])
@pytest.mark.parametrize("shift", [0, 2])
def test_doccano_counts_utf16_unless_it_was_given_code_points(read, fillers, extra, shift):
    labels = [[3 + shift, 14 + shift, "PER"], [21 + shift, 28 + shift, "ORG"]]
    [document] = read({"text": "🎉🎉 Mirela Voss joins Quandle today.", "label": labels} | extra)
    assert fillers(document) == [("PER", "Mirela Voss"), ("ORG", "Quandle")]


def test_where_both_countings_fit_the_tool_decides(read, fillers):
    text = "🎉🎉 a b"
    doccano = {"text": text, "entities": [{"start_offset": 5, "end_offset": 6, "label": "x"}]}
    documents = read(doccano, {"text": text, "label": [[5, 6, "x"]]})
    assert list(map(fillers, documents)) == [[("x", "a")], [("x", "b")]]


def test_the_ids_of_views_and_annotators_are_not_the_texts(read):
    documents = read(PRODIGY, PRODIGY | {"annotator_id": 4}, PRODIGY | {"tweet_id": 7})
    assert [d.id for d in documents] == ["a.json#1", "a.json#2", "7"]


def test_what_prodigy_rejected_is_no_filler(read, fillers):
    link = {"head_span": MIRELA, "child_span": QUANDLE, "label": "AT", "answer": "reject"}
    spans = [MIRELA | {"answer": "accept"}, JOINS | {"label": "PER", "answer": "reject"}, QUANDLE]
    [document] = read(PRODIGY | {"spans": spans, "relations": [link]})
    assert (fillers(document), document.relations) == (BOTH, ())


def test_a_relation_between_tokens_costs_only_itself(read, fillers, links):
    ends = [(JOINS, MIRELA), (MIRELA, QUANDLE | {"label": None})]
    relations = [{"head_span": a, "child_span": b, "label": "WHO"} for a, b in ends]
    with pytest.warns(SortalWarning, match="a.json:1: an end of this WHO is not a labelled span"):
        [document] = read(PRODIGY | {"spans": [MIRELA, QUANDLE], "relations": relations})
    assert fillers(document) == BOTH
    assert links(document) == [("WHO", [("head", "Mirela"), ("tail", "Quandle")])]


def test_spacys_json_gives_entities_and_span_groups(read, fillers):
    doc = spacy.blank("en")("😀 Mirela joins\r\nQuandle")
    doc.ents = [Span(doc, 1, 2, "PER")]
    doc.spans["sc"], doc.spans["verb"] = [*doc.ents, Span(doc, 4, 5, "ORG", kb_id="Q1")], [doc[2:3]]
    [document] = read(doc.to_json())
    assert fillers(document) == [("PER", "Mirela"), ("verb", "joins"), ("ORG", "Quandle")]
    assert (document.text, document.annotations[2].attributes) == (doc.text, (("reference", "Q1"),))


def test_tags_are_placed_in_the_text_that_comes_with_them(read, fillers):
    [document] = read({"text": "Hi,\r\nAda!", "tokens": ["Hi", ",", "Ada"], "tags": [*"OOP"]})
    assert (document.text, fillers(document)) == ("Hi,\r\nAda!", [("P", "Ada")])


def region(span, text=TEXT):
    start, end, label = span.values()
    quoted = text[start:end].replace("\n", "\\n")
    return {"start": start, "end": end, "text": quoted, "labels": [label]}


def task(*annotations, **data):
    return {"id": 1, "data": data or {"text": TEXT}, "annotations": annotations, "predictions": []}


def result(*spans):
    return [{"id": s["label"], "type": "labels", "value": region(s)} for s in spans]


def test_label_studios_full_export(read, fillers, links):
    link = {"type": "relation", "from_id": "PER", "to_id": "ORG", "direction": "left"}
    choice = {"type": "choices", "value": {"choices": ["good"]}}
    results = [*result(MIRELA, QUANDLE), link | {"labels": ["hires"]}, choice]
    data = {"source": "A longer string than the text", "story": TEXT}
    tagged, untagged = read(task({"result": results}, **data), task() | {"id": 2})
    assert (tagged.id, fillers(tagged), untagged) == ("1", BOTH, Document("2", TEXT))
    assert links(tagged) == [("hires", [("head", "Quandle"), ("tail", "Mirela")])]


def test_label_studios_skipped_and_rival_annotations(read, fillers):
    skipped = {"result": [], "was_cancelled": True, "created_at": "2024-03"}
    new = {"result": result(MIRELA), "created_at": "2024-02"}
    old = {"result": result(QUANDLE), "created_at": "2024-01"}
    with pytest.warns(SortalWarning, match="was skipped|has 2 annotations") as caught:
        documents = read(
            task(skipped), task(new, old, skipped), task(new, old | {"ground_truth": 1})
        )
    assert (list(map(fillers, documents)), len(caught)) == ([BOTH[:1], BOTH[1:]], 3)


def test_label_studios_short_export(read, fillers):
    text, common = "Mir\nla joins Quandle", {"annotator": 1, "annotation_id": 9}
    regions = [region(MIRELA, text), region(QUANDLE) | {"labels": ["ORG", "buyer"]}]
    tagged, untagged = read({"story": text, "ner": regions} | common, {"text": "No"} | common)
    assert fillers(tagged) == [("PER", "Mir\nla"), ("ORG", "Quandle"), ("buyer", "Quandle")]
    assert untagged == Document("a.json#2", "No")


@pytest.fixture
def inception(folder):
    types = cassis.TypeSystem()
    party, tie = map(types.create_type, ["webanno.custom.Party", "webanno.custom.Tie"])
    types.create_feature(party, "label", "uima.cas.StringArray")
    for end in ("Governor", "Dependent"):
        types.create_feature(tie, end, "uima.tcas.Annotation")
    for name in ("role", "mood"):
        types.create_feature(tie, name, "uima.cas.String")
    cas = cassis.Cas(types, sofa_string=TEXT)
    for name in (
        "org.dkpro.core.api.pdf.type.PdfPage",
        "de.tudarmstadt.ukp.clarin.webanno.api.type.CASMetadata",
    ):
        cas.add(page := types.create_type(name)(begin=0, end=20))
    array = types.get_type("uima.cas.StringArray")
    mirela = party(begin=0, end=6, label=array(elements=["PER", "staff"]))
    cas.add_all([mirela, quandle := party(begin=13, end=20, label=array(elements=[]))])
    other = cas.create_view("translation")
    other.sofa_string = "Something else"
    other.add(party(begin=0, end=9))

    def read(to_page=False):
        end = page if to_page else quandle
        cas.add(tie(begin=13, end=20, Governor=mirela, Dependent=end, role="employer", mood="sure"))
        return read_documents(folder({"a.xmi": cas.to_xmi(), "TypeSystem.xml": types.to_xml()}))[0]

    return read


def test_inceptions_layers(inception, fillers, links):
    document = inception()
    assert fillers(document) == [("PER", "Mirela"), ("staff", "Mirela"), ("Party", "Quandle")]
    assert links(document) == [("employer", [("Governor", "Mirela"), ("Dependent", "Quandle")])]
    assert document.relations[0].attributes == (("mood", "sure"),)


def test_a_relation_in_xmi_is_not_left_out_in_silence(inception):
    with pytest.warns(SortalWarning, match="a.xmi: .* employer .* left out"):
        assert inception(to_page=True).relations == ()


def written(document, folder):
    kinds = set(convert([document], "brat", folder / "out")["kind"])
    return (folder / "out" / "a.ann").read_text().splitlines(), kinds


def test_brat_gets_a_fragment_for_each_line_and_the_exact_text(tmp_path):
    spans = Annotation(0, 14, "room"), Annotation(15, 24, "who")
    lines, kinds = written(Document("a", "Kestrel \r\nHall Ada\xa0 Park", spans), tmp_path)
    assert lines == ["T1\troom 0 7;10 14\tKestrel Hall", "T2\twho 15 24\tAda\xa0 Park"]
    assert not kinds


def test_brat_gets_only_the_triggers_roles_and_references_that_it_allows(tmp_path):
    who, verb = Annotation(0, 6, "who", (), (("reference", "Q1"),)), Annotation(7, 12, "verb")
    event = Relation("hire", (Argument("trigger", (verb,)), Argument("agent", (who,))))
    pair = Relation("near", (Argument("x", (who,)), Argument("x", (verb,))))
    lines, kinds = written(Document("a", TEXT, (who, verb), relations=(event, pair)), tmp_path)
    assert lines[1:] == [
        "A1\treference T1 Q1",
        "T2\tverb 7 12\tjoins",
        "T3\thire 7 12\tjoins",
        "E1\thire:T3 agent:T1",
        "R1\tnear x1:T1 x2:T2",
    ]
    assert kinds == {"added", "relation"}


@pytest.mark.parametrize(
    ("name", "content", "kind", "detail"),
    [
        ("a.jsonl", '{"text": "a", "meta": {"by": {"a": 1}}}', "unread", "the field by"),
        ("a.jsonl", '{"text": "a", "templates": [], "day": [[1]]}', "unread", "the field day"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b", "answer": "ignore"}', "warning", "marked ignore"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "warning", "a.jsonl:2: this is not JSON"),
        ("a.conll", "Ada NNP B-P\nleft VBD O\n", "unread", "column 2"),
    ],
)
def test_a_conversion_reports_what_the_reader_dropped(folder, recwarn, name, content, kind, detail):
    root = folder({name: content})
    [(_, found, said)] = convert(root, "jsonl", root.with_name("out.jsonl")).values.tolist()
    assert (found, detail in said) == (kind, True)
    assert [str(each.message) for each in recwarn] == [said] * (kind == "warning")
