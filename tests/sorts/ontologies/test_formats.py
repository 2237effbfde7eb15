"""RDF syntaxes, OBO, tables of edges and Prolog facts, well formed or not."""

import pytest

from prolog.errors import SortalError, SortalWarning
from sorts import is_hierarchy_file, read_ontology
from sorts.ontologies.triples import RDFS
from sorts.statements import Subsorts

OPENING = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xml:base="http://x.org/z" '
    'xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">'
)
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
OBO = """format-version: 1.2
ontology: zoo

[Term]
id: Z:1
name: animal
alt_id: Z:9
synonym: "beast ! really" EXACT [a b]
synonym: "thing" BROAD []
narrow_synonym: "pet" []
[Term]
id: Z:2
name: big cat ! a comment

is_a: Z:1 {source="x"} ! animal
disjoint_from: Z:3
relationship: eats Z:1
[Term]
id: Z:3
name: plant eater
intersection_of: Z:1
intersection_of: eats Z:7
equivalent_to: Z:4
[Term]
id: Z:5
name: obsolete brute
is_obsolete: true
replaced_by: Z:1
[Term]
id: Z:6
is_obsolete: true
[Typedef]
id: eats
domain: Z:2
range: Z:1
[Instance]
id: leo
instance_of: Z:2
relationship: eats bambi
property_value: age "3" xsd:integer
"""


def xml(body, doctype=""):
    return f'<?xml version="1.0"?>\n{doctype}\n{OPENING}\n{body}\n</rdf:RDF>'


def link(child, parent):
    return (
        f'<rdf:Description rdf:about="{child}">\n'
        f'<rdfs:subClassOf rdf:resource="{parent}"/></rdf:Description>'
    )


def lines_of_links(path):
    statements = read_ontology(path).statements
    return [each.line for each in statements if isinstance(each, Subsorts) and each.parents]


def test_rdf_xml_with_entities_and_an_iri_that_is_not_quite_one(load, write):
    doctype = f"<!DOCTYPE rdf:RDF [<!ENTITY z '#'> <!-- <!ENTITY e0 \"a\">{LAUGHS} -->]>"
    for child in ("BigCat", "Big Cat"):
        text = xml(link(f"&z;{child}", "#Animal"), doctype)
        assert load(text, "zoo.owl")[0].edges() == [("big_cat", "animal")]
        assert lines_of_links(write("zoo.owl", text)) == [5]


def test_rdf_xml_in_the_encoding_that_it_declares(tmp_path):
    text = xml(link("#Żubr", "#Ssak")).replace("?>", ' encoding="ISO-8859-2"?>')
    (tmp_path / "zoo.rdf").write_bytes(text.encode("latin2"))
    assert Subsorts(("żubr",), ("ssak",)) in read_ontology(tmp_path / "zoo.rdf").statements


def test_turtle_with_relative_iris_and_escaped_surrogates(load):
    zoo, _ = load(rf'<tom> <p> <x> ; a <Cat> . <Cat> <{RDFS}label> "\uD83D\uDC08" .', "zoo.owl")
    assert zoo.members == {"tom": ("cat",)} and zoo.labels == {"cat": ("🐈",)}


def test_obo(load, write):
    zoo, left_out = load(OBO, "zoo.obo")
    assert zoo.children("animal") == ("big_cat", "plant_eater") and len(zoo.edges()) == 2
    assert {zoo.canonical(name) for name in ("Z:1", "Z_1", "Z:9", "Z:5")} == {"animal"}
    assert zoo.canonical("Z:4") == "plant_eater" and zoo.disjoint("big_cat", "Z:3")
    assert zoo.labels["animal"] == ("animal", "beast ! really", "pet")
    assert zoo.members == {"bambi": ("animal",), "leo": ("big_cat",)}
    assert zoo.signatures["eats", 2][0].arguments == ("big_cat", "animal")
    assert left_out == {
        **{"relationship": 1, "broad or related synonym": 1, "deprecated class": 1},
        **{"existential restriction": 1, "sufficient condition": 1},
    }
    path = write("zoo.obo", OBO)
    assert list(map(str, read_ontology(path).facts)) == ["age(leo, 3)", "eats(leo, bambi)"]
    assert lines_of_links(path) == [15, 21]


@pytest.mark.parametrize(
    "text",
    [
        "Big Cat,animal\nlion,big cat\n",
        "animal,\nbig cat,animal\nlion,big cat\nanimal,animal\n",
        "Parent;Child\nanimal;big cat\nbig cat;lion\n",
        "Zoo animals\n\ncategory\tsubcategory\tnotes\nanimal\tbig cat\tx\nbig cat\tlion\n",
        "id,name,parent_id\n1,Animal,NULL\n2,Big cat,1\n3,Lion,2\n",
        "BigCat,is_a,animal\nlion,subClassOf,BigCat\nlion,eats,zebra\n",
    ],
)
def test_a_table_of_edges(load, text):
    assert load(text, "zoo.csv")[0].edges() == [("big_cat", "animal"), ("lion", "big_cat")]


def test_a_table_keeps_different_cells_apart_and_may_list_members(load):
    with pytest.warns(SortalWarning, match="'C#' is the sort c_2"):
        assert set(load("C,language\nC#,language\n", "a.csv")[0]) == {"c", "c_2", "language"}
    assert load("member,sort\nLeo,lion|pet\n", "a.csv")[0].members == {"Leo": ("lion", "pet")}


def test_a_first_row_that_may_be_a_header_gets_a_warning(load):
    with pytest.warns(SortalWarning, match="read as Art < Gattung"):
        load("Art,Gattung\nlion,cat\ntiger,cat\n", "zoo.csv")


@pytest.mark.parametrize(
    "text",
    [
        "subsort(cat, animal). isa(tom, cat).",
        "ako(cat, animal). is_a(tom, cat). :- halt(3).",
        "is_a(cat, animal). instance_of(tom, cat).",
        "isa(cat, animal). instance_of(tom, cat).",
        "isa(cat, animal). isa(tom, cat).",
        'superclass(animal, "cat"). isa(tom, cat).',
    ],
)
def test_prolog_facts(load, text):
    zoo, left_out = load(text, "zoo.pl")
    assert zoo.edges() == [("cat", "animal")] and zoo.members == {"tom": ("cat",)} and not left_out


def test_a_prolog_file_is_not_run_and_its_other_clauses_are_counted(load, tmp_path):
    text = f":- tell('{tmp_path}/ran'), told.\nsubclass(a, b). eats(a, b). isa(X, a) :- eats(X, _)."
    assert load(text, "zoo.pl")[1] == {"fact of eats/2": 1, "rule of isa/2": 1}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ttl", "\n:A rdfs:subClassOf :B\n:C a :D .", "3: this is not Turtle"),
        ("a.ttl", "\n:A a zoo:B .", "2: this is not Turtle: .*zoo"),
        ("a.owl", xml("<a>"), "5: this is not well-formed XML: mismatched tag"),
        ("a.owl", xml("<rdf:li/>"), "4: this is not RDF/XML"),
        ("a.owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "1: this is OWL/XML.*Save"),
        ("a.owl", "# A\nPrefix(:=<http://x#>)", "2: this is OWL functional syntax.*Save"),
        ("a.owl", "", " this file is empty"),
        ("a.omn", "Prefix: : <http://x#>\nClass: A", "1: this is Manchester syntax.*Save"),
        ("a.jsonld", '{"@context": "x"}', "1: this is JSON"),
        ("a.owl", "<!DOCTYPE html>\n<html>", "1: this is a web page"),
        ("a.xml", "<?xml version='1.0'?><news/>", "1: this is XML but not RDF/XML"),
        ("a.owl", xml("&s;", '<!DOCTYPE r [<!ENTITY s SYSTEM "b.txt">]>'), "2: .*never read"),
        ("a.owl", xml("", f'<!DOCTYPE r [<!ENTITY e0 "a">{LAUGHS}]>'), "2: .*too much text"),
        ("a.obo", "[Term]\nid: A:1\nis_a A", "3: this is not OBO"),
        ("a.obo", "[Term]\nid: A:1\nis_a: A:2 A:3", "3: .*is not an id"),
        ("a.obo", "[Term]\nname: a", "1: this stanza has no id"),
        ("a.obo", "[Term]\nid: A:1\n\nid: A:2", "4: this stanza has a second id"),
        ("a.csv", "source,target\na,b", "1: the header source,target does not say"),
        ("a.csv", "animal,cat\nanimal,dog\ncat,lion", "1: .*looks like the parents"),
        ("a.csv", "a,b,c", "1: this table has 3 columns"),
        ("a.csv", "a\nb", "1: .*no two columns"),
        ("a.csv", "child,parent\na,b\nb,c,d", "3: this row has 3 cells"),
        ("a.csv", "child,parent\na,b\nb,a", "3: these sorts form a cycle"),
        ("a.pl", "subsort(a, b).\nsubsort(Cat, b).", "2: Cat cannot be a sort"),
        ("a.pl", "subsort(a, b).\nsubsort(a b).", "2: "),
        ("a.pl", "eats(a, b).", " no fact here is about sorts"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_input_is_named_with_its_line(load, name, text, message):
    with pytest.raises(SortalError, match=f"{name}:{message}"):
        load(text, name)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.OWL", "", True),
        ("a.xml", xml(""), True),
        ("a.xml", "<news>rdf:RDF</news>", False),
        ("a.csv", "parent,child\na,b", True),
        ("a.csv", "id,text,parent_id\n1,a,2", False),
        ("a.csv", "id,text,category\n1,a,b", False),
        ("a.pl", "subsort(a, b). isa(x, a).", True),
        ("a.pl", "subsort(a, b). eats(x, y).", False),
        ("a.pl", "isa(x, a).", False),
        ("a.txt", "a < b.", False),
    ],
    ids=str,
)
def test_which_files_are_hierarchies(write, name, text, expected):
    assert is_hierarchy_file(write(name, text)) == expected
