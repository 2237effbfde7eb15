"""The modes of extraction rules: what a clause may ask about a candidate span."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ilp.models.features.stacked_predictions import RELATIONS
from ilp.tasks.modes import Mode, declared_mode, mode
from prolog.terms import Term


def _one(name: str, *arguments: str | int) -> Mode:
    return mode(name, *arguments, determinate=True)


_NUMBERS = {
    "token_count": "length",
    "line_number": "line",
    "sentence_number": "sentence",
    "paragraph_number": "paragraph",
    "occurrences": "times",
}

TOKEN_MODES = [
    *(_one(name, "+token", f"#{name}") for name in ("word", "shape", "pos", "tag", "lemma")),
    _one("entity_type", "+token", "#type"),
    *(_one(name, "+word", f"#{name}") for name in ("word", "shape", "pos")),
    _one("entity_type", "+word", "#type"),
    _one("wording", "+span", "#text"),
    _one("form", "+span", "#form"),
    _one("first_token", "+span", "-token"),
    _one("last_token", "+span", "-token"),
    _one("token_before", "+span", 1, "-token"),
    _one("token_after", "+span", 1, "-token"),
    *(_one(name, "+span", n, "-word") for name in ("token_before", "token_after") for n in (2, 3)),
    mode("contains", "+span", "-word"),
    *(_one(name, "+span", "-word") for name in ("line_opener", "opener_above", "opener_below")),
    *(
        _one(f"{verb}_{unit}", "+span")
        for verb in ("starts", "ends", "crosses")
        for unit in ("line", "sentence", "paragraph")
    ),
    _one("indented", "+span"),
    _one("first_occurrence", "+span"),
    *(_one(name, "+span", f"-{kind}") for name, kind in _NUMBERS.items()),
    *(_one(test, f"+{kind}", f"#{kind}") for kind in _NUMBERS.values() for test in ("=<", ">")),
]

FRAME_MODES = [
    _one("dependency", "+token", "#label"),
    _one("head_token", "+span", "-token"),
    _one("governor", "+span", "-word"),
    mode("starts_mention", "+span", "#kind"),
    mode("ends_mention", "+span", "#kind"),
    _one("mention_kind", "+span", "#kind"),
    _one("main_mention", "+span"),
    mode("role", "-event", "#role", "+span"),
    _one("overlaps", "+span", "-mention"),
    _one("mention_kind", "+mention", "#kind"),
    _one("main_mention", "+mention"),
    _one("mention_count", "+mention", "-times"),
    mode("role", "-event", "#role", "+mention"),
    mode("link", "-thing", "#marker", "+mention"),
    mode("alias", "+mention", "-alias"),
    _one("token_before", "+alias", 1, "-word"),
    _one("token_after", "+alias", 1, "-word"),
    _one("starts_sentence", "+alias"),
    _one("line_number", "+alias", "-line"),
    _one("mention_kind", "+alias", "#kind"),
    _one("head_word", "+thing", "#lemma"),
    mode("role", "-action", "#role", "+thing"),
    _one("predicate", "+action", "#verb"),
    _one("predicate", "+event", "#verb"),
    _one("tense", "+event", "#tense"),
    _one("polarity", "+event", "#polarity"),
]

ENDING_MODES = [_one("word_ending", kind, "#ending") for kind in ("+token", "+word")]

LEXICON_MODES = [
    mode("known_phrase", "+span", "#slot"),
    *(mode("known_word", kind, "#slot") for kind in ("+token", "+word")),
]

# The other participants of the candidate's events, and the dependants of its mention.
PARTNER_MODES = [
    mode("filler", "+event", "#role", "-other"),
    mode("link", "+mention", "#marker", "-other"),
    _one("head_word", "+other", "#lemma"),
    _one("mention_kind", "+other", "#kind"),
]

STACKED_MODES = [
    *(_one(name, "+span", "#slot", "-percent") for name in RELATIONS),
    _one(">", "+percent", "#percent"),
]

ANNOTATION_MODES = [
    mode("annotation", "+span", "#annotation"),
    *(
        mode(f"annotation_{place}", kind, "#annotation")
        for place in ("start", "end", "part")
        for kind in ("+token", "+word")
    ),
]

# For the slots of merged templates, whose fillers are told apart by what the sentence is about.
CONTEXT_MODES = [
    _one("in_sentence", "+span", "-passage"),
    mode("has_lemma", "+passage", "#lemma"),
]

PAIR_MODES = [
    mode("filled", "+span", "#slot"),
    _one("in_order", "+pair"),
    _one("same_wording", "+pair"),
    _one("gap", "+pair", "-length"),
    _one("sentence_gap", "+pair", "-sentence"),
    _one("fills_between", "+pair", "-times"),
    _one("wording_between", "+pair", "#text"),
    mode("token_between", "+pair", "-word"),
    mode("label_between", "+pair", "#label"),
]

PAIR_FRAME_MODES = [
    _one("path", "+pair", "#path"),
    _one("path_length", "+pair", "-length"),
    _one("path_top", "+pair", "-token"),
    mode("path_step", "+pair", "#step"),
    mode("path_lemma", "+pair", "#lemma"),
    mode("common_frame", "+pair", "-event"),
    mode("common_roles", "+pair", "#role", "#role"),
]

# Things that are further from the candidate have a type of their own, with fewer tests.
SHALLOW_TYPES = {"token": ("word",), "mention": ("alias", "thing"), "event": ("action",)}

LEVELS = ("tokens", "frames", "sorts")  # Each adds to the one before it.
LOOKAHEAD = 4

_BASIC = {"tokens": TOKEN_MODES, "frames": FRAME_MODES, "sorts": []}
_EXTRA = {
    "annotations": ANNOTATION_MODES,
    "endings": ENDING_MODES,
    "partners": PARTNER_MODES,
    "lexicon": LEXICON_MODES,
}
EVIDENCE = (*_BASIC, *_EXTRA)


@dataclass(frozen=True)
class ModeBias:
    """What the clauses of a slot may test. A model records it, so that revision has the same."""

    evidence: tuple[str, ...]  # Some of EVIDENCE.
    declared: tuple[tuple[Term, Term], ...] = ()  # The recall and literal of each user's mode.

    @classmethod
    def up_to(cls, level: str, declared: tuple[tuple[Term, Term], ...] = ()) -> Self:
        return cls(LEVELS[: LEVELS.index(level) + 1], declared)

    def adding(self, *evidence: str) -> Self:
        return replace(self, evidence=(*self.evidence, *evidence))

    @property
    def modes(self) -> list[Mode]:
        basic, extra = (
            [each for name, modes in sets.items() if name in self.evidence for each in modes]
            for sets in (_BASIC, _EXTRA)
        )
        own = (near for pair in self.declared for near in _at_every_distance(declared_mode(*pair)))
        return [*basic, *own, *extra]


def _at_every_distance(declared: Mode) -> Iterator[Mode]:
    """A user's mode, and its copies for the shallow types of its one input."""
    yield declared
    if len(inputs := declared.inputs) == 1:
        for shallow in SHALLOW_TYPES.get(inputs[0].type, ()):
            changed = (replace(a, type=shallow) if a in inputs else a for a in declared.arguments)
            yield replace(declared, arguments=tuple(changed))
