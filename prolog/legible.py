"""Text for people to read: printed terms without Unicode escapes, and counted nouns."""

import re

_ESCAPE = re.compile(r"\\(?:\\|u([0-9A-F]{4})|U([0-9A-F]{8}))")


def legible(printed: str) -> str:
    """The same Prolog text, to be read as UTF-8, with only invisible characters escaped."""

    def restore(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code and chr(int(code, 16)).isprintable() else escape[0]

    return _ESCAPE.sub(restore, printed)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
