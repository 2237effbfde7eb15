"""Sort hierarchies: the `.sorts` language, and WordNet as the default."""

from sorts.drawing import draw
from sorts.hierarchy import ENTITY_SORTS, Hierarchy, word_key
from sorts.loading import load_sorts, parse_sorts
from sorts.parts import Part, format_tree, look_up, part_of
from sorts.princeton import WORDNET_VERSION, verbs_of, wordnet
from sorts.statements import Constant
from sorts.unification import unify

__all__ = [
    "ENTITY_SORTS",
    "WORDNET_VERSION",
    "Constant",
    "Hierarchy",
    "Part",
    "draw",
    "format_tree",
    "load_sorts",
    "look_up",
    "parse_sorts",
    "part_of",
    "unify",
    "verbs_of",
    "word_key",
    "wordnet",
]
