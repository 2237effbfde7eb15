import pytest

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.extraction.results import extraction_results
from ilp.extraction.rows import Extraction

NEGATIVE = [
    "{A} will not buy {B}.",
    "{A} denied that it will buy {B}.",
    "{A} denied reports that it is buying {B}.",
    "{A} called off its merger with {B}.",
    "{A} said it terminated its agreement to acquire {B}.",
    "{A} has no plans to buy {B}.",
    "{A} does not intend to acquire {B}.",
    "{A} failed to buy {B}.",
    "{B} rejected an offer from {A}.",
    "The merger of {A} and {B} was called off.",
    "Talks between {A} and {B} have ended.",
    "{A} withdrew its bid for {B}.",
    "{A} is no longer in talks with {B}.",
    "{A} said its merger talks with {B} ended without agreement.",
    "{A} and {B} said they have terminated their merger agreement.",
    "{A} and {B} called off their merger.",
    "{A} and {B} will not merge.",
    "{A} did not complete its purchase of {B}.",
    "{A} never bought {B}.",
    "{A} ended talks concerning the possible acquisition of {B}.",
    "The head of {B} said that {A} is not interested in buying it.",
]
POSITIVE = [
    "{A} bought {B}.",
    "{A}, which did not comment, bought {B}.",
    "{A} bought {B} but did not disclose the price.",
    "{A} did not disclose the terms of its purchase of {B}.",
    "{A} did not deny that it will buy {B}.",
    "{A} bought {B} after a rival withdrew its offer.",
    "{A} bought {B}, which is not profitable.",
    "{A} not only bought {B} but also doubled its sales.",
    "{A} declined to comment on its offer for {B}.",
    "{A} will buy the shares of {B} that it does not own.",
    "{A} dropped {B}.",
    "{A} dropped plans to float the unit and sold it to {B}.",
    "After it dropped plans to float the unit, {A} sold it to {B}.",
    "{A} does not see any problems with its bid for {B}.",
    "{A} bid for the shares it does not already hold in {B}.",
    "{A} did not grow last year. It agreed to buy {B}.",
    "{A} will not withdraw its bid for {B}.",
    "{A} and {B} said they will merge.",
    "{A} and {B} agreed to merge, and will not close any plants.",
    "{A} bought the failed lender {B}.",
]
NAMES = {"A": "Acme Corp", "B": "Bolt Inc"}


@pytest.mark.parametrize("sentence", NEGATIVE + POSITIVE)
def test_a_record_has_the_polarity_of_its_event(sentence):
    text = sentence.format(**NAMES)
    rows = [
        Extraction(
            "d", "deal", 1, slot, name, text.index(name), text.index(name) + len(name), 1, ""
        )
        for slot, name in NAMES.items()
    ]
    (result,) = extraction_results(Knowledge().facts([Document("d", text)]), rows, {"d": ""})
    expected = "negative" if sentence in NEGATIVE else "positive"
    assert [context.polarity for context in result.contexts] == [expected] * 2
