"""A further round of learning, on top of the rules that the user already has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from case_frames.documents import Document
from case_frames.readers import Source, read_corpus
from ilp.extraction.annotating import training_labels
from ilp.extraction.extracting import extractions, labels_for
from ilp.extraction.model import Model, RuleModel
from ilp.extraction.model_reading import load_model, parse_any_model
from ilp.extraction.tagger_model import TaggerModel
from ilp.learners.learning import learn
from ilp.learners.taking import addition
from ilp.learners.winnow import WINNOW, train_further
from prolog.errors import SortalError, warn
from prolog.files import FilePath


def learn_more(
    start: FilePath | Model,
    corpus: Source,
    *,
    slots: Iterable[str] | None = None,
    format: str | None = None,
    **options: Any,
) -> Model:
    """The text of `start`, followed by rules for what it does not yet find.

    Each slot is learned without the documents in which `start` already fills it rightly.
    `options` are those of `learn`. If `start` is a tagger, a copy of it is trained further.
    """
    model = load_model(start)
    if isinstance(model, TaggerModel):
        return train_further(model, corpus, slots, format, **options)
    if options.get("learner") == WINNOW:
        raise SortalError("winnow goes on from a tagger, and these are rules", model.file)
    documents, names = read_corpus(corpus, format=format, slots=slots)
    found = defaultdict(set)
    if (labels := training_labels(options.get("facts"), documents)) is None:
        labels_for(model, None, documents)  # Which refuses a model that needs them.
    else:  # Cross-fitted once, on all the documents, and not again for each slot.
        options["facts"] = [Document(d.id, d.text, tuple(labels.get(d.id, ()))) for d in documents]
    for row in extractions(model, documents, False, labels):
        found[row.document, row.slot].add(" ".join(row.text.split()))
    text = model.text
    for slot in names:
        enough = any if _takes_one(model, slot) else all
        rest = [
            document
            for document in documents
            if not (right := _fillers(document, slot))
            or not enough(filler in found[document.id, slot] for filler in right)
        ]
        if not any(_fillers(document, slot) for document in rest):
            warn(f"these rules already find every filler of {slot}", model.file)
            continue
        learned = learn(rest, slots=[slot], **options)
        rules = learned.rules()
        chosen = list(dict.fromkeys(rules["rule"][rules["slot"] == slot]))
        text += addition(learned, chosen, text, model.file)[0]
    return parse_any_model(text, model.file)


def _fillers(document: Document, slot: str) -> Sequence[str]:
    tags = (tag for tag in document.annotations if tag.slot == slot)
    return [" ".join(document.text[tag.start : tag.end].split()) for tag in tags]


def _takes_one(model: Model, slot: str) -> bool:
    declared = model.slots if isinstance(model, RuleModel) else ()
    return any(each.name == slot and each.decoder == "one" for each in declared)
