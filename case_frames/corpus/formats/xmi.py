"""UIMA CAS XMI, through dkpro-cassis. The type system is a file beside it, or else DKPro Core's."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from case_frames.corpus.alignment import Counting, Standoff, annotated, argument, placed
from case_frames.corpus.formats.markup import xml_characters
from case_frames.corpus.reading import File, Reading, unread
from case_frames.corpus.registry import TYPE_SYSTEM
from case_frames.documents import Annotation, Attributes, Document, Relation, Value
from prolog.errors import SortalError, warn
from prolog.support.extras import needing
from prolog.support.output_files import write_text

with needing("uima", "XMI"):
    import cassis

ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
RELATION, LINK = "org.sortal.Relation", "org.sortal.Link"

_ANNOTATION = "uima.tcas.Annotation"
_LABELS = ("value", "label")
# Tokens, parses, page layout and the editor's own records are not fillers.
_ANALYSIS = re.compile(
    r"uima\.|org\.apache\.uima\.(?:ruta\.type|examples\.Source)"
    r"|.*\.api\.(?:segmentation|lexmorph|syntax|metadata|pdf|xml|structure|transform)\."
    r"|de\.tudarmstadt\.ukp\.(?:clarin\.webanno|inception)\.|.*\.(?:Token|Sentence)$"
)
_Fillers = dict[int, list[Annotation | Value]]  # By XMI id. A span has one for each of its labels.


def read(file: File, reading: Reading) -> Iterator[Document]:
    cas = _load(file, reading.survey(_type_system_cache))
    counting, structures = Counting(cas.sofa_string or ""), []
    for each in sorted(cas.select_all_fs(), key=lambda structure: structure.xmiID):
        if (sofa := getattr(each, "sofa", None)) and sofa.sofaID != cas.get_sofa().sofaID:
            unread(file.path, f"the view {sofa.sofaID}")
        elif not _ANALYSIS.match(each.type.name):
            structures.append(each)
        elif not each.type.name.startswith("uima."):
            unread(file.path, f"the type {each.type.short_name}")
    fillers: _Fillers = {}
    for each in structures:
        is_span = cas.typesystem.is_instance_of(each.type.name, _ANNOTATION)
        if is_span and len(list(_references(each))) < 2:
            slots, attributes = _described(each, _LABELS)
            parts = [(each.begin or 0, each.end or 0)]
            stated = (Standoff(slot, parts, attributes=attributes) for slot in slots)
            fillers[each.xmiID] = [placed(counting, span, file.path) for span in stated]
    relations = [r for each in structures for r in _relations(each, fillers, file)]
    found = [filler for each in fillers.values() for filler in each]
    yield annotated(file.document(counting.text), found, relations)


def _type_system_cache(reading: Reading) -> dict[Path, Any]:
    return {}


def _load(file: File, type_systems: dict[Path, Any]) -> Any:
    folders = file.path.parents[: file.name.count("/") + 1]
    beside = (p for d in folders for p in sorted(d.glob("*.xml")) if TYPE_SYSTEM.fullmatch(p.name))
    place = file.path
    try:
        if file.path.parent not in type_systems:
            described = next(beside, None)
            place = described or place
            type_systems[file.path.parent] = (
                cassis.load_typesystem(_xml(File(described, described.name)))
                if described
                else cassis.load_dkpro_core_typesystem()
            )
        place = file.path
        with warnings.catch_warnings(record=True, action="always") as caught:
            cas = cassis.load_cas_from_xmi(_xml(file), type_systems[file.path.parent])
    except SortalError:
        raise
    except Exception as error:  # cassis lets through whatever a damaged file causes.
        remedy = "Export it as UIMA CAS XMI, with its TypeSystem.xml in the same folder."
        line = getattr(error, "lineno", None)
        raise SortalError(f"cannot be read as XMI: {error}", place, line, remedy) from error
    for warning in caught:
        if warning.category is UserWarning:
            warn(str(warning.message), file.path)
    return cas


def _xml(file: File) -> io.BytesIO:
    file.check_size(many=True)
    if "<!DOCTYPE" in file.text:
        cause = "XMI has no doctype, and this file has one"
        raise SortalError(cause, file.path, remedy="Remove it.")
    return io.BytesIO(re.sub(r"\A\s*<\?xml[^>]*>", "", file.text).encode())


def _features(structure: Any) -> Iterator[tuple[str, Any]]:
    for feature in structure.type.all_features:
        value = structure.get(feature.name)
        if feature.name not in ("sofa", "begin", "end") and value is not None:
            yield feature.name, value


def _elements(value: Any) -> list[Any]:
    """The members of an array or a list, or else the value alone."""
    members = []
    while hasattr(value, "head") and hasattr(value, "tail") and not hasattr(value, "begin"):
        members.append(value.head)
        value = value.tail
    return members or (list(value.elements or ()) if hasattr(value, "elements") else [value])


def _described(structure: Any, labels: Sequence[str]) -> tuple[list[str], Attributes]:
    """The values of its first label feature, or else its type's name; and its other values."""
    values = [
        (name, str(each))
        for name, value in _features(structure)
        for each in _elements(value)
        if isinstance(each, str | int | float) and each != ""
    ]
    label = next((name for name in labels if name in dict(values)), None)
    names = [value for name, value in values if name == label] or [structure.type.short_name]
    return names, tuple(pair for pair in values if pair[0] != label)


def _references(structure: Any) -> Iterator[tuple[str, Any]]:
    """The features that point to an annotation, as the two ends of a relation do."""
    return ((name, value) for name, value in _features(structure) if hasattr(value, "begin"))


def _relations(structure: Any, fillers: _Fillers, file: File) -> Iterator[Relation]:
    is_link = hasattr(structure, "target") and hasattr(structure, "role")
    if is_link and not hasattr(structure, "begin"):
        return  # It is read with the structure that has it.
    targets = []
    for name, value in _features(structure):
        for each in _elements(value):
            if hasattr(each, "begin"):
                targets.append((name, each))
            elif getattr(each, "target", None) is not None:
                targets.append((getattr(each, "role", None) or name, each.target))
    is_span = structure.xmiID in fillers
    names, attributes = _described(structure, _LABELS if is_span else (*_LABELS, "role"))
    arguments = [argument(role, fillers[t.xmiID][0]) for role, t in targets if t.xmiID in fillers]
    if len(arguments) < len(targets):
        fate = "that argument" if is_span else "the relation"
        warn(f"a {names[0]} points to no labelled span, so {fate} is left out", file.path)
    if is_span and arguments:
        for name, trigger in zip(names, fillers[structure.xmiID], strict=True):
            yield Relation(name, (argument("trigger", trigger), *arguments))
    elif not targets and not is_span and structure.type.name != RELATION:
        unread(file.path, f"the type {structure.type.short_name}")
    elif not is_span and len(arguments) == len(targets):
        yield from (Relation(name, tuple(arguments), attributes) for name in names)


@cache
def _type_system() -> Any:
    types = cassis.TypeSystem()
    types.create_feature(types.create_type(ENTITY), "value", "uima.cas.String")
    link, relation = (types.create_type(name, "uima.cas.TOP") for name in (LINK, RELATION))
    types.create_feature(link, "role", "uima.cas.String")
    types.create_feature(link, "target", ENTITY)
    types.create_feature(relation, "label", "uima.cas.String")
    types.create_feature(relation, "arguments", "uima.cas.FSArray", elementType=LINK)
    return types


def write(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    types = _type_system()
    entity, link, relation, array = map(
        types.get_type, (ENTITY, LINK, RELATION, "uima.cas.FSArray")
    )
    cas = cassis.Cas(types, sofa_string=xml_characters(document.text), sofa_mime="text/plain")
    entities = {
        a: entity(begin=a.start, end=a.end, value=xml_characters(a.slot))
        for a in document.annotations
    }
    cas.add_all(entities.values())
    for each in document.relations:
        arguments = [a for a in each.arguments if a.mentions]
        links = [
            link(role=xml_characters(a.role), target=entities[a.mentions[0]]) for a in arguments
        ]
        cas.add(relation(label=xml_characters(each.name), arguments=array(elements=links)))
    write_text(path, cas.to_xmi(pretty_print=True))
    if not (described := path.with_name("TypeSystem.xml")).exists():
        write_text(described, types.to_xml())
