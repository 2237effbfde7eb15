"""The words of a text as bytes, for the cache, for stores and for sending to workers."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from contextlib import suppress

from case_frames.semantics.structures import Word


def text_key(text: str, parser: str = "") -> str:
    return hashlib.sha256(f"{parser}\0{text}".encode(errors="surrogatepass")).hexdigest()


def pack_words(key: str, words: Sequence[Word]) -> bytes:
    return zlib.compress(json.dumps([key, words], separators=(",", ":")).encode(), level=3)


def unpack_words(key: str, packed: bytes) -> tuple[Word, ...] | None:
    """None if the bytes are damaged, which zlib's checksum finds, or are of another text."""
    with suppress(zlib.error, ValueError, TypeError):
        owner, rows = json.loads(zlib.decompress(packed))
        if owner == key:
            return tuple(Word(*row) for row in rows)
    return None
