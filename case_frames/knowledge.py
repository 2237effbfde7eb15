"""What a user adds to WordNet and the valency dictionary, kept as text so a model can embed it."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from case_frames.analysis import analyse
from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.language import Language
from case_frames.pipelines import current_label, language_in, preferring
from case_frames.semantics.structures import (
    Analysis,
    Valency,
)
from case_frames.valency import parse_valency, shipped_valency, valency_source
from prolog.errors import SortalError
from prolog.support.files import FilePath, files_read
from sorts import Hierarchy, parse_sorts, sorts_sources, wordnet

Text = tuple[str, str]  # Source text, and the file to name in its errors.


def hierarchy_inputs(path: FilePath) -> list[Path]:
    """A hierarchy file and all that it imports. If one is faulty, its user will say so."""
    with files_read() as read, suppress(SortalError), warnings.catch_warnings(action="ignore"):
        sorts_sources(path)
    return list(dict.fromkeys([Path(path), *read]))


@dataclass(frozen=True)
class Knowledge:
    """A sort hierarchy and a valency dictionary. Each text extends the ones before it."""

    sorts: tuple[Text, ...] = ()
    valency: tuple[Text, ...] = ()
    # The label of the spaCy pipeline that parses unless another is chosen, or "" for the default.
    pipeline: str = field(default_factory=current_label)

    @property
    def language(self) -> Language:
        return language_in(self.pipeline)

    def extended(self, sorts: FilePath | None, valency: FilePath | None) -> "Knowledge":
        """With a hierarchy file and a valency file or VerbNet folder."""
        more_valency = [(valency_source(valency, self.language), str(valency))] if valency else []
        return self.with_texts(sorts_sources(sorts) if sorts else (), more_valency)

    def with_texts(self, sorts: Iterable[Text], valency: Iterable[Text] = ()) -> "Knowledge":
        """With more texts, which are checked now. Two files may import the same sorts."""
        known = {text for text, _ in self.sorts}
        new = tuple(each for each in sorts if each[0] not in known)
        extended = Knowledge(
            self.sorts + new, (*self.valency, *valency), current_label(self.pipeline)
        )
        _ = extended.dictionary
        return extended

    @cached_property
    def hierarchy(self) -> Hierarchy:
        hierarchy = wordnet()
        for text, file in self.sorts:
            # A model's copy has no blank lines at its end, and should share the cache's entry.
            hierarchy = parse_sorts(text.rstrip(), file, hierarchy)
        return hierarchy

    @cached_property
    def dictionary(self) -> Valency:
        dictionary = shipped_valency(self.language, self.hierarchy)
        for text, file in self.valency:
            dictionary = parse_valency(
                text, self.hierarchy, file, dictionary, language=self.language
            )
        return dictionary

    def analyse(self, documents: Sequence[Document]) -> list[Analysis]:
        with preferring(self.pipeline):
            return analyse(documents, self.hierarchy, self.dictionary) if documents else []

    def facts(self, documents: Sequence[Document]) -> Facts:
        return Facts(self.analyse(documents), self.hierarchy)
