"""Finding sorts by the start of a word, and the words and members of a sort."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import chain, islice, takewhile

from sorts import Hierarchy, word_key
from sorts.parts import PARTS_OF_SPEECH

MOST_FOUND = 60


class Index:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self.members: dict[str, list[str]] = defaultdict(list)
        for member, sorts in hierarchy.members.items():
            for sort in sorts:
                self.members[sort].append(str(member))

    @cached_property
    def _keys(self) -> list[str]:
        hierarchy = self.hierarchy
        own = (word_key(str(name)) for name in (*hierarchy.own_sorts, *hierarchy.members))
        known = (key for keys in hierarchy.lexicon.words.values() for key in keys)
        return sorted(dict.fromkeys(chain(own, known)))

    def words(self, sort: str) -> list[str]:
        lexicon = self.hierarchy.lexicon
        packed = next((old for old, new in lexicon.renamed.items() if new == sort), sort)
        return [
            key.replace("_", " ")
            for pos, keys in lexicon.words.items()
            for key, senses in keys.items()
            if packed in senses and sort in lexicon.senses(key, pos)
        ]

    def find(self, text: str) -> dict[str, str]:
        """The sorts of this name or word, then of longer words, each with its word."""
        hierarchy, key = self.hierarchy, word_key(text)
        name = text.strip().strip("'")
        found = {hierarchy.canonical(name): name} if name in hierarchy else {}
        start = bisect_left(self._keys, key)
        words = takewhile(lambda word: word.startswith(key), self._keys[start : start + 2000])
        for word in sorted(words, key=len)[:MOST_FOUND]:
            for sort in (sort for pos in PARTS_OF_SPEECH for sort in hierarchy.senses(word, pos)):
                found.setdefault(sort, word.replace("_", " "))
        return dict(islice(found.items(), MOST_FOUND))

    def path(self, sort: str) -> list[str]:
        """From a root down to the sort, by its deepest parents."""
        path = [sort]
        while parents := self.hierarchy.parents(path[-1]):
            path.append(max(parents, key=self.hierarchy.depth))
        return path[::-1]
