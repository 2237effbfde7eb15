"""Lemmas and parts of speech, as spaCy's attribute ruler and lemmatiser give them, only sooner.

All but a few of their rules look at one token's text, tag and dependency, so each such token is
put to them once. A passage that meets one of the few is put to them whole.
"""

from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc

COMPONENTS = "attribute_ruler", "lemmatizer"
_STOP = [".", ".", "punct"]

Lemma = tuple[str, str]  # In lower case, and the part of speech.


class Lemmas:
    def __init__(self, nlp: Language) -> None:
        self._components = [nlp.get_pipe(name) for name in COMPONENTS]
        rules = self._components[0].patterns  # type: ignore[attr-defined]
        self._phrases = Matcher(nlp.vocab)
        self._phrases.add("phrase", [p for rule in rules for p in rule["patterns"] if len(p) > 1])
        self._known: dict[tuple[int, ...], Lemma] = {}

    def of(self, docs: list[Doc]) -> list[list[Lemma]]:
        """For each token of each tagged and parsed passage."""
        keys = [list(map(tuple, doc.to_array(["ORTH", "TAG", "DEP"]).tolist())) for doc in docs]
        if new := {key: None for each in keys for key in each if key not in self._known}:
            self._learn(docs[0], list(new))
        return [
            self._asked(doc) if self._phrases(doc) else [self._known[key] for key in own]
            for doc, own in zip(docs, keys, strict=True)
        ]

    def _learn(self, like: Doc, keys: list[tuple[int, ...]]) -> None:
        """A full stop after each token keeps it from making a phrase with the next."""
        texts = [[like.vocab.strings[value] for value in key] for key in keys]
        words, tags, deps = zip(*(t for own in texts for t in (own, _STOP)), strict=True)
        heads = list(range(len(words)))
        doc = Doc(like.vocab, list(words), tags=list(tags), deps=list(deps), heads=heads)
        self._known.update(zip(keys, self._asked(doc)[::2], strict=True))

    def _asked(self, doc: Doc) -> list[Lemma]:
        for component in self._components:
            doc = component(doc)
        return [(token.lemma_.lower(), token.pos_) for token in doc]
