import pytest
from typer.testing import CliRunner

import ilp
from case_frames.documents import Document
from case_frames.readers import read_documents
from ilp.cli import application
from ilp.learners.demo import CORPUS
from prolog.errors import SortalError, SortalWarning

TRAIN, TEST = CORPUS / "train", CORPUS / "test"
OWN = "% Zoë's rules\nverb(Doc, X) :- token(Doc, X), word(X, bought).   % no line end"
NEWS = [Document("news", "Acme Inc bought Bolt Ltd. Zeta Plc sold Crux Ltd.")]
DEALS = """
template Deal(buyer, target);
overlap Deal one;
first: Deal(buyer, target) :- Company -> buyer Verb Company -> target { Confidence(0.8) };
within @Sentence { second: Deal(target) :- "sold" Company -> target; }
Company :- @Capital Suffix;
Suffix = Inc file("suffixes.txt");
Verb = bought;
Unused = never;
"""


@pytest.fixture(scope="module")
def learned():
    return {name: ilp.learn(TRAIN, learner=name, slots=["buyer"]) for name in ("lp2", "bwi", "srv")}


@pytest.fixture
def deals(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "suffixes.txt").write_text("Ltd\nPlc\n")
    (tmp_path / "theirs" / "deals.dial").write_text(DEALS)
    return tmp_path / "theirs" / "deals.dial"


def fills(model, documents=TEST, slot=None):
    found = ilp.extract(model, documents)
    found = found if slot is None else found[found.slot == slot]
    return found[["document", "slot", "text", "confidence"]].to_numpy().tolist()


@pytest.mark.parametrize("learner", ["lp2", "bwi"])
def test_a_taken_slot_fills_as_it_did_and_is_taken_only_once(learned, learner, tmp_path):
    own = tmp_path / "own.pl"
    assert len(ilp.take(learned[learner], "buyer", own)) == len(learned[learner].rules())
    assert fills(own) == fills(learned[learner])
    before = own.read_bytes()
    assert ilp.take(learned[learner], "buyer", own).empty
    assert own.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_keeps_its_bytes_its_line_ends_and_its_own_slots(learned, encoding, tmp_path):
    own, data = tmp_path / "own.pl", OWN.replace("\n", "\r\n").encode(encoding)
    own.write_bytes(data)
    verbs = fills(own, NEWS)
    ilp.take(learned["srv"], ["buyer_1"], own)
    assert own.read_bytes().startswith(data)
    assert "\n" not in own.read_bytes().decode(encoding).replace("\r\n", "")
    assert ilp.load_model(own).slot_names == ("verb", "buyer")
    assert fills(own, NEWS, "verb") == verbs != []


def test_labels_and_helpers_whose_names_are_taken_get_new_ones(learned, tmp_path):
    own = tmp_path / "own.pl"
    own.write_text("end_of_buyer(_) :- fail.\n")
    ilp.take(learned["srv"], ["buyer_1"], own)
    (added,) = ilp.take(learned["lp2"], ["buyer_1"], own).itertuples()
    assert added.rule == "buyer_2" and "end_of_buyer_2(X)" in added.clause
    assert ilp.query(own, TEST, goal="once(end_of_buyer_2(X))").shape == (1, 1)


@pytest.mark.filterwarnings("ignore:.*under the threshold")
def test_one_weighted_rule_gets_a_confidence_from_its_counts(learned, tmp_path):
    rule = learned["bwi"].rules().iloc[1]
    (added,) = ilp.take(learned["bwi"], rule["rule"], tmp_path / "own.pl").itertuples()
    assert added.kind == "confidence"
    assert added.strength == round((rule.right + 1) / (rule.right + rule.wrong + 2), 3)


def test_sorts_and_background_come_along(tmp_path):
    (tmp_path / "model.pl").write_text(
        "sortal_sorts(['zeta : organization.']).\n"
        "firm(Doc, X) :- token(Doc, X), isa(X, organization), call(short, X).\n"
        "other(Doc, X) :- token(Doc, X), unused(X).\n"
        "short(X) :- word(X, W), atom_length(W, 4).\nunused(_) :- fail.\n"
    )
    ilp.take(tmp_path / "model.pl", "firm", tmp_path / "own.pl")
    assert ["news", "firm", "Zeta", 1.0] in fills(tmp_path / "own.pl", NEWS)
    assert "unused" not in (tmp_path / "own.pl").read_text()


def test_dial_rules_come_with_their_classes_blocks_and_declarations(deals, tmp_path):
    own, text = tmp_path / "own.dial", 'Sale :- Verb;\nVerb = sold;\nfirst: Z :- "zeta"; // Mine.'
    own.write_text(text)
    before = fills(own, NEWS)
    assert set(ilp.take(deals, ["first", "second"], own).rule) == {"Deal_1", "second"}
    assert own.read_text().startswith(text) and "Unused" not in own.read_text()
    assert fills(own, NEWS) == before + fills(deals, NEWS)
    assert ilp.take(deals, ["first", "second"], own).empty


@pytest.mark.parametrize(
    ("name", "text", "rules", "message"),
    [
        ("own.pl", OWN, ["byer_1"], "Did you mean buyer_1"),
        ("own.pl", OWN, [], "no rule is chosen"),
        ("own.pl", OWN, ["buyer_1"], "speaks against a span"),
        ("own.pl", "a(X :- b.", ["buyer"], "own.pl:1"),
        ("own.pl", OWN + "\nend_of_file.\n", ["buyer"], "no effect"),
        ("own.dial", 'A :- "a";', ["buyer"], "this file is DIAL"),
    ],
)
def test_a_refusal_leaves_the_file_alone(learned, tmp_path, name, text, rules, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(SortalError, match=message):
        ilp.take(learned["bwi"], rules, tmp_path / name)
    assert (tmp_path / name).read_text(encoding="utf-8") == text


def test_the_next_round_keeps_the_rules_and_learns_what_they_miss(learned, tmp_path):
    model, own, more = (str(tmp_path / name) for name in ("model.pl", "own.pl", "more.pl"))
    learned["srv"].save(model)
    for command in (
        ["take", model, "buyer_1", "--into", own],
        ["learn", str(TRAIN), "--start", own, "--slots", "buyer,price", "--out", more],
    ):
        assert CliRunner().invoke(application(), command).exit_code == 0
    assert ilp.load_model(more).text.startswith(ilp.load_model(own).text)
    before, after = (ilp.evaluate(each, TEST).set_index("slot").f for each in (own, more))
    assert after["buyer"] > before["buyer"] and after["price"] > 0.8


def test_nothing_is_learned_where_nothing_is_missed(learned):
    found = ilp.extract(learned["srv"], TRAIN).set_index("document").start
    right = [
        document
        for document in read_documents(TRAIN)
        if any(tag.start == found.get(document.id) for tag in document.annotations)
    ]
    with pytest.warns(SortalWarning, match="already find every filler of buyer"):
        assert ilp.learn_more(learned["srv"], right, slots=["buyer"]).text == learned["srv"].text


def test_a_file_with_damaged_characters_is_left_alone(learned, tmp_path):
    own, data = tmp_path / "own.pl", b"\xef\xbb\xbf% \x81\n"
    own.write_bytes(data)
    with pytest.raises(SortalError, match="Save it as UTF-8"):
        ilp.take(learned["srv"], "buyer", own)
    assert own.read_bytes() == data
