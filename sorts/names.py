"""How other notations spell a name: in camel case, as an IRI or as an OBO id."""

import re
import unicodedata
from urllib.parse import unquote

LONGEST_DERIVED = 200

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)+").fullmatch
_ASCII_WORD = re.compile(r"[a-z0-9]+")


def snake_case(text: str, humps: bool = True) -> str:
    """`pizza_topping` for `PizzaTopping`. Without `humps`, a capital starts no new word."""
    text = (_HUMP.sub(" ", text) if humps else text).replace("+", " plus ").lower()
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        text = unicodedata.normalize("NFC", text)
        words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    return "_".join(words)[:LONGEST_DERIVED]


def name_of_phrase(text: str) -> str:
    """`mrna_processing` for "mRNA processing", and yet `sports_car` for "SportsCar"."""
    return snake_case(text, humps=bool(_CAMEL_CASE(text)))


def split_iri(iri: str) -> tuple[str, str]:
    """The namespace and the local name."""
    iri = iri.rstrip("/#")
    cut = (iri.rfind("#") + 1) or (iri.rfind("/") + 1) or (iri.rfind(":") + 1)
    return iri[:cut], unquote(iri[cut:])


def spellings(iri: str) -> tuple[str, ...]:
    """The IRI, its local name, and for one such as `FAO_0000007` its OBO id, `FAO:0000007`."""
    local = split_iri(iri)[1]
    return (iri, local, local.replace("_", ":", 1)) if "_" in local else (iri, local)
