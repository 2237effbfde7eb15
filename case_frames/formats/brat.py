"""brat standoff: a text, and its annotations in an `.ann` file of the same name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from case_frames.documents import Annotation, Attributes, Document, Relation, Value
from case_frames.formats.offsets import Standoff, annotated, argument, counting_for, placed
from case_frames.formats.reading import File, Reading
from case_frames.formats.recognition import annotation_file
from prolog.errors import SortalError, warn
from prolog.files import read_raw_text
from prolog.output_files import write_text

TRIGGER, MEMBER = "trigger", "member"  # The roles that an event and an equivalence leave unnamed.
NOTE, REFERENCE = "note", "reference"

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:[\t ](.*))?")
_LINKS = re.compile(r"([RE]\S*)\s+(\S+)((?: +\S+:\S+)*)\s*(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+)+)\s*")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) +(\S+)(?: +(\S+))?\s*")
_REMARK = re.compile(r"([N#])\S*\s+\S+ +(\S+)\s*(.*)")

_Links = list[tuple[str, str]]  # Roles and ids.


@dataclass
class _Lines:
    """The lines of an `.ann` file, which may refer to each other in any order."""

    path: Path
    spans: dict[str, Standoff] = field(default_factory=dict)
    links: dict[str, tuple[str, _Links, int]] = field(default_factory=dict)
    triggers: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, _Links] = field(default_factory=lambda: defaultdict(list))

    def add(self, line: str, number: int) -> None:
        if (id := line.split()[0]) in self.spans or id in self.links:
            raise SortalError(f"the id {id} is used twice", self.path, number, "Renumber one.")
        if found := _SPAN.fullmatch(line):
            parts = [(int(a), int(b)) for a, b in map(str.split, found[3].split(";"))]
            self.spans[id] = Standoff(found[2], parts, found[4] or None, number)
        elif found := _LINKS.fullmatch(line):
            name = found[2]
            links = [(r, to) for r, _, to in (link.rpartition(":") for link in found[3].split())]
            if id[0] == "E":
                name, _, trigger = name.partition(":")
                self.triggers[id] = trigger
                links = [(TRIGGER, trigger)] * bool(trigger) + links
            self.links[id] = name, links, number
        elif found := _EQUIVALENCE.fullmatch(line):
            self.links[f"*{number}"] = found[1], [(MEMBER, to) for to in found[2].split()], number
        elif found := _ATTRIBUTE.fullmatch(line):
            self.attributes[found[2]].append((found[1], found[3] or ""))
        elif found := _REMARK.fullmatch(line):
            remark = (NOTE, found[3]) if found[1] == "#" else (REFERENCE, found[3].split("\t")[0])
            self.attributes[found[2]].append(remark)
        elif not line.startswith("#"):
            remedy = "An annotation is an id, a tab, 'Slot 0 4', a tab and the text."
            raise SortalError(f"this is not brat: {line!r:.60}", self.path, number, remedy)

    def relations(self, fillers: dict[str, Annotation | Value]) -> Iterator[Relation]:
        for id, (name, links, number) in self.links.items():
            targets = [(role, self.triggers.get(to) or to) for role, to in links]
            if missing := [to for _, to in targets if to not in fillers]:
                warn(f"{missing[0]} marks no text, so this {name} is left out", self.path, number)
                continue
            arguments = tuple(argument(role, fillers[to]) for role, to in targets)
            yield Relation(name, arguments, tuple(self.attributes[id]))


def read(file: File, reading: Reading) -> Iterator[Document]:
    document = file.document(file.text)
    if (path := annotation_file(file.path)) is None:
        yield document
        return
    standoff, lines = File(path, path.name), _Lines(path)
    standoff.check_size(many=False)
    for number, line in enumerate(standoff.text.split("\n"), 1):
        if line.strip():
            lines.add(line.lstrip(), number)
    counting = counting_for(read_raw_text(file.path), list(lines.spans.values()))
    fillers = {id: placed(counting, stated, path) for id, stated in lines.spans.items()}
    for id, filler in fillers.items():
        if isinstance(filler, Annotation):
            fillers[id] = replace(filler, attributes=tuple(lines.attributes[id]))
    document = replace(document, text=counting.text)
    yield annotated(document, list(fillers.values()), list(lines.relations(fillers)))


def write(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    write_text(path, document.text)
    write_text(path.with_suffix(".ann"), "".join(f"{line}\n" for line in _written(document)))


def _written(document: Document) -> Iterator[str]:
    used: Counter[str] = Counter()

    def new(kind: str) -> str:
        used[kind] += 1
        return f"{kind}{used[kind]}"

    def described(id: str, attributes: Attributes) -> Iterator[str]:
        for name, value in attributes:
            if name == NOTE:
                yield f"{new('#')}\tAnnotatorNotes {id}\t{' '.join(value.split())}"
            elif name == REFERENCE:
                yield f"{new('N')}\tReference {id} {'_'.join(value.split())}\t"
            else:
                yield f"{new('A')}\t{_name(name)} {id} {'_'.join(value.split())}".rstrip()

    ids = {annotation: new("T") for annotation in dict.fromkeys(document.annotations)}
    for annotation, id in ids.items():
        parts = annotation.parts or [(annotation.start, annotation.end)]
        offsets = ";".join(f"{start} {end}" for start, end in parts)
        quoted = re.sub(r"\s", " ", " ".join(document.text[start:end] for start, end in parts))
        yield f"{id}\t{_name(annotation.slot)} {offsets}\t{quoted}"
        yield from described(id, annotation.attributes)
    for relation in document.relations:
        name = _name(relation.name)
        links = [(_name(a.role), ids[a.mentions[0]]) for a in relation.arguments if a.mentions]
        if len(links) > 1 and all(role == MEMBER for role, _ in links):
            yield f"*\t{name} {' '.join(to for _, to in links)}"
            continue
        if links and links[0][0] == TRIGGER:
            id, name = new("E"), f"{name}:{links.pop(0)[1]}"
        elif len(links) == 2:
            id = new("R")
        else:
            continue  # brat has no event without a trigger.
        yield " ".join([f"{id}\t{name}", *(f"{role}:{to}" for role, to in links)])
        yield from described(id, relation.attributes)


def _name(name: str) -> str:
    return re.sub(r"[\s:]", "_", name) or "_"
