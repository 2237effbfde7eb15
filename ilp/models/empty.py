"""The model with no slots, which only analyses documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.models.model import Applied, Labels, Model
from ilp.models.outside_annotations import annotated_facts


@dataclass(frozen=True)
class EmptyModel(Model):
    knowledge: Knowledge
    file: str = "<no model>"
    text: str = ""

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> Applied:
        applied = Applied()
        applied.facts = annotated_facts(self.knowledge, documents, labels, None)
        return applied

    def loader(self) -> Callable[[str], Model]:
        return partial(EmptyModel, replace(self.knowledge))  # Without the hierarchy it has built.

    @property
    def imports(self) -> dict[str, str]:
        parts = {"sorts": self.knowledge.sorts, "valency": self.knowledge.valency}
        return {name: "\0".join(text for text, _ in part) for name, part in parts.items()}
