"""Princeton's WordNet, from the file that `scripts/derive_wordnet.py` writes."""

import json
import lzma
from functools import cache
from pathlib import Path
from typing import Any

from prolog.errors import SortalError
from sorts.hierarchy import Hierarchy, Lexicon, word_key

WORDNET_VERSION = "3.0"
FORMAT = 1
DATA = Path(__file__).parent / "data" / "wordnet.json.xz"

# These put all times under one sort, and all amounts under one, where WordNet scatters them.
ADDED_LINKS = {"date": "time_period", "clock_time": "time_period", "percentage": "measure.n.02"}


@cache
def wordnet() -> Hierarchy:
    """The nouns and verbs of WordNet, instances included."""
    content = _content()
    parents = {sort: tuple(above.split()) for sort, above in content["parents"].items()}
    for sort, parent in ADDED_LINKS.items():
        parents[sort] += (parent,)
    return Hierarchy(parents, lexicon=Lexicon(content["senses"]))


def verbs_of(noun: str) -> tuple[str, ...]:
    """The verbs that a noun for an act, event or statement nominalises: `sell` for `sale`."""
    return tuple(_content()["verbs"].get(word_key(noun), "").split())


@cache
def _content() -> Any:
    remedy = "Install Sortal again."
    try:
        content = json.loads(lzma.decompress(DATA.read_bytes()))
    except (OSError, lzma.LZMAError) as error:
        raise SortalError(f"WordNet cannot be read: {error}", DATA, remedy=remedy) from error
    if content["format"] != FORMAT:
        raise SortalError(f"this is format {content['format']}, not {FORMAT}", DATA, remedy=remedy)
    return content
