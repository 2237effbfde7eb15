"""Mentions, predicates and arguments as they are during analysis, which still changes them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from sorts import Constant


class Evidence(IntEnum):
    """How firmly a phrase's sort is known."""

    NONE = 0
    GUESSED = 1  # By the entity recogniser, or as the commonest sense.
    MARKED = 2  # By a title, a legal form, a description or a verb's restriction.
    DECLARED = 3  # By the user.


@dataclass(slots=True, eq=False)
class Phrase:
    first: int
    last: int  # Inclusive. Both index the document's words.
    head: int
    kind: str
    senses: tuple[str, ...] = ()  # Alternatives, the likeliest first.
    evidence: Evidence = Evidence.NONE
    declared: tuple[str, ...] = ()
    core: tuple[str, ...] = ()  # A name's words in lower case, without titles or legal form.
    form: str = ""  # A name's legal form.
    gender: str = ""  # As a title or a pronoun shows it.
    in_capitals: bool = False  # Whether a name is written in capitals.
    members: tuple[Constant, ...] = ()  # The members of the hierarchy that it names.
    stated: bool = False  # Whether a main phrase's sort is known without any verb's restriction.
    same_as: "Phrase | None" = None

    @property
    def main(self) -> "Phrase":
        """The main phrase of this one's entity. The path to it is compressed, as in union-find."""
        main = self
        while main.same_as:
            main = main.same_as
        phrase = self
        while phrase.same_as:
            phrase.same_as, phrase = main, phrase.same_as
        return main

    @property
    def sorts(self) -> tuple[str, ...]:
        return self.declared + self.senses[:1]

    def differs_in_gender(self, other: "Phrase") -> bool:
        return len({self.main.gender, other.main.gender} - {""}) == 2

    def settle(self, sense: str) -> None:
        """Disambiguate the phrase: keep only this sense."""
        self.senses, self.evidence = (sense,), max(self.evidence, Evidence.MARKED)


class Argument(NamedTuple):
    marker: str  # A grammatical function or a preposition.
    filler: Phrase
    host: Phrase | None = None  # The noun to which the parser attached it, if not to the verb.


@dataclass(slots=True)
class Predicate:
    lemma: str
    word: int
    nominal: bool  # Whether it is a nominalisation.
    arguments: list[Argument]
    surface: list[Phrase]  # The surface subject, which other verbs may share.
    passive: bool = False
    governed: Phrase | None = None  # A second object, unless its preposition gives it a role.
    places: tuple[Phrase, ...] = ()  # Places, unless their preposition gives them a role.
    # The figures that arguments stand for: "$5" for the fee in "a fee of $5".
    figures: tuple[tuple[Phrase, Phrase], ...] = ()

    def marked(self, marker: str) -> list[Phrase]:
        return [argument.filler for argument in self.arguments if argument.marker == marker]
