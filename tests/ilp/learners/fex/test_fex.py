import pytest
from typer.testing import CliRunner

import ilp
from case_frames.documents import Annotation, Document
from case_frames.languages import DEFAULT
from case_frames.readers import read_documents
from ilp.cli import application
from ilp.learners.demo import CORPUS
from ilp.learners.fex import Question, simulated_user
from prolog.errors import SortalError, SortalWarning

BUYER = """[buyer]
denotation = "buyer"
syntax = "name"
roles = ["subject"]
terms = ["buy", "acquire", "take over"]
"""
VAGUE = '[target]\ndenotation = "target"\nsyntax = "name"\n'


@pytest.fixture(scope="module")
def untagged():
    return [Document(each.id, each.text) for each in read_documents(CORPUS / "train")]


@pytest.fixture
def learn(tmp_path, untagged):
    def learn(schema, documents=untagged, **options):
        (tmp_path / "schema.toml").write_text(schema)
        return ilp.learn(documents, learner="fex", schema=tmp_path / "schema.toml", **options)

    return learn


def f1(model):
    return ilp.evaluate(model, CORPUS / "test").set_index("slot").f[model.slot_names[0]]


def test_patterns_from_tags_generalise_to_new_text():
    model = ilp.learn(CORPUS / "train", learner="fex", slots=["buyer"])
    assert f1(model) >= 0.8
    assert len(model.rules()) <= 8


def test_the_thresholds_end_the_loop():
    """A chair is always tagged, and a guest in half of the notices."""
    tag = (Annotation(7, 15, "name"),)
    corpus = [Document(f"h{n}", "Chair: Ada Park", tag) for n in range(10)]
    corpus += [Document(f"g{n}", "Guest: Ben Ruiz", tag * (n % 2)) for n in range(20)]

    def counts(**thresholds):
        rules = ilp.learn(corpus, learner="fex", **thresholds).rules()
        return rules.right.max(), rules.wrong.max()

    assert counts()[1] == 10
    assert counts(recall=0.5) == counts(precision=0.9) == (10, 0)
    with pytest.warns(SortalWarning, match="a recall of only 50%"):
        counts(precision=0.9, recall=0.9)


def test_a_description_needs_no_tags_and_finds_synonyms(learn):
    model = learn(BUYER)
    assert f1(model) >= 0.7
    assert "predicate(Event, purchase)" in model.text


def test_a_filler_may_be_the_denotation_itself(learn):
    model = learn('[means]\ndenotation = ["in cash", "share"]\nsyntax = "word"\n')
    found = ilp.extract(model, [Document("d", "Acme Inc will pay $5 million in cash.")])
    assert found.text.tolist() == ["in cash"]


def test_a_slot_may_have_several_fillers(learn):
    news = [Document("d", "Acme Inc bought a mill. Bolt Corp bought a farm.")]
    assert len(ilp.extract(learn(BUYER, news), news)) == 1
    assert len(ilp.extract(learn(BUYER + "several = true\n", news), news)) == 2


def test_verification_mends_a_vague_description(learn):
    asked, user = [], simulated_user(CORPUS / "train")

    def verify(question):
        asked.append(question)
        return user(question)

    model = learn(VAGUE, verify=verify, questions=40)
    assert len(asked) == len(set(asked)) <= 40
    assert f1(model) > f1(learn(VAGUE)) + 0.2
    assert model.text == learn(VAGUE, verify=user, questions=40).text


@pytest.mark.parametrize("answer", ["stop", "skip"])
def test_without_a_verdict_the_description_stands(learn, answer):
    assert learn(BUYER, verify=lambda _: answer).text == learn(BUYER).text


@pytest.mark.parametrize("answer", ["boundary", "sense", "role", "context"])
def test_patterns_that_are_always_wrong_are_discarded(learn, untagged, answer):
    with pytest.warns(SortalWarning, match="the answers leave no rule for buyer"):
        model = learn(BUYER, untagged[:6], verify=lambda _: answer, questions=100)
    assert ilp.extract(model, untagged[:6]).empty


def test_the_simulated_user_gives_a_category():
    (document,) = read_documents(CORPUS / "train" / "01.txt")
    user = simulated_user([document])

    def answer(text):
        return user(Question(document, "buyer", *DEFAULT.occurrences(document.text, text)[0]))

    answers = map(answer, ["Alder Systems", "Alder", "Brightwell Labs", "cash"])
    assert list(answers) == ["correct", "boundary", "role", "context"]


def test_the_terminal_asks_until_the_input_ends(tmp_path, untagged):
    (tmp_path / "news").mkdir()
    for document in untagged[:8]:
        (tmp_path / "news" / document.id).write_text(document.text)
    (tmp_path / "schema.toml").write_text(BUYER)
    options = ["--learner", "fex", "--schema", tmp_path / "schema.toml", "--verify", 9]
    command = ["learn", tmp_path / "news", "--out", tmp_path / "rules.pl", *options]
    result = CliRunner().invoke(application(), list(map(str, command)), input="what\nY\nyes\n")
    assert result.exit_code == 0, result.output
    assert result.stderr.count("Is this the buyer?") == 3
    assert not ilp.load_model(tmp_path / "rules.pl").rules().empty


def test_tags_are_not_used_in_silence(learn):
    with pytest.warns(SortalWarning, match="tags of buyer are used"):
        learn(BUYER, CORPUS / "test")


@pytest.mark.parametrize("text", ["", "It rained."])
def test_a_description_that_matches_nothing_says_so(learn, text):
    with pytest.warns(SortalWarning) as caught:
        learn(BUYER, [Document("d", text)], verify=lambda _: "correct")
    assert any("fits the description of buyer" in str(each.message) for each in caught)
    assert not any("tag more" in str(each.message) for each in caught)


def test_mistaken_options_are_refused(learn):
    for options, message in [
        ({"slots": ["byer"]}, "Did you mean buyer"),
        ({"precision": 80}, "from 0 to 1"),
        ({"verify": lambda _: True}, "no answer called True"),
    ]:
        with pytest.raises(SortalError, match=message):
            learn(BUYER, **options)
    with pytest.raises(SortalError, match="Add --learner fex"):
        ilp.learn(CORPUS / "train", recall=0.5)
    with pytest.raises(SortalError, match="Add --schema"):
        ilp.learn(CORPUS / "train", learner="fex", verify=print)
