"""An entity as a store keeps it. Each language finds its own, and gives them their normal form."""

from typing import NamedTuple

NAMED = ("name", "place")


class Entity(NamedTuple):
    name: str  # The fullest that the document has.
    kind: str  # "name", "place", "value", "thing" or "other".
    core: str  # The words of the name, without case, accents, punctuation and legal form.
    form: str  # The legal form, such as "inc", or "".
