"""Case analysis: from parsed words to mentions, aliases and case frames."""

from collections.abc import Sequence

from case_frames.documents import Document
from case_frames.english.arguments import find_predicates
from case_frames.english.coreference import join_appositives, join_names, resolve_anaphora
from case_frames.english.mentions import Phrases
from case_frames.english.tense import polarities, tenses
from case_frames.parsing import parse
from case_frames.semantics.case_analyser import Chooser, Filled
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import ARTIFACT, EVENT, ORGANIZATION, PERSON, POSSESSION, Senses
from case_frames.semantics.structures import ROLES, Analysis, Frame, Mention, Word
from case_frames.semantics.tree import Tree
from case_frames.valency import Valency, english
from prolog.printing import quote_atom
from prolog.progress import track
from sorts import Hierarchy, wordnet

_PART_OF = ("possessor", "modifier", "of")
_ROLE_ORDER = {role: place for place, role in enumerate(ROLES)}


def analyse(
    documents: Sequence[Document],
    hierarchy: Hierarchy | None = None,
    valency: Valency | None = None,
) -> list[Analysis]:
    """Parse and analyse documents, by default with WordNet and the English dictionary."""
    hierarchy = wordnet() if hierarchy is None else hierarchy
    chooser = Chooser(Senses(hierarchy), valency or english(hierarchy))
    parsed = track(zip(documents, parse(documents), strict=True), "Analysing", len(documents))
    return [_analyse(document, words, chooser) for document, words in parsed]


def analyse_words(
    document: Document, words: Sequence[Word], hierarchy: Hierarchy, valency: Valency
) -> Analysis:
    """Analyse one document that has been parsed."""
    return _analyse(document, words, Chooser(Senses(hierarchy), valency))


def formula(analysis: Analysis, frame: Frame) -> str:
    """A frame as a sorted formula: `carry(n1: 'Jack':person, n2: suitcase:container)`."""
    arguments = []
    for place, (role, index) in enumerate(frame.roles):
        mention = analysis.mentions[index]
        text = " ".join(analysis.document.text[mention.start : mention.end].split())
        sorts = [sort for sort in (*frame.asked[place : place + 1], *mention.sorts) if sort]
        arguments.append(f"{role}: " + ":".join(map(quote_atom, [text, *sorts[:1]])))
    return f"{quote_atom(frame.predicate)}({', '.join(arguments)})"


def _analyse(document: Document, words: Sequence[Word], chooser: Chooser) -> Analysis:
    tree = Tree(document.lined_text, words)
    phrases = Phrases(tree, chooser.senses)
    join_names(phrases)
    join_appositives(phrases)
    resolve_anaphora(phrases)
    _settle_parts(phrases)
    predicates = find_predicates(phrases, chooser.valency)
    readings = [chooser.fill(predicate) for predicate in predicates]
    _settle_fillers(readings)
    _settle_repeats(phrases)
    links = list(phrases.links())
    used = {filler for reading in readings for _, filler in reading.roles}
    kept = [phrase for phrase in phrases.in_order() if phrase.kind != "clause" or phrase in used]
    number = {phrase: index for index, phrase in enumerate(kept)}
    tense, polarity = tenses(tree), polarities(tree)
    frames = [
        Frame(
            p.lemma,
            p.word,
            tense[p.word],
            polarity[p.word],
            r.sorts,
            *_roles(r, number, chooser.senses),
        )
        for p, r in zip(predicates, readings, strict=True)
        if r.roles
    ]
    return Analysis(
        document,
        tuple(words),
        tuple(_mention(phrase, words, number, chooser.senses) for phrase in kept),
        tuple(frames),
        tuple((number[governor], marker, number[other]) for governor, marker, other in links),
    )


def _settle_parts(phrases: Phrases) -> None:
    """The unit in "its Widget unit" or "a unit of Acme Inc" is an organization."""
    senses = phrases.senses
    for noun, marker, other in phrases.links():
        if noun.kind == "nominal" and noun.evidence == Evidence.GUESSED and marker in _PART_OF:
            literal = senses.under(noun.sorts, ARTIFACT, POSSESSION, EVENT, PERSON)
            body = senses.under(noun.senses[:3], ORGANIZATION)
            if body and not literal and senses.under(other.main.sorts, ORGANIZATION):
                noun.settle(body)


def _settle_repeats(phrases: Phrases) -> None:
    """A noun keeps one sense through a document, unless something says otherwise."""
    settled: dict[tuple[str, ...], str] = {}
    nouns = [phrase for phrase in phrases.in_order() if phrase.kind == "nominal"]
    for noun in nouns:
        if noun.evidence == Evidence.MARKED:
            lemma = phrases.tree.words[noun.head].lemma
            settled.setdefault(phrases.senses.of_noun(lemma), noun.senses[0])
    for noun in nouns:
        if noun.evidence == Evidence.GUESSED and noun.senses in settled:
            noun.settle(settled[noun.senses])


def _settle_fillers(readings: Sequence[Filled]) -> None:
    """A filler takes the sense that its first restriction chose."""
    for reading in readings:
        for fit, filler in reading.roles:
            phrase = filler if filler.kind == "nominal" else filler.main
            if fit.sense in phrase.senses and phrase.evidence < Evidence.MARKED:
                phrase.settle(fit.sense)


def _roles(
    reading: Filled, number: dict[Phrase, int], senses: Senses
) -> tuple[tuple[tuple[str, int], ...], tuple[str, ...]]:
    asked = {(fit.role, number[filler]): fit.asked for fit, filler in reading.roles}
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
    return Mention(start, end, phrase.head, phrase.kind, specific, number[main])
