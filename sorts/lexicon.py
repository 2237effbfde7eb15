"""Words, the sorts they stand for, and the sorts of named entities."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

FULL_NAME = re.compile(r"(?P<word>.+)\.(?P<pos>[nv])\.(?P<sense>[0-9]{1,3})")

ROOT = "entity"
ENTITY_SORTS = {
    "CARDINAL": "cardinal_number",
    "DATE": "date",
    "EVENT": "event",
    "FAC": "facility",
    "GPE": "administrative_district",
    "LANGUAGE": "language",
    "LAW": "law.n.02",
    "LOC": "geographical_area",
    "MONEY": "money",
    "NORP": "nationality",
    "ORDINAL": "ordinal_number",
    "ORG": "organization",
    "PERCENT": "percentage",
    "PERSON": "person",
    "PRODUCT": "product.n.02",
    "QUANTITY": "definite_quantity",
    "TIME": "clock_time",
    "WORK_OF_ART": "work_of_art",
}


def word_key(text: str) -> str:
    """A word or phrase as it is looked up: in lower case, with `_` between its words."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return "_".join(text.casefold().split())


@dataclass(frozen=True)
class Lexicon:
    """The senses of words. They stay packed until asked for, which keeps loading quick."""

    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """A part of speech, to a word's key, to its sorts by frequency with spaces between them."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The present names of sorts whose bare names a user has taken."""

    def senses(self, key: str, pos: str) -> list[str]:
        sorts = self.words.get(pos, {}).get(key, "").split()
        return [self.renamed.get(sort, sort) for sort in sorts]

    def sense(self, name: str) -> str | None:
        """The sort that a full name, such as `person.n.01`, stands for."""
        if not (parts := FULL_NAME.fullmatch(name)):
            return None
        sorts, number = self.senses(parts["word"], parts["pos"]), int(parts["sense"])
        return sorts[number - 1] if 1 <= number <= len(sorts) else None

    def pos(self, sort: str) -> str | None:
        """The part of speech of one of the lexicon's own sorts, and None for any other."""
        if parts := FULL_NAME.fullmatch(sort):
            return parts["pos"]
        return "n" if sort in self.senses(sort, "n") else None
