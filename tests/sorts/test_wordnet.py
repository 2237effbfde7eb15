import networkx as nx
import pytest

from sorts import ENTITY_SORTS, parse_sorts, verbs_of, wordnet

EXAMPLE = """
person, organization < agent.
bank < organization, lender.
acme, "Time Warner" : organization.
"""


def extended(text):
    return parse_sorts(text, base=wordnet())


def test_all_of_wordnet_is_there_without_a_cycle():
    graph = wordnet().graph()
    assert len(graph) == 82_115 + 13_767
    assert nx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize(
    ("word", "pos", "sort"),
    [
        ("Suitcase", "n", "container"),
        ("NEW  york", "n", "location"),
        ("Japan", "n", "object"),
        ("buy", "v", "get.v.01"),
        ("professor", "n", "person.n.01"),
    ],
)
def test_first_senses(word, pos, sort):
    assert wordnet().subsumes(sort, wordnet().senses(word, pos)[0])


def test_other_spellings():
    assert wordnet().canonical("person.n.01") == "person"
    assert wordnet().canonical("purchase.v.01") == "buy.v.01"
    assert wordnet().closure("person.n.01")[0] == "person"
    assert "bank.n.02" in wordnet() and "bank.n.00" not in wordnet()


def test_every_entity_label_has_its_own_sort():
    assert len(set(ENTITY_SORTS.values())) == 18
    assert all(wordnet().closure(sort)[0] == sort for sort in ENTITY_SORTS.values())
    groups = {
        "location": ["GPE", "LOC"],
        "time_period": ["DATE", "TIME"],
        "measure.n.02": ["MONEY", "PERCENT", "QUANTITY", "CARDINAL", "ORDINAL"],
        "entity": ["MISC"],
    }
    for sort, labels in groups.items():
        assert all(wordnet().subsumes(sort, wordnet().entity_sort(label)) for label in labels)


def test_nominalisations():
    nouns = ["acquisition", "Sale", "merger", "purchase", "announcement"]
    verbs = ["acquire", "sell", "merge", "purchase", "announce"]
    assert [verbs_of(noun)[0] for noun in nouns] == verbs
    assert verbs_of("buyer") == verbs_of("producer") == verbs_of("xyzzy") == ()


def test_a_file_means_what_its_author_means():
    sorts = extended(EXAMPLE)
    assert sorts.subsumes("agent", "professor") and sorts.subsumes("agent", "company")
    assert sorts.subsumes("social_group", "bank")
    assert not sorts.subsumes("slope", "bank") and not sorts.subsumes("person", "bank")
    assert not sorts.subsumes("organization", "riverbank")
    assert not sorts.subsumes("agent", "drug")
    assert sorts.parents("riverbank") == (sorts.from_wordnet("bank"),) == ("bank.n.01",)
    assert sorts.senses("Bank", "n")[:2] == ("bank", "bank.n.01")
    assert sorts.senses("time warner", "n") == ("organization",)


def test_extending_leaves_the_shared_copy_alone():
    extended(EXAMPLE).closure("person")
    assert wordnet().parents("bank") == ("slope",)
    assert "agent" not in wordnet().closure("person")
    assert wordnet().senses("acme", "n")[0] != "organization" and not wordnet().members


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ("crate < container.", []),
        ("container < shippable.", ["shippable"]),
        ("startup < company.", ["startup"]),
        ("bank < fintech. fintech < organization.", ["bank", "fintech"]),
        ("person < party. party < agent.", ["agent", "party"]),
        ("neobank < company, lender.", ["lender", "neobank"]),
        ("floathome < boat, dwelling.", ["floathome"]),
        ("vehicle.n.01 < asset.", ["asset"]),
        ("vehicle.n.01 < asset.n.01.", []),
        ("bank. person.", ["bank"]),
    ],
)
def test_a_name_is_new_only_if_the_file_contradicts_wordnet(text, new):
    assert sorted(extended(text).own_sorts) == new


def test_both_meanings_of_a_name_can_be_used_in_one_file():
    sorts = extended("bank < organization. levee_side < bank.n.01. thames : bank.n.01.")
    assert sorts.subsumes("slope", "levee_side") and sorts.declared("Thames") == ("bank.n.01",)


def test_a_second_file_extends_the_first():
    sorts = parse_sorts("riverbank < bank. acme : bank.", base=extended(EXAMPLE))
    assert sorts.members["acme"] == ("organization", "bank")
    assert sorts.subsumes("agent", "riverbank") and not sorts.subsumes("slope", "riverbank")


def test_members_have_the_part_of_speech_of_their_sort():
    sorts = extended('"snap up" : buy.v.01. apple : company. zork : mine_own. mine_own.')
    assert sorts.senses("snap up", "v")[0] == "buy.v.01" and not sorts.senses("snap up", "n")
    assert sorts.senses("Apple", "n")[:2] == ("company", "apple") and not sorts.senses("apple", "v")
    assert sorts.senses("zork", "n") == sorts.senses("zork", "v") == ("mine_own",)
