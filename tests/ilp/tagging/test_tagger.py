import re
from dataclasses import replace

import pytest

from case_frames.documents import Annotation, Document, Element
from case_frames.knowledge import Knowledge
from ilp.tagging import Strategy, Tagger, TreeContext, Values
from ilp.tagging.context import SOURCES
from ilp.tagging.strategies import STRATEGIES
from prolog.errors import SortalError, SortalWarning


def tagged(text, **fillers):
    tags = (
        Annotation(*found.span(), slot)
        for slot, pattern in fillers.items()
        for found in re.finditer(pattern, text)
    )
    return Document(text, text, tuple(tags))


def proposed(tagger, text):
    return [(fill.slot, fill.text) for fill in tagger.propose(Document("new", text)).fills]


def untagged(analysis):
    return replace(analysis, document=replace(analysis.document, annotations=()))


def test_a_new_tagger_proposes_nothing_and_is_wholly_unsure(unseen):
    for tagger in Tagger(), Tagger(["buyer"]):
        proposal = tagger.propose(unseen[0])
        assert (proposal.fills, proposal.uncertainty) == ((), 1)


def test_it_learns_each_document_at_once_and_is_useful_after_a_handful(train, f1):
    tagger = Tagger()
    for analysis in train[:6]:
        tagger.update(analysis)
        fills = tagger.propose(analysis).fills
        assert {fill.annotation for fill in fills} == set(analysis.document.annotations)
    assert f1(tagger) > 0.4


def test_it_is_surer_of_what_it_has_learned(trained, train, unseen):
    def doubt(analyses):
        return sum(trained.propose(each).uncertainty for each in analyses) / len(analyses)

    assert 0 <= doubt(train) < doubt(unseen) <= 1


def test_a_documents_own_tags_play_no_part(trained, unseen):
    assert all(trained.propose(each) == trained.propose(untagged(each)) for each in unseen)


@pytest.mark.parametrize("strategy", [*STRATEGIES, Strategy("ioe2", "E", "I", "I", "E")])
def test_every_strategy_learns(strategy, train, f1):
    assert f1(Tagger(strategy=strategy).fit(train)) > 0.55


def test_the_context_and_the_combination_can_be_ones_own():
    def last_digit(page):
        yield "digit", Values.of(text[-1] for text in page.tokens.text)

    tagger = Tagger(context=last_digit, combination=lambda features: features)
    tagger.fit([tagged("1 22 7 40 13 8", even=r"\d*[02468]\b")])
    assert proposed(tagger, "17 52 93") == [("even", "52")]


@pytest.mark.parametrize("source", SOURCES)
def test_each_source_of_information_has_features_of_its_own(source, trained, unseen):
    page = trained.page(unseen[0])
    every, rest = ({name for name, _ in TreeContext(w)(page)} for w in ((), (source,)))
    assert rest < every


def test_markup_is_evidence():
    def listing(words, bold, tags):
        text = " ".join(words.split())
        span = re.search(bold, text).span()
        return Document(
            text, text, (Annotation(*span, "pick"),) * tags, None, (Element("b", *span),)
        )

    words = ["oak", "elm", "ash", "fir", "yew", "pine"]
    pages = [listing(" ".join(words[n:] + words[:n]), words[2 * n % 6], 1) for n in range(6)]
    tagger = Tagger().fit([*pages, *(listing(" ".join(words), word, 1) for word in words)])
    [fill] = tagger.propose(listing("birch larch beech lime", "beech", 0)).fills
    assert fill.text == "beech"


def test_the_users_sorts_are_evidence_at_every_level():
    sorts = "soft, hard, rare < ore. ore, dorp < entity. zib : soft. quog : hard. snib : rare."
    knowledge = Knowledge(((sorts + " plom, twee, nuv : dorp.", "own"),))
    tagger = Tagger(knowledge=knowledge, context=SOURCES["sorts"])
    tagger.fit([tagged("zib; plom; quog; twee;", ore="zib|quog")])
    assert proposed(tagger, "nuv; snib;") == [("ore", "snib")]


def test_slots_may_nest():
    def talk(name):
        return tagged(f"Today {name} speaks here. Tea follows.", who=name, claim=f"{name} speaks")

    tagger = Tagger().fit([talk(name) for name in ("Ada Park", "Tom Reed", "Eve Stone")])
    found = proposed(tagger, talk("Ben Hall").text)
    assert found == [("claim", "Ben Hall speaks"), ("who", "Ben Hall")]


def test_a_slot_can_be_added_without_harm_to_the_others():
    text = "Ada Park speaks at 3:30 today."
    tagger = Tagger()
    tagger.update(tagged(text, who="Ada Park"))
    tagger.update(tagged(text, when="3:30"), slots=["when"])
    assert proposed(tagger, text) == [("who", "Ada Park"), ("when", "3:30")]


@pytest.mark.parametrize(
    "fillers, takes_one",
    [
        (["Dr Ada Park", "Park"], True),
        (["5:00 p.m.", "5 PM"], True),
        (["U.S. Steel", "US STEEL"], True),
        (["5:00 pm", "5:30 pm"], False),
        (["1.000 kg", "1 kg"], False),
        (["Ada Park", "Tom Park"], False),
    ],
)
def test_two_spellings_of_a_filler_are_not_two_fillers(fillers, takes_one):
    text, tagger = " and ".join(fillers), Tagger()
    tags = Annotation(0, len(fillers[0]), "s"), Annotation(len(fillers[0]) + 5, len(text), "s")
    tagger.update(Document("d", text, tags))
    assert tagger.slots["s"].takes_one == takes_one


def test_a_document_with_no_tags_unteaches():
    text, tagger = "Ada Park speaks today.", Tagger()
    tagger.update(tagged(text, who="Ada Park"))
    tagger.update(tagged(text))
    assert proposed(tagger, text) == []


@pytest.mark.parametrize("text", ["", " \n\t", "x", "東京 🙂 \x1b[2J"])
def test_odd_documents_do_no_harm(text, train):
    tagger, document = Tagger(), Document("odd", text)
    tagger.update(document)
    tagger.update(train[0])
    tagger.update(document)
    assert tagger.propose(document).fills == ()


@pytest.mark.parametrize(
    "spans, message", [([(0, 2)], "inside a token"), ([(0, 8), (4, 15)], "overlaps another")]
)
def test_a_tag_that_cannot_be_learned_as_it_is_gets_a_warning(spans, message):
    document = Document("d", "Ada Park speaks", tuple(Annotation(*span, "who") for span in spans))
    with pytest.warns(SortalWarning, match=f"d:1: a <who> tag .*{message}"):
        Tagger().update(document)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Tagger(strategy="iob3"), "Did you mean iob"),
        (lambda: Tagger(classifier=object()), "partial_fit"),
        (lambda: TreeContext(("frame",)), "Did you mean frames"),
        (lambda: TreeContext(tuple(SOURCES)), "no source"),
        (lambda: Tagger(map(str, range(300))), "at most 256 slots"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(SortalError, match=message):
        make()
