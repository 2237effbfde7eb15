"""VerbNet's classes, translated to the valency language."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from case_frames.english.word_lists import word_list, word_table
from prolog.errors import SortalError

Restrictions = dict[str, tuple[str, ...]]  # A thematic role to its sorts.
Cases = dict[tuple[str, tuple[str, ...]], dict[str, None]]  # A role and its sorts to markers.

_PREPOSITIONS = word_list("grammar.prepositions")
_ROLES = word_table("verbnet.roles")
_ROLE_OF = {theme: role for role, themes in _ROLES.items() for theme in themes.split()}
_SORTS = {name: tuple(sorts.split()) for name, sorts in word_table("verbnet.sorts").items()}
_AMOUNTS = ("definite_quantity", "money", "percentage")
_PREPOSITION_CLASSES = word_table("verbnet.preposition_classes")


def translate_verbnet(folder: Path) -> str:
    """One entry for each class or subclass that has members."""
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".xml")
    entries = [entry for file in files for entry in _entries(_read_class(file))]
    if not entries:
        remedy = "Give the folder that holds VerbNet's .xml files, or a valency file."
        raise SortalError("this folder has no VerbNet classes", folder, remedy=remedy)
    return "".join(f"{line}\n" for line in ("version 1.", *dict.fromkeys(entries)))


def _read_class(file: Path) -> Element:
    remedy = "Repair the file, or take it out of the folder."
    try:
        root = ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        cause = f"this is not well-formed XML: {str(error).partition(':')[0]}"
        raise SortalError(cause, file, error.position[0], remedy) from error
    except (OSError, LookupError, ValueError) as error:
        raise SortalError(f"cannot be read: {error}", file, remedy=remedy) from error
    if root.tag != "VNCLASS":
        raise SortalError(f"expected a VNCLASS element, but found {root.tag}", file, 1, remedy)
    return root


def _entries(root: Element) -> Iterator[str]:
    pending: list[tuple[Element, Restrictions, dict[tuple[str, str], None]]] = [(root, {}, {})]
    while pending:
        element, restrictions, arguments = pending.pop()
        themes = element.iterfind("THEMROLES/THEMROLE")
        restrictions = restrictions | {theme.get("type", ""): _sorts(theme) for theme in themes}
        for syntax in element.iterfind("FRAMES/FRAME/SYNTAX"):
            arguments = arguments | dict.fromkeys(_arguments(syntax))
        names = (member.get("name", "").strip() for member in element.iterfind("MEMBERS/MEMBER"))
        verbs = [verb for name in names if (verb := re.sub(r"\W+", "_", name).strip("_"))]
        if verbs and (cases := _cases(list(arguments), restrictions)):
            yield f"{','.join(dict.fromkeys(verbs))}: {', '.join(map(_written, cases.items()))}."
        subclasses = element.findall("SUBCLASSES/VNSUBCLASS")
        pending += [(subclass, restrictions, arguments) for subclass in reversed(subclasses)]


def _required(element: Element, tag: str) -> list[str]:
    return [part.get("type", "") for part in element.iter(tag) if part.get("Value") == "+"]


def _sorts(theme: Element) -> tuple[str, ...]:
    features = _required(theme, "SELRESTR")
    return tuple(dict.fromkeys(sort for name in features for sort in _SORTS.get(name, ())))


def _arguments(syntax: Element) -> Iterator[tuple[str, str]]:
    """The marker and the thematic role of each noun phrase of a frame."""
    markers: list[str] | None = ["subject"]
    bare = []
    for part in syntax:
        if part.tag == "VERB":
            markers = None
        elif part.tag == "PREP":
            classes = [_PREPOSITION_CLASSES.get(name, "") for name in _required(part, "SELRESTR")]
            words = re.findall(r"\w+", part.get("value") or " ".join(classes))
            markers = [word for word in words if word in _PREPOSITIONS]
        elif part.tag == "LEX" and part.get("value") in _PREPOSITIONS:
            markers = [part.attrib["value"]]
        elif part.tag == "NP":
            theme = part.get("value", "").strip("? ")
            if markers is None and not (markers := _clause_markers(part)):
                bare.append(theme)
            yield from ((marker, theme) for marker in markers or ())
            markers = None
    yield from zip(("object", "indirect"), reversed(bare), strict=False)


def _clause_markers(phrase: Element) -> list[str]:
    for name in _required(phrase, "SYNRESTR"):
        if name.endswith(("_inf", "to_be")):
            return ["infinitive"]
        if name.endswith("_ing"):
            return ["gerund"]
        if name.endswith(("_comp", "_extract", "quotation", "sentential")):
            return ["clause"]
    return []


def _cases(arguments: list[tuple[str, str]], restrictions: Restrictions) -> Cases:
    """A marker keeps the first role that it has with each restriction."""
    cases: Cases = {}
    seen = set()
    for marker, theme in arguments:
        role = {"subject": "n1", "clause": "n10"}.get(marker) or _ROLE_OF.get(theme)
        if marker == "object" and role in (None, "n3", "n7", "n9"):
            role = "n2"
        sorts = () if marker in ("clause", "infinitive", "gerund") else restrictions.get(theme, ())
        if role == "quant" or (marker == "object" and role in ("n4", "n5", "n8")):
            sorts = sorts or (_AMOUNTS if role == "quant" else _SORTS["location"])
        key = (marker, () if marker == "subject" else sorts)
        if role and key not in seen:
            seen.add(key)
            cases.setdefault((role, sorts), {})[marker] = None
    return cases


def _written(case: tuple[tuple[str, tuple[str, ...]], dict[str, None]]) -> str:
    (role, sorts), markers = case
    return f"{role} {'|'.join(markers)}" + (f"({'|'.join(sorts)})" if sorts else "")
