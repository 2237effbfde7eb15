"""`learn_more`: add learned rules to those that the user already has."""

from collections.abc import Iterable
from typing import Any

from case_frames.documents import Document
from case_frames.pipelines import Choice, preferring, with_pipeline
from case_frames.readers import Source, read_corpus
from ilp.extraction.judge import Judge
from ilp.learners.learning import learn
from ilp.learners.take import addition
from ilp.learners.winnow import WINNOW, train_further
from ilp.models.load_model import load_model, sealed_model
from ilp.models.model import Model
from ilp.models.outside_annotations import training_labels
from ilp.pipeline.extract import extractions, labels_for
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_guard import unsealed


@with_encoding
@with_pipeline
def learn_more(
    start: FilePath | Model,
    corpus: Source,
    *,
    slots: Iterable[str] | None = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    **options: Any,
) -> Model:
    """The text of `start`, followed by rules for what it does not yet find.

    Each slot is learned without the documents in which `start` already fills it rightly.
    `options` are those of `learn`. If `start` is a tagger, a copy of it is trained further.
    """
    model = load_model(start)
    with preferring(model.knowledge.pipeline):
        return model.learned_further(
            add_rules=lambda: _with_more_rules(model, corpus, slots, format, options),
            train=lambda tagger: train_further(
                tagger, model.file, corpus, slots, format, **options
            ),
        )


def _with_more_rules(
    model: Model,
    corpus: Source,
    slots: Iterable[str] | None,
    format: str | None,
    options: dict[str, Any],
) -> Model:
    if options.get("learner") == WINNOW:
        raise SortalError("winnow goes on from a tagger, and these are rules", model.file)
    documents, names = read_corpus(corpus, format=format, slots=slots)
    if (labels := training_labels(options.get("facts"), documents)) is None:
        labels_for(model, None, documents)  # This raises an error if the model needs facts.
    else:  # Cross-fitted once, on all the documents, and not again for each slot.
        options["facts"] = [Document(d.id, d.text, tuple(labels.get(d.id, ()))) for d in documents]
    found, text = extractions(model, documents, False, labels), unsealed(model.text)
    for slot in names:
        missed = Judge(documents, [slot], model.single_slots).verdicts(found).missed
        unfinished = {label.document for label in missed if label.start >= 0}
        rest = [d for d in documents if d.id in unfinished or not _is_tagged(d, slot)]
        if not unfinished:
            warn(f"these rules already find every filler of {slot}", model.file)
            continue
        learned = learn(rest, slots=[slot], **options)
        rules = learned.rules()
        chosen = list(dict.fromkeys(rules["rule"][rules["slot"] == slot]))
        text += addition(learned, chosen, text, model.file)[0]
    return sealed_model(text, model.file)


def _is_tagged(document: Document, slot: str) -> bool:
    return any(tag.slot == slot for tag in document.annotations)
