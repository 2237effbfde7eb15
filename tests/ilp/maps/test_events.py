from collections import defaultdict
from itertools import combinations

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import ilp
from case_frames.documents import Document
from ilp.cli import application
from ilp.extraction.results import extraction_results
from ilp.extraction.rows import Extraction, as_table
from ilp.extraction.store import Store
from ilp.maps.events import event_map, event_types, evidence, find_entities
from ilp.maps.layout import lay_out
from prolog.errors import SortalError, SortalWarning

RULES = """
Deal(buyer, target, price) :- Name -> buyer Buys Name -> target "for" Money -> price;
Name :- Mention(name);
Money :- "$" @Number "million";
Buys = bought "will not buy";
"""
NEWS = {
    "1": "Acme grows\n\nAcme Corp. bought Bolt Labs for $5 million. Shares rose.",
    "2": "Bolt is sold\n\nAcme Corp. is a maker of tools. Acme bought Bolt Labs for $5 million.",
    "3": "No deal\n\nAcme Corp. will not buy Corvan Foods for $7 million.",
    "4": "Soup\n\nCorvan Foods bought Dune Oil Inc for $2 million.",
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    (folder / "deals.dial").write_text(RULES)
    model = ilp.load_model(folder / "deals.dial")
    documents = [Document(*each) for each in NEWS.items()]
    with model.apply(documents) as applied, Store(folder / "a.db", write=True) as opened:
        opened.put(extraction_results(applied.facts, applied.extractions(), NEWS))
    return folder / "a.db"


def table(*records, template="deal"):
    """Each record is a document of its own, unless it has the key `document`."""
    return as_table(
        Extraction(
            record.get("document", f"d{n}"), template, n, slot, text, at, at + len(text), 1, ""
        )
        for n, record in enumerate(records)
        for slot, texts in record.items()
        if slot != "document"
        for at, text in enumerate(texts.split("/"))
    )


def links(source, *arguments, **options):
    found = event_map(source, *arguments, **options).links
    return {(one, other): support for one, other, support, _ in found.values}


def test_a_map_links_entities_and_not_prices(store):
    found = event_map(store)
    assert found.links.values.tolist() == [
        ["Acme Corp.", "Bolt Labs", 2, 0],
        ["Acme Corp.", "Corvan Foods", 1, 1],
        ["Corvan Foods", "Dune Oil Inc", 1, 0],
    ]
    assert found.entities.values.tolist()[0] == ["Acme Corp.", 3, "buyer"]
    slots = ("buyer", "price", "target"), ("buyer", "target")
    assert event_types(store).values.tolist() == [["Deal", 4, 4, 1, *slots]]


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        ({"support": 2}, ["AB"]),
        ({"support": 3}, []),
        ({"polarity": "negative"}, ["AC"]),
        ({"polarity": "positive"}, ["AB", "CD"]),
        ({"entity": "dune oil"}, ["CD"]),
        ({"entity": "DUNE OIL INC.", "steps": 2}, ["CD", "AC"]),
        ({"links": 1}, ["AB"]),
        ({"slots": ["price", "target"], "support": 2}, ["$B"]),
    ],
)
def test_filters(store, options, ends):
    assert [one[0] + other[0] for one, other in links(store, **options)] == ends


def test_a_link_leads_to_its_sentences(store):
    found = evidence(store, "Bolt Labs", "acme")
    assert found.title.tolist() == ["Acme grows", "Bolt is sold"]
    assert found.sentence[1] == "Acme bought Bolt Labs for $5 million."
    assert NEWS["2"][found.start[1] : found.end[1]] == found.sentence[1]
    assert [NEWS["2"][a:b] for _, a, b in found.fills[1]] == ["Bolt Labs", "Acme"]
    assert evidence(store, "Acme", polarity="negative").document.tolist() == ["3"]
    assert evidence(store, "Acme", "Dune Oil").empty


def test_search(store):
    assert find_entities(store, "LAB bo").values.tolist() == [["Bolt Labs", 2]]
    assert find_entities(store, first=1).entity.tolist() == ["Acme Corp."]
    assert find_entities(store, "%' OR 1 --").empty


def test_search_finds_only_what_a_map_links():
    deals = table({"buyer": "Acme Corp", "target": "Bolt Labs", "owner": "Ann Lee"})
    assert find_entities(deals, "a").entity.tolist() == ["Acme Corp", "Ann Lee"]
    assert find_entities(deals, "a", slots=["buyer", "target"]).entity.tolist() == ["Acme Corp"]


@pytest.mark.parametrize("extension", [".jsonl", ".csv", ".pl", ".db"])
def test_any_file_of_extractions_gives_the_links(store, tmp_path, extension):
    path = tmp_path / f"a{extension}"
    ilp.write_extractions(ilp.read_extractions(store), path)
    assert links(path) == links(store)
    assert evidence(path, "Acme", "Bolt Labs").document.tolist() == ["1", "2"]
    with pytest.raises(SortalError, match="no polarity"):
        event_map(path, polarity="negative")


@pytest.mark.parametrize(
    ("spellings", "entities"),
    [
        ("Acme/ACME CORP/Acme Corp./The Acme Corporation/Acme's", 1),
        ("Nestlé S.A./NESTLE SA/Nestle {NESZ.Z}", 1),
        ("Harper & Row/Harper and Row Inc", 1),
        ("First Bank of A/First Bank of B/First Bank", 3),
        ("Unilever PLC/Unilever NV/Unilever", 3),
        ("Acme Corp/Acme Corp/Acme Ltd/Acme", 2),
        ("Acme Foods/Acme Oil/3M Co/Century 21", 4),
    ],
)
def test_spellings_across_documents(spellings, entities):
    found = links(table(*({"buyer": name, "target": "Zeta"} for name in spellings.split("/"))))
    assert len(found) == entities and sum(found.values()) == spellings.count("/") + 1


def test_short_forms_places_and_statuses_are_not_linked():
    usual = {"status": "agreed to buy", "place": "Texas", "date": "March 3", "target": "Bolt Inc"}
    found = table(
        usual | {"buyer": "Acme Systems Inc", "short": "ACME"},
        usual | {"buyer": "Corvan Foods Co", "short": "Corvan"},
        usual | {"buyer": "Acme Systems Inc", "short": "ASX"},
        usual | {"short": "Dune"},
        usual | {"buyer": "a private firm"},
    )
    expected = {("Acme Systems Inc", "Bolt Inc"): 2, ("Bolt Inc", "Corvan Foods Co"): 1}
    assert links(found) == expected | {("Bolt Inc", "Dune"): 1}


@pytest.mark.parametrize(
    ("record", "link"),
    [
        ({"party": "Acme/Bolt", "place": "Texas"}, ("Acme", "Bolt")),
        ({"firm": "Acme", "place": "Texas"}, ("Acme", "Texas")),
        ({"drug": "aspirin", "illness": "headache", "dose": "5 mg"}, ("aspirin", "headache")),
    ],
)
def test_other_kinds_of_record(record, link):
    assert links(table(record)) == {link: 1}


def test_a_long_list_is_no_event():
    many = {"party": "/".join(f"Firm{number}" for number in range(101))}
    with pytest.warns(SortalWarning, match="over 100 entities"):
        assert links(table(many, {"party": "Acme/Bolt"})) == {("Acme", "Bolt"): 1}


NAMES = st.sampled_from(["Acme", "Bolt", "Corvan", "Dune", "Elstow"])


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("xyz"), NAMES, NAMES), min_size=1))
def test_support_counts_documents(records):
    documents = defaultdict(set)
    for document, *ends in records:
        for pair in combinations(sorted({*ends}), 2):
            documents[pair].add(document)
    found = table(*({"document": d, "party": f"{one}/{other}"} for d, one, other in records))
    assert links(found, slots=["party"]) == {pair: len(own) for pair, own in documents.items()}


@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8", exclude_characters="/"), max_size=30))
def test_whatever_a_map_shows_can_be_looked_up(text):
    found, slots = table({"buyer": text, "target": "Zeta"}), ["buyer", "target"]
    for one, other in links(found, slots=slots):
        assert len(evidence(found, one, other, slots=slots)) == 1


@settings(max_examples=25)
@given(st.sets(st.frozensets(st.integers(0, 24), min_size=2, max_size=2), max_size=60))
def test_boxes_lie_apart_and_on_the_page(pairs):
    name = {n: f"Firm {n} " + "Long " * (n % 7) for pair in pairs for n in pair}
    nodes = [(own, n + 1, "s") for n, own in sorted(name.items())]
    edges = [(name[a], name[b], a + 1, 0) for a, b in sorted(map(sorted, pairs))]
    layout = lay_out(
        pd.DataFrame(nodes, columns=["entity", "mentions", "slot"]),
        pd.DataFrame(edges, columns=["source", "target", "support", "negative"]),
        None,
    )
    for a, b in combinations(layout.boxes, 2):
        assert 2 * abs(a.x - b.x) > a.width + b.width or 2 * abs(a.y - b.y) > a.height + b.height
        assert a.font <= b.font
    for box in layout.boxes:
        assert box.width / 2 < box.x < layout.width - box.width / 2
        assert box.height / 2 < box.y < layout.height - box.height / 2
    shades = [line.colour for line in layout.lines]
    assert shades == sorted(shades, reverse=True)


@pytest.mark.parametrize("kind", ["png", "SVG", "pdf", "graphml"])
def test_the_same_map_gives_the_same_bytes(store, tmp_path, kind):
    paths = [tmp_path / f"{name}.{kind}" for name in "ab"]
    for path in paths:
        event_map(store).save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_names_stay_text_in_files(tmp_path):
    odd = "A <script>&\x01 \\Frac B"
    found = event_map(table({"buyer": odd, "target": "$x^{$ Inc"}), slots=["buyer", "target"])
    for name in "a.svg", "a.graphml":
        found.save(tmp_path / name)
    assert "&lt;script&gt;" in (tmp_path / "a.svg").read_text()
    graph = nx.read_graphml(tmp_path / "a.graphml")
    assert list(graph.edges(data="support")) == [("$x^{$ Inc", odd.replace("\x01", "\ufffd"), 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "deal"}, "Did you mean Deal"),
        ({"slots": ["byer"]}, "Did you mean buyer"),
        ({"entity": "Bolt"}, "Did you mean Bolt Labs"),
        ({"polarity": "denied"}, "positive, negative"),
        ({"support": 0}, "`support` must be"),
    ],
)
def test_a_bad_option_names_the_remedy(store, options, message):
    with pytest.raises(SortalError, match=message):
        event_map(store, **options)


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ("--support 2", "Acme Corp.  Bolt Labs        2"),
        ("--types", "buyer,target"),
        ("--search corv", "Corvan Foods"),
        ("--sentences acme --polarity negative", "No deal\n    Acme Corp. will not buy"),
        ("--out a.graphml", "Deal events: 3 links"),
    ],
)
def test_the_command(store, options, printed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(application(), ["map", str(store), *options.split()])
    assert result.exit_code == 0 and printed in result.output
