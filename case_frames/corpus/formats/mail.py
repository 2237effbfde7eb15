"""Mail: the headers that a mail program shows, a blank line, and the body."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import MIMEPart
from typing import cast

from case_frames.corpus.formats.html_pages import page_of
from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document
from prolog.errors import SortalError, warn
from prolog.support.files import text_of, with_newlines

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read(file: File, reading: Reading) -> Iterator[Document]:
    data = file.data()
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):  # A text editor saved it.
        data = file.text.encode()
    try:
        message = message_from_bytes(data.lstrip(), policy=policy.default)
        headers = "".join(f"{name}: {message[name]}\n" for name in _HEADERS if message[name])
        body = message.get_body(("plain", "html"))
        texts = [_text(part, file) for part in _shown(message, body, file)]
    except (MessageError, AttributeError, LookupError, ValueError, RecursionError) as error:
        raise SortalError(f"this cannot be read as mail: {error}", file.path) from error
    if not texts:
        warn("this mail has no body in plain text or HTML", file.path)
    yield file.document("\n".join(filter(None, [headers, *texts])))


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
    declared = None if charset in ("us-ascii", "utf-8") else charset
    text = with_newlines(text_of(data, file.path, declared).removeprefix("\ufeff"))
    return page_of(text, file).text if part.get_content_subtype() == "html" else text
