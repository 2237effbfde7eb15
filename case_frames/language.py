"""All that Sortal asks of a language. A package such as `case_frames.english` implements it.

Only `case_frames.languages` imports such a package. Other modules get their `Language` from it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from case_frames.semantics.entities import Entity
from case_frames.semantics.phrases import Phrase, Predicate
from case_frames.semantics.senses import Senses
from case_frames.semantics.structures import (
    Analysis,
    Factuality,
    Mention,
    Name,
    Passage,
    Valency,
    Word,
)
from case_frames.semantics.tree import Tree
from case_frames.semantics.values import CalendarDate, Number, Values
from sorts import Hierarchy


class Parser(Protocol):
    def parse(self, text: str) -> tuple[Word, ...]:
        """The words of a text whose lines end in `\\n`."""


class Paraphrase(Protocol):
    """A sentence, reworded so that the parser reads one of the user's terms as a noun phrase."""

    @property
    def text(self) -> str: ...

    def apply(self, parsed: Sequence[Word], words: list[Word]) -> None:
        """Give the document's `words` the tree of the paraphrase."""


class Phrases(Protocol):
    """The phrases of one document, with their coreference resolved."""

    tree: Tree  # With the parser's mistakes corrected.
    senses: Senses

    def in_order(self) -> list[Phrase]: ...

    def links(self) -> Iterator[tuple[Phrase, str, Phrase]]:
        """Each governing noun phrase, with a marker and the phrase that it governs."""

    def word_sorts(self) -> Mapping[int, tuple[str, ...]]:
        """By index, the words whose sorts the user's terms decide."""


class Mentions(Protocol):
    """What stands between two offsets of one analysed document."""

    def words(self, start: int, end: int) -> range: ...

    def mention(self, start: int, end: int) -> Mention | None: ...

    def entity(self, start: int, end: int) -> Entity: ...


class SpanValues(Protocol):
    """The amounts, dates and times of one analysed document."""

    def at(self, start: int, end: int) -> Values: ...

    def document_date(self) -> CalendarDate | None: ...


class Language(Protocol):
    code: str  # As spaCy has it, such as "en".
    name: str
    default_pipeline: str
    entity_types: frozenset[str]  # The labels of its entity recognisers.
    clause_kinds: dict[str, str]  # By the dependency of a subordinate clause's verb.
    markers: frozenset[str]  # Those of arguments, which a valency entry may name.
    valency_file: Path  # The dictionary that ships with Sortal.
    title_fields: str  # A regular expression for the names of the headers that hold a title.

    def __hash__(self) -> int: ...

    # Text, before it is parsed.

    def evidence_against(self, text: str) -> str | None:
        """Why a text is clearly in another language, if it is."""

    def passages(self, text: str) -> Iterable[Passage]: ...

    def token_spans(self, text: str) -> list[tuple[int, int]]:
        """The tokens that rules match, which may be finer than the parser's words."""

    def shape(self, token: str) -> str:
        """The class of a token. Candidates class one of the shape `x` by its part of speech."""

    def occurrences(self, text: str, phrase: str, flags: int = 0) -> list[tuple[int, int]]:
        """Where a phrase stands as whole words, whatever the white space between them."""

    # The parse.

    def parser(self, source: str, key: str) -> Parser:
        """The parser for a spaCy package or folder. It is loaded anew when `key` changes."""

    def other_scheme(self, dependencies: Iterable[str], tags: Iterable[str]) -> str | None:
        """If the analysis does not know these labels, a verb phrase that says so."""

    def paraphrases(self, text: str, words: Sequence[Word], senses: Senses) -> Iterable[Paraphrase]:
        """One for each sentence in which the parser broke up one of the user's terms."""

    def constituent_kind(self, word: Word) -> str:
        """The kind of flat group that a word belongs to, such as "np"."""

    def opens_constituent(self, word: Word, before: Word) -> bool:
        """Whether a word starts a new group after another of the same kind."""

    # The analysis.

    def senses(self, hierarchy: Hierarchy) -> Senses:
        """The lexicon, which takes a lemma to its sorts."""

    def translate_valency(self, folder: Path) -> str:
        """The text of a valency file, from a folder that holds another project's dictionary."""

    def phrases(
        self, tree: Tree, senses: Senses, valency: Valency
    ) -> tuple[Phrases, list[Predicate]]:
        """The phrases, and each predicate with its arguments under their markers."""

    def tenses(self, tree: Tree) -> Sequence[str]:
        """For each word."""

    def factualities(
        self, tree: Tree, valency: Valency, predicates: Sequence[Predicate]
    ) -> Sequence[Factuality]:
        """For each word."""

    def is_called_off(self, analysis: Analysis, tree: Tree, heads: Sequence[int]) -> bool:
        """Whether the event in which these words of a sentence take part is negative or dropped."""

    # Values.

    def values(self, analysis: Analysis) -> SpanValues: ...

    def values_of_text(self, text: str) -> Values:
        """The values of a text that has no analysis, judged by its wording alone."""

    def first_number(self, text: str) -> Number | None:
        """The first number in a text, with any multiplier such as "million"."""

    # Entities.

    def name_key(self, name: str) -> tuple[str, str]:
        """The normal form that the spellings of a name share, and its legal form."""

    def entity_names(
        self, phrases: Sequence[Phrase], tree: Tree, senses: Senses
    ) -> dict[int, Name]:
        """What a document shows of each entity that has a name, by the place of its main phrase."""

    def entity_of_text(self, text: str) -> Entity:
        """The entity of a text that has no analysis, judged by its wording alone."""

    def mentions(self, analysis: Analysis, hierarchy: Hierarchy) -> Mentions: ...

    def with_full_names(self, entities: Sequence[Entity]) -> list[Entity]:
        """The entities of one document, with a short form replaced by its only full name."""

    def kept_apart(self, text: str, entity: Entity, later: Iterable[str]) -> Entity:
        """The entity of a name, which is not short for one of the `later` names of its sentence."""
