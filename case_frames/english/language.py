"""English as a `case_frames.language.Language`. The other modules of this package do the work."""

from case_frames.english import (
    constituents,
    entities,
    labels,
    modality,
    quantities,
    records,
    reparsing,
    tense,
    tokens,
)
from case_frames.english.arguments import PredicateFinder
from case_frames.english.coreference import resolve_coreference
from case_frames.english.corrections import corrected
from case_frames.english.language_check import other_language
from case_frames.english.mentions import Phrases
from case_frames.english.passages import passages
from case_frames.english.verbnet import translate_verbnet
from case_frames.english.word_lists import DATA, word_list, word_pattern, word_table
from case_frames.language import Parser, SpanValues
from case_frames.semantics.phrases import Predicate
from case_frames.semantics.senses import Senses
from case_frames.semantics.structures import FUNCTIONS, Analysis, Valency
from case_frames.semantics.tree import Tree
from case_frames.semantics.values import Values
from sorts import Hierarchy


class English:
    code = "en"
    name = "English"
    default_pipeline = labels.DEFAULT_PIPELINE
    entity_types = labels.ENTITY_TYPES
    clause_kinds = constituents.CLAUSE_KINDS
    markers = word_list("grammar.prepositions") | {*FUNCTIONS, "adverbial"}
    valency_file = DATA / "english.valency"
    title_fields = word_pattern("layout.title_fields")

    evidence_against = staticmethod(other_language)
    passages = staticmethod(passages)
    token_spans = staticmethod(tokens.token_spans)
    shape = staticmethod(tokens.shape)
    occurrences = staticmethod(tokens.occurrences)

    constituent_kind = staticmethod(constituents.constituent_kind)
    opens_constituent = staticmethod(constituents.opens_constituent)
    other_scheme = staticmethod(labels.other_scheme)
    paraphrases = staticmethod(reparsing.paraphrases)
    translate_valency = staticmethod(translate_verbnet)
    tenses = staticmethod(tense.tenses)
    factualities = staticmethod(modality.factualities)
    is_called_off = staticmethod(records.is_called_off)

    first_number = staticmethod(quantities.first_number)

    name_key = staticmethod(entities.entity_key)
    entity_names = staticmethod(entities.entity_names)
    entity_of_text = staticmethod(entities.entity_of_text)
    mentions = staticmethod(entities.Mentions)
    with_full_names = staticmethod(entities.with_full_names)
    kept_apart = staticmethod(entities.kept_apart)

    def parser(self, source: str, key: str) -> Parser:
        from case_frames.english.spacy_parser import load_parser  # Importing spaCy is slow.

        return load_parser(source, key)

    def values(self, analysis: Analysis) -> SpanValues:
        from case_frames.english import span_values  # Its patterns take a while to compile.

        return span_values.SpanValues(analysis)

    def values_of_text(self, text: str) -> Values:
        from case_frames.english import span_values

        return span_values.values_of_text(text)

    def senses(self, hierarchy: Hierarchy) -> Senses:
        return Senses(hierarchy, word_table("grammar.usual_senses"))

    def phrases(
        self, tree: Tree, senses: Senses, valency: Valency
    ) -> tuple[Phrases, list[Predicate]]:
        phrases = Phrases(corrected(tree, senses), senses)
        resolve_coreference(phrases)
        return phrases, PredicateFinder(phrases, valency).predicates()
