"""What OWL, RDFS and SKOS mean as a hierarchy."""

import random
from itertools import combinations

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from sorts import read_ontology, wordnet
from sorts.clashes import clashes
from sorts.language import format_statement
from sorts.ontologies.classes import disjoint_groups

ZOO = """
:BigCat rdfs:subClassOf :Animal, [ owl:onProperty :eats ; owl:someValuesFrom :Animal ] .
:Beast owl:equivalentClass :Animal . :Animal rdfs:label "creature"@en, "Tier"@de .
:Keeper owl:disjointWith :Animal .
:feeds rdfs:domain :Keeper ; rdfs:range :Animal ; owl:inverseOf :isFedBy .
:ann :feeds :leo, [ a :BigCat ; :age 3 ], [ a :BigCat ; :age 4 ], [ :cub [] ], [ :cub [] ] .
:leo a :BigCat ; owl:sameAs :theLion .
<http://example.org/other/Animal> a owl:Class .
"""


def signatures(hierarchy):
    return {format_statement(each)[10:-1] for each in hierarchy.axioms.signatures}


def facts(path):
    return set(map(str, read_ontology(path).facts))


def test_classes_are_sorts_and_individuals_members(load):
    zoo, left_out = load(ZOO)
    assert zoo.edges() == [("big_cat", "animal")] and zoo.canonical("beast") == "animal"
    assert zoo.members["leo"] == ("big_cat",) and zoo.members["ann"] == ("keeper",)
    assert zoo.disjoint("big_cat", "keeper") and zoo.declared("The Lion") == ("big_cat",)
    assert zoo.declared("creature") == ("animal",) and not zoo.declared("Tier")
    assert signatures(zoo) == {"feeds(keeper, animal)", "is_fed_by(animal, keeper)"}
    assert left_out == {
        "existential restriction": 1,
        "label in another language": 1,
        "individual of no class": 2,
    }


@pytest.mark.parametrize("syntax", ["xml", "pretty-xml", "turtle", "nt"])
def test_neither_the_syntax_nor_the_order_of_triples_changes_anything(write, syntax):
    expected = read_ontology(path := write("zoo.ttl", ZOO))
    triples = list(rdflib.Graph().parse(path))
    for seed in range(3):
        random.Random(seed).shuffle(triples)
        graph = rdflib.Graph()
        graph += triples
        found = read_ontology(write("copy.owl", graph.serialize(format=syntax)))
        assert (found.statements, found.facts) == (expected.statements, expected.facts)
        assert found.left_out == expected.left_out


def test_a_sort_is_known_by_its_local_name_and_iri(load):
    zoo, _ = load(ZOO)
    assert {zoo.canonical(n) for n in ("BigCat", "http://example.org/zoo#BigCat")} == {"big_cat"}
    assert zoo.canonical("Animal") == zoo.canonical("Beast") == "animal"
    assert zoo.canonical("http://example.org/other/Animal") == "other_animal"
    assert zoo.suggest("bigCat") == "Did you mean big_cat?"


def test_on_wordnet_classes_are_new_sorts_but_for_the_fixed_ones(load):
    text = ":Cat rdfs:subClassOf :Animal . :Vet rdfs:subClassOf :Person . :bank a :Cat ; "
    zoo, _ = load(text + 'rdfs:label "Mr Bank" .', base=wordnet())
    assert zoo.descendants("animal") == ("cat",) and zoo.subsumes("animal.n.01", "cat.n.01")
    assert zoo.subsumes("organism", "vet") and zoo.declared("Mr Bank") == ("cat",)


def test_class_expressions_give_what_follows_for_named_classes(load):
    zoo, left_out = load("""
    :Pet owl:equivalentClass [ owl:intersectionOf (:Animal [ owl:hasValue :home ] :Property) ] .
    :Feline owl:unionOf (:Lion :Tiger) . :Sex owl:disjointUnionOf (:Male :Female) .
    :Size owl:equivalentClass [ owl:oneOf (:small :large) ] .
    :Wild rdfs:subClassOf [ owl:complementOf [ owl:unionOf (:Pet :Size) ] ] .
    [] a owl:AllDisjointClasses ; owl:members (:Lion :Tiger :Size) .
    """)
    assert zoo.parents("pet") == ("animal", "property")
    assert zoo.children("feline") == ("lion", "tiger") and zoo.children("sex") == ("female", "male")
    assert zoo.members == {"large": ("size",), "small": ("size",)}
    assert set(zoo.disjoint_groups) == {
        *(("female", "male"), ("lion", "size", "tiger"), ("pet", "wild"), ("size", "wild"))
    }
    assert left_out == {
        "value restriction": 1,
        "sufficient condition": 1,
        "covering by a union": 2,
        "closed list of members": 1,
    }


def test_a_cycle_of_subclasses_is_one_sort(load):
    zoo, _ = load(":A rdfs:subClassOf :B, :A . :B rdfs:subClassOf :C . :C rdfs:subClassOf :A, :D .")
    assert zoo.edges() == [("a", "d")] and zoo.aliases == {"b": "a", "c": "a"}


def test_thing_is_no_sort_and_what_is_below_nothing_is_empty(load):
    zoo, _ = load(":A rdfs:subClassOf owl:Thing . :B rdfs:subClassOf owl:Nothing .")
    assert list(zoo) == ["a", "b"] and zoo.disjoint("b", "b") and not zoo.disjoint("a", "a")


def test_malformed_and_circular_expressions_end(load):
    text = "_:x owl:intersectionOf (_:x :B) . :A rdfs:subClassOf _:x, 3 . :C owl:unionOf :D ."
    zoo, left_out = load(text)
    assert zoo.edges() == [("a", "b")] and left_out["rdfs:subClassOf"] == 1


@given(st.sets(st.lists(st.sampled_from("abcdef"), min_size=2, max_size=3).map(tuple)))
def test_merging_keeps_exactly_the_disjoint_pairs(groups):
    def pairs(groups):
        return {frozenset(pair) for group in groups for pair in combinations(group, 2)}

    assert pairs(disjoint_groups(groups)) == pairs(groups)
    assert disjoint_groups(combinations("abcd", 2)) == [tuple("abcd")]


def test_domains_and_ranges(load):
    zoo, left_out = load("""
    :Cat rdfs:subClassOf :Animal . :Atom a owl:Class .
    :eats rdfs:domain :Animal ; rdfs:range [ owl:unionOf (:Animal :Plant) ] .
    :hunts rdfs:subPropertyOf :eats ; rdfs:domain :Cat .
    :age rdfs:range xsd:nonNegativeInteger . :length rdfs:range xsd:decimal .
    :nick rdfs:domain :Cat, :Pet ; rdfs:range xsd:string . :cat rdfs:domain :Cat .
    :tom :nick "T" .
    """)
    assert signatures(zoo) == {
        *("eats(animal, animal)", "eats(animal, plant)", "hunts(cat, animal)", "hunts(cat, plant)"),
        *("age(any, integer)", "has_length(any, number)", "nick(cat, any)", "cat(cat, any)"),
    }
    assert zoo.members == {"tom": ("cat", "pet")} and left_out == {"second domain or range": 1}
    assert zoo.iris["cat"].endswith("#Cat") and zoo.iris["cat/2"].endswith("#cat")


def test_facts_include_what_properties_entail(write):
    path = write(
        "zoo.ttl",
        """
        :mother rdfs:subPropertyOf :ancestor . :ancestor a owl:TransitiveProperty .
        :heir owl:inverseOf :ancestor . :mate a owl:SymmetricProperty .
        :a :mother :b ; :mate :d . :c :heir :b . :note a owl:AnnotationProperty . :a :note "x" .
        """,
    )
    assert facts(path) == {
        *("mother(a, b)", "mate(a, d)", "mate(d, a)", "heir(b, a)", "heir(c, b)", "heir(c, a)"),
        *("ancestor(a, b)", "ancestor(b, c)", "ancestor(a, c)"),
    }


def test_data_values_are_numbers_or_atoms(write):
    path = write(
        "zoo.ttl",
        """:mass rdfs:range xsd:double .
        :a :mass 3, "4.5" ; :v "007", 7, 1.5, "1"^^xsd:boolean, "x"^^xsd:int, "INF"^^xsd:float,
           "2020-01-01T00:00:00Z"^^xsd:dateTime .""",
    )
    assert facts(path) == {
        *("mass(a, 3.0)", "mass(a, 4.5)", "v(a, '007')", "v(a, 7)", "v(a, 1.5)", "v(a, true)"),
        "v(a, '2020-01-01T00:00:00Z')",
    }
    assert read_ontology(path).left_out["number that is malformed or infinite"] == 2


def test_a_class_may_be_an_individual_too(load):
    zoo, _ = load(":Eagle a owl:Class, :Species . :harry a :Eagle . :species a :Eagle .")
    assert zoo.members == {"eagle": ("species",), "harry": ("eagle",), "species_2": ("eagle",)}


def test_opaque_ids_are_named_by_their_labels(load):
    zoo, left_out = load("""
    :Q1 a owl:Class ; rdfs:label "Katze"@de, "mRNA cat"@en-GB .
    :Q2 a owl:Class ; rdfs:label "犬"@ja .
    :Q3 a owl:Class ; rdfs:label "mRNA cat" . :Q4 a owl:Class .
    :Q5 a owl:Class ; rdfs:label "old" ; owl:deprecated true .
    """)
    assert set(zoo) == {"mrna_cat", "mrna_cat_q3", "犬", "q4"}
    assert left_out["deprecated class"] == 1


def test_skos(load):
    zoo, left_out = load("""
    :c1 skos:prefLabel "big cats"@en ; skos:altLabel "Panthera" ; skos:broader :c2 .
    :c2 skos:prefLabel "mammals" ; skos:narrower :c3 ; skos:exactMatch <http://x.org/Mammalia> .
    :c3 skos:prefLabel "bats" ; skos:related :c1 . :A a owl:Class ; skos:exactMatch :c1 .
    """)
    assert zoo.children("mammals") == ("bats", "big_cats") and not zoo.members
    assert zoo.aliases == {"mammalia": "mammals"} and zoo.declared("panthera") == ("big_cats",)
    assert left_out == {"skos:related": 1, "SKOS relation of an OWL class": 1}


def test_a_clash_cites_the_line_of_each_axiom(load):
    zoo, _ = load("""
    :A owl:disjointWith :B .
    :B owl:disjointWith :C .
    :C owl:disjointWith :A ; rdfs:comment '''a "long.
       text''' .
    :D rdfs:subClassOf :B ,
        <http://example.org/zoo#C> .
    """)
    [clash] = clashes(zoo)
    assert [each.line for each in clash.chain] == [6, 7, 3]
