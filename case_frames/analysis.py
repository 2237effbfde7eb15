"""The analysis of documents, step by step: parse, mentions, coreference, arguments and roles."""

from collections.abc import Sequence
from functools import lru_cache

from case_frames.documents import Document
from case_frames.language import Language
from case_frames.parsing import has_given_parse, parse
from case_frames.pipelines import Choice, current_label, language_in, with_pipeline
from case_frames.semantics.case_analyser import Assignment, CaseAnalyser
from case_frames.semantics.disambiguation import disambiguate
from case_frames.semantics.phrases import Phrase
from case_frames.semantics.senses import Senses
from case_frames.semantics.structures import (
    ROLES,
    Analysis,
    Frame,
    Mention,
    Valency,
    Word,
)
from case_frames.semantics.tree import Tree
from case_frames.valency import shipped_valency
from prolog.progress import track
from prolog.terms import quote_atom
from sorts import Hierarchy, wordnet

_ROLE_ORDER = {role: place for place, role in enumerate(ROLES)}


@with_pipeline
def analyse(
    documents: Sequence[Document],
    hierarchy: Hierarchy | None = None,
    valency: Valency | None = None,
    *,
    pipeline: Choice = None,
) -> list[Analysis]:
    """Parse and analyse documents, by default with WordNet and the shipped dictionary."""
    hierarchy = wordnet() if hierarchy is None else hierarchy
    language = language_in(current_label())
    valency = valency or shipped_valency(language, hierarchy)
    analyser = CaseAnalyser(_senses(language, hierarchy), valency)
    parses = _with_whole_terms(documents, parse(documents), analyser.senses, language)
    parsed = track(zip(documents, parses, strict=True), "Analysing", len(documents))
    return [_analyse(document, words, analyser, language) for document, words in parsed]


def analyse_words(
    document: Document, words: Sequence[Word], hierarchy: Hierarchy, valency: Valency
) -> Analysis:
    """Analyse one document that has been parsed."""
    language = language_in(current_label())
    return _analyse(document, words, CaseAnalyser(_senses(language, hierarchy), valency), language)


def formula(analysis: Analysis, frame: Frame) -> str:
    """A frame as a sorted formula: `carry(n1: 'Jack':person, n2: suitcase:container)`."""
    arguments = []
    for place, (role, index) in enumerate(frame.roles):
        mention = analysis.mentions[index]
        text = " ".join(analysis.document.text[mention.start : mention.end].split())
        asked = () if mention.members else frame.asked[place : place + 1]
        sorts = [sort for sort in (*asked, *mention.sorts) if sort]
        arguments.append(f"{role}: " + ":".join(map(quote_atom, [text, *sorts[:1]])))
    return f"{quote_atom(frame.predicate)}({', '.join(arguments)})"


@lru_cache(maxsize=1)
def _senses(language: Language, hierarchy: Hierarchy) -> Senses:
    return language.senses(hierarchy)


def _with_whole_terms(
    documents: Sequence[Document],
    parses: Sequence[Sequence[Word]],
    senses: Senses,
    language: Language,
) -> list[list[Word]]:
    """The parses, in which each of the user's terms is one noun phrase. A given one stays."""
    every = list(map(list, parses))
    again = [
        (paraphrase, words)
        for document, words in zip(documents, every, strict=True)
        if not has_given_parse(document)
        for paraphrase in language.paraphrases(document.lined_text, words, senses)
    ]
    texts = [Document("", paraphrase.text) for paraphrase, _ in again]
    for (paraphrase, words), parsed in zip(again, parse(texts), strict=True):
        paraphrase.apply(parsed, words)
    return every


def _analyse(
    document: Document, words: Sequence[Word], analyser: CaseAnalyser, language: Language
) -> Analysis:
    tree = Tree(document.lined_text, words)
    phrases, predicates = language.phrases(tree, analyser.senses, analyser.valency)
    assignments = [analyser.assign_roles(predicate) for predicate in predicates]
    assigned = list(zip(predicates, assignments, strict=True))
    noun_sorts = disambiguate(phrases.in_order(), words, assigned, analyser.senses)
    links = list(phrases.links())
    used = {filler for assignment in assignments for _, filler in assignment.roles}
    kept = [phrase for phrase in phrases.in_order() if phrase.kind != "clause" or phrase in used]
    number = {phrase: index for index, phrase in enumerate(kept)}
    tense = language.tenses(phrases.tree)
    factual = language.factualities(phrases.tree, analyser.valency, predicates)
    framed = {each.word for each, own in assigned if own.roles}
    frames = []
    for predicate, assignment in assigned:
        if assignment.roles:
            lemma, word = predicate.lemma, predicate.word
            roles = _roles(assignment, number, analyser.senses)
            modality, polarity, within, _ = factual[word]
            while within is not None and within not in framed:
                within = factual[within].within
            parts = tense[word], polarity, assignment.sorts, *roles, modality, within
            frames.append(Frame(lemma, word, *parts))
    return Analysis(
        document,
        language.code,
        tuple(words),
        tuple(_mention(phrase, words, number, analyser.senses) for phrase in kept),
        tuple(frames),
        tuple((number[governor], marker, number[other]) for governor, marker, other in links),
        {**noun_sorts, **phrases.word_sorts()},
        frozenset(word for word, each in enumerate(factual) if each.is_called_off),
        names=language.entity_names(kept, tree, analyser.senses),
    )


def _roles(
    assignment: Assignment, number: dict[Phrase, int], senses: Senses
) -> tuple[tuple[tuple[str, int], ...], tuple[str, ...]]:
    """The `roles` and `asked` of a frame."""
    asked = {(fit.role, number[filler]): fit.asked for fit, filler in assignment.roles}
    roles = sorted(asked, key=lambda role: (_ROLE_ORDER[role[0]], role[1]))
    return tuple(roles), tuple(
        asked[role] if senses.is_informative(asked[role]) else "" for role in roles
    )


def _mention(
    phrase: Phrase, words: Sequence[Word], number: dict[Phrase, int], senses: Senses
) -> Mention:
    main = phrase.main
    own = phrase.sorts if phrase.kind == "nominal" else ()
    sorts = tuple(dict.fromkeys(phrase.declared + own + (main.sorts if main.evidence else ())))
    specific = tuple(
        sort for sort in sorts if not any(senses.distance(sort, other) for other in sorts)
    )
    start, end = words[phrase.first].start, words[phrase.last].end
    members = phrase.members or main.members
    return Mention(start, end, phrase.head, phrase.kind, specific, number[main], members)
