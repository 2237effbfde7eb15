"""Which texts a tagger has been trained on: a Bloom filter, so its size is fixed."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from case_frames.documents import Document
from prolog.interning import Ids

BITS = 1 << 23
_PROBES = 8


class Seen:
    """It never forgets a text. After 200,000 it takes one new text in a million for an old one."""

    def __init__(self) -> None:
        self.bytes = np.zeros(BITS // 8, np.uint8)

    def add(self, document: Document) -> None:
        np.bitwise_or.at(self.bytes, *_bits(document))

    def __contains__(self, document: Document) -> bool:
        places, bits = _bits(document)
        return bool((self.bytes[places] & bits).all())


def fingerprint(document: Document) -> bytes:
    """The same for texts that differ only in white space."""
    text = "".join(document.text.split()).encode("utf-8", "surrogatepass")
    return blake2b(text, digest_size=4 * _PROBES).digest()


def _bits(document: Document) -> tuple[Ids, NDArray[np.uint8]]:
    places = np.frombuffer(fingerprint(document), "<u4") % BITS
    return (places // 8).astype(np.intp), (1 << places % 8).astype(np.uint8)
