"""The tokens of English text, their classes, and where a phrase stands among them."""

import re
from functools import lru_cache
from itertools import groupby

_LETTER = r"[^\W\d_]"
_TOKEN = re.compile(
    rf"(?:{_LETTER}[\u0300-\u036f]*)+|\d+(?:[.,:]\d+)*|['’][sS](?!{_LETTER})|([-=*_~#])\1+"
    r"|[^\s\ufeff]"
)
_LONGEST_RUN = 4


def token_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _TOKEN.finditer(text)]


@lru_cache(maxsize=1 << 16)
def shape(token: str) -> str:
    """`Xx`, `X`, `XX` or `x` for letters, `d:dd` for "3:30", and punctuation as it is."""
    if token[0].isalpha():
        if not token[0].isupper():
            return "x"
        return "X" if len(token) == 1 else "XX" if token.isupper() else "Xx"
    if token[0].isdigit():
        runs = groupby("d" if character.isdigit() else character for character in token)
        return "".join(kind * min(len(list(run)), _LONGEST_RUN) for kind, run in runs)
    return token[:2].lower()


def occurrences(text: str, phrase: str, flags: int = 0) -> list[tuple[int, int]]:
    words = r"\s+".join(map(re.escape, phrase.split()))
    pattern = rf"(?!(?<=\w)\w){words}(?!(?<=\w)\w)"
    return [found.span() for found in re.finditer(pattern, text, flags)]
