"""UIMA CAS XMI, through dkpro-cassis. The type system is a file beside it, or else DKPro Core's."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from case_frames.documents import Annotation, Argument, Document, Relation, Value
from case_frames.formats.offsets import Counting, Standoff, annotated, argument, placed
from case_frames.formats.reading import File, Reading
from case_frames.formats.recognition import TYPE_SYSTEM
from case_frames.formats.xml_trees import xml_characters
from prolog.errors import SortalError, warn
from prolog.extras import needing
from prolog.output_files import write_text

with needing("uima", "XMI"):
    import cassis

ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
RELATION, LINK = "org.sortal.Relation", "org.sortal.Link"

_ANNOTATION = "uima.tcas.Annotation"
_LABELS = ("value", "label")
# Tokens, sentences, tags and parses are a pipeline's analysis of the text, not fillers.
_ANALYSIS = re.compile(
    r"uima\.|org\.apache\.uima\.(?:ruta\.type|examples\.Source)"
    r"|.*\.api\.(?:segmentation|lexmorph|syntax|metadata)\.|.*\.(?:Token|Sentence)$"
)


def read(file: File, reading: Reading) -> Iterator[Document]:
    cas = _load(file, reading.survey(_no_type_systems))
    counting = Counting.of(cas.sofa_string or "")
    structures = [s for s in cas.select_all_fs() if not _ANALYSIS.match(s.type.name)]
    structures.sort(key=lambda structure: structure.xmiID)
    fillers: dict[int, Annotation | Value] = {}
    for each in structures:
        is_span = cas.typesystem.is_instance_of(each.type.name, _ANNOTATION)
        if is_span and len(list(_references(each))) < 2:
            stated = Standoff(_label(each), [(each.begin or 0, each.end or 0)])
            filler = placed(counting, stated, file.path)
            if isinstance(filler, Annotation):
                filler = replace(filler, attributes=tuple(_attributes(each)))
            fillers[each.xmiID] = filler
    relations = []
    for each in structures:
        arguments = tuple(_arguments(each, fillers))
        if arguments and each.xmiID in fillers:
            arguments = (argument("trigger", fillers[each.xmiID]), *arguments)
        if arguments or each.type.name == RELATION:
            relations.append(Relation(_label(each), arguments))
    yield annotated(file.document(counting.text), list(fillers.values()), relations)


def _no_type_systems(reading: Reading) -> dict[Path, Any]:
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
        raise SortalError(
            "XMI has no doctype, and this file has one", file.path, None, "Remove it."
        )
    return io.BytesIO(re.sub(r"\A\s*<\?xml[^>]*>", "", file.text).encode())


def _features(structure: Any) -> Iterator[tuple[str, Any]]:
    for feature in structure.type.all_features:
        value = structure.get(feature.name)
        if feature.name not in ("sofa", "begin", "end") and value is not None:
            yield feature.name, value


def _label(structure: Any) -> str:
    labels = (value for name, value in _features(structure) if name in _LABELS)
    return str(next(filter(None, labels), structure.type.short_name))


def _attributes(structure: Any) -> Iterator[tuple[str, str]]:
    for name, value in _features(structure):
        if name not in _LABELS and isinstance(value, str | int | float):
            yield name, str(value)


def _references(structure: Any) -> Iterator[tuple[str, Any]]:
    """The features that point to an annotation, as the two ends of a relation do."""
    return ((name, value) for name, value in _features(structure) if hasattr(value, "begin"))


def _arguments(structure: Any, fillers: dict[int, Annotation | Value]) -> Iterator[Argument]:
    targets = list(_references(structure))
    for name, value in _features(structure):
        for link in getattr(value, "elements", None) or ():
            target = getattr(link, "target", None) or link
            targets.append((getattr(link, "role", None) or name, target))
    for role, target in targets if not hasattr(structure, "role") else ():
        if (id := getattr(target, "xmiID", None)) in fillers:
            yield argument(role, fillers[id])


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
