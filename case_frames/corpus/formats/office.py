"""Mail, Word and PDF, each read by a library. They have no annotations, and are not written."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import MIMEPart
from io import BytesIO
from typing import cast
from unicodedata import normalize
from zipfile import ZipFile

from case_frames.corpus.formats.markup import page_of
from case_frames.corpus.reading import MAX_COLLECTION_BYTES, File, Reading, declared_text
from case_frames.documents import Document, with_metadata
from prolog.errors import SortalError, warn
from prolog.support.extras import needing
from prolog.support.files import with_newlines

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)|\0")


def read_mail(file: File, reading: Reading) -> Iterator[Document]:
    """The headers that a mail program shows, a blank line, and the body."""
    data = file.data()
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):  # A text editor saved it.
        data = file.text.encode()
    try:
        message = message_from_bytes(data.lstrip(), policy=policy.default)
        headers = "".join(_headers(message, file))
        body = message.get_body(("plain", "html"))
        texts = [_text(part, file) for part in _shown(message, body, file)]
    except (MessageError, AttributeError, LookupError, ValueError, RecursionError) as error:
        raise SortalError(f"this cannot be read as mail: {error}", file.path) from error
    if not texts:
        warn("this mail has no body in plain text or HTML", file.path)
    document = file.document("\n".join(filter(None, [headers, *texts])))
    yield with_metadata(document, _metadata(message, file))


def _metadata(message: MIMEPart, file: File) -> Iterator[tuple[str, str]]:
    """Every header but those of MIME. One that cannot be parsed is kept as it is written."""
    for name, value in message.raw_items():
        if not name.lower().startswith(("content-", "mime-")):
            text = " ".join(value.encode(errors="surrogateescape").decode(errors="replace").split())
            if name.title() in _HEADERS:
                with warnings.catch_warnings(action="ignore"):  # It has warned for the text.
                    text = " ".join(_decoded(value, file).split())
            with suppress(MessageError, AttributeError, LookupError, ValueError, RecursionError):
                text = str(policy.default.header_fetch_parse(name, text)) or text
            yield name, text


def _decoded(header: str, file: File) -> str:
    return declared_text(header.encode(errors="surrogateescape"), file.path)


def _headers(message: MIMEPart, file: File) -> Iterator[str]:
    """The library would replace the characters of a header that is neither ASCII nor UTF-8."""
    given = {name.title(): value for name, value in reversed(list(message.raw_items()))}
    for name in _HEADERS:
        text = _decoded(given.get(name, ""), file)
        if value := policy.default.header_fetch_parse(name, text):
            yield f"{name}: {value}\n"


def _shown(part: MIMEPart, body: MIMEPart | None, file: File) -> Iterator[MIMEPart]:
    """The body, and any other text that is not attached, as in a forwarded mail."""
    kind = part.get_content_type()
    if part is not body and (part.is_attachment() or part.get_filename()):
        warn(f"its attachment {part.get_filename() or kind} is not read", file.path)
    elif kind == "multipart/alternative" and (best := part.get_body(("plain", "html"))):
        yield best
    elif part.is_multipart():
        for inner in part.iter_parts():
            yield from _shown(inner, body, file)
    elif kind in ("text/plain", "text/html"):
        yield part


def _text(part: MIMEPart, file: File) -> str:
    data, charset = cast("bytes", part.get_payload(decode=True)), part.get_content_charset()
    if part.defects and part["Content-Transfer-Encoding"]:
        warn("the body of this mail is damaged, so its text may be incomplete", file.path)
    text = with_newlines(declared_text(data, file.path, charset))
    return page_of(text, file).text if part.get_content_subtype() == "html" else text


def read_word(file: File, reading: Reading) -> Iterator[Document]:
    """By way of HTML, which keeps headings, lists, tables and notes."""
    with needing("documents", f"{file.path}: reading Word"):
        import mammoth

    data = BytesIO(file.data())
    try:
        if sum(each.file_size for each in ZipFile(data).infolist()) > MAX_COLLECTION_BYTES:
            raise ValueError(f"it expands to over {MAX_COLLECTION_BYTES:,} bytes")
        html = mammoth.convert_to_html(data, convert_image=lambda *_: []).value
    except Exception as error:  # The library has no root for the errors of a damaged file.
        remedy = "Save it as .docx, without a password."
        cause = f"this cannot be read as a Word document: {error}"
        raise SortalError(cause, file.path, remedy=remedy) from error
    yield page_of(html, file)


def read_pdf(file: File, reading: Reading) -> Iterator[Document]:
    """A form feed ends each page."""
    with needing("documents", f"{file.path}: reading PDF"):
        from pdfminer.high_level import extract_text

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # It warns of fonts and page sizes.
    data = BytesIO(file.data())
    try:
        text = extract_text(data)
    except Exception as error:  # A damaged file also raises errors that are not the library's.
        cause = f"this cannot be read as PDF: {str(error) or type(error).__name__}"
        raise SortalError(cause, file.path, remedy="Is it cut off, or locked?") from error
    text, unknown = _UNKNOWN_GLYPH.subn("\ufffd", text)
    if not text.replace("\ufffd", "").strip():
        remedy = "If it is a scan, put it through text recognition (OCR) first."
        raise SortalError("this PDF holds no text", file.path, remedy=remedy)
    if unknown:
        warn(f"its fonts do not say which characters {unknown:,} of its glyphs are", file.path)
    if empty := [str(n) for n, page in enumerate(text.split("\f")[:-1], 1) if not page.strip()]:
        warn(f"these pages hold no text, and may be scans: {', '.join(empty)}", file.path)
    yield file.document(_LIGATURE.sub(lambda found: normalize("NFKC", found[0]), text))
