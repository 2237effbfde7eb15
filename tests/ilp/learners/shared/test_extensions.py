"""What `foil` and `boost` have beyond the other learners."""

import pytest

import ilp
from case_frames.documents import Annotation, Document
from case_frames.knowledge import Knowledge
from ilp.learners.demo import CORPUS
from ilp.models.features.candidates import units
from prolog.errors import SortalError

NOTICE = "Place: Hall 2,\n   north wing\nTime: noon\n\nAll welcome"
RIVALS = """\
slot(firm, firm, many, 0.1).
slot(town, town, many, 0.1).
rule(f, confidence(0.6), right(0), wrong(0)).
firm(D, X) :- rule(f), mention(D, X), mention_kind(X, name).
rule(t, confidence(0.8), right(0), wrong(0)).
town(D, X) :- rule(t), token(D, X), word(X, boston).
"""
EXCLUSIVE = "sortal_candidates(firm, exclusive).\nsortal_candidates(town, exclusive).\n"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("line", {"Place: Hall 2,", "north wing", "Time: noon", "All welcome"}),
        ("field", {"Hall 2,", "Hall 2,\n   north wing", "noon"}),
    ],
)
def test_units_of_layout(kind, expected):
    facts = Knowledge().facts([Document("empty", ""), Document("d", NOTICE)])
    first, last = units(facts, kind)
    spans = zip(facts.tokens.start[first], facts.tokens.end[last], strict=True)
    assert {NOTICE[a:b] for a, b in spans} == expected


def test_a_field_is_a_candidate_whatever_its_shape():
    places = "Hall 2", "Room 14", "Tower 9", "Annex 31", "Block 5", "Dock 77"
    train = [
        Document(p, f"Place: {p}\nTime: noon", (Annotation(7, 7 + len(p), "place"),))
        for p in places
    ]
    new = [Document("new", "Place: #4-b (upstairs, left of the lift)\nTime: noon")]
    reasons = ilp.explain(ilp.learn(train), new, text="#4-b (upstairs, left of the lift)")
    assert "not a candidate" not in reasons.to_csv()
    reasons = ilp.explain(
        ilp.learn(train, learner="srv"), new, text="#4-b (upstairs, left of the lift)"
    )
    assert "not a candidate" in reasons.to_csv()


def test_exclusive_slots_give_a_span_to_the_more_confident(tmp_path):
    news = [Document("d", "Acme Inc opened an office in Boston.")]
    (rules := tmp_path / "rules.pl").write_text(RIVALS)
    assert list(ilp.extract(rules, news).text) == ["Acme Inc", "Boston", "Boston"]
    rules.write_text(RIVALS + EXCLUSIVE)
    assert list(ilp.extract(rules, news).slot) == ["firm", "town"]
    reasons = ilp.explain(rules, news, slot="firm", text="Boston")
    assert "fills town at 0.8" in reasons.to_csv()


def test_slots_are_exclusive_only_if_their_tags_never_overlap():
    def tagged(number):
        text = f"Ann Lee met Bo Chan in Oslo, {number} times."
        tags = (0, 7, "who"), (12, 19, "who"), (0, 3, "forename"), (23, 27, "where")
        return Document(f"d{number}", text, tuple(Annotation(*tag) for tag in tags))

    model = ilp.learn([tagged(number) for number in range(2, 8)])
    assert {slot.name for slot in model.slots if slot.exclusive} == {"who", "where"}
    assert set(ilp.extract(model, [tagged(9)]).text) == {"Ann", "Ann Lee", "Bo Chan", "Oslo"}


@pytest.mark.parametrize(("learner", "priors"), [("foil", 0), ("boost", 1)])
def test_a_short_theory(learner, priors):
    model = ilp.learn(CORPUS / "train", learner=learner, slots=["buyer"], clauses=3)
    assert len(model.rules()) == 3 + priors
    assert ilp.evaluate(model, CORPUS / "test").f.iloc[-1] > 0.7


@pytest.mark.parametrize("options", [{"clauses": 0}, {"clauses": 3, "learner": "lp2"}])
def test_a_bad_number_of_clauses_is_refused(options):
    with pytest.raises(SortalError, match="clauses"):
        ilp.learn(CORPUS / "train", **options)


def test_spaces_at_the_end_of_a_line_do_not_indent_the_next():
    tokens = (
        Knowledge()
        .facts([Document("d", "Ann  \nBob\r\n\r\nCy\n  Di"), Document("e", "  Ed")])
        .tokens
    )
    assert tokens.indented.tolist() == [False, False, False, True, True]
