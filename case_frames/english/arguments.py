"""Predicates and their deep grammatical arguments.

Passives, relative clauses, control verbs and nominalisations all give the arguments of the plain
active clause. Each argument has a marker here, and gets its role from the case analyser.
"""

from collections.abc import Iterator
from itertools import islice

from case_frames.english.mentions import Phrases
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Argument, Phrase, Predicate
from case_frames.semantics.senses import EVENT, GROUP, PERSON, TIMES
from case_frames.semantics.structures import Valency
from case_frames.semantics.tree import MOST_CONJUNCTS

PREPOSITIONS = word_list("grammar.prepositions")
RELATIVES = word_list("grammar.relative_pronouns")
_SUBJECT_CONTROL = word_list("grammar.subject_control_verbs")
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

MOST_HOSTS = 10  # The nouns under a verb that are searched for phrases that belong to the verb.


class PredicateFinder:
    """Works from the root down, so that a governor is known before what it controls."""

    def __init__(self, phrases: Phrases, valency: Valency) -> None:
        self.phrases, self.valency = phrases, valency
        self.tree, self.words, self.senses = phrases.tree, phrases.tree.words, phrases.senses
        self.found: dict[int, Predicate] = {}
        self.objects: dict[int, list[Phrase]] = {}

    def predicates(self) -> list[Predicate]:
        for index in self.tree.top_down:
            phrase = self.phrases.owner[index]
            if not phrase and self._is_verb(index):
                predicate = self._verb(index)
            elif phrase and (verb := self._verb_of(phrase, index)):
                predicate = self._nominalisation(phrase, verb)
            else:
                continue
            self.found[index] = predicate
            self.objects[index] = predicate.marked("object")[:MOST_CONJUNCTS]
        self._share_objects()
        return [self.found[index] for index in sorted(self.found) if self.found[index].arguments]

    def _is_verb(self, index: int) -> bool:
        word = self.words[index]
        if word.dep in ("aux", "auxpass", "prep", "compound") or word.tag == "MD":
            return False
        if word.dep == "amod" and word.tag == "VBG":  # "a holding company"
            return False
        return word.pos in ("VERB", "AUX") and word.text[-1].isalpha()

    def _verb(self, verb: int) -> Predicate:
        tree, lemma = self.tree, self.words[verb].lemma
        if (particle := tree.child(verb, "prt")) is not None:
            phrasal = f"{lemma}_{tree.lower[particle]}"
            if phrasal in self.valency.verbs or self.senses.of_verb(phrasal):
                lemma = phrasal
        antecedent = self._antecedent(verb)
        own = [argument for child in tree.below[verb] for argument in self._arguments(verb, child)]
        relative = [
            Argument(marker, antecedent if antecedent and self._is_relative(filler) else filler)
            for marker, filler, _ in own
        ]
        surface = [filler for marker, filler, _ in relative if marker == "subject"]
        arguments = [argument for argument in relative if argument.marker != "subject"]
        if antecedent and surface and relative == own and self._has_gap(verb, arguments):
            arguments.append(Argument("object", antecedent))
        surface = surface or self._understood_subject(verb, antecedent, arguments)
        surface = surface + self._plural_antecedents(verb, surface)
        passive = self._is_passive(verb)
        function = "subject"
        if passive:
            has_object = any(marker == "object" for marker, *_ in arguments)
            function = "indirect" if has_object else "object"
        arguments += _low_attachments(self.phrases, arguments)
        if passive:
            arguments = [_agent_as_subject(self.phrases, argument) for argument in arguments]
        arguments[:0] = [Argument(function, filler) for filler in surface]
        return Predicate(lemma, verb, False, arguments, surface[:MOST_CONJUNCTS], passive)

    def _plural_antecedents(self, verb: int, subject: list[Phrase]) -> list[Phrase]:
        """Acme and Bolt, in "Acme and Bolt said they will merge"."""
        above = self.found.get(self.words[verb].head)
        if above and len(above.surface) > 1 and len(subject) == 1 and not subject[0].same_as:
            return above.surface if self.tree.lower[subject[0].head] == "they" else []
        return []

    def _arguments(self, verb: int, child: int) -> Iterator[Argument]:
        tree, phrases, word = self.tree, self.phrases, self.words[child]
        if word.dep in ("prep", "agent") or (word.dep == "dative" and word.pos == "ADP"):
            yield from _prepositional(self.phrases, child)
        elif (marker := _FUNCTIONS.get(word.dep)) and phrases.owner[child]:
            yield from (Argument(marker, filler) for filler in phrases.coordinated(child))
        elif word.dep in ("acomp", "oprd", "attr"):
            yield Argument("complement", phrases.clause(child))
        elif word.dep in ("csubj", "csubjpass"):
            yield Argument("subject", phrases.clause(child))
        elif word.dep in ("ccomp", "xcomp", "advcl"):
            mark = tree.word_at(tree.child(child, "mark"))
            if word.dep == "ccomp":
                marker = "clause"
            elif self._is_infinitive(child):
                marker = "infinitive"
            else:
                marker = mark or ("gerund" if word.dep == "xcomp" or child == verb + 1 else "")
            if marker:
                yield Argument(marker, phrases.owner[child] or phrases.clause(child))

    def _is_infinitive(self, verb: int) -> bool:
        return self.tree.word_at(self.tree.child(verb, "aux")) == "to"

    def _is_relative(self, phrase: Phrase) -> bool:
        return phrase.kind == "pronoun" and self.tree.lower[phrase.head] in RELATIVES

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
        return self.phrases.owner[word.head] if word.dep in ("relcl", "acl", "amod") else None

    def _has_gap(self, verb: int, arguments: list[Argument]) -> bool:
        """Whether a relative clause without a pronoun lacks its object: "the firm Acme bought"."""
        if self.words[verb].dep != "relcl" or self.words[self.tree.first[verb]].tag[0] == "W":
            return False
        return not any(marker in ("object", "clause", "complement") for marker, *_ in arguments)

    def _understood_subject(
        self, verb: int, antecedent: Phrase | None, arguments: list[Argument]
    ) -> list[Phrase]:
        word = self.words[verb]
        if word.head == verb:
            return []
        if antecedent:
            if self._is_infinitive(verb) and not self._is_passive(verb):
                return self._agent_of_noun(antecedent)
            return [antecedent]
        governor = word.head
        for _ in range(2):  # Through "of buying" and "is likely to buy".
            if governor not in self.found and not self.phrases.owner[governor]:
                governor = self.words[governor].head
        if noun := self.phrases.owner[governor]:
            return self._agent_of_noun(noun) if word.dep != "conj" else self._subject_above(noun)
        if not (above := self.found.get(governor)):
            return []
        if word.dep == "xcomp" and not above.passive and above.lemma not in _SUBJECT_CONTROL:
            objects = self.objects[governor]
            if objects and self._is_agent(objects[0]):
                return objects
        return above.surface

    def _is_agent(self, phrase: Phrase) -> bool:
        if phrase.kind in ("name", "pronoun"):
            return True
        return bool(self.senses.under(phrase.senses[:2], PERSON, GROUP))

    def _agent_of_noun(self, noun: Phrase) -> list[Phrase]:
        """The understood subject in "its offer to buy", or in "signed an agreement to buy"."""
        if self.words[noun.head].head == noun.head and noun.head not in self.found:
            return [noun]  # A headline: "Acme to buy Widget".
        if (owner := self.tree.child(noun.head, "poss")) is not None:
            return self.phrases.coordinated(owner)[:MOST_CONJUNCTS]
        if (own := self.found.get(noun.head)) and own.surface:
            return own.surface
        if self._is_agent(noun) and self.words[noun.head].dep in ("dobj", "nsubj"):
            return [noun]
        return self._subject_above(noun)

    def _subject_above(self, noun: Phrase) -> list[Phrase]:
        """The subject of the nearest predicate over a noun."""
        word = noun.head
        for _ in range(6):
            word = self.words[word].head
            if (above := self.found.get(word)) and above.surface:
                return [phrase for phrase in above.surface if phrase is not noun]
        return []

    def _verb_of(self, noun: Phrase, word: int) -> str | None:
        """The verb of which a phrase is the nominalisation, if this word is its head."""
        if noun.kind != "nominal" or noun.head != word:
            return None
        lemma = self.words[noun.head].lemma
        if lemma in self.valency.nouns:
            return self.valency.nouns[lemma]
        if self.senses.under(self.senses.of_noun(lemma)[:1], EVENT):
            return next((v for v in self.senses.verbs_of(lemma) if v in self.valency.verbs), None)
        return None

    def _nominalisation(self, noun: Phrase, verb: str) -> Predicate:
        arguments, owners = [], []
        for child in self.tree.below[noun.head]:
            dep = self.words[child].dep if self.phrases.owner[child] is not noun else ""
            if dep in ("prep", "agent"):
                for marker, filler, _ in _prepositional(self.phrases, child):
                    if marker == "of":
                        share = self.senses.under(filler.sorts, "percentage")
                        marker = "worth" if filler.kind == "value" and not share else "object"
                    arguments.append(_agent_as_subject(self.phrases, Argument(marker, filler)))
            elif dep == "poss":
                owners += self.phrases.coordinated(child)
            elif dep in ("acl", "relcl") and self._is_infinitive(child):
                arguments.append(Argument("infinitive", self.phrases.clause(child)))
        own = list(arguments)
        surface = [filler for marker, filler, _ in arguments if marker == "subject"]
        if surface:  # "Widget's acquisition by Acme"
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
        misplaced = _low_attachments(self.phrases, own) + self._high_attachments(noun, own)
        arguments += [
            argument if surface else _agent_as_subject(self.phrases, argument)
            for argument in misplaced
        ]
        return Predicate(verb, noun.head, True, arguments, surface[:MOST_CONJUNCTS])

    def _named_modifier(self, noun: Phrase) -> Phrase | None:
        inside = self.phrases.owner[noun.first : noun.head]
        names = (other for other in inside if other and other.kind == "name")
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
            if not host and filler.first > noun.last and marker in PREPOSITIONS - taken
        ]

    def _supporting_subject(self, noun: Phrase) -> list[Phrase]:
        """The subject of a support verb: to complete a sale is to sell. To approve one is not."""
        word = self.words[noun.head]
        governor = self.words[word.head].head if word.dep == "pobj" else word.head
        above = self.found.get(governor)
        if word.dep in ("dobj", "pobj") and above and above.lemma in self.valency.support:
            return [] if above.passive else above.surface
        return []

    def _share_objects(self) -> None:
        """In "bought and sold shares", the first verb has the object of the second."""
        for index in sorted(self.found, reverse=True):
            word = self.words[index]
            before = self.found.get(word.head)
            adjacent = word.dep == "conj" and 0 < index - word.head <= 2
            if adjacent and before and not before.nominal and not self.objects[word.head]:
                self.objects[word.head] = self.objects[index]
                before.arguments += [Argument("object", filler) for filler in self.objects[index]]


def _prepositional(phrases: Phrases, preposition: int) -> Iterator[Argument]:
    """A prepositional phrase, and those attached to it: "from Monday to Friday"."""
    pending = [preposition]
    while pending:
        word = pending.pop()
        marker, fillers = phrases.preposition(word)
        yield from (Argument(marker, filler) for filler in fillers)
        pending += phrases.tree.children(word, ("prep", "conj"))
        if marker == "from" and fillers:
            below = phrases.dependents(fillers[0]) if fillers[0].kind != "clause" else []
            pending += [child for child in below if phrases.tree.lower[child] in ("to", "until")]


def _low_attachments(phrases: Phrases, arguments: list[Argument]) -> list[Argument]:
    """Phrases that the parser attached to the arguments, but which may belong to the verb."""
    taken = {argument.marker for argument in arguments} | {"of"}
    hosts = [argument.filler for argument in arguments[-MOST_HOSTS:]]
    found = []
    for host in islice(hosts, MOST_HOSTS):  # Grows as it is read.
        if host.kind == "clause":
            continue
        for child in phrases.dependents(host)[:MOST_HOSTS]:
            if phrases.tree.words[child].dep == "prep" and child > host.head:
                marker, fillers = phrases.preposition(child)
                fillers = fillers[:MOST_CONJUNCTS]
                hosts += fillers
                if marker not in taken:
                    found += [Argument(marker, filler, host) for filler in fillers]
            elif phrases.tree.words[child].dep in ("appos", "conj"):
                hosts += phrases.coordinated(child)[:1]
    return found


def _agent_as_subject(phrases: Phrases, argument: Argument) -> Argument:
    """The by-phrase of a passive is its deep subject, unless it is a deadline or a method."""
    marker, filler, host = argument
    if marker != "by" or filler.kind in ("clause", "value"):
        return argument
    timed = phrases.senses.under(filler.sorts, *TIMES)
    return argument if timed else Argument("subject", filler, host)
