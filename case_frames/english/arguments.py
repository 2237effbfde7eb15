"""Predicates and their deep grammatical arguments.

Passives, relative clauses, control verbs and nominalisations all give the arguments of the plain
active clause. Each argument has a marker here, and gets its role from the case analyser.
"""

from collections.abc import Iterator
from functools import cache

from case_frames.english.adjuncts import (
    LOCATIVES,
    adverb,
    adverbial_marker,
    agent_as_subject,
    bearing,
    figures,
    is_time,
    low_attachments,
    prepositional,
    without_lower_bounds,
)
from case_frames.english.control import CAUSATIVES, Control, is_infinitive
from case_frames.english.gaps import COMPLEMENTS, Gaps
from case_frames.english.mentions import Phrases
from case_frames.english.nominalisations import Nominalisations
from case_frames.english.places import default_places, is_setting, places_of_objects, shared_places
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Argument, Phrase, Predicate
from case_frames.semantics.structures import FUNCTIONS, Valency
from case_frames.semantics.tree import MOST_CONJUNCTS

RELATIVES = word_list("grammar.relative_pronouns")
_ASKING = word_list("grammar.verbs_before_questions")
_GOVERNED = word_list("grammar.governed_prepositions")
_ADJECTIVE_OBJECTS = word_list("grammar.adjectives_with_prepositions")
_RAISING = word_list("grammar.raising_verbs")
_REPORTING_SORTS = tuple(word_list("grammar.sorts_of_reporting"))
_FUNCTIONS = {
    "nsubj": "subject",
    "nsubjpass": "subject",
    "dobj": "object",
    "dative": "indirect",
    "attr": "complement",
    "oprd": "complement",
    "npadvmod": "adverbial",
    "advmod": "adverbial",
}
_CLAUSES = ("ccomp", "xcomp", "advcl")
_BREAKS = {",", ";", ":", "-", "--", "...", "....", "..", "(", "—"}


class PredicateFinder:
    """Works from the root down, so that a governor is known before what it controls."""

    def __init__(self, phrases: Phrases, valency: Valency) -> None:
        self.phrases, self.valency = phrases, valency
        self.tree, self.words, self.senses = phrases.tree, phrases.tree.words, phrases.senses
        self.found: dict[int, Predicate] = {}
        self.objects: dict[int, list[Phrase]] = {}
        self._control = Control(phrases, self.found, self.objects)
        self._nouns = Nominalisations(phrases, valency, self.found)
        self._shared: dict[int, list[Argument]] = {}  # By verb, the adjuncts that it hands down.
        self._markers = cache(self._markers_of)
        self._gaps = Gaps(phrases, self._control, self._markers)

    def predicates(self) -> list[Predicate]:
        for index in self.tree.top_down:
            phrase = self.phrases.owner[index]
            if self._is_verb(index, phrase):
                predicate = self._verb(index)
            elif phrase and (verb := self._nouns.verb_of(phrase, index)):
                predicate = self._nouns.predicate(phrase, verb)
            else:
                continue
            self.found[index] = predicate
            self.objects[index] = predicate.marked("object")[:MOST_CONJUNCTS]
        self._share_objects()
        found = (self.found[index] for index in sorted(self.found))
        return [each for each in found if each.arguments and not self._is_auxiliary(each.word)]

    def _is_verb(self, index: int, owner: Phrase | None) -> bool:
        word = self.words[index]
        if word.dep in ("aux", "auxpass", "prep", "compound") or word.tag == "MD":
            return False
        if word.dep == "amod" and word.tag == "VBG":  # "a holding company"
            return False
        if word.pos not in ("VERB", "AUX") or not word.text[-1].isalpha():
            return False
        if owner and owner.kind == "name" and owner.first == owner.last:  # It only has a capital.
            return self.tree.child(index, *COMPLEMENTS, "nsubj", "aux", "prep") is not None
        return not owner

    def _is_auxiliary(self, verb: int) -> bool:
        """Whether a verb is no event of its own: "has to go", "is going to go", "I didn't"."""
        tree, word = self.tree, self.words[verb]
        if word.lemma == "do" and word.pos == "AUX":
            return not self.objects.get(verb)
        if tree.word_at(verb + 1) != "to" or not tree.is_verb(verb):
            return False
        inner = self.words[self.words[verb + 1].head]
        if inner.dep != "xcomp" or inner.head != verb:
            return False
        is_habit = tree.lower[verb] == "used" and word.tag == "VBD" and word.dep != "relcl"
        return word.lemma == "have" or tree.lower[verb] == "going" or is_habit

    def _verb(self, verb: int) -> Predicate:
        tree, phrases = self.tree, self.phrases
        lemma, antecedent, passive = (
            self._lemma(verb),
            self._antecedent(verb),
            self._is_passive(verb),
        )
        own = [each for child in tree.below[verb] for each in self._arguments(verb, lemma, child)]
        relative = [
            Argument(marker, antecedent if antecedent and self._is_relative(filler) else filler)
            for marker, filler, _ in own
        ]
        surface = [filler for marker, filler, _ in relative if marker == "subject"]
        arguments = [argument for argument in relative if argument.marker != "subject"]
        gap = self._gaps.fill(verb, lemma, antecedent, own, passive) if relative == own else []
        arguments += gap
        if not surface:
            filled = [each.filler for each in gap]
            understood = self._control.subject(verb, antecedent, passive)
            surface = [phrase for phrase in understood if phrase not in filled]
        elif self._is_dummy(verb, lemma, surface[0], passive):
            surface = []
        surface = surface + self._plural_antecedents(verb, surface)
        function = "subject"
        if passive:
            has_object = any(marker == "object" for marker, *_ in arguments)
            function = "indirect" if has_object else "object"
        arguments += places_of_objects(phrases, verb, lemma, relative)
        arguments += low_attachments(phrases, arguments)
        arguments += self._shared_adjuncts(verb, arguments)
        arguments = without_lower_bounds(phrases, arguments)
        if passive:
            arguments = [agent_as_subject(phrases, argument) for argument in arguments]
        arguments[:0] = [Argument(function, filler) for filler in surface]
        shared, governed = surface[:MOST_CONJUNCTS], self._governed(verb)
        places, sums = default_places(phrases, arguments), tuple(figures(phrases, arguments))
        return Predicate(lemma, verb, False, arguments, shared, passive, governed, places, sums)

    def _governed(self, verb: int) -> Phrase | None:
        """The object of a preposition that stands where the verb's own would: "comply with it"."""
        tree = self.tree
        after = verb + 1 + (tree.child(verb, "prt") == verb + 1)
        if tree.child(verb, "prep") != after or tree.child(verb, *COMPLEMENTS) is not None:
            return None
        marker, fillers = self.phrases.preposition(after)
        return fillers[0] if fillers and marker in _GOVERNED else None

    def _lemma(self, verb: int) -> str:
        lemma = self.words[verb].lemma
        if (particle := self.tree.child(verb, "prt")) is not None:
            phrasal = f"{lemma}_{self.tree.lower[particle]}"
            if phrasal in self.valency.verbs or self.senses.of_verb(phrasal):
                return phrasal
        return lemma

    def _markers_of(self, lemma: str) -> frozenset[str]:
        """The markers that a verb's own entries mention."""
        readings = (reading for layer in self.valency.verbs.get(lemma, ()) for reading in layer)
        return frozenset(m for reading in readings for case in reading.cases for m in case.markers)

    def _reports(self, lemma: str) -> bool:
        """Whether a verb is one of saying or thinking, and so takes a clause."""
        if "clause" in self._markers(lemma):
            return lemma != "be" and lemma not in CAUSATIVES
        return bool(self.senses.under(self.senses.of_verb(lemma)[:2], *_REPORTING_SORTS))

    def _is_dummy(self, verb: int, lemma: str, subject: Phrase, passive: bool) -> bool:
        """The "it" of "it seems that" and "it is said that" stands for nothing."""
        if self.tree.lower[subject.head] != "it" or not (passive or lemma in _RAISING):
            return False
        clause = self.tree.child(verb, "ccomp")
        is_told = (
            passive and "indirect" in self._markers(lemma) and "infinitive" in self._markers(lemma)
        )
        return clause is not None and clause > verb and not is_told

    def _plural_antecedents(self, verb: int, subject: list[Phrase]) -> list[Phrase]:
        """Acme and Bolt, in "Acme and Bolt said they will merge"."""
        above = self.found.get(self.words[verb].head)
        if above and len(above.surface) > 1 and len(subject) == 1 and not subject[0].same_as:
            return above.surface if self.tree.lower[subject[0].head] == "they" else []
        return []

    def _arguments(self, verb: int, lemma: str, child: int) -> Iterator[Argument]:
        tree, phrases, word = self.tree, self.phrases, self.words[child]
        if word.dep in ("prep", "agent") or (word.dep == "dative" and word.pos == "ADP"):
            yield from prepositional(phrases, child)
        elif word.dep in ("dobj", "npadvmod", "attr") and (near := bearing(phrases, child)):
            yield from near
        elif (marker := _FUNCTIONS.get(word.dep)) and phrases.owner[child]:
            if word.dep == "npadvmod" and self._is_object(verb, lemma, child):
                marker = "object"
            yield from (Argument(marker, filler) for filler in phrases.coordinated(child))
        elif word.dep in ("acomp", "oprd", "attr"):
            yield Argument("complement", phrases.clause(child))
            for preposition in tree.children(child, ("prep",)):  # "is popular in Oslo"
                is_own = f"{tree.lower[child]}_{tree.lower[preposition]}" in _ADJECTIVE_OBJECTS
                if tree.lower[preposition] in LOCATIVES and word.dep == "acomp" and not is_own:
                    found = prepositional(phrases, preposition)
                    yield from (each for each in found if is_setting(phrases, each))
        elif word.dep in ("csubj", "csubjpass"):
            yield Argument("subject", phrases.clause(child))
        elif word.dep in ("prt", "advmod"):
            yield from adverb(phrases, lemma, child)
        elif word.dep == "ccomp" and (subject := self._raised_object(verb, lemma, child)):
            yield from (Argument("object", filler) for filler in subject)
            rest = phrases.clause(child, after=tree.last[subject[0].head])
            marker = "infinitive" if is_infinitive(tree, child) else "complement"
            yield Argument(marker, phrases.owner[child] or rest)
        elif word.dep in _CLAUSES and (marker := self._clause_marker(verb, lemma, child)):
            yield Argument(marker, phrases.owner[child] or phrases.clause(child))

    def _is_object(self, verb: int, lemma: str, noun: int) -> bool:
        """Whether a noun that was parsed as an adverbial is the object that the verb lacks."""
        phrase = self.phrases.coordinated(noun)[0]
        if self.tree.first[noun] != verb + 1 or phrase.kind == "value" or self._is_passive(verb):
            return False
        if self.tree.child(verb, *COMPLEMENTS) is not None or is_time(self.phrases, phrase):
            return False
        return "object" in self._markers(lemma) and "adverbial" not in self._markers(lemma)

    def _raised_object(self, verb: int, lemma: str, clause: int) -> list[Phrase]:
        """Ann is the object in "let Ann go" and in "made Ann happy"."""
        tree, subject = self.tree, self.tree.child(clause, "nsubj", "nsubjpass")
        if lemma not in CAUSATIVES or subject is None or not verb < subject < clause:
            return []
        if self.words[clause].tag in ("VBZ", "VBD") or tree.child(clause, "mark") is not None:
            return []
        if tree.first[subject] != verb + 1 or tree.last[subject] >= clause:
            return []
        if tree.word_at(tree.child(clause, "aux")) not in ("", "to"):
            return []
        return self.phrases.coordinated(subject)

    def _clause_marker(self, verb: int, lemma: str, clause: int) -> str:
        tree, dep = self.tree, self.words[clause].dep
        if dep == "ccomp":
            return "" if self._is_run_on(verb, lemma, clause) else "clause"
        if is_infinitive(tree, clause):
            return "infinitive"
        marker = adverbial_marker(tree, verb, clause)
        if not marker and tree.word_at(verb + 1) == "that" and tree.first[clause] == verb + 1:
            return "clause" if self._reports(lemma) else ""
        follows = tree.first[clause] == verb + 1 and tree.child(verb, *COMPLEMENTS) is None
        asks = follows and self.words[verb].lemma in _ASKING and not self._is_passive(verb)
        if asks and marker in ("if", "whether", "when", "where"):
            return "clause"
        return marker or ("gerund" if dep == "xcomp" or clause == verb + 1 else "")

    def _is_run_on(self, verb: int, lemma: str, clause: int) -> bool:
        """Whether a clause only stands beside the verb's own: "It rained, we left"."""
        tree = self.tree
        has_object = tree.child(verb, "dobj") is not None
        has_hearer = self._reports(lemma) and "indirect" in self._markers(lemma)
        if clause < verb:
            later = (child for child in tree.children(verb, COMPLEMENTS) if child > verb)
            if any(self.words[child].dep != "dobj" for child in later):
                return True
            if has_object:
                return not has_hearer
            is_quoted = any(tree.word_at(tree.last[clause] + n) in ('"', "”") for n in (1, 2))
            return not (is_quoted or self._reports(lemma))
        if tree.child(clause, "mark") is not None:
            return False
        if tree.word_at(tree.first[clause] - 1) not in _BREAKS:
            is_finite = self.words[clause].tag in ("VBZ", "VBP", "VBD")
            is_free_relative = self.words[tree.first[clause]].tag[0] == "W"
            return has_object and is_finite and not is_free_relative and not self._reports(lemma)
        if verb < (tree.child(verb, "ccomp") or clause) < clause:
            return True
        is_full = has_object or tree.child(verb, "attr", "acomp") is not None
        return is_full and not has_hearer

    def _is_relative(self, phrase: Phrase) -> bool:
        return phrase.first == phrase.last and self.tree.lower[phrase.head] in RELATIVES

    def _is_passive(self, verb: int) -> bool:
        tree, word = self.tree, self.words[verb]
        if tree.child(verb, "auxpass", "nsubjpass", "agent") is not None:
            return True
        if word.tag != "VBN" or tree.child(verb, "aux", "nsubj", "dobj") is not None:
            return False
        if word.dep == "conj" and word.head in self.found:
            return self.found[word.head].passive
        return True

    def _antecedent(self, verb: int) -> Phrase | None:
        word = self.words[verb]
        on_noun = word.dep == "advcl" and self.words[word.head].pos == "NOUN" and word.head < verb
        is_relative = word.dep in ("relcl", "acl", "amod")
        if is_relative or (on_noun and is_infinitive(self.tree, verb)):
            return self.phrases.owner[word.head]
        return None

    def _shared_adjuncts(self, verb: int, arguments: list[Argument]) -> list[Argument]:
        """An adjunct before the subject holds of each conjunct: "On Monday, Ann came and left".

        The adjuncts of "has to" and "is going to" are those of the verb after it.
        """
        tree, word = self.tree, self.words[verb]
        subject = tree.child(verb, "nsubj", "nsubjpass")
        inherited: list[Argument] = []
        if subject is None and word.head != verb:
            is_main = word.dep == "xcomp" and self._is_auxiliary(word.head)
            if is_main or word.dep == "conj":
                inherited = self._shared.get(word.head, [])
        if inherited and any(is_time(self.phrases, each.filler) for each in arguments):
            inherited = [each for each in inherited if not is_time(self.phrases, each.filler)]
        taken = {argument.marker for argument in arguments}
        inherited = [each for each in inherited if each.marker not in taken]
        limit = len(self.words) if self._is_auxiliary(verb) else subject or 0
        own = [
            each
            for each in arguments
            if each.marker not in FUNCTIONS and not each.host
            if (tree.first[verb] <= each.filler.first < limit and each.filler.kind != "pronoun")
            or (each.marker in ("when", "where") and each.filler is self._antecedent(verb))
        ]
        self._shared[verb] = (inherited + own)[:MOST_CONJUNCTS]
        return inherited

    def _share_objects(self) -> None:
        """In "bought and sold shares", the first verb has the object and place of the second."""
        for index in sorted(self.found, reverse=True):
            word = self.words[index]
            before = self.found.get(word.head)
            adjacent = word.dep == "conj" and 0 < index - word.head <= 2
            if adjacent and before and not before.nominal and not self.objects[word.head]:
                self.objects[word.head] = self.objects[index]
                before.arguments += [Argument("object", filler) for filler in self.objects[index]]
                later = [each for each in self.found[index].arguments if each.filler.first > index]
                before.arguments += shared_places(self.phrases, before.arguments, later)
                before.places += self.found[index].places
