"""What XML allows as the name of an element or an attribute, with expat as the judge."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from xml.parsers import expat

from case_frames.corpus.formats.xml_trees import ascii_name
from case_frames.corpus.markup import start_tag
from case_frames.documents import Attributes


def is_well_formed(xml: str | bytes) -> bool:
    """Namespaces count too. Nothing outside `xml` is read."""
    try:
        expat.ParserCreate(namespace_separator="\x01").Parse(xml, True)
    except (expat.ExpatError, ValueError, LookupError):  # The last two: an unknown encoding.
        return False
    return True


@lru_cache(maxsize=1 << 12)
def is_name(name: str) -> bool:
    return all(part[:1] not in "!?" and is_well_formed(f"<{part}/>") for part in name.split(":", 1))


def element_name(name: str) -> str:
    """The name, or the nearest that XML allows."""
    allowed = ">" not in name and is_name(name) and not name.startswith("xmlns:")
    return name if allowed else ascii_name(name.replace(":", "_"))


def legal_attributes(attributes: Attributes, report: Callable[[str, str], None]) -> Attributes:
    """Every value is kept: an attribute that cannot have its name gets another."""
    kept: list[tuple[str, str]] = []
    taken: set[str] = set()
    copies: Counter[str] = Counter()
    for given, value in attributes:
        name = base = given if _declares(given, value) else _plain_name(given)
        if name != given:
            report("bad name", f"{given} is now {name}")
        while _identity(name) in taken:
            copies[_identity(base)] += 1
            name = f"{base.replace('xmlns:', 'xmlns_')}-{copies[_identity(base)] + 1}"
        if name != base:
            report("repeated attribute", f"{given} is now {name}")
        taken.add(_identity(name))
        kept.append((name, value))
    return tuple(kept)


def _declares(name: str, value: str) -> bool:
    """Whether this is a sound declaration of a namespace."""
    if name.partition(":")[0] != "xmlns" or ">" in name or not is_name(name):
        return False
    return is_well_formed(start_tag("a", [(name, value)]) + "</a>")


def _plain_name(name: str) -> str:
    return "xmlns_" if name == "xmlns" else element_name(name)


def _identity(name: str) -> str:
    """Two prefixes may stand for one namespace, so they do not tell attributes apart."""
    prefix, colon, rest = name.partition(":")
    return f":{rest}" if colon and prefix not in ("xml", "xmlns") else name
