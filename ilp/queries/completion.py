"""What may come next in a goal that is being typed: a predicate, a sort or a role."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from case_frames.semantics.structures import ROLES
from ilp.queries.commands import USAGE
from ilp.queries.goal_names import ROLE_PLACES, SORT_PLACES
from ilp.queries.goal_text import Bracket, open_brackets, tokens
from ilp.queries.predicates import predicates
from ilp.queries.program import QueryProgram
from prolog.terms import Var, format_indicator, legible, quote_atom

MOST_COMPLETIONS = 200

_AFTER_A_VARIABLE = re.compile(r"(?<!\w)(?![a-z0-9])\w+(?:\s*:\s*(?:\w+|'[^']*'))*\s*:\s*\Z")
_OF_A_PREDICATE = re.compile(r"\s*(?:listing|help)(?:\(\s*|\s+)")
_LONGEST_WORD = 200


class Completion(NamedTuple):
    text: str
    replaces: int  # The characters before the cursor that the text takes the place of.
    label: str
    meaning: str


class Completer:
    """It keeps the sorted names of one program, so that a hierarchy of any size is quick."""

    def __init__(self, program: QueryProgram) -> None:
        self.program = program

    def complete(self, typed: str) -> list[Completion]:
        """The best few completions for the text before the cursor."""
        last = [*tokens(typed)][-1:]
        if last and last[0].text.startswith(("%", "/*", '"', "`")):
            return []
        if last and last[0].kind == "unclosed":
            start, prefix = last[0].start, last[0].text[1:].replace("''", "'").replace("\\'", "'")
        else:
            word = re.search(r"(?:\w[\w.]*)?\Z", typed[-_LONGEST_WORD:])
            prefix = word[0] if word else ""
            start = len(typed) - len(prefix)
            if prefix[:1].isupper() or prefix.startswith("_"):
                return []
        found = self._candidates(typed[:start], prefix)
        return [Completion(text, len(typed) - start, *rest) for text, *rest in found]

    def _candidates(self, before: str, prefix: str) -> Iterable[tuple[str, str, str]]:
        brackets = open_brackets(before)[-2:]
        starts_argument = before.rstrip().endswith(("(", ",", "["))
        inner = brackets[-1] if brackets and starts_argument else None
        if _AFTER_A_VARIABLE.search(before[-_LONGEST_WORD:]) or inner in SORT_PLACES:
            found = self._sorts(prefix)
        elif inner in ROLE_PLACES - {("frame", 5)}:
            found = _roles(prefix, "")
        elif inner and inner.name == "[" and brackets[0] == Bracket("frame", 5):
            found = _roles(prefix, "-")
        else:
            found = self._predicates(prefix, bool(_OF_A_PREDICATE.fullmatch(before)))
            found = found if before.strip() else chain(found, _commands(prefix))
        return islice(found, MOST_COMPLETIONS)

    def _sorts(self, prefix: str) -> Iterator[tuple[str, str, str]]:
        hierarchy = self.program.hierarchy
        for names in self._sort_names:
            for name in _starting(names, prefix):
                sort, quoted = hierarchy.canonical(name), legible(quote_atom(name))
                parents = ", ".join(hierarchy.parents(sort))
                yield quoted, quoted, f"= {sort}" if sort != name else parents and f"< {parents}"

    @cached_property
    def _sort_names(self) -> tuple[list[str], list[str]]:
        """The user's own, and the others."""
        hierarchy = self.program.hierarchy
        own = {*hierarchy.own_sorts, *hierarchy.aliases}
        return sorted(own), sorted(sort for sort in hierarchy if sort not in own)

    def _predicates(self, prefix: str, as_indicator: bool) -> Iterator[tuple[str, str, str]]:
        known = {
            (each.name, each.arity): "  ".join(filter(None, (each.usage, each.meaning)))
            for each in predicates(self.program)
            if each.name.startswith(prefix)
        }
        if not known and len(prefix) > 1 and not as_indicator:
            known = {key: "SWI-Prolog" for key in self._library if key[0].startswith(prefix)}
        for (name, arity), meaning in known.items():
            label = legible(format_indicator(name, arity))
            call = legible(quote_atom(name)) + ("(" if arity else "")
            yield label if as_indicator else call, label, meaning

    @cached_property
    def _library(self) -> Sequence[tuple[str, int]]:
        return tuple(self.program.inspect("library_predicates", Var("All"))[0]["All"])


def _commands(prefix: str) -> Iterator[tuple[str, str, str]]:
    for usage, meaning in USAGE.items():
        name, bracket, _ = usage.partition("(")
        if name.startswith(prefix) and " " not in name:
            yield name + bracket, usage, meaning


def _roles(prefix: str, ending: str) -> Iterator[tuple[str, str, str]]:
    """The start of its meaning finds a role too, so `subj` becomes `n1`."""
    for role, meaning in ROLES.items():
        if role.startswith(prefix) or meaning.startswith(prefix):
            yield role + ending, role, meaning


def _starting(names: Sequence[str], prefix: str) -> Iterator[str]:
    place = bisect_left(names, prefix)
    while place < len(names) and names[place].startswith(prefix):
        yield names[place]
        place += 1
