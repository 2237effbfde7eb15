"""The data of case analysis: roles and valency entries; words, mentions and case frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from case_frames.documents import Document
from sorts import Constant

ROLES = {
    "n1": "subject",
    "n2": "object",
    "n3": "second object",
    "n4": "source",
    "n5": "goal",
    "n6": "purpose",
    "n7": "result",
    "n8": "locative",
    "n9": "comitative",
    "n10": "quotative",
    "n11": "material",
    "n12": "cause",
    "n13": "instrument",
    "n14": "means",
    "tn1": "time",
    "tn2": "starting time",
    "tn3": "end time",
    "quant": "amount",
}
POLARITIES = ("positive", "negative")
MODALITIES = (
    *("actual", "negated", "denied", "asked"),
    *("planned", "required", "possible", "conditional"),
)
ANY_VERB = "*"  # The key of the default readings in `Valency.sorts`.
# The markers of arguments that have no preposition.
FUNCTIONS = ("subject", "object", "indirect", "complement", "clause", "infinitive", "gerund")


class Case(NamedTuple):
    """An argument with one of these markers has this role, if it is of one of these sorts."""

    role: str
    markers: tuple[str, ...]
    sorts: tuple[str, ...]


class Reading(NamedTuple):
    """One sense of a verb, with its cases."""

    sense: str | None
    cases: tuple[Case, ...]


Readings = tuple[Reading, ...]


class Implication(NamedTuple):
    """The modality of an embedded event, or `ended`, by the polarity of the word above it."""

    affirmed: str
    negated: str


@dataclass(frozen=True)
class Valency:
    """A valency dictionary. Readings come in layers, one for each file, the user's first."""

    verbs: Mapping[str, tuple[Readings, ...]] = field(default_factory=dict)
    sorts: Mapping[str, tuple[Readings, ...]] = field(default_factory=dict)
    nouns: Mapping[str, str] = field(default_factory=dict)  # A nominalisation to its verb.
    support: frozenset[str] = frozenset()  # Support verbs, such as "complete" in "complete a sale".
    # By word, and then by the marker of the embedded event.
    implications: Mapping[str, dict[str, Implication]] = field(default_factory=dict)


class Passage(NamedTuple):
    """A span of text whose boundaries no sentence crosses."""

    start: int
    end: int
    is_label: bool = False  # A dateline or the name of a field, which is not a clause.


class Word(NamedTuple):
    """One word of the parse. White space is never a word."""

    start: int
    end: int
    text: str  # As the parser saw it: a headline in capitals has its ordinary case back.
    lemma: str  # In lower case.
    pos: str  # Universal part of speech.
    tag: str  # Penn Treebank tag.
    dep: str
    head: int  # An index into the document's words. The root of a sentence is its own head.
    entity: str  # spaCy's entity type, or "".
    begins_entity: bool
    sentence: int


@dataclass(frozen=True, slots=True)
class Mention:
    """A name, noun phrase, pronoun, amount, time or clause. No two have the same extent."""

    start: int
    end: int
    head: int  # An index into the document's words.
    kind: str  # "name", "nominal", "pronoun", "value" or "clause".
    sorts: tuple[str, ...]  # Its most specific sorts, the best one first.
    entity: int  # The index of the main mention of the same thing; its own, if it stands alone.
    members: tuple[Constant, ...] = ()  # Those of the hierarchy that it, or its entity, names.


class Factuality(NamedTuple):
    """What the text commits to about one word."""

    modality: str
    polarity: str
    within: int | None  # The word that says, plans, denies or causes it.
    is_called_off: bool  # Whether it is, or takes part in, an event that is negative or dropped.


@dataclass(frozen=True, slots=True)
class Frame:
    predicate: str
    word: int  # The verb or the nominalisation.
    tense: str  # "past", "present", "future" or "none".
    polarity: str  # "positive" or "negative".
    sorts: tuple[str, ...]
    roles: tuple[tuple[str, int], ...]  # Role code and mention index. A role may repeat.
    asked: tuple[str, ...] = ()  # For each role, the informative restriction that it met, or "".
    modality: str = "actual"  # One of MODALITIES.
    within: int | None = None  # The word of the frame that embeds this one.


class Name(NamedTuple):
    """What one document shows of a named entity."""

    core: str  # Its fullest name, without case, accents, punctuation and legal form.
    form: str  # The legal form, or the title of a surname that stands alone.
    short: str = ""  # Its acronym, which is the core if it has no other name, or else its surname.
    sorts: tuple[str, ...] = ()  # Its sort, and then those above that.
    stated: bool = False  # Whether the text or the user gives the sort, which is else a guess.


@dataclass(frozen=True, slots=True)
class Analysis:
    document: Document
    language: str  # The code of the language in which it was analysed.
    words: tuple[Word, ...]
    mentions: tuple[Mention, ...]
    frames: tuple[Frame, ...]
    # Noun-to-noun dependencies: governing mention, marker, dependent mention. The marker is a
    # preposition, "possessor" or "modifier".
    links: tuple[tuple[int, str, int], ...] = ()
    # By index, the sorts of nouns and of the user's terms. Other words have their commonest sense.
    word_sorts: Mapping[int, tuple[str, ...]] = field(default_factory=dict, hash=False)
    called_off: frozenset[int] = frozenset()  # The words whose `Factuality` says so.
    # By the index of its main mention, each entity with a name that is no member's.
    names: Mapping[int, Name] = field(default_factory=dict, hash=False)
