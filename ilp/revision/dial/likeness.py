"""Whether a phrase belongs in a word class. The examples that it would fix play no part in this.

It belongs if it means much the same as the members, or if they are a kind of function word or a
part of names, and the corpus uses it as it uses them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from os.path import commonprefix
from typing import NamedTuple, TypeVar

from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.facts.tokens import split
from prolog.support.grouping import grouped
from sorts import Hierarchy

Item = TypeVar("Item")

SAME_STEM, CLOSE_SENSE, SAME_USE = 0.9, 0.7, 0.4  # Degrees of likeness.
MOST_USES = 60  # Occurrences of a phrase that are looked at.
FUNCTION_WORDS = frozenset({"adp", "aux", "cconj", "det", "part", "pron", "sconj"})
_MINOR = FUNCTION_WORDS | {"punct", "sym"}
_ENTITIES = {"PERSON": "person", "GPE": "place", "LOC": "place", "NORP": "place"}
_FURTHEST = {"n": 2, "v": 1}  # Links between close senses. Sister verbs are often opposites.


class Use(NamedTuple):
    """What one token is. A part of a name is "first", "inner", "last" or "whole"."""

    pos: str
    part: str = ""
    entity: str = ""


class Term(NamedTuple):
    """A word of a phrase, as it is mostly used there."""

    text: str
    lemma: str
    verb: str  # The predicate of its frame, if it is a verb or a nominalisation.
    use: Use


class Usage:
    """How some documents use their phrases."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.tokens = facts, facts.tokens
        self._places = grouped((word, n) for n, word in enumerate(self.tokens.lower))
        self._verbs = {
            int(first) + frame.word: frame.predicate
            for first, analysis in zip(self.tokens.first_word, facts.analyses, strict=False)
            for frame in analysis.frames
        }
        self._names: dict[int, tuple[int, int]] = {}  # The first and last token of a token's name.
        ends = (each[facts.mention_kinds == "name"].tolist() for each in facts.mention_tokens)
        for first, last in sorted(zip(*ends, strict=True), key=lambda name: name[1] - name[0]):
            self._names |= dict.fromkeys(range(first, last + 1), (first, last))

    def places(self, words: Sequence[str]) -> list[int]:
        lower, size = self.tokens.lower, len(words)
        found = [n for n in self._places.get(words[0], ()) if lower[n : n + size] == list(words)]
        return found[:: 1 + len(found) // MOST_USES]

    def terms(self, words: Sequence[str]) -> tuple[Term, ...]:
        """A phrase's words, or none if it does not occur."""
        places = self.places(words)
        uses = (Counter(self._term(n + k) for n in places) for k in range(len(words)))
        return tuple(each.most_common(1)[0][0] for each in uses) if places else ()

    def names(self, words: Sequence[str]) -> int:
        """The number of different names in which a phrase stands."""
        found = (self._names[n] for n in self.places(words) if n in self._names)
        return len({tuple(self.tokens.lower[first : last + 1]) for first, last in found})

    def _term(self, token: int) -> Term:
        word = self.tokens.words[number := int(self.tokens.word[token])]
        text, use = self.tokens.lower[token], Use(word.pos.lower().replace("propn", "noun"))
        first, last = self._names.get(token, (token, token))
        if not text[0].isalnum():
            use = Use("punct")
        elif use.pos not in _MINOR and (first < last or word.entity in _ENTITIES):
            part = ("inner", "first", "last", "whole")[(token == first) + 2 * (token == last)]
            use = Use("noun", part, _ENTITIES.get(word.entity, ""))
        lemma = word.lemma if word.text.lower() == text else text
        return Term(text, lemma, self._verbs.get(number, ""), use)


class Likeness:
    def __init__(
        self, facts: Facts, sorts: Hierarchy, analyse: Callable[[list[Document]], Facts], few: bool
    ) -> None:
        """With `few` documents, a member that they lack is analysed on its own."""
        self._facts, self._sorts, self._analyse, self._few = facts, sorts, analyse, few
        self.of, self._related = cache(self._likeness), cache(self._relation)
        self._members = cache(self._find_members)

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self._facts)

    def _find_members(self, texts: tuple[str, ...]) -> list[tuple[tuple[Term, ...], bool]]:
        """The words of each member, and whether the corpus has it."""
        phrases = {text: split(text.lower()) for text in texts}
        seen = {text: self._usage.terms(words) for text, words in phrases.items()}
        unseen = [Document(str(n), text) for n, text in enumerate(phrases) if not seen[text]]
        alone = Usage(self._analyse(unseen)) if unseen and self._few else self._usage
        return [
            (
                seen[text] or alone.terms(words) or tuple(Term(w, w, "", Use("")) for w in words),
                bool(seen[text]),
            )
            for text, words in phrases.items()
        ]

    def _likeness(self, words: tuple[str, ...], texts: tuple[str, ...]) -> float:
        """From 0, for a phrase that must not join these members, to 1."""
        members, terms = self._members(texts), self._usage.terms(words)
        phrases = [member for member, _ in members]
        if not terms or any(_holds(terms, member) for member in phrases):
            return 0
        if not members:
            return SAME_USE * bool(_content(terms) and terms[0].use.pos not in _MINOR)
        if all(term.use.pos in FUNCTION_WORDS for term in terms):
            return SAME_USE * (_share(phrases, lambda m: _parts(m) == _parts(terms)) >= 0.5)
        is_name = any(term.use.part for term in terms)
        if is_name and not self._is_name_like(terms, members, texts):
            return 0
        if meaning := self._meaning(terms, phrases):
            return meaning
        return self._same_use(terms, phrases, is_name)

    def _same_use(
        self, terms: Sequence[Term], phrases: Sequence[Sequence[Term]], is_name: bool
    ) -> float:
        """The likeness of a phrase whose meaning is unlike the members', or unknown."""
        if self._has_one_meaning(phrases) or (len(phrases) == 1 and not is_name):
            return 0
        if terms[0].use.part == "first" or terms[0].use.entity == "person":
            # A first name stands where a title does, but a title is in the dictionary.
            nouns = _share(phrases, lambda member: bool(self._sorts.senses(member[0].text, "n")))
            if nouns > 0.5:
                return 0
        if is_name:  # A suffix is found in many names.
            return SAME_USE * (
                self._few
                or terms[0].use.part == "whole"
                or self._usage.names([term.text for term in terms]) > 2
            )
        # The paper adds "signed" to "announced" and "merged". A corpus would offer any verb.
        alike = _share(phrases, lambda m: _parts(m) == _parts(terms)) >= 0.5
        return SAME_USE * (self._few and alike and len(terms) == 1 and bool(_content(terms)))

    def _is_name_like(
        self,
        terms: Sequence[Term],
        members: Sequence[tuple[Sequence[Term], bool]],
        texts: Sequence[str],
    ) -> bool:
        """Whether a third of the members stand in the same place of the same kind of name."""
        if len(terms) > max(len(member) for member, _ in members) or not all(
            term.use.part for term in _content(terms)
        ):
            return False
        if seen := [member for member, is_seen in members if is_seen]:
            return _share(seen, lambda m: _edges(m) == _edges(terms)) >= 1 / 3
        # Out of context, only capitals and the names of people and places can be recognised.
        kinds = {"", *(member[0].use.entity for member, _ in members)}
        return terms[0].use.entity in kinds and _share(texts, lambda text: text[0].isupper()) >= 0.5

    def _meaning(self, terms: Sequence[Term], members: Sequence[Sequence[Term]]) -> float:
        """Each noun and verb must be like one of the members', in a phrase built as one is."""
        known = {term for member in members for term in _content(member)}
        if any(_parts(member) == ["verb"] for member in members):
            terms = self._as_verb(terms)
        marks = {term.text for member in members for term in member}
        signs = [term for term in terms if term.use.pos in ("punct", "sym")]
        if terms[-1].use.pos in _MINOR:  # "shares from" does not mean "shares of".
            signs.append(terms[-1])
        is_built_alike = any(_frame(member) == _frame(terms) for member in members)
        if not is_built_alike or not marks.issuperset(term.text for term in signs):
            return 0
        sizes = [len(_content(member)) for member in members]
        if not min(sizes) <= len(_content(terms)) <= max(sizes):
            return 0
        degrees = (max((self._related(t, k) for k in known), default=0) for t in _content(terms))
        return min(degrees, default=0)

    def _as_verb(self, terms: Sequence[Term]) -> Sequence[Term]:
        """Both "acquisition of" and "took over" stand where one verb does."""
        head, last = terms[0], terms[-1]
        if len(terms) == 2 and head.verb and _parts(terms) == ["noun", "adp"]:
            return [head._replace(lemma=head.verb, use=Use("verb"))]
        lemma = f"{head.lemma} {last.text}"
        if len(terms) == 2 and head.use.pos == "verb" and self._sorts.senses(lemma, "v"):
            return [Term(lemma, lemma, "", head.use)]
        return terms

    def _has_one_meaning(self, members: Sequence[Sequence[Term]]) -> bool:
        """Whether most members mean much the same as another."""

        def has_kin(member: Sequence[Term]) -> bool:
            others = (term for other in members if other is not member for term in _content(other))
            return any(self._related(a, b) for b in others for a in _content(member))

        return _share(members, has_kin) > 0.5

    def _relation(self, one: Term, other: Term) -> float:
        stem = len(commonprefix([one.text, other.text]))  # noqa: RUF071
        if (one.verb or one.lemma) in (other.lemma, other.verb) or one.lemma == other.lemma:
            return SAME_STEM
        if stem >= max(4, min(len(one.text), len(other.text)) - 2):
            return SAME_STEM
        pos = {"noun": "n", "verb": "v"}.get(one.use.pos, "")
        if not pos or other.use.pos not in ("", one.use.pos) or one.use.entity != other.use.entity:
            return 0
        # The common senses of a word, and all those of a phrasal verb, which has few.
        own, theirs = (
            self._sorts.senses(t.lemma, pos)[: None if " " in t.lemma else 2] for t in (one, other)
        )
        distances = (self._sorts.distance(a, b) for a in own for b in theirs)
        return CLOSE_SENSE * any(distance <= _FURTHEST[pos] for distance in distances)


def _content(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.use.pos not in _MINOR]


def _parts(terms: Sequence[Term]) -> list[str]:
    return [term.use.pos for term in terms]


def _edges(terms: Sequence[Term]) -> tuple[bool, bool, bool, str]:
    """Whether a phrase is in a name, starts it and ends it, and the kind of that name."""
    words = _content(terms) or terms
    first, last = words[0].use, words[-1].use
    starts, ends = first.part in ("first", "whole"), last.part in ("last", "whole")
    return bool(first.part), starts, ends, first.entity


def _frame(terms: Sequence[Term]) -> list[str]:
    """The kinds of function word with which a phrase starts and ends."""
    return [term.use.pos if term.use.pos in _MINOR else "" for term in (terms[0], terms[-1])]


def _holds(terms: Sequence[Term], member: Sequence[Term]) -> bool:
    """Whether a phrase is a member with more words, which belong to a rule and not to the class."""
    own, inner = [term.text for term in terms], [term.text for term in member]
    return any(own[n : n + len(inner)] == inner for n in range(len(own)))


def _share(items: Sequence[Item], test: Callable[[Item], bool]) -> float:
    return sum(map(test, items)) / len(items)
