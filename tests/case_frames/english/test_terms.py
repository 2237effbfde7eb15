"""A hierarchy's members, labels and names are found in text."""

import pytest

from case_frames.analysis import analyse, formula
from case_frames.documents import Document
from case_frames.facts.tables import Facts
from sorts import parse_sorts, wordnet

SORTS = """
munition < weapon. militia < organization. cytokine_x < protein. firm < organization.
"improvised explosive device" : munition. "IS" : militia. acme, "Adam" : firm.
"tumor necrosis factor alpha" : cytokine_x.
pizza_topping. four_seasons. margherita. stipe_x. sterigma_x. hypha_x. septate < hypha_x. cell_x.
label four_seasons : "FourSeasons". label margherita : "Margherita". label stipe_x : "stem".
label sterigma_x : "sterigma". label hypha_x : "hypha". label septate : "septate hypha".
label cell_x : "Hulle cell", "cut cost", "will".
deal_verb. merge, "take over" : deal_verb. marker_x. into : marker_x. may : calendar_month.
"""


@pytest.fixture(scope="module")
def hierarchy():
    return parse_sorts(SORTS, base=wordnet())


@pytest.fixture
def found(hierarchy):
    def texts(text, sort, kind=""):
        """The texts of the mentions of a sort, or with `kind` of its tokens or events."""
        tables = Facts(analyse([Document("d", text)], hierarchy), hierarchy).tables
        shown = dict([*tables.facts(("text", 2)), *tables.facts(("predicate", 2))])
        things = [x for x, own in tables.facts(("isa", 2)) if own == sort and x in shown]
        return [shown[x] for x in things if x[2:].lstrip("0123456789-")[:1] == kind]

    return texts


@pytest.mark.parametrize(
    ("text", "sort", "mentions"),
    [
        ("Rebels planted improvised explosive devices.", "munition", 1),
        ("An Improvised-Explosive Device went off.", "munition", 1),
        ("It lowers tumor necrosis factor alpha levels.", "cytokine_x", 1),
        ("A PizzaTopping is a pizza_topping, like all pizza toppings.", "pizza_topping", 3),
        ("We ordered a Four Seasons.", "four_seasons", 1),
        ("Basidia bear four sterigmata.", "sterigma_x", 1),
        ("Hülle cells surround it.", "cell_x", 1),
        ("The cap sits on a stem.", "stipe_x", 1),
        ("Acme Inc grew, and Acme Labs did not.", "firm", 1),
        ("IS claimed the attack.", "militia", 1),
    ],
)
def test_terms_are_mentions(found, text, sort, mentions):
    assert len(found(text, sort)) == mentions


@pytest.mark.parametrize(
    ("text", "sort"),
    [
        ("The town is quiet.", "militia"),
        ("THE TOWN IS QUIET\n\nPolice left.", "militia"),
        ("The infection stems from spores.", "stipe_x"),
        ("They cut costs, and they will hire.", "cell_x"),
        ("John Adams spoke, and Adams left.", "firm"),
        ("It may rain.", "calendar_month"),
        ("She likes pizza. Topping the list is pasta.", "pizza_topping"),
    ],
)
def test_other_uses_of_the_spelling_are_not(found, text, sort):
    assert [each for kind in ("", "t", "e") for each in found(text, sort, kind)] == []


def test_the_longest_term_wins_and_keeps_its_modifiers(found):
    text = "Long septate hyphae grow beside a hypha."
    assert found(text, "septate") == ["Long septate hyphae"]
    assert found(text, "hypha_x") == ["Long septate hyphae", "hypha"]


def test_a_label_is_not_what_the_recogniser_guessed(found):
    text = "Then Margherita said hello."
    assert found(text, "margherita") == ["Margherita"] and not found(text, "person")


def test_members_in_lower_case_may_be_verbs_and_function_words(found):
    text = "The firms merged into one. They will take over Bolt."
    assert found(text, "deal_verb", "e") == ["merge", "take_over"]
    assert found(text, "marker_x", "t") == ["into"]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Ibuprofen lowers tumor necrosis factor alpha levels.", "lower(n1: 'Ibuprofen'"),
        ("IS claimed the attack.", "claim(n1: 'IS'"),
    ],
)
def test_a_term_that_misleads_the_parser_still_fills_its_role(hierarchy, text, start):
    [analysis] = analyse([Document("d", text)], hierarchy)
    [frame] = analysis.frames
    assert formula(analysis, frame).startswith(start)
