import pytest

import ilp
from case_frames.analysis import analyse
from case_frames.documents import Document
from sorts import parse_sorts, wordnet


def senses(text, noun, hierarchy=None):
    [analysis] = analyse([Document("d", text)], hierarchy)
    return [m.sorts[0] for m in analysis.mentions if analysis.words[m.head].lemma == noun]


@pytest.mark.parametrize(
    ("text", "noun", "expected"),
    [
        ("The fisherman mended his net.", "net", ["net.n.02"]),
        ("He bought it on the net with his computer.", "net", ["internet"]),
        (
            "Four strikes destroyed a mortar position and a weapons cache.",
            "strike",
            ["strike.n.02"],
        ),
        ("Pilots conducted nine strikes. Jets struck the depot.", "strike", ["strike.n.02"]),
        ("The strike was brief. The strike killed five.", "strike", ["strike.n.02"] * 2),
        ("Airline pilots began a strike after talks on pay failed.", "strike", ["strike"]),
        ("Soldiers broke up the miners' strike and killed two people.", "strike", ["strike"]),
        ("Lightning struck the airport during the strike.", "strike", ["strike"]),
        ("The plant employs 300 people.", "plant", ["plant"]),
        ("The head employs 300 people.", "head", ["head.n.04"]),
        ("Pilots conducted nine strikes against the rebels.", "strike", ["strike.n.02"]),
        ("Nurses held two strikes against the government.", "strike", ["strike"]),
        ("A drone strike hit a depot. He died in the strike.", "strike", ["strike.n.02"] * 2),
        ("The chief executive left.", "executive", ["chief_executive_officer"]),
        ("The fire killed five.", "fire", ["fire"]),
    ],
)
def test_context_chooses_the_sense(text, noun, expected):
    assert senses(text, noun) == expected


def test_a_label_beats_the_context():
    hierarchy = parse_sorts("""label 'strike.n.02' : "strike".""", "my.sorts", wordnet())
    text = "The workers' union called a strike over wages."
    assert (senses(text, "strike"), senses(text, "strike", hierarchy)) == (
        ["strike"],
        ["strike.n.02"],
    )


def test_a_token_has_the_sense_of_its_mention():
    goal = "token(_, _T), word(_T, net), isa(_T, Sort), memberchk(Sort, [internet, trap])"
    assert ilp.query("The fisherman mended his net.", goal=goal).Sort.tolist() == ["trap"]
