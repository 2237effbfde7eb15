"""A CSV or TSV table of edges as a hierarchy."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from prolog.errors import SortalError, counted, warn
from prolog.support import spreadsheets
from prolog.support.files import FilePath, read_text
from sorts.grammars import refuse
from sorts.hierarchy import word_key
from sorts.language import LONGEST_NAME
from sorts.names import name_of_phrase, snake_case, split_iri
from sorts.ontologies.ontology import Ontology, new_sorts
from sorts.statements import Identifier, Labels, Members, Statement, Subsorts

_NOUNS = "sort", "class", "type", "category", "concept", "term"
_HEADINGS = {
    "child": ["child", "children", "narrower", "hyponym", "sub", *(f"sub{n}" for n in _NOUNS)],
    "parent": [
        *("parent", "parents", "broader", "hypernym", "super", "isa", "ako", "kindof"),
        *(heading for n in _NOUNS for heading in (f"super{n}", f"sub{n}of")),
    ],
    "member": ["member", "instance", "individual"],
    "label": ["label", "labels", "preflabel", "preferredlabel", "synonym", "synonyms"],
    "relation": ["relation", "predicate", "relationship"],
    "either": [*_NOUNS],  # The child beside a parent, and the parent beside a child.
    "id": ["id", "node", "code", "uri", "iri"],
    "name": ["name"],
    "subject": ["subject"],
    "object": ["object"],
    "note": ["note", "notes", "definition"],
    "undirected": ["source", "target", "from", "to", "src", "dst", "head", "tail"],
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings}
_RELATIONS = {
    **dict.fromkeys(["isa", "ako", "kindof", "broader", "subclassof", "subsortof"], Subsorts),
    **dict.fromkeys(["subclass", "subsort", "subtypeof", "rdfssubclassof"], Subsorts),
    **dict.fromkeys(["instanceof", "memberof", "type", "rdftype", "a"], Members),
}
_NOTHING = {"", "-", "null", "NULL", "None", "NA", "N/A", "#N/A", "nan", "NaN", r"\N"}
_REMEDY = "Start the file with the header child,parent or parent,child."


@dataclass(frozen=True)
class _Columns:
    child: int
    parent: int
    relation: int | None = None
    members: bool = False  # Whether the children are members.
    labels: tuple[int, ...] = ()


def is_table_of_edges(text: str) -> bool:
    """Only a header can show it, and one with other columns too may be that of documents."""
    lines = text.split("\n", spreadsheets.HEADER_WITHIN_LINES)

    def fits(cells: list[str]) -> bool:
        roles = {_role(cell) for cell in cells if cell.strip()}
        return (
            None not in roles
            and bool(roles & {"child", "parent", "member"})
            and bool(_columns(cells))
        )

    return spreadsheets.find_header(lines, fits) is not None


def read_edges(path: FilePath) -> Ontology:
    columns, rows = _table(read_text(path).splitlines(keepends=True), path)
    edges: list[tuple[type, str, list[str], list[str], int]] = []
    left_out, errors = Counter[str](), []
    for line, cells in rows:
        kind: type | None = Members if columns.members else Subsorts
        if columns.relation is not None:
            kind = _RELATIONS.get(_squeezed(cells[columns.relation]))
        child, parents = cells[columns.child], _listed(cells[columns.parent])
        labels = [label for column in columns.labels for label in _listed(cells[column])]
        if kind is None:
            left_out[f"edge of the relation {cells[columns.relation or 0]:.40}"] += 1
        elif max(map(len, [child, *parents, *labels])) > LONGEST_NAME:
            cause = f"a cell is longer than {LONGEST_NAME} characters"
            errors.append(SortalError(cause, path, line, "Shorten it."))
        elif not child:
            edges += ((Subsorts, parent, [], [], line) for parent in parents)
        elif kind is Members and not parents:
            errors.append(SortalError(f"the member {child} has no sort", path, line, "Fill it in."))
        else:
            edges.append((kind, child, parents, labels, line))
    refuse(errors)
    return Ontology(list(_statements(edges, path)), left_out)


def _statements(
    edges: list[tuple[type, str, list[str], list[str], int]], path: FilePath
) -> Iterator[Statement]:
    first_labels = {word_key(child): labels[0] for _, child, _, labels, _ in edges if labels}
    cells = {child for kind, child, *_ in edges if kind is Subsorts}
    cells.update(parent for _, _, parents, _, _ in edges for parent in parents)
    names = _names(cells, first_labels, path)
    yield from new_sorts(sorted(set(names.values())), path)
    for kind, child, parents, labels, line in edges:
        name = child if kind is Members else names[child]
        above = tuple(dict.fromkeys(names[parent] for parent in parents))
        if kind is Members:
            yield Members((name,), above, file=path, line=line)
        elif above := tuple(sort for sort in above if sort != name):  # A root may name itself.
            yield Subsorts((name,), above, file=path, line=line)
        if labels:
            yield Labels(name, tuple(labels), file=path, line=line)
    for cell, name in sorted(names.items()):
        if "://" in cell or (_is_id(cell) and word_key(cell) in first_labels):
            yield Identifier(name, cell, file=path)
        elif word_key(cell) != name:
            yield Labels(name, (cell,), file=path)


def _is_id(cell: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]*[_:-]?[0-9][0-9.]*", cell))


def _names(cells: set[str], labels: dict[str, str], path: FilePath) -> dict[str, str]:
    """Cells that differ only in letter case or spacing are one sort, and no others are."""

    def wanted(cell: str) -> str:
        local = split_iri(cell)[1] if "://" in cell else cell
        if _is_id(local) and word_key(cell) in labels:
            return name_of_phrase(labels[word_key(cell)]) or snake_case(local)
        return (name_of_phrase(cell) if local == cell else snake_case(local)) or "unnamed"

    wishes = {word_key(cell): wanted(cell) for cell in sorted(cells, reverse=True)}
    names: dict[str, str] = {}
    taken, wished = set[str](), set(wishes.values())
    for key in sorted(wishes, key=lambda key: (key != wishes[key], key)):
        numbered = (name for n in count(2) if (name := f"{wishes[key]}_{n}") not in wished)
        names[key] = next(name for name in chain([wishes[key]], numbered) if name not in taken)
        taken.add(names[key])
    # Ids with one label are meant to differ, but "cat" and "cat." may be a slip.
    if alike := sorted(
        c for c in cells if names[word_key(c)] != wishes[word_key(c)] and not _is_id(c)
    ):
        cell, total = alike[0], counted(len(alike), "such cell")
        name = names[word_key(cell)]
        warn(f"{cell!r} is the sort {name}, since another cell is {wanted(cell)} ({total})", path)
    return {cell: names[word_key(cell)] for cell in cells}


def _listed(cell: str) -> list[str]:
    return [part for each in re.split("[|;]", cell) if (part := each.strip()) not in _NOTHING]


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _role(heading: str) -> str | None:
    """`Parent class ID` is a parent's column, and `Class ID` is either's."""
    word = _squeezed(heading)
    bare = re.sub(r"(?<=.)(id|ids|name|uri|iri|code)$", "", word)
    stem = re.sub(f"({'|'.join(_NOUNS)})$", "", bare)
    return _ROLES.get(word) or _ROLES.get(bare) or _ROLES.get(stem)


def _columns(header: Sequence[str]) -> _Columns | None:
    roles = [_role(heading) for heading in header]

    def first(*wanted: str, but: int | None = None) -> int | None:
        found = (n for role in wanted for n, each in enumerate(roles) if each == role and n != but)
        return next(found, None)

    relation = first("relation")
    parent = first("parent")
    child = first("child", "member", *(("either", "id", "name", "label") * (parent is not None)))
    if child is not None and parent is None:
        parent = first("either")
    if relation is not None and (child is None or parent is None):
        child, parent = first("subject"), first("object")
    if child is None or parent is None:
        return None
    labels = (n for n, role in enumerate(roles) if role in ("label", "name") and n != child)
    return _Columns(child, parent, relation, roles[child] == "member", tuple(labels))


def _table(lines: list[str], path: FilePath) -> tuple[_Columns, list[tuple[int, list[str]]]]:
    """What the columns mean, and the rows with their lines."""
    lines = ["\n" if line.startswith("# ") else line for line in lines]
    if not any(line.strip() for line in lines):
        return _Columns(0, 1), []
    start = spreadsheets.find_header(lines, lambda cells: _columns(cells) is not None)
    has_header = start is not None
    start = start or spreadsheets.find_header(lines, _has_two_cells)
    if start is None:
        cause = f"this {Path(path).suffix} file has no two columns"
        raise SortalError(cause, path, 1, "Give a child and its parent on each line.")
    header, found = spreadsheets.table(lines, *start, path)
    rows = list(found)
    if has_header:
        columns = _columns(header)
        if start[0] > 1 and any(_is_edge(line, start[1], rows) for line in lines[: start[0] - 1]):
            cause = "this looks like a header, but rows of the table come before it"
            raise SortalError(cause, path, start[0], _REMEDY)
    else:
        columns = None
        roots = (
            (n, text.strip().strip(start[1])) for n, text in enumerate(lines[: start[0] - 1], 1)
        )
        mentioned = {cell.strip() for _, cells in [(0, header), *rows] for cell in cells}
        rows = [*((n, [root]) for n, root in roots if root in mentioned), (start[0], header), *rows]
    for line, cells in rows:
        spreadsheets.check_width(cells, header, 0, start[1], path, line)
        padded = (*cells, *[""] * len(header))[: len(header)]
        cells[:] = (" ".join(spreadsheets.cell_text(cell).split()) for cell in padded)
    return columns or _without_header(rows, start[0], path), rows


def _has_two_cells(cells: list[str]) -> bool:
    return sum(1 for cell in cells if cell.strip()) > 1


def _is_edge(line: str, delimiter: str, rows: list[tuple[int, list[str]]]) -> bool:
    cells = {cell.strip() for cell in line.split(delimiter)} - {""}
    return len(cells) > 1 and any(cell.strip() in cells for _, row in rows for cell in row)


def _without_header(rows: list[tuple[int, list[str]]], line: int, path: FilePath) -> _Columns:
    """The child comes first, unless that is in doubt."""
    first = next(cells for number, cells in rows if number == line)
    used = [n for n in range(len(first)) if any(cells[n] for _, cells in rows)]
    if len(used) == 3 and any(_squeezed(cells[used[1]]) in _RELATIONS for _, cells in rows):
        return _Columns(used[0], used[2], used[1])
    if len(used) != 2:
        cause = f"this table has {len(used)} columns, and no header says which is the parent"
        raise SortalError(cause, path, line, "Call two of the columns child and parent.")
    edges = {(cells[used[0]], cells[used[1]]) for _, cells in rows if all(cells[n] for n in used)}
    uses = Counter(cell for edge in edges for cell in edge)
    is_apart = all(uses[first[n]] == 1 for n in used)
    if is_apart and all(_role(first[n]) for n in used):
        cause = f"the header {first[used[0]]},{first[used[1]]} does not say which is the parent"
        raise SortalError(cause, path, line, _REMEDY)
    children, parents = ({edge[side] for edge in edges} for side in (0, 1))
    if len(children) < len(parents) == len(edges) > 2:
        cause = "there is no header, and the first column looks like the parents"
        raise SortalError(cause, path, line, _REMEDY)
    if is_apart and len(edges) > 2 and len(parents - children) == 2:
        names = f"{first[used[0]]} < {first[used[1]]}"
        warn(f"this row is read as {names}. If it is a header, write child,parent", path, line)
    return _Columns(used[0], used[1])
