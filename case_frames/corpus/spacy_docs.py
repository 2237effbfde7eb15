"""spaCy's `Doc`s as documents, with their annotations and the parse that they carry."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from case_frames.corpus.alignment import Counting, Standoff, annotated, placed
from case_frames.documents import Document, GivenParse
from case_frames.language import Language
from case_frames.languages import DEFAULT
from case_frames.semantics.packing import pack_words, text_key
from case_frames.semantics.structures import Word
from prolog.errors import Place, SortalError

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

_NOT_USED = "a given parse is not used, and the text is parsed anew"
_LAYERS = {"TAG": "tags", "POS": "parts of speech", "LEMMA": "lemmas"}


class DocReader:
    """Reads the `Doc`s of one file or list, which are taken to share one scheme of labels."""

    def __init__(self, docs: Sequence["Doc"], file: Place = None) -> None:
        self._file = file
        parsed = [doc for doc in docs if doc.has_annotation("DEP")]
        self._entity_labels = tuple(sorted({span.label_ for doc in parsed for span in doc.ents}))
        self._problem = _other_scheme(parsed, DEFAULT)

    def read(self, doc: "Doc", document: Document) -> Document:
        """The document, which has the text of `doc`, with its annotations and its parse."""
        counting = Counting(doc.text)
        stated = (Standoff(slot, [(s.start_char, s.end_char)]) for slot, s in labelled_spans(doc))
        document = annotated(document, [placed(counting, each, document.place) for each in stated])
        return replace(document, parse=self.parse(doc))

    def parse(self, doc: "Doc") -> GivenParse | None:
        if not (len(doc) and doc.has_annotation("DEP")):
            return None
        if problem := self._problem or _fault(doc):
            cause = f"{_NOT_USED}: {problem}"
            return GivenParse(b"", problem=str(SortalError(cause, self._file)))
        return GivenParse(pack_words(text_key(doc.text), _words(doc)), self._entity_labels)


def labelled_spans(doc: "Doc") -> list[tuple[str, "Span"]]:
    """The entities and the spans of every group, each with its slot."""
    spans = [(span.label_, span) for span in doc.ents]
    return spans + [(s.label_ or key, s) for key, group in doc.spans.items() for s in group]


def for_slots(documents: Sequence[Document], slots: Collection[str]) -> list[Document]:
    """The documents, without their parses if the entities in those are the answers for the slots.

    Rules that tested them would find nothing in other texts, and a score would be worthless. A slot
    with the name of a usual entity type counts even where no document has such an entity.
    """
    usual = DEFAULT.entity_types
    own = {label for d in documents if d.parse for label in d.parse.entity_labels} - usual
    if usual.isdisjoint(slots) and {*map(str.lower, own)}.isdisjoint(map(str.lower, slots)):
        return list(documents)
    remedy = "To keep the parse, put the tags in a span group and name the slots."
    unused = GivenParse(b"", problem=f"{_NOT_USED}: its entities are the answers. {remedy}")
    return [replace(each, parse=unused) if each.parse else each for each in documents]


def _other_scheme(docs: Sequence["Doc"], language: Language) -> str:
    if codes := {doc.lang_ for doc in docs} - {"", "xx", language.code}:
        return f"it is of the language {min(codes)}, and not {language.name}"
    deps, tags = set[str](), set[str]()
    for doc in docs:
        for dep, tag in set(map(tuple, doc.to_array(["DEP", "TAG"]).tolist())):
            deps.add(doc.vocab.strings[dep])
            tags.add(doc.vocab.strings[tag])
    problem = language.other_scheme(deps - {""}, tags - {""})
    return f"it {problem}" if problem else ""


def _fault(doc: "Doc") -> str:
    if absent := [name for layer, name in _LAYERS.items() if not doc.has_annotation(layer)]:
        return f"it has no {' or '.join(absent)}"
    heads, rooted = [token.head.i for token in doc], set[int]()
    for index in range(len(heads)):
        path: set[int] = set()
        while index not in rooted and heads[index] != index:
            if index in path:
                return "its dependencies form a cycle"
            path.add(index)
            index = heads[index]
        rooted |= path
    return ""


def _words(doc: "Doc") -> tuple[Word, ...]:
    tokens = [token for token in doc if token.text.strip()]
    number = {token.i: index for index, token in enumerate(tokens)}
    stand_ins: dict[int, int] = {}  # For a root that is white space, its first dependent.
    words: list[Word] = []
    for token, (sentence, begins) in zip(tokens, _boundaries(doc), strict=True):
        head = _head(token)
        index = number[head.i] if head.i in number else stand_ins.setdefault(head.i, len(words))
        dep = "ROOT" if index == len(words) else token.dep_ or "dep"
        text = token.text.strip()
        start = token.idx + token.text.index(text)
        labels = (token.lemma_.strip() or text).lower(), token.pos_, token.tag_, dep
        entity = token.ent_type_, begins
        words.append(Word(start, start + len(text), text, *labels, index, *entity, sentence))
    return tuple(words)


def _head(token: "Token") -> "Token":
    """The nearest word above a token, or else the root."""
    head = token.head
    while not head.text.strip() and head.head.i != head.i:
        head = head.head
    return head


def _boundaries(doc: "Doc") -> Iterator[tuple[int, bool]]:
    """For each word, its sentence and whether it begins an entity. Either may open with a space."""
    sentence, opens, begins = -1, True, False
    for token in doc:
        opens |= bool(token.is_sent_start)
        begins = token.ent_iob_ == "B" or (begins and token.ent_iob_ == "I")
        if token.text.strip():
            sentence += opens
            yield sentence, begins
            opens = begins = False
