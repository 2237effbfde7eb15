"""Well-formed XML from markup that overlaps, is ill-nested or is otherwise broken.

No text is lost or reordered, and well-formed XML stays as it is.
"""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from case_frames.convert import file_names
from case_frames.corpus.formats.markup import DECLARATION, OUTLINE_PREFIX, page_slots
from case_frames.corpus.listing import Listing
from case_frames.corpus.reading import File, Reading
from case_frames.inline_tags import slot_names
from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import report_errors
from case_frames.repair.tags import Fault, is_well_formed, scan
from case_frames.repair.tree import as_xml, make_legal, pair
from prolog.errors import SortalError, check_choice
from prolog.progress import track
from prolog.support.files import FilePath, with_encoding, with_newlines
from prolog.support.output_files import replacing, replacing_files
from prolog.support.output_guard import Kind, guarded

if TYPE_CHECKING:
    from pandas import DataFrame

MARKUP_FORMATS = ("inline", "xml", "html")

_WITH_ATTRIBUTE = re.compile(r"<([^\W\d][\w:.-]{0,99})\s+[\w:.-]{1,99}\s*=")
_END_TAG = re.compile(r"</([\w:.-]{1,100})>")


class Repaired(NamedTuple):
    xml: str
    faults: list[Fault]  # In order of line.


class RepairedFile(NamedTuple):
    id: str
    content: bytes
    faults: list[Fault]


@with_encoding
@with_pipeline
def repair(
    source: FilePath,
    out: FilePath | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    slots: Iterable[str] = (),
    linguistic: bool = False,
    force: bool = False,
) -> "DataFrame":
    """Write a file or a folder as well-formed XML. One row for each fault that was repaired.

    `out` is a file for a file, and a folder for a folder. Without it, nothing is
    written. `linguistic` merges in paragraphs, lines, sentences, phrases and tokens.
    """
    from pandas import DataFrame

    rows: list[tuple[str, int, str, str]] = []

    def recording_faults() -> Iterator[RepairedFile]:
        for file in repaired_files(source, format=format, slots=slots, linguistic=linguistic):
            rows.extend((file.id, *fault) for fault in file.faults)
            yield file

    kind = Kind("XML", folder=Path(source).is_dir())
    with guarded(out, kind, source, force=force):
        if out is not None and kind.folder:
            _write_folder(recording_faults(), out)
        else:
            for file in recording_faults():
                if out is not None:
                    with replacing(out) as scratch:
                        scratch.write_bytes(file.content)
    return DataFrame(rows, columns=["document", *Fault._fields])


def repaired(
    source: str, format: str = "xml", slots: Collection[str] = (), linguistic: bool = False
) -> Repaired:
    """Repair one text, and mark the elements of `slots`. In inline text, other tags are text."""
    check_choice("markup format", format, MARKUP_FORMATS)
    if format != "inline" and not linguistic and is_well_formed(source):
        return Repaired(source, [])
    markup = scan(with_newlines(source), format, slots)
    if linguistic:
        markup.tags = [tag for tag in markup.tags if not tag.name.startswith(OUTLINE_PREFIX)]
    pair(markup)
    make_legal(markup, slots)
    xml, faults = as_xml(markup)
    if linguistic:
        from case_frames.repair.linguistic import linguistic_elements

        xml, _ = as_xml(markup, linguistic_elements(markup, xml))
    return Repaired(xml, sorted(markup.faults + faults, key=lambda fault: fault.line))


def repaired_files(
    source: FilePath, *, format: str | None, slots: Iterable[str], linguistic: bool
) -> Iterator[RepairedFile]:
    """A file that cannot be repaired is skipped with a message, unless it is the only one."""
    if format is not None:
        check_choice("markup format", format, MARKUP_FORMATS)
    listing = Listing(source, format)
    errors, files = listing.errors, list(_with_formats(listing, format))
    slots = tuple(slots)
    asked = tuple(slot.lower() for slot in slots)
    inline, pages = (
        Reading([file for file, each in files if each == wanted], asked, errors=errors)
        for wanted in ("inline", "html")
    )
    names = {
        "inline": {*asked, *slot_names(inline.texts())},
        "html": page_slots(pages),
        "xml": {*asked, *slots},
    }
    done = 0
    for file, its_format in track(files, "Repairing", len(files)):
        with inline.skipping():
            result = _repaired_file(file, its_format, names[its_format], linguistic)
            done += 1
            yield result
    report_errors(errors, bool(done), source)


def _with_formats(listing: Listing, asked: str | None) -> Iterator[tuple[File, str]]:
    for file, recognised in listing:
        try:
            format = asked or _format(file, recognised)
            file.check_size(many=False)
            yield file, format
        except SortalError as error:
            listing.errors.append(error)


def _format(file: File, format: str) -> str:
    """Inline tags have no attributes, so text whose elements have some is taken for XML."""
    if format == "inline":
        described = set(_WITH_ATTRIBUTE.findall(file.text))
        return "xml" if described.intersection(_END_TAG.findall(file.text)) else format
    if format not in (*MARKUP_FORMATS, "xmi"):
        remedy = "Use --format to say otherwise, or sortal convert --to xml."
        raise SortalError(f"this is {format}, not markup", file.path, remedy=remedy)
    return "xml" if format == "xmi" else format


def _repaired_file(file: File, format: str, slots: set[str], linguistic: bool) -> RepairedFile:
    text, data = file.text, file.data()
    if format != "inline" and not linguistic and is_well_formed(data):
        return RepairedFile(file.id, data, [])
    try:
        xml, faults = repaired(text, format, slots, linguistic)
    except SortalError as error:
        raise SortalError(error.cause, file.path, error.line, error.remedy) from error
    if xml == text and not linguistic:
        xml = re.sub(r"\A<\?xml\s[^>]*>", DECLARATION, xml)
        faults = [Fault(1, "wrong encoding", "the file is now UTF-8, and says so")]
    return RepairedFile(file.id, xml.encode(), faults)


def _write_folder(files: Iterable[RepairedFile], out: FilePath) -> None:
    """All or nothing. Files are named last, when it is known which names collide."""
    with replacing_files(out) as draft, tempfile.TemporaryDirectory(dir=draft) as scratch:
        ids = []
        for number, file in enumerate(files):
            Path(scratch, str(number)).write_bytes(file.content)
            ids.append(file.id)
        for number, name in enumerate(file_names(ids, (".xml", ".xhtml", ".xmi"))):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, str(number)).replace(draft / name)
