"""The text of a PDF. A form feed ends each page."""

import logging
import re
from collections.abc import Iterator
from io import BytesIO
from unicodedata import normalize

from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document
from prolog.errors import SortalError, warn
from prolog.support.extras import needing

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNKNOWN_GLYPH = re.compile(r"\(cid:\d+\)|\0")


def read(file: File, reading: Reading) -> Iterator[Document]:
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
