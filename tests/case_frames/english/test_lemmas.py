import pytest
import spacy
from hypothesis import example, given
from hypothesis import strategies as st

from case_frames.english.labels import DEFAULT_PIPELINE
from case_frames.english.spacy_parser import COMPONENTS, Lemmas

WORDS = "there is are I it gon na got ta let 's ai n't y' all but had did that to saw Saw mice ."


@pytest.fixture(scope="module")
def pipeline():
    nlp = spacy.load(DEFAULT_PIPELINE, exclude=["ner"])
    return nlp, Lemmas(nlp)


@given(
    st.lists(
        st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join), min_size=1, max_size=3
    )
)
@example(["There is a saw .", "Let 's see : I saw it , and it is gon na break"])
def test_they_are_those_of_the_whole_pipeline(pipeline, texts):
    nlp, lemmas = pipeline
    expected = [[(token.lemma_.lower(), token.pos_) for token in doc] for doc in nlp.pipe(texts)]
    assert lemmas.of(list(nlp.pipe(texts, disable=COMPONENTS))) == expected
