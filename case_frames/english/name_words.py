"""The words that shape English names."""

import re

from case_frames.semantics.tree import Tree


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _words(
    "mr mrs ms miss mx dr prof professor sir dame lord lady rev reverend gen col capt lt sgt sen"
    " rep gov"
)
GENDERS = {
    **dict.fromkeys(("mr", "sir", "lord", "he", "him", "his", "himself"), "male"),
    **dict.fromkeys(("mrs", "ms", "miss", "dame", "lady", "she", "her", "herself"), "female"),
}
OFFICES = _words(
    "president chairman chairwoman chair director secretary minister senator governor mayor"
    " officer judge ambassador spokesman spokeswoman"
)
LEGAL_FORMS = _words(
    "inc incorporated corp corporation co cos company ltd limited plc llc llp lp ag sa nv bv ab"
    " spa gmbh kg kk oy asa pty pte bhd cie na fsb"
)
SPELT_OUT = {"incorporated": "inc", "corporation": "corp", "company": "co", "limited": "ltd"}
BUSINESSES = _words(
    "group holdings industries partners associates enterprises bancorp airlines airways brothers"
)
GENERATIONS = _words("jr sr ii iii iv")
PARTICLES = _words("de del della der den des di da do du la le van von bin al el y et und &")
TAKE_OF = _words(
    "bank university institute department school college ministry board bureau office center"
    " centre museum academy society association council committee commission federation union"
    " church court house republic state states kingdom gulf isle bay corp corporation co company"
    " laboratory hospital league order"
)
RANKS = OFFICES | _words("vice deputy chief executive financial operating managing prime senior")
PAIRS = {
    tuple(pair.split("+"))
    for pair in _words(
        "savings+loan bank+trust oil+gas gas+electric power+light iron+steel pulp+paper"
        " research+development science+technology arts+sciences life+casualty food+drug"
    )
}
"""Words that "and" joins inside a name."""

is_initial = re.compile(r"[A-Z]\.?").fullmatch
is_number = re.compile(r"[A-Z]?\d{1,5}[A-Za-z]?\.?").fullmatch


def plain(tree: Tree, index: int) -> str:
    """A word as these lists have it."""
    return tree.word_at(index).replace(".", "")
