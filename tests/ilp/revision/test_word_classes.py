"""A word class keeps its meaning, however many examples a phrase would fix."""

import pytest

FIRMS = ("Acme", "Bolt", "Zeta", "Crane", "Dover", "Ember", "Fulton", "Garnet")
TOWNS = ("Ohio", "Texas", "Kenya", "Spain", "Peru", "Norway")
SURNAMES = ("Lehman", "Baker", "Walter", "Fisher", "Novak", "Carroll")


def repeated(sentence, words, times):
    return [sentence.format(words[n % len(words)]) for n in range(times)]


def added(session):
    """Every phrase that is offered for any wrong example, or that a run adds."""
    offered = [p for example in session.wrong[:3] for p in session.proposals(example)]
    titles = (part for p in [*offered, *session.run().steps] for part in p.title.split("; "))
    return {title.split('"')[1] for title in titles if title.startswith('add "')}


@pytest.mark.parametrize("times", [2, 24])
@pytest.mark.parametrize(
    ("before", "expected"),
    [("near", {"near"}), ("in northern", set()), ("in the", set()), ("called", set())],
)
def test_only_a_preposition_joins_prepositions(dial, times, before, expected):
    rules = "Site(s) :- Preposition @Capital -> s;\nPreposition = in at from;\n"
    known = ["The plant is in <s>Iowa</s>.", "The ore comes from <s>Chile</s>."]
    missed = repeated(f"They opened a plant {before} <s>{{}}</s> last year.", TOWNS, times)
    session = dial(rules, *known, *missed)
    assert added(session) == expected
    assert not session.wrong  # A new rule or element takes what the class must not.


@pytest.mark.parametrize("times", [2, 24])
@pytest.mark.parametrize("has_titles", [True, False])
@pytest.mark.parametrize(("first", "expected"), [("Jill", set()), ("Professor", {"Professor"})])
def test_a_first_name_does_not_join_titles(dial, times, has_titles, first, expected):
    rules = "Speaker(s) :- (Title @Capital) -> s;\nTitle = Dr Prof Mr;\n"
    known = [f"We heard <s>{title} Adams</s> today." for title in ("Dr", "Prof", "Mr")]
    missed = repeated(f"We heard <s>{first} {{}}</s> today.", SURNAMES, times)
    offered = added(dial(rules, *known * has_titles, *missed))
    assert offered == expected if has_titles else offered <= expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("purchased", {"purchased"}),
        ("took over", {"took over"}),
        ("sued", set()),
        ("quickly bought", set()),
        ("bought the", set()),
        ("and", set()),
    ],
)
def test_a_class_of_one_meaning_takes_only_that_meaning(dial, between, expected):
    rules = "Buyer(b) :- @Capital -> b Buy @Capital;\nBuy = bought acquired buys;\n"
    missed = repeated(f"Last week <b>{{}}</b> {between} Omega for cash.", FIRMS, 24)
    assert added(dial(rules, "Last week <b>Acme</b> bought Omega.", *missed)) == expected


def test_a_class_does_not_drift_through_the_phrases_that_it_gains(dial):
    rules = "Buyer(b) :- @Capital -> b Buy @Capital;\nBuy = acquired acquires;\n"
    verbs = "acquired", "bought", "repurchased"  # Each is a kind of the one before.
    texts = [f"Last week <b>{firm}</b> {verb} Omega." for firm in FIRMS for verb in verbs]
    session = dial(rules, *texts, bias="element : 1.\nword_class : 0.2 { add_phrase }.")
    assert added(session) == {"bought"}


def test_a_negated_class_keeps_its_meaning_too(dial):
    rules = "Speaker(s) :- Match(@Capital & !Thing) -> s @Capital;\nThing = seminar lecture;\n"
    right = repeated("we heard <s>Susan</s> {} today.", SURNAMES, 12)
    wrong = repeated("it is hosted by Charles {} today.", SURNAMES, 12)
    assert not added(dial(rules, *right, *wrong))


def test_a_suffix_joins_suffixes_but_a_name_does_not(dial):
    rules = "Firm(f) :- (@Capital Suffix) -> f;\nSuffix = Inc Ltd Corp;\n"
    texts = [
        text
        for last in ("Inc", "Ltd", "PLC")
        for text in repeated(f"Shares of <f>{{}} {last}</f> rose.", FIRMS, 6)
    ]
    assert added(dial(rules, *texts)) == {"PLC"}
    assert not added(dial(rules, *texts[:12], *["Shares of <f>Lorimar Telepictures</f> rose."] * 9))
