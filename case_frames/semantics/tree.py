"""The dependency trees of a document, indexed so that no query needs recursion."""

import re
from bisect import bisect_left
from collections.abc import Container, Sequence

from case_frames.semantics.structures import Word

MOST_CONJUNCTS = 16
"""The most conjuncts that share a role. This keeps the number of roles linear in the text."""

_CHUNK = re.compile(r"\S+")
_ADDRESS = re.compile(r"\w[+]?@\w|://|\w\w\.\w{2,63}\.\w\w").search


class Tree:
    def __init__(self, text: str, words: Sequence[Word]) -> None:
        self.text, self.words = text, words
        self.lower = [word.text.lower() for word in words]
        self.below: list[list[int]] = [[] for _ in words]
        self.top_down = [index for index, word in enumerate(words) if word.head == index]
        for index, word in enumerate(words):
            if word.head != index:
                self.below[word.head].append(index)
        self.depth = [0] * len(words)
        for index in self.top_down:  # Grows as it is read.
            self.top_down.extend(self.below[index])
            for child in self.below[index]:
                self.depth[child] = self.depth[index] + 1
        self.first, self.last = list(range(len(words))), list(range(len(words)))
        for index in reversed(self.top_down):
            if words[index].pos != "PUNCT" or self.below[index]:
                head = words[index].head
                self.first[head] = min(self.first[head], self.first[index])
                self.last[head] = max(self.last[head], self.last[index])
        self._first_child = {
            (word.head, word.dep): index
            for index, word in reversed(list(enumerate(words)))
            if word.head != index
        }

    def addresses(self) -> list[bool]:
        """For each word, whether it is a piece of an e-mail address, a host name or a URL."""
        starts = [word.start for word in self.words]
        found = [False] * len(starts)
        for chunk in _CHUNK.finditer(self.text):
            if _ADDRESS(chunk[0]):
                first, end = (bisect_left(starts, offset) for offset in chunk.span())
                found[first:end] = [True] * (end - first)
        return found

    def children(self, index: int, deps: Container[str]) -> list[int]:
        return [child for child in self.below[index] if self.words[child].dep in deps]

    def child(self, index: int, *deps: str) -> int | None:
        """The first child with the first of these dependencies that is present."""
        for dep in deps:
            if (child := self._first_child.get((index, dep))) is not None:
                return child
        return None

    def is_verb(self, index: int) -> bool:
        return self.words[index].pos in ("VERB", "AUX")

    def word_at(self, index: int | None) -> str:
        """The word in lower case, or "" where there is none."""
        return self.lower[index] if index is not None and 0 <= index < len(self.lower) else ""

    def gap_before(self, index: int) -> str:
        return self.text[self.words[index - 1].end if index else 0 : self.words[index].start]

    def follows_on(self, index: int) -> bool:
        """Whether a word continues the text before it, rather than opening a column or a block."""
        if not 0 < index < len(self.words):
            return False
        gap = self.gap_before(index)
        if "\n" in gap:
            same = self.words[index].sentence == self.words[index - 1].sentence
            return same and gap.count("\n") == 1
        return len(gap) <= 2 and "\t" not in gap

    def head_of(self, first: int, last: int) -> int:
        """The word of a span that is nearest the root. The last one wins a tie."""
        return min(range(last, first - 1, -1), key=self.depth.__getitem__)

    def source(self, first: int, last: int) -> str:
        """A span as it was written, on one line."""
        return " ".join(self.text[self.words[first].start : self.words[last].end].split())
