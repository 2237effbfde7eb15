"""Loads a spaCy pipeline, and checks that it gives what the English analysis needs."""

from typing import Any

import spacy
from spacy.language import Language
from thinc.api import use_ops

from case_frames.english.labels import DEFAULT_PIPELINE, other_scheme
from prolog.errors import SortalError
from prolog.support.extras import python_remedy

COMPONENTS = "attribute_ruler", "lemmatizer"

_PROBE = "The cats chased a mouse."
_LAYERS = {"DEP": "parser", "TAG": "tagger", "POS": "attribute ruler", "LEMMA": "lemmatizer"}
_STANDARD = {"tok2vec", "transformer", "curated_transformer", "tagger", "parser", "ner"}
_TOKEN_KEYS = {"ORTH", "TEXT", "LOWER", "IS_SPACE", "TAG", "DEP"}
_TABLES = "lemma_index", "lemma_exc", "lemma_rules"


def load(source: str) -> Language:
    nlp = _loaded(source, ["senter"])
    for name in nlp.pipe_names:
        if _factory(nlp, name) == "sortal":  # It would call this parser again.
            nlp.disable_pipe(name)
    if problem := _problem(nlp):
        remedy = f"Use one with the components and labels of {DEFAULT_PIPELINE}."
        raise SortalError(f"the pipeline {source} {problem}", remedy=remedy)
    return nlp


def is_standard(nlp: Language) -> bool:
    """Whether its lemmas and parts of speech follow from the text, tag and dependency alone."""
    factories = {name: _factory(nlp, name) for name in nlp.pipe_names}
    if any(factories.pop(name, None) != name for name in COMPONENTS):
        return False
    ruler: Any = nlp.get_pipe("attribute_ruler")
    keys = {key for rule in ruler.patterns for each in rule["patterns"] for t in each for key in t}
    last = [name for name in nlp.pipe_names if factories.get(name) != "ner"][-2:]
    in_order = tuple(last) == COMPONENTS
    return (
        in_order
        and _STANDARD.issuperset(factories.values())
        and keys <= _TOKEN_KEYS
        and (_has_tables(nlp))
    )


def vocabulary_source(nlp: Language) -> Language:
    """A pipeline whose lemmatiser has the lists of English words. A trained one has none."""
    if _has_tables(nlp):
        return nlp
    return _loaded(DEFAULT_PIPELINE, ["tok2vec", "tagger", "parser", "senter", "ner"])


def _has_tables(nlp: Language) -> bool:
    lemmatiser = dict(nlp.pipeline).get("lemmatizer")
    return all(table in getattr(lemmatiser, "lookups", ()) for table in _TABLES)


def _factory(nlp: Language, name: str) -> str:
    return nlp.get_pipe_meta(name).factory


def _loaded(source: str, exclude: list[str]) -> Language:
    try:
        # On the small matrices of one document, numpy multiplies faster than spaCy's BLIS.
        with use_ops("numpy", use_blis=False):
            return spacy.load(source, exclude=exclude)
    except Exception as error:  # A pipeline runs its own code, which can raise anything.
        cause = f"the pipeline {source} cannot be loaded: {_first_line(error)}"
        remedy = "Check that `spacy.load` can load it in Sortal's own Python."
        if source == DEFAULT_PIPELINE:
            remedy = python_remedy("spacy", "download", source)
        raise SortalError(cause, remedy=remedy) from error


def _problem(nlp: Language) -> str | None:
    if nlp.lang != "en":
        return f"is of the language {nlp.lang}, and not English"
    try:
        doc = nlp(_PROBE)
    except Exception as error:
        return f"fails on a simple sentence: {_first_line(error)}"
    absent = [
        n for layer, n in _LAYERS.items() if not doc.has_annotation(layer, require_complete=True)
    ]
    if "tagger" in absent:  # The attribute ruler gives parts of speech only to tagged words.
        absent = [name for name in absent if name != _LAYERS["POS"]]
    if absent:
        return f"has no {' or '.join(absent)}"
    labels = {"parser": {t.dep_ for t in doc}, "tagger": {t.tag_ for t in doc}}
    for name, component in nlp.pipeline:
        labels.get(_factory(nlp, name), set()).update(getattr(component, "labels", ()))
    return other_scheme(labels["parser"], labels["tagger"])


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300]
