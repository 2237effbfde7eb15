"""The fills of the open document, and the typed lines that correct them."""

import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

from case_frames.facts.tokens import split
from case_frames.outline import token_spans
from ilp.tagging.fills import Fill
from prolog.errors import SortalError, suggestion

_TOKENS = re.compile(r"#(\d{1,9})(?: ?- ?#?(\d{1,9}))?")
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--")  # No keyboard has the first six.


class Draft:
    def __init__(self, text: str, fills: Sequence[Fill]) -> None:
        self.text, self.tokens = text, list(token_spans(text))
        self._versions = [list(fills)]

    @property
    def fills(self) -> list[Fill]:
        return self._versions[-1]

    @property
    def is_edited(self) -> bool:
        return self.fills != self._versions[0]

    def undo(self) -> None:
        if len(self._versions) == 1:
            raise SortalError("Nothing to undo here", remedy="b goes back to the last document.")
        self._versions.pop()

    def add(self, slot: str, spans: Sequence[tuple[int, int]]) -> None:
        """Each takes the place of the slot's fills that it overlaps, which corrects their edges."""
        inside = {at for start, end in spans for at in range(start, end)}
        kept = [f for f in self.fills if f.slot != slot or inside.isdisjoint(range(f.start, f.end))]
        self._versions.append(kept + [Fill(slot, self.text[a:b], a, b, 1.0) for a, b in spans])

    def reject(self, fills: Sequence[Fill]) -> None:
        rejected = set(fills)
        self._versions.append([fill for fill in self.fills if fill not in rejected])

    def move(self, fills: Sequence[Fill], slot: str) -> None:
        chosen = set(fills)
        moved = (f._replace(slot=slot, confidence=1.0) if f in chosen else f for f in self.fills)
        self._versions.append(list({f.annotation: f for f in moved}.values()))

    def numbered(self, typed: str) -> list[Fill]:
        """The fills that `1 3`, `2-4` or `all` names."""
        if typed.lower() == "all":
            return self.fills
        chosen = []
        for word in typed.replace(",", " ").split() or [""]:
            found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word)
            first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
            if not 1 <= first <= last <= len(self.fills):
                listed = f"Give a number from 1 to {len(self.fills)}, or all."
                raise SortalError(
                    "No such fill", remedy=listed if self.fills else "There are none."
                )
            chosen += self.fills[first - 1 : last]
        return chosen

    def places(self, typed: str) -> list[tuple[int, int]]:
        """Where `#3-5` is, or else everywhere that these words stand. `"#3"` is words too."""
        if found := _TOKENS.fullmatch(typed):
            first, last = int(found[1]), int(found[2] or found[1])
            if not 1 <= first <= last <= len(self.tokens):
                raise SortalError(f"The tokens run from #1 to #{len(self.tokens)}")
            return [(self.tokens[first - 1][0], self.tokens[last - 1][1])]
        bare = typed[1:-1] if typed[:1] in "\"'" and typed[-1:] == typed[:1] else typed
        for form in str, _loosely:
            if spans := self._occurrences(bare, form):
                return spans
        remedy = "Copy whole words, or type t to see the tokens' numbers."
        raise SortalError(f"{typed!r} is not in the text", remedy=remedy)

    def _occurrences(self, words: str, form: Callable[[str], str]) -> list[tuple[int, int]]:
        wanted = [form(token) for token in split(words)]
        tokens = [form(self.text[start:end]) for start, end in self.tokens]
        spans: list[tuple[int, int]] = []
        for at, (start, _) in enumerate(self.tokens if wanted else ()):
            is_free = not spans or spans[-1][1] <= start
            if is_free and tokens[at] == wanted[0] and tokens[at : at + len(wanted)] == wanted:
                spans.append((start, self.tokens[at + len(wanted) - 1][1]))
        return spans


def _loosely(token: str) -> str:
    return normalize("NFC", token).casefold().translate(_QUOTES)


def slot_meant(typed: str, slots: Sequence[str]) -> str:
    """A slot, by its name or the start of it, or else a new one. A likely slip is refused."""
    alike = [slot for slot in slots if slot.lower() == typed.lower()]
    started = alike or [slot for slot in slots if slot.lower().startswith(typed.lower())]
    if typed in slots or not typed:
        return typed
    if len(started) == 1:
        return started[0]
    guess = f"Did you mean {' or '.join(started)}?" if started else suggestion(typed, slots)
    if guess:
        remedy = f"{guess} If it is a new one, first type: new {typed}"
        raise SortalError(f"There is no slot called {typed}", remedy=remedy)
    return typed
