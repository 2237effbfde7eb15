"""brat standoff: a text, and its annotations in an `.ann` file of the same name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from case_frames.corpus.alignment import Standoff, annotated, argument, counting_for, placed
from case_frames.corpus.reading import File, Reading, unread
from case_frames.corpus.registry import annotation_file
from case_frames.documents import Annotation, Attributes, Document, Relation, Value
from prolog.errors import SortalError, warn
from prolog.support.files import read_raw_text
from prolog.support.output_files import write_text

TRIGGER, MEMBER = "trigger", "member"  # The roles that an event and an equivalence leave unnamed.
NOTE, REFERENCE = "note", "reference"

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:[\t ](.*))?")
_LINKS = re.compile(r"([RE]\S*)\s+(\S+)((?: +\S+:\S+)*)\s*(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+)+)\s*")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) +(\S+)(?: +(\S+))?\s*")
_REMARK = re.compile(r"([N#])\S*\s+\S+ +(\S+)\s*(.*)")

_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"  # Where brat ends a line of an `.ann` file.
_FRAGMENT = re.compile(rf"\S(?:[^{_BREAKS}]*\S)?")
_LINE_GAP = re.compile(rf"(?=\s*[{_BREAKS}])\s+")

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
                links = [(TRIGGER, trigger), *links] if trigger else links
            self.links[id] = name, links, number
        elif found := _EQUIVALENCE.fullmatch(line):
            self.links[f"*{number}"] = found[1], [(MEMBER, to) for to in found[2].split()], number
        elif found := _ATTRIBUTE.fullmatch(line):
            self.attributes[found[2]].append((found[1], found[3] or ""))
        elif found := _REMARK.fullmatch(line):
            remark = (NOTE, found[3]) if found[1] == "#" else (REFERENCE, found[3].split("\t")[0])
            self.attributes[found[2]].append(remark)
            if found[1] == "N" and found[3].partition("\t")[2].strip():
                unread(self.path, "the names beside references")
        elif line.startswith("#"):
            unread(self.path, "comments")
        else:
            remedy = "An annotation is an id, a tab, 'Slot 0 4', a tab and the text."
            raise SortalError(f"this is not brat: {line!r:.60}", self.path, number, remedy)

    def relations(self, fillers: dict[str, Annotation | Value]) -> Iterator[Relation]:
        for id, (name, links, number) in self.links.items():
            targets = [(role, self.triggers.get(to) or to) for role, to in links]
            if missing := [to for _, to in targets if to not in fillers]:
                warn(f"{missing[0]} marks no text, so this {name} is left out", self.path, number)
                continue
            if any(to in self.triggers for _, to in links):
                unread(self.path, "which event an argument is: its trigger stands for it")
            arguments = tuple(argument(role, fillers[to]) for role, to in targets)
            yield Relation(name, arguments, tuple(self.attributes[id]))


def read(file: File, reading: Reading) -> Iterator[Document]:
    if (path := annotation_file(file.path)) is None:
        yield file.document(file.text)
        return
    standoff, lines = File(path, path.name), _Lines(path)
    standoff.check_size(many=False)
    for number, line in enumerate(standoff.text.split("\n"), 1):
        if line.strip():
            lines.add(line.lstrip(), number)
    raw = read_raw_text(file.path)
    text = raw.removeprefix("\ufeff")
    counting = counting_for(text, list(lines.spans.values()), had_mark=text != raw)
    if lines.attributes.keys() - lines.spans.keys() - lines.links.keys():
        unread(path, "attributes and notes of ids that it does not define")
    fillers = {}
    for id, stated in lines.spans.items():
        filler = placed(counting, stated._replace(attributes=tuple(lines.attributes[id])), path)
        fillers[id] = _joined(filler, text) if isinstance(filler, Annotation) else filler
    yield annotated(file.document(text), list(fillers.values()), list(lines.relations(fillers)))


def _joined(annotation: Annotation, text: str) -> Annotation:
    """brat gives a span a fragment on each of its lines, which does not make it discontinuous."""
    parts = list(annotation.parts[:1])
    for start, end in annotation.parts[1:]:
        continues = _LINE_GAP.fullmatch(text, parts[-1][1], start)
        parts.append((parts.pop()[0] if continues else start, end))
    return replace(annotation, parts=tuple(parts) if len(parts) > 1 else ())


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
            elif name == REFERENCE and re.fullmatch(r"\S+:\S+", value):
                yield f"{new('N')}\tReference {id} {value}\t"
            else:
                yield f"{new('A')}\t{_name(name)} {id} {'_'.join(value.split())}".rstrip()

    def span(id: str, slot: str, annotation: Annotation) -> str:
        offsets = ";".join(f"{each.start()} {each.end()}" for each in fragments[annotation])
        return f"{id}\t{_name(slot)} {offsets}\t{' '.join(f[0] for f in fragments[annotation])}"

    fragments = {
        a: [found for part in a.extents for found in _FRAGMENT.finditer(document.text, *part)]
        for a in document.annotations
    }
    ids = {annotation: new("T") for annotation, found in fragments.items() if found}
    for annotation, id in ids.items():
        yield span(id, annotation.slot, annotation)
        yield from described(id, annotation.attributes)
    linked = [
        (r, [(_name(a.role), m) for a in r.arguments for m in a.mentions[:1] if m in ids])
        for r in document.relations
    ]
    related = {to for _, links in linked if links and links[0][0] != TRIGGER for _, to in links}
    for relation, links in linked:
        name, roles = _name(relation.name), [role for role, _ in links]
        if len(links) > 1 and set(roles) == {MEMBER}:
            yield f"*\t{name} {' '.join(ids[to] for _, to in links)}"
            continue
        if roles[:1] == [TRIGGER]:
            # brat wants a trigger to have its event's type, and nothing else to refer to it.
            trigger = links.pop(0)[1]
            mark = ids[trigger]
            if _name(trigger.slot) != name or trigger.attributes or trigger in related:
                yield span(mark := new("T"), name, trigger)
            id, name = new("E"), f"{name}:{mark}"
        elif len(links) == 2:
            id = new("R")
            if roles[0] == roles[1]:  # brat refuses that.
                links = [(f"{role}{number}", to) for number, (role, to) in enumerate(links, 1)]
        else:
            continue  # brat has no event without a trigger.
        yield " ".join([f"{id}\t{name}", *(f"{role}:{ids[to]}" for role, to in links)])
        yield from described(id, relation.attributes)


def _name(name: str) -> str:
    return re.sub(r"[\s:]", "_", name) or "_"
