"""A rule file with all that it imports: other rules, word lists, Prolog, sorts and valency."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from case_frames.knowledge import Knowledge, Text
from case_frames.languages import language_of
from case_frames.pipelines import adopted, language_in
from ilp.patterns.syntax.parser import DEEPEST, Parsed, parse_leniently
from ilp.patterns.syntax.tree import Node, Source
from prolog.errors import SortalError
from prolog.reading import read_program
from prolog.sandbox import check_inside
from prolog.support.files import read_text
from prolog.terms import Clause
from sorts import sorts_sources
from sorts.ontologies.ontology import ONTOLOGY_SUFFIXES

_IMPORTS = (".dial", ".pl", ".sorts", ".valency")
_OTHER_HIERARCHIES = (*ONTOLOGY_SUFFIXES, ".csv", ".tsv", ".xml")
_PIPELINE = re.compile(r"^// pipeline: (\w+_\S+?)(?:, language: (\w+))?[ \t\r]*$", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    node: Node
    blocks: tuple[Node, ...] = ()  # Those around it, the outermost first.
    key: str = ""  # Its file, relative to the folder of the main one. "" for the main file.


@dataclass
class Files:
    """A rule file and its imports, as read. Paths in `texts` are relative to its folder."""

    tree: Node
    texts: dict[str, str] = field(default_factory=dict)
    embedded: bool = False  # Whether `texts` is all there is, and no file may be opened.
    statements: list[Statement] = field(default_factory=list)
    prolog: list[tuple[str, str, list[Clause]]] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)  # The keys of imports that are not DIAL.
    knowledge: Knowledge = field(default_factory=Knowledge)
    problems: list[SortalError] = field(default_factory=list)
    unreadable: set[str] = field(default_factory=set)

    def read(self, name: Node, beside: str) -> tuple[str, Text]:
        """The key, the text and the path of a file that a string names."""
        key, path = self._locate(name, beside)
        if key not in self.texts:
            self.texts[key] = read_text(path)
        return key, (self.texts[key], str(path))

    def read_hierarchy(self, name: Node, beside: str) -> tuple[str, list[Text]]:
        """The key of a hierarchy file, and its `.sorts` texts, which import nothing.

        The last is kept under the key, and those that it extends under `KEY#1` and so on.
        """
        key, path = self._locate(name, beside)
        if key not in self.texts:
            *earlier, last = sources = sorts_sources(path)
            self.texts |= {f"{key}#{number}": text for number, (text, _) in enumerate(earlier, 1)}
            self.texts[key] = last[0]
            return key, sources
        keys = takewhile(self.texts.__contains__, (f"{key}#{number}" for number in count(1)))
        return key, [(self.texts[each], str(path)) for each in (*keys, key)]

    def _locate(self, name: Node, beside: str) -> tuple[str, Path]:
        if name.kind != "string":
            raise name.problem("a file's name goes in double quotes")
        relative = name.value.replace("\\", "/")
        key = posixpath.normpath(posixpath.join(posixpath.dirname(beside), relative))
        path = Path(self.tree.source.file).parent / key
        if key not in self.texts:
            if not (self.embedded or "\0" in key):
                check_inside(path, name.source.file, name.line)
            if self.embedded or "\0" in key or not path.is_file():
                remedy = "Paths start from the folder of the file that names them."
                raise name.problem(f"there is no file {path}", remedy)
        return key, path


def gather(source: Source, embedded: Mapping[str, str] | None = None) -> Files:
    parsed = parse_leniently(source)
    files = Files(parsed.tree, dict(embedded or {}), embedded is not None)
    if recorded := _PIPELINE.search(source.text):
        line = source.text.count("\n", 0, recorded.start()) + 1
        if recorded[2]:
            language_of(recorded[2], source.file, line)
        files.knowledge = Knowledge(pipeline=adopted(recorded[1], source.file, line))
    _add(files, parsed, "", {Path(source.file).name}, 0)
    return files


def pipeline_comment(label: str) -> str:
    """The line by which a DIAL file records its pipeline."""
    return f"// pipeline: {label}, language: {language_in(label).code}"


@cache
def prelude() -> tuple[Statement, ...]:
    text = (Path(__file__).parent / "prelude.dial").read_text(encoding="utf-8")
    return tuple(flatten(parse_leniently(Source("<built in>", text)).tree, (), "<built in>"))


def flatten(parent: Node, blocks: tuple[Node, ...], key: str) -> Iterator[Statement]:
    for node in parent.children[parent.kind == "block" :]:
        yield Statement(node, blocks, key)
        if node.kind == "block":
            yield from flatten(node, (*blocks, node), key)


def _add(files: Files, parsed: Parsed, key: str, seen: set[str], depth: int) -> None:
    files.problems += parsed.problems
    files.unreadable |= parsed.unreadable
    for statement in flatten(parsed.tree, (), key):
        node = statement.node
        if (node.kind, node.value) != ("declaration", "import"):
            files.statements.append(statement)
            continue
        for name in node.children[0].children:
            try:
                if statement.blocks or depth > DEEPEST:
                    raise node.problem(f"an import cannot be in a block, or {DEEPEST} imports deep")
                _import(files, name, key, seen, depth)
            except SortalError as error:
                files.problems.append(error)


def _import(files: Files, name: Node, beside: str, seen: set[str], depth: int) -> None:
    suffix = Path(name.value).suffix.lower()
    if name.kind == "string" and suffix not in _IMPORTS + _OTHER_HIERARCHIES:
        remedy = f"Import {', '.join(_IMPORTS)} files, or an ontology."
        remedy += ' For words, write Name = file("words.txt");'
        raise name.problem(f"{name.value} cannot be imported", remedy)
    if suffix in (".sorts", *_OTHER_HIERARCHIES):
        key, sources = files.read_hierarchy(name, beside)
    else:
        key, source = files.read(name, beside)
        sources = [source]
    if key in seen:
        return
    seen.add(key)
    text, path = sources[-1]
    if suffix == ".dial":
        _add(files, parse_leniently(Source(path, text)), key, seen, depth + 1)
        return
    files.resources.append(key)
    if suffix == ".pl":
        files.prolog.append((text, path, [s.clause for s in read_program(text, path) if s.clause]))
    elif suffix == ".valency":
        files.knowledge = files.knowledge.with_texts((), sources)
    else:
        files.knowledge = files.knowledge.with_texts(sources)
