"""What a user adds to WordNet and the English dictionary, kept as text so a model can embed it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from case_frames.analysis import analyse
from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.semantics.structures import (
    Analysis,
    Valency,
)
from case_frames.valency import english, parse_valency, valency_source
from prolog.support.files import FilePath, read_text
from sorts import Hierarchy, parse_sorts, wordnet

Text = tuple[str, str]  # Source text, and the file to name in its errors.


@dataclass(frozen=True)
class Knowledge:
    """A sort hierarchy and a valency dictionary. Each text extends the ones before it."""

    sorts: tuple[Text, ...] = ()
    valency: tuple[Text, ...] = ()

    def extended(self, sorts: FilePath | None, valency: FilePath | None) -> "Knowledge":
        """With a sorts file and a valency file or VerbNet folder, which are checked at once."""
        more_sorts = ((read_text(sorts), str(sorts)),) if sorts else ()
        more_valency = ((valency_source(valency), str(valency)),) if valency else ()
        extended = Knowledge(self.sorts + more_sorts, self.valency + more_valency)
        _ = extended.dictionary
        return extended

    @cached_property
    def hierarchy(self) -> Hierarchy:
        hierarchy = wordnet()
        for text, file in self.sorts:
            hierarchy = parse_sorts(text, file, hierarchy)
        return hierarchy

    @cached_property
    def dictionary(self) -> Valency:
        dictionary = english(self.hierarchy)
        for text, file in self.valency:
            dictionary = parse_valency(text, self.hierarchy, file, dictionary)
        return dictionary

    def analyse(self, documents: Sequence[Document]) -> list[Analysis]:
        return analyse(documents, self.hierarchy, self.dictionary) if documents else []

    def facts(self, documents: Sequence[Document]) -> Facts:
        return Facts(self.analyse(documents), self.hierarchy)
