import pytest

import ilp
from case_frames.documents import Annotation, Document, Value
from ilp.evaluations.evaluate import CAUSES
from prolog.errors import SortalError

TEXT = "Acme Tools Inc bought Bolt Ltd from Cole Corp on Monday."


def tagged(**slots):
    spans = ((TEXT.index(text), text, slot) for slot, text in slots.items())
    return Document("d", TEXT, tuple(Annotation(a, a + len(text), s) for a, text, s in spans))


def judged(tmp_path, buyer, more="", **options):
    rules = "slot(buyer, buyer, one, 0).\nslot(target, target, one, 0).\n"
    rules += f"buyer(D, X) :- (mention(D, X) ; token(D, X)), text(X, '{buyer}').\n"
    rules += "target(D, X) :- mention(D, X), text(X, 'Bolt Ltd').\n"
    (tmp_path / "rules.pl").write_text(rules + more)
    gold = [tagged(buyer="Acme Tools Inc", target="Bolt Ltd")]
    return ilp.evaluation(tmp_path / "rules.pl", gold, causes=True, **options)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("Acme", "wrong boundary"),
        ("Cole Corp", "wrong entity"),
        ("Bolt Ltd", "wrong role"),
        ("nothing", "wrong abstention"),
    ],
)
def test_a_mistake_is_counted_once_under_its_cause(tmp_path, answer, cause):
    result = judged(tmp_path, answer)
    table = result.causes.set_index("slot")
    assert table.loc["buyer"].to_dict() == {name: int(name == cause) for name in CAUSES}
    assert table.loc["micro"].sum() == 1
    assert set(result.errors.cause) == {cause}


def test_a_filler_that_is_no_candidate(tmp_path):
    result = judged(tmp_path, "nothing", "sortal_candidates(buyer, longest(1)).\n")
    assert list(result.errors.cause) == ["no candidate"]


def test_counting_all_occurrences_parts_a_false_alarm_from_a_miss(tmp_path):
    result = judged(tmp_path, "Cole Corp", count="all")
    assert result.causes.set_index("slot").loc["buyer", "wrong abstention"] == 2


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        ("token(D, X), (word(X, acme) ; word(X, inc))", ["Acme Tools Inc"]),
        ("mention(D, X), text(X, 'Acme Tools Inc')", ["Acme", "Inc"]),
    ],
)
def test_a_split_label_and_joined_labels_are_wrong_boundaries(tmp_path, body, labels):
    (rules := tmp_path / "rules.pl").write_text(f"buyer(D, X) :- {body}.\n")
    gold = Document("d", TEXT, tuple(tagged(buyer=text).annotations[0] for text in labels))
    errors = ilp.evaluation(rules, [gold], count="all", causes=True).errors
    assert list(errors.cause) == ["wrong boundary"] * 3


@pytest.mark.parametrize("count", ["one", "all"])
def test_a_label_that_is_not_in_the_text_is_no_candidate_of_any_model(tmp_path, count):
    (rules := tmp_path / "rules.dial").write_text('Deal(buyer) :- "Nobody" -> buyer;\n')
    gold = Document("d", TEXT, unaligned=(Value("buyer", "Dale Corp"),))
    errors = ilp.evaluation(rules, [gold], count=count, causes=True).errors
    assert list(errors.cause) == ["no candidate"]


def test_a_faultless_model_has_none(tmp_path):
    result = judged(tmp_path, "Acme Tools Inc")
    assert result.errors.empty
    assert not result.causes[list(CAUSES)].to_numpy().any()


def test_records_have_no_causes(tmp_path):
    with pytest.raises(SortalError, match="only the mistakes of slots"):
        judged(tmp_path, "Acme", count="record")
