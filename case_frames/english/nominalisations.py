"""Nouns that stand for verbs, and the arguments that the verb would have in their place."""

from collections.abc import Iterator, Mapping

from case_frames.english.adjuncts import agent_as_subject, is_time, low_attachments, prepositional
from case_frames.english.control import is_infinitive
from case_frames.english.mentions import Phrases
from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.phrases import Argument, Phrase, Predicate
from case_frames.semantics.senses import EVENT, GROUP, PERSON
from case_frames.semantics.structures import Valency
from case_frames.semantics.tree import MOST_CONJUNCTS

_PREPOSITIONS = word_list("grammar.prepositions")
_PASSIVE_NOUNS = word_list("grammar.passive_nouns")
_BEFORE_OBJECTS = {
    (verb, preposition)
    for preposition, verbs in word_table("grammar.objects_of_nouns").items()
    for verb in verbs.split()
}


class Nominalisations:
    """`found` has the predicates above the noun that is asked about."""

    def __init__(self, phrases: Phrases, valency: Valency, found: Mapping[int, Predicate]) -> None:
        self.phrases, self.valency, self.found = phrases, valency, found
        self.tree, self.words, self.senses = phrases.tree, phrases.tree.words, phrases.senses

    def verb_of(self, noun: Phrase, word: int) -> str | None:
        """The verb of which a phrase is the nominalisation, if this word is its head."""
        if noun.kind != "nominal" or noun.head != word:
            return None
        lemma = self.words[noun.head].lemma
        if lemma in self.valency.nouns:
            return self.valency.nouns[lemma]
        if self.senses.under(self.senses.of_noun(lemma)[:1], EVENT):
            return next((v for v in self.senses.verbs_of(lemma) if v in self.valency.verbs), None)
        return None

    def predicate(self, noun: Phrase, verb: str) -> Predicate:
        arguments, owners = list(self._complements(noun, verb)), []
        own = list(arguments)
        for child in self.tree.children(noun.head, ("poss",)):
            owners += (
                self.phrases.coordinated(child) if self.phrases.owner[child] is not noun else []
            )
        times = [phrase for phrase in owners + self._modifiers(noun) if self._is_date(phrase)]
        owners = [owner for owner in owners if not is_time(self.phrases, owner)]
        surface = [filler for marker, filler, _ in arguments if marker == "subject"]
        has_object = any(argument.marker == "object" for argument in arguments)
        is_passive = self.words[noun.head].lemma in _PASSIVE_NOUNS and not has_object
        if surface or (owners and is_passive):  # "Widget's acquisition by Acme", "Lee's arrest"
            arguments += [Argument("object", owner) for owner in owners]
        else:
            surface = owners or self._supporting_subject(noun)
            arguments[:0] = [Argument("subject", filler) for filler in surface]
        if named := self._named_modifier(noun):
            if surface and not any(argument.marker == "object" for argument in arguments):
                arguments.append(Argument("object", named))  # "completed the Widget sale"
            elif not surface and arguments:
                surface = [named]  # "the Acme offer for Widget"
                arguments.insert(0, Argument("subject", named))
        misplaced = low_attachments(self.phrases, own) + self._high_attachments(noun, own)
        arguments += [
            argument if surface else agent_as_subject(self.phrases, argument)
            for argument in misplaced
        ]
        arguments += [Argument("adverbial", time) for time in times]
        return Predicate(verb, noun.head, True, arguments, surface[:MOST_CONJUNCTS])

    def _complements(self, noun: Phrase, verb: str) -> Iterator[Argument]:
        tree, phrases = self.tree, self.phrases
        has_of = any(tree.lower[child] == "of" for child in tree.children(noun.head, ("prep",)))
        for child in tree.below[noun.head]:
            dep = self.words[child].dep if phrases.owner[child] is not noun else ""
            if dep in ("prep", "agent"):
                for marker, filler, _ in prepositional(phrases, child):
                    if marker == "of":
                        share = self.senses.under(filler.sorts, "percentage")
                        marker = "worth" if filler.kind == "value" and not share else "object"
                    elif (verb, marker) in _BEFORE_OBJECTS and not has_of:
                        marker = marker if is_time(phrases, filler) else "object"
                    yield agent_as_subject(phrases, Argument(marker, filler))
            elif dep in ("acl", "relcl") and is_infinitive(tree, child):
                yield Argument("infinitive", phrases.clause(child))
            elif dep == "npadvmod" and child > noun.head:  # "the attack last week"
                dates = filter(self._is_date, phrases.coordinated(child))
                yield from (Argument("adverbial", date) for date in dates)

    def _is_date(self, phrase: Phrase) -> bool:
        """Whether a phrase says when, as "Monday" does. "A two-year" says how long."""
        words = self.words[phrase.first : phrase.last + 1]
        is_length = len(words) > 1 and words[0].tag == "CD" and words[-1].pos == "NOUN"
        is_adjective = words[-1].pos in ("ADJ", "ADV")
        return is_time(self.phrases, phrase) and not is_length and not is_adjective

    def _modifiers(self, noun: Phrase) -> list[Phrase]:
        inside = dict.fromkeys(self.phrases.owner[noun.first : noun.head])
        return [phrase for phrase in inside if phrase and phrase is not noun]

    def _named_modifier(self, noun: Phrase) -> Phrase | None:
        names = (other for other in self._modifiers(noun) if other.kind == "name")
        return next((n for n in names if self.senses.under(n.main.sorts, GROUP, PERSON)), None)

    def _high_attachments(self, noun: Phrase, own: list[Argument]) -> list[Argument]:
        """The "to Bolt" of "completed the sale to Bolt", where the parser gave it to the verb."""
        word = self.words[noun.head]
        if word.dep != "dobj" or not (above := self.found.get(word.head)):
            return []
        taken = {argument.marker for argument in own}
        return [
            Argument(marker, filler, noun)
            for marker, filler, host in above.arguments[:MOST_CONJUNCTS]
            if not host and filler.first > noun.last and marker in _PREPOSITIONS - taken
        ]

    def _supporting_subject(self, noun: Phrase) -> list[Phrase]:
        """The subject of a support verb: to complete a sale is to sell. To approve one is not."""
        word = self.words[noun.head]
        governor = self.words[word.head].head if word.dep == "pobj" else word.head
        above = self.found.get(governor)
        if word.dep in ("dobj", "pobj") and above and above.lemma in self.valency.support:
            return [] if above.passive else above.surface
        return []
