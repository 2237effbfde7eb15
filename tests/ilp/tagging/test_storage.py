import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from case_frames.documents import Document
from ilp.tagging import Tagger, Values, Winnow
from ilp.tagging.estimators import Estimators
from ilp.tagging.storage import holds_tagger
from ilp.tagging.tagger import parse_tagger, tagger_text
from prolog.errors import SortalError


class Mine(SGDClassifier):
    pass


def words(page):
    yield "word", Values.of(page.tokens.lower)


@pytest.fixture(scope="module")
def small(train):
    return tagger_text(Tagger(classifier=Winnow(bits=12)).fit(train[:1]))


def edited(text, **changes):
    heading, brace, rest = text.partition("{")
    return heading + json.dumps(json.loads(brace + rest) | changes)


@pytest.mark.parametrize(
    "classifier",
    [
        lambda: "winnow",
        lambda: Estimators(SGDClassifier(loss="log_loss"), bits=12),
        lambda: Estimators(MultinomialNB(alpha=0.1), bits=12),
    ],
    ids=["winnow", "sgd", "bayes"],
)
def test_training_goes_on_from_a_file_as_if_it_had_never_stopped(classifier, train, tmp_path):
    steady = Tagger(classifier=classifier(), strategy="iob2").fit(train[:2], passes=1)
    steady.save(tmp_path / "weights")
    resumed = Tagger.load(tmp_path / "weights")
    for tagger in steady, resumed:
        tagger.update(train[2])
    assert tagger_text(resumed) == tagger_text(steady)
    assert resumed.candidates(train[2]) == steady.candidates(train[2]) != []


def test_a_classifier_of_scikit_learn_learns(train, f1):
    assert f1(Tagger(classifier="SGDClassifier", strategy="triv").fit(train, passes=2)) > 0.4


def test_a_network_is_kept_small_enough_to_save(train):
    tagger = Tagger(["buyer"], classifier="MLPClassifier", strategy="triv")
    tagger.fit(train[:1], ["buyer"], passes=1)
    assert tagger.classifier.state()["fitted"]["0"]["coefs_"][0].nbytes < 5_000_000


def test_one_that_takes_no_sparse_features_is_refused(train):
    with pytest.raises(SortalError, match="GaussianNB cannot learn from sparse"):
        Tagger(classifier=GaussianNB()).update(train[0])


@pytest.mark.parametrize("part", [{"context": words}, {"classifier": Mine()}], ids=" ".join)
def test_a_part_of_ones_own_must_be_given_again(part, train, tmp_path):
    tagger = Tagger(strategy="triv", **part).fit(train[:1], passes=1)
    tagger.save(path := tmp_path / "weights")
    with pytest.raises(SortalError, match=f"needs its {min(part)}"):
        Tagger.load(path)
    assert Tagger.load(path, **part).candidates(train[0]) == tagger.candidates(train[0])


def test_a_file_can_name_no_class_but_a_classifier_of_scikit_learn(small):
    with pytest.raises(SortalError, match=r"weights: .*classifier called os\.system"):
        parse_tagger(edited(small, classifier="os.system"), "weights")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_has_saved_again_is_the_same_tagger(small, encoding, tmp_path):
    (path := tmp_path / "weights").write_text(small, encoding, newline="\r\n")
    assert holds_tagger(path) and tagger_text(Tagger.load(path)) == small


def test_a_later_format_is_refused(small):
    with pytest.raises(SortalError, match="format 2, not 1"):
        parse_tagger(small.replace("sortal_tagger(1)", "sortal_tagger(2)"), "weights")
    with pytest.raises(SortalError, match=r"format 0, not 1\. Learn it again"):
        parse_tagger(small.replace("sortal_tagger(1)", "sortal_tagger(0)"), "weights")


@pytest.mark.parametrize("dtype, shape", [("|u1", [1 << 40]), ("|O", [1]), ("|u1", [5])])
def test_an_array_that_is_too_large_or_not_of_numbers_is_refused(small, dtype, shape):
    array = json.loads(small[small.index("{") :])["seen"] | {"dtype": dtype, "shape": shape}
    with pytest.raises(SortalError, match="damaged"):
        parse_tagger(edited(small, seen=array), "weights")


@pytest.mark.filterwarnings("ignore:.*fills may differ")
@given(data=st.data())
def test_a_damaged_file_is_refused_or_works(small, train, data):
    place = data.draw(st.integers(0, small.index('"seen"')) | st.integers(0, len(small) - 1))
    rest = data.draw(st.sampled_from(["", small[place + 1 :]]))
    try:
        tagger = parse_tagger(small[:place] + data.draw(st.sampled_from('9"-x ')) + rest, "weights")
    except SortalError as error:
        assert error.file == "weights"
    else:
        tagger.propose(train[0])


def test_a_file_of_format_1_still_finds_its_fills():
    tagger = Tagger.load(Path(__file__).parents[2] / "fixtures" / "format-1.tagger")
    fills = tagger.propose(
        Document("new", "Acme Corp agreed to buy Bolt Ltd for $5 million.")
    ).fills
    assert [fill.text for fill in fills] == ["Acme Corp", "Bolt Ltd", "$5 million"]
