from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.analysis import analyse, formula
from case_frames.documents import Document
from case_frames.semantics.structures import ROLES, Word
from case_frames.valency import english, parse_valency
from sorts import parse_sorts, wordnet


def analysed(text, *resources):
    return analyse([Document("d", text)], *resources)[0]


def text_of(analysis, index):
    mention = analysis.mentions[index]
    return analysis.document.text[mention.start : mention.end]


def frame_of(analysis, predicate):
    return next(frame for frame in analysis.frames if frame.predicate == predicate)


def roles(text, predicate, *resources):
    """Each role's fillers, by the main mentions of their entities."""
    analysis, found = analysed(text, *resources), {}
    for role, index in frame_of(analysis, predicate).roles:
        found.setdefault(role, []).append(text_of(analysis, analysis.mentions[index].entity))
    return {role: " + ".join(fillers) for role, fillers in found.items()}


def sorts_of(text, phrase, *resources):
    analysis = analysed(text, *resources)
    return next(m.sorts for i, m in enumerate(analysis.mentions) if text_of(analysis, i) == phrase)


@pytest.mark.parametrize("stop", ["", "."])
def test_the_suitcase_sentence(stop):
    analysis = analysed("Jack carries a suitcase from the office to the airport" + stop)
    [frame] = analysis.frames
    assert (frame.predicate, frame.tense, frame.polarity) == ("carry", "present", "positive")
    assert formula(analysis, frame) == (
        "carry(n1: 'Jack':person, n2: suitcase:container, n4: office:structure,"
        " n5: airport:facility)"
    )
    jack, suitcase = analysis.mentions[:2]
    assert (jack.start, jack.end, jack.sorts) == (0, 4, ("person",))
    assert wordnet().subsumes("container", suitcase.sorts[0])


EXAMPLES = {
    "n1": ("I throw a ball.", "throw", "I"),
    "n2": ("I throw a ball.", "throw", "ball"),
    "n3": ("I compare it with them.", "compare", "them"),
    "n4": ("I start from Japan.", "start", "Japan"),
    "n5": ("I go to Japan.", "go", "Japan"),
    "n6": ("I go shopping.", "go", "shopping"),
    "n7": ("It results in failure.", "result", "failure"),
    "n8": ("It occurs at the station.", "occur", "station"),
    "n9": ("I share a room with him.", "share", "him"),
    "n10": ("I say that it is raining.", "say", "it is raining"),
    "n11": ("I fill the glass with water.", "fill", "water"),
    "n12": ("It collapsed from the weight.", "collapse", "weight"),
    "n13": ("I speak with a microphone.", "speak", "microphone"),
    "n14": ("I speak in Japanese.", "speak", "Japanese"),
    "tn1": ("I go to bed at 10:00.", "go", "10:00"),
    "tn2": ("I work from Monday.", "work", "Monday"),
    "tn3": ("It continues until Monday.", "continue", "Monday"),
    "quant": ("I spend $10.", "spend", "$10"),
}


@pytest.mark.parametrize("role", ROLES)
def test_each_role(role):
    text, predicate, filler = EXAMPLES[role]
    assert roles(text, predicate)[role] == filler


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("Widget Inc was bought by Acme Corp on Monday.", "buy"),
        ("Acme Corp agreed to buy Widget Inc", "buy"),
        ("Acme Corp is expected to buy Widget Inc", "buy"),
        ("Acme Corp is likely to buy Widget Inc", "buy"),
        ("Bolt Ltd persuaded Acme Corp to buy Widget Inc", "buy"),
        ("Acme Corp promised Bolt Ltd to buy Widget Inc", "buy"),
        ("Acme Corp signed an agreement to buy Widget Inc", "buy"),
        ("Acme Corp withdrew its offer to acquire Widget Inc", "acquire"),
        ("Acme Corp completed the acquisition of Widget Inc", "acquire"),
        ("Acme Corp, which bought Widget Inc, makes tools.", "buy"),
        ("Widget Inc, which Acme Corp bought, makes tools.", "buy"),
        ("Widget Inc, acquired by Acme Corp in 1990, makes tools.", "acquire"),
        ("Acme Corp bought a small firm, Widget Inc, last year.", "buy"),
        ("Acme Corp sold its ships and bought Widget Inc", "buy"),
        ("Acme Corp said it bought Widget Inc", "buy"),
        ("Acme Corp makes tools. The company bought Widget Inc", "buy"),
        ("Analysts praised the acquisition of Widget Inc by Acme Corp last week.", "acquire"),
        ("ACME TO BUY WIDGET\n\nAcme Corp praised Widget Inc on Monday.", "buy"),
    ],
)
def test_roles_pass_through_constructions(text, predicate):
    found = roles(text, predicate)
    assert (found["n1"], found["n2"]) == ("Acme Corp", "Widget Inc")


def test_a_nominalisation_has_the_roles_of_its_verb():
    found = roles("Analysts praised Acme's acquisition of Widget from Bolt.", "acquire")
    assert found == {"n1": "Acme", "n2": "Widget", "n4": "Bolt"}


def test_who_approves_an_acquisition_does_not_acquire():
    assert "n1" not in roles("The court approved the acquisition of Widget Inc", "acquire")


def test_coordinated_verbs_share_coordinated_fillers():
    text = "Acme and Bolt bought and sold shares and bonds."
    assert (
        roles(text, "buy") == roles(text, "sell") == {"n1": "Acme + Bolt", "n2": "shares + bonds"}
    )


def test_a_passive_of_a_verb_with_two_objects():
    assert roles("Mary was given a book by John.", "give") == {
        "n1": "John",
        "n2": "book",
        "n5": "Mary",
    }


def test_a_copular_sentence_has_a_frame():
    assert roles("Widget Inc is a bank.", "be") == {"n1": "Widget Inc", "n2": "bank"}


def test_time_and_place_belong_to_the_verb():
    text = "Dr. Ann Lee will present a seminar on Thursday from 4:00 to 5:30 in Baker Hall 223."
    assert roles(text, "present") == {
        "n1": "Dr. Ann Lee",
        "n2": "seminar",
        "n8": "Baker Hall 223",
        "tn1": "Thursday",
        "tn2": "4:00",
        "tn3": "5:30",
    }


@pytest.mark.parametrize(
    ("text", "tense", "polarity"),
    [
        ("The firm sells ships.", "present", "positive"),
        ("The firm has sold ships.", "past", "positive"),
        ("The firm did not sell ships.", "past", "negative"),
        ("The firm sold no ships.", "past", "negative"),
        ("The firm won't sell ships.", "future", "negative"),
        ("The firm will not buy or sell ships.", "future", "negative"),
        ("The firm wants to sell ships.", "none", "positive"),
    ],
)
def test_tense_and_polarity(text, tense, polarity):
    frame = frame_of(analysed(text), "sell")
    assert (frame.tense, frame.polarity) == (tense, polarity)


def test_the_filler_chooses_the_reading():
    owning = frame_of(analysed("The firm holds the shares."), "hold")
    hosting = frame_of(analysed("The firm holds a meeting."), "hold")
    assert (owning.sorts, hosting.sorts) == (("have.v.01",), ("hold.v.03",))
    assert roles("I speak with a friend.", "speak")["n9"] == "friend"


@pytest.mark.parametrize("noun", ["company", "firm", "bank", "unit", "subsidiary"])
def test_the_reading_chooses_the_fillers_sense(noun):
    [sort] = sorts_of(f"The {noun} said that prices rose.", noun)
    assert wordnet().subsumes("organization", sort)


def test_the_users_sorts_and_entries_apply():
    text = 'gadget < device. deal < event. "Zorp Max", frobber : gadget. swap : deal.'
    hierarchy = parse_sorts(text, base=wordnet())
    assert "gadget" in sorts_of("Ann likes the Zorp Max.", "Zorp Max", hierarchy)
    assert "gadget" in sorts_of("Ann owns a red frobber.", "red frobber", hierarchy)
    assert frame_of(analysed("They swapped hats.", hierarchy), "swap").sorts[0] == "deal"
    valency = parse_valency("fill: n14 with(gadget).", hierarchy, base=english())
    found = roles("Ann filled the glass with a frobber.", "fill", hierarchy, valency)
    assert found == {"n1": "Ann", "n2": "glass", "n14": "frobber"}
    assert "n11" in roles("Ann filled the glass with water.", "fill", hierarchy, valency)


def test_an_entry_without_sorts_still_gets_phrases_that_the_parser_misplaced():
    valency = parse_valency("carry: n3 to.", wordnet(), base=english())
    text = "Jack carries a suitcase from the office to the airport"
    assert roles(text, "carry", None, valency)["n3"] == "airport"


@pytest.mark.parametrize(
    "name",
    [
        "Procter & Gamble Co",
        "Bank of America",
        "Dr. Jeffrey D. Hermes",
        "Widget Holdings, Inc.",
        "Borg-Warner (Australia) Ltd",
        "Societe Generale de Belgique",
        "Smith and Sons",
        "Apollo 11",
    ],
)
@pytest.mark.parametrize("around", ["We wrote to {} today.", "Host:   {}\nTime:   3:30"])
def test_names_have_their_whole_extent(name, around):
    analysis = analysed(around.format(name))
    assert name in [
        text_of(analysis, i) for i, m in enumerate(analysis.mentions) if m.kind == "name"
    ]


def test_names_leave_out_what_surrounds_them():
    analysis = analysed(
        "Acme Chairman Ann Lee <al@acme.org> met the Bolt Corp {BLT} board at Widget's."
    )
    names = [text_of(analysis, i) for i, m in enumerate(analysis.mentions) if m.kind == "name"]
    assert names == ["Acme", "Ann Lee", "Bolt Corp", "BLT", "Widget"]


@pytest.mark.parametrize(
    ("text", "alias", "main"),
    [
        ("Zenda Mining Ltd grew. Zenda hired staff.", "Zenda", "Zenda Mining Ltd"),
        (
            "The World Health Organization met. We asked the WHO.",
            "WHO",
            "World Health Organization",
        ),
        ("Dr. Ann Lee arrived. She spoke.", "She", "Dr. Ann Lee"),
        ("Dr. Ann Lee arrived. We met Lee.", "Lee", "Dr. Ann Lee"),
        ("Acme Corp praised Bolt Inc and said it will buy the company.", "company", "Bolt Inc"),
        ("Orla Corp would have bought Tessel Inc if the bank had agreed.", "bank", "bank"),
        ("Orla Corp grew. The bank hired staff.", "bank", "Orla Corp"),
        ("Orla Corp, an airline, grew. The bank hired staff.", "bank", "bank"),
        ("Norvik Air cut wages. The union called a strike.", "union", "union"),
        ("The Dockers Union met Acme Inc. The union left.", "union", "Dockers Union"),
        ("Shares in Halden Inc fell by 1130 GMT. The company grew.", "company", "Halden Inc"),
        ("Greyhound Corp sold Greyhound Lines today.", "Greyhound Lines", "Greyhound Lines"),
        ("Texas Instruments Inc built a plant in Texas.", "Texas", "Texas"),
        ("Mr. Smith met Mrs. Smith.", "Mrs. Smith", "Mrs. Smith"),
    ],
)
def test_aliases(text, alias, main):
    analysis = analysed(text)
    [mention] = [m for i, m in enumerate(analysis.mentions) if text_of(analysis, i) == alias]
    assert text_of(analysis, mention.entity) == main
    assert wordnet().subsumes(analysis.mentions[mention.entity].sorts[0], mention.sorts[0])


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("Acme bought a 20 pct stake in Widget Inc", ("20 pct stake", "in", "Widget Inc")),
        ("Acme bought all shares of Widget Inc", ("shares", "of", "Widget Inc")),
        ("Acme sold its Widget unit.", ("Widget unit", "modifier", "Widget")),
        ("Acme bought Widget's ships.", ("ships", "possessor", "Widget")),
    ],
)
def test_a_name_is_reachable_from_its_part(text, link):
    analysis = analysed(text)
    assert link in [(text_of(analysis, a), by, text_of(analysis, b)) for a, by, b in analysis.links]


def check_consistency(analysis):
    mentions = analysis.mentions
    extents = [(mention.start, mention.end) for mention in mentions]
    assert extents == sorted(set(extents))
    for mention in mentions:
        assert mention.start <= analysis.words[mention.head].start < mention.end
        assert mentions[mention.entity].entity == mention.entity
        assert all(sort in wordnet() for sort in mention.sorts)
    for frame in analysis.frames:
        assert all(role in ROLES and index < len(mentions) for role, index in frame.roles)
        assert formula(analysis, frame)


def from_rows(rows):
    """A document and its parse, from each word's text, part of speech, tag, dependency and head."""
    words, start = [], 0
    for text, pos, tag, dep, head in rows:
        end = start + len(text)
        words.append(Word(start, end, text, text.lower(), pos, tag, dep, head, "", False, 0))
        start = end + 1
    document = Document("d", " ".join(row[0] for row in rows))
    with patch("case_frames.analysis.parse", lambda documents: [words] * len(documents)):
        return analyse([document])[0]


VOCABULARY = """Acme/PROPN/NNP Inc/PROPN/NNP Dr./PROPN/NNP President/PROPN/NNP of/ADP/IN by/ADP/IN
from/ADP/IN to/PART/TO and/CCONJ/CC it/PRON/PRP they/PRON/PRP which/PRON/WDT the/DET/DT sale/NOUN/NN
company/NOUN/NN buy/VERB/VB sold/VERB/VBN 12/NUM/CD $/SYM/$ (/PUNCT/-LRB- )/PUNCT/-RRB- ,/PUNCT/,
AB/PROPN/NNP 's/PART/POS 3:30/NUM/CD Hall/PROPN/NNP""".split()  # noqa: SIM905
DEPENDENCIES = """nsubj nsubjpass dobj pobj prep agent conj appos compound poss relcl acl xcomp
ccomp aux det nummod amod attr""".split()  # noqa: SIM905


@given(st.data())
def test_any_tree_gives_a_consistent_analysis(data):
    entries = data.draw(st.lists(st.sampled_from(VOCABULARY), max_size=25))
    order = data.draw(st.permutations(range(len(entries))))
    rows = [None] * len(entries)
    for place, index in enumerate(order):
        head = data.draw(st.sampled_from(order[:place])) if place else index
        dep = data.draw(st.sampled_from(DEPENDENCIES)) if place else "ROOT"
        rows[index] = (*entries[index].split("/"), dep, head)
    check_consistency(from_rows(rows))


def test_a_subject_passes_down_a_very_deep_sentence():
    rows = [("Acme", "PROPN", "NNP", "nsubj", 1), ("plan", "VERB", "VBP", "ROOT", 1)]
    for verb in range(3, 6000, 2):
        rows += [("to", "PART", "TO", "aux", verb), ("try", "VERB", "VB", "xcomp", verb - 2)]
    assert ("n1", 0) in from_rows(rows).frames[-1].roles


def test_roles_stay_linear_in_long_coordinations():
    size = 1000
    rows = [("Acme", "PROPN", "NNP", "nsubj", 2 * size), (",", "PUNCT", ",", "punct", 0)]
    for index in range(2, 2 * size, 2):
        rows += [
            (f"Zed{index}", "PROPN", "NNP", "conj", index - 2),
            (",", "PUNCT", ",", "punct", 0),
        ]
    rows.append(("sell", "VERB", "VBP", "ROOT", 2 * size))
    rows += [("buy", "VERB", "VBP", "conj", 2 * size + index) for index in range(size)]
    first, *others = from_rows(rows).frames
    assert len(first.roles) == size
    assert max(len(frame.roles) for frame in others) == 16


@pytest.mark.parametrize("text", ["", " \n", "?!", "(", "Acme (", "12", "Café Ünal'ın 東京 😀"])
def test_odd_texts(text):
    check_consistency(analysed(text))


@pytest.mark.parametrize(
    ("text", "verb"), [("Nurses staged two protests.", "stage"), ("Ann hopped a train.", "hop")]
)
def test_a_verb_keeps_its_silent_e(text, verb):
    assert analysed(text).frames[0].predicate == verb
