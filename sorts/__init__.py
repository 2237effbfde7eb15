"""Sort hierarchies: the `.sorts` language, ontologies, and WordNet as the default."""

from sorts.drawing import draw
from sorts.hierarchy import ENTITY_SORTS, Hierarchy, word_key
from sorts.ontologies.ontology import Ontology
from sorts.parts import Part, format_tree, look_up, part_of
from sorts.princeton import WORDNET_VERSION, verbs_of, wordnet
from sorts.saving import save_sorts
from sorts.sources import is_hierarchy_file, load_sorts, parse_sorts, read_ontology, sorts_sources
from sorts.statements import Constant
from sorts.unification import unify

__all__ = [
    "ENTITY_SORTS",
    "WORDNET_VERSION",
    "Constant",
    "Hierarchy",
    "Ontology",
    "Part",
    "draw",
    "format_tree",
    "is_hierarchy_file",
    "load_sorts",
    "look_up",
    "parse_sorts",
    "part_of",
    "read_ontology",
    "save_sorts",
    "sorts_sources",
    "unify",
    "verbs_of",
    "word_key",
    "wordnet",
]
