"""Sort hierarchies: the `.sorts` language, and WordNet as the default."""

from sorts.hierarchy import Constant, Hierarchy
from sorts.lexicon import ENTITY_SORTS, word_key
from sorts.loading import load_sorts, parse_sorts
from sorts.princeton import WORDNET_VERSION, verbs_of, wordnet

__all__ = [
    "ENTITY_SORTS",
    "WORDNET_VERSION",
    "Constant",
    "Hierarchy",
    "load_sorts",
    "parse_sorts",
    "verbs_of",
    "word_key",
    "wordnet",
]
