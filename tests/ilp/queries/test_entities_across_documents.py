import pytest

import ilp
from case_frames.documents import Document
from case_frames.semantics.identity import Named, Tally, Vote
from case_frames.semantics.structures import Name
from ilp.maps.events import event_map, evidence

TEXTS = {
    "a": "Acme Corp. grew. It hired John Smith. Smith left.",
    "b": "ACME sued Mary Smith.",
    "c": "The Acme Corporation sued Mr. Smith.",
    "d": "The National Zorvak Front (NZF) sued Bolt Inc.",
    "e": "Bolt Inc sued the NZF.",
    "f": "Dr. Tessari sued Bolt Inc.",
    "g": "They flew to Tessari.",
    "h": "Acme Ltd. shrank.",
}
DOCUMENTS = [Document(*each) for each in TEXTS.items()]
ENTITIES = "mention(D, _M), refers_to(_M, E), text(_M, T)"
GOALS = [
    ENTITIES,
    "refers_to(M, 'national zorvak front')",
    "refers_to(M, 'acme ltd')",
    "isa(M, person)",
    "refers_to(M, tessari), isa(M, S)",
]


def answers(*sources, goal):
    return sorted(map(tuple, ilp.query(*sources, goal=goal).to_numpy().tolist()))


def test_names_are_joined_across_documents_but_surnames_are_not():
    found = {(d, text): entity for d, entity, text in answers(DOCUMENTS, goal=ENTITIES)}
    assert {found[each] for each in [("a", "Acme Corp."), ("a", "It"), ("b", "ACME")]} == {"acme"}
    assert found["h", "Acme Ltd."] == "acme ltd"
    assert found["e", "NZF"] == found["d", "NZF"] == "national zorvak front"
    smiths = found["a", "Smith"], found["b", "Mary Smith"], found["c", "Mr. Smith"]
    assert smiths == ("john smith", "mary smith", "smith (c)")


def test_a_guess_follows_the_collection():
    goal = "mention(g, M), text(M, 'Tessari'), isa(M, person)"
    assert not answers(DOCUMENTS[-2:], goal=goal)
    assert answers(DOCUMENTS, goal=goal)


def test_a_stated_sort_is_kept():
    person, firm = Name("lee", "", "", ("person",), True), Name("lee", "", "", ("social_group",))
    vote = Vote(Tally(Named("d", name, (), ()) for name in [person, *[firm] * 5]))
    assert (vote.sorts(person), vote.sorts(firm)) == (person.sorts, firm.sorts)


@pytest.mark.parametrize("goal", GOALS)
def test_every_source_gives_the_same_answers(goal, tmp_path):
    whole, grown, part = (tmp_path / f"{name}.db" for name in ("whole", "grown", "part"))
    ilp.frames_to(DOCUMENTS, whole)
    for document in reversed(DOCUMENTS):
        ilp.frames_to([document], grown)
    ilp.frames_to(DOCUMENTS[::2], part)
    ilp.frames_to(DOCUMENTS[::-1], tmp_path / "direct.pl")
    ilp.frames_to(grown, tmp_path / "stored.pl")
    expected = answers(DOCUMENTS, goal=goal)
    assert expected
    files = [tmp_path / "direct.pl"], [tmp_path / "stored.pl"]
    for sources in [whole], [grown], [part, DOCUMENTS[1::2]], *files:
        assert answers(*sources, goal=goal) == expected, sources


def test_a_member_is_the_entity_of_its_labels(tmp_path):
    (path := tmp_path / "my.sorts").write_text('ibm : organization. label ibm : "Big Blue".')
    found = answers(["Big Blue grew.", "IBM shrank."], path, goal="refers_to(_M, E), text(_M, T)")
    assert found == [("ibm", "Big Blue"), ("ibm", "IBM")]


def test_a_map_has_the_same_entities(tmp_path):
    (rules := tmp_path / "suits.pl").write_text(
        "suer(D, M) :- mention(D, M), predicate(E, sue), filler(E, n1, M).\n"
        "sued(D, M) :- mention(D, M), predicate(E, sue), filler(E, n2, M).\n"
    )
    ilp.extract_to(rules, DOCUMENTS, store := tmp_path / "found.db")
    nodes = dict(event_map(store).entities[["entity", "mentions"]].to_numpy().tolist())
    assert nodes["National Zorvak Front"] == 2
    assert "NZF" not in nodes
    assert evidence(store, "NZF").document.tolist() == ["d", "e"]
    assert evidence(store, "Mr. Smith (c)").document.tolist() == ["c"]
