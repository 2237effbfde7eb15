"""The optional facts: those that are computed only when something asks for them.

A user's own predicate of the same name takes the place of one. Files of facts and stores record
which of them they have, so that a goal that needs one which is missing is told so.
"""

from collections.abc import Callable, Iterable, Iterator

from case_frames.facts import entities, events, values
from case_frames.facts.names import mention_names
from case_frames.semantics.structures import Analysis
from prolog.interning import Indicator
from prolog.terms import Term
from sorts import Hierarchy

SENTENCE_TEXT = "sentence_text", 2  # `Facts` adds it, since it holds of every span.


def _denotes(analysis: Analysis, _: Hierarchy) -> Iterator[tuple[Term, ...]]:
    named = zip(mention_names(analysis), analysis.mentions, strict=True)
    return ((name, member) for name, mention in named for member in mention.members)


# Each gives one document's rows, whose first argument is the document or a part of it.
ROWS: dict[Indicator, Callable[[Analysis, Hierarchy], Iterable[tuple[Term, ...]]]] = {
    ("denotes", 2): _denotes,
    entities.REFERS_TO: entities.references,
    ("embeds", 2): events.embeds,
    ("modality", 2): events.modality,
    ("happened", 1): events.happened,
    values.METADATA: values.metadata,
    ("document_date", 4): values.document_date,
}
OPTIONAL = (*ROWS, SENTENCE_TEXT, *values.SPAN_VALUES)
