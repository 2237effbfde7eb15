"""The examples of an ontology: files that name one individual on each line, or one tuple."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from prolog.deadline import until_deadline
from prolog.errors import SortalError, counted, suggestion
from prolog.support.files import read_text
from prolog.support.grouping import grouped
from sorts import Constant, Hierarchy, word_key
from sorts.names import snake_case, split_iri

Row = tuple[Constant, ...]

_PART = re.compile(
    r"""(?P<comment>(?<!\S)(?:\#(?=\s|\#|$)|%(?![0-9A-F]{2})|//)|(?<=\s)\#).*
    | <(?P<iri>[^<>]*)> | ["“](?P<double>[^"”]*)["”] | ['‘](?P<single>[^'’]*)['’]
    | (?P<bare>[^\s,;]+)""",
    re.VERBOSE,
)
_IS_IRI = re.compile(r"[A-Za-z][\w+.-]*://|urn:").match


class Individuals:
    """Finds an individual by its IRI, its name in Prolog, its local name or its label.

    A class counts too, but only where no individual fits.
    """

    def __init__(
        self, hierarchy: Hierarchy, names: Mapping[str, str], in_facts: Iterable[Constant]
    ) -> None:
        """`names` has the name for the IRI of each individual and of each class."""
        self._hierarchy = hierarchy
        self._by_iri: dict[str, Constant] = {unquote(iri): name for iri, name in names.items()}
        declared = (name for name in names.values() if name not in hierarchy)
        self.names: set[Constant] = {*hierarchy.members, *in_facts, *declared}
        self._suggests = True  # That is slow in a large ontology, and only one fault is shown.

    def rows(self, file: Path) -> dict[Row, int]:
        """The examples in a file, each once and with its first line."""
        rows: dict[Row, int] = {}
        unknown: list[SortalError] = []
        for line, text in enumerate(until_deadline(read_text(file).split("\n")), 1):
            try:
                if row := self._row(text.strip()):
                    rows.setdefault(row, line)
            except SortalError as error:
                unknown.append(SortalError(error.cause, file, line, error.remedy))
                self._suggests = False
        if len(unknown) > 1:
            first, lines = unknown[0], ", ".join(str(each.line) for each in unknown[1:6])
            more = f"{counted(len(unknown) - 1, 'more line')} cannot be read either: {lines}"
            remedy = f"{first.remedy} {more}{', ...' if unknown[6:] else '.'}"
            raise SortalError(first.cause, file, first.line, remedy)
        if unknown:
            raise unknown[0]
        return rows

    def _row(self, text: str) -> Row:
        if text.startswith(("#", "%", "//")):
            return ()
        if unquote(text) in self._by_iri:
            return (self._by_iri[unquote(text)],)
        found = [part for part in _PART.finditer(text) if not part["comment"]]
        parts = [part[str(part.lastgroup)].strip() for part in found if part[0] != "."]
        parts = list(filter(None, parts))
        if len(parts) > 1 and not all(map(self._candidates, parts)):
            whole = text[: found[-1].end()]  # It may be a label with spaces in it.
            parts = [whole] if self._candidates(whole) else parts
        return tuple(map(self._named, parts))

    def _named(self, text: str) -> Constant:
        found = self._candidates(text)
        if len(found) == 1:
            return found[0]
        if found:
            iris = ", ".join(iri for iri, name in self._by_iri.items() if name in found)
            remedy = "Write the whole IRI of the one that you mean."
            raise SortalError(f"{text} names several individuals: {iris}", remedy=remedy)
        close = self._suggestion(text) if self._suggests else None
        remedy = close or "Write the IRI or the local name of an individual on each line."
        raise SortalError(f"the ontology has no individual {text:.200}", remedy=remedy)

    def _candidates(self, text: str) -> list[Constant]:
        for found in self._readings(text):
            if individuals := [name for name in found if name in self.names] or found:
                return list(dict.fromkeys(individuals))
        return self._candidates(text[:-1]) if text.endswith(".") and text[-2:] != ".." else []

    def _readings(self, text: str) -> Iterator[list[Constant]]:
        """What a text may name, from its most exact reading to its loosest."""
        if unquote(text) in self._by_iri:
            yield [self._by_iri[unquote(text)]]
        if _IS_IRI(text):
            return
        yield self._by_local.get(text, [])
        yield [text] if text in self.names else []
        yield self._by_local.get(text.replace(":", "_"), [])  # An OBO id.
        prefix, _, local = text.partition(":")
        found = self._by_local.get(unquote(local), [])
        iris = self._by_iri.items() if len(found) > 1 and prefix else ()
        yield [name for iri, name in iris if name in found and prefix in split_iri(iri)[0]] or found
        yield self._by_words.get(word_key(text), [])
        yield [name] if (name := snake_case(text)) in self._hierarchy.own_sorts else []

    def _suggestion(self, text: str) -> str | None:
        local = split_iri(text)[1]
        spelt = {split_iri(iri)[1]: iri for iri in self._by_iri}
        if _IS_IRI(text) and local in spelt:
            return f"Did you mean {spelt[local]}?"
        return suggestion(local, [*spelt, *(n for n in map(str, self.names) if not spelt)])

    @cached_property
    def _by_local(self) -> Mapping[str, list[Constant]]:
        return grouped((split_iri(iri)[1], name) for iri, name in self._by_iri.items())

    @cached_property
    def _by_words(self) -> Mapping[str, list[Constant]]:
        labels = self._hierarchy.labels
        pairs: list[tuple[str, Constant]] = [(t, name) for name in labels for t in labels[name]]
        pairs += ((str(name), name) for name in sorted(self.names, key=str))
        return grouped((word_key(text), name) for text, name in pairs)
