"""The understood subjects of verbs that have none of their own: control, raising and conjuncts."""

from collections.abc import Mapping

from case_frames.english.corrections import is_opposed_plan
from case_frames.english.mentions import Phrases
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Phrase, Predicate
from case_frames.semantics.senses import GROUP, PERSON
from case_frames.semantics.tree import MOST_CONJUNCTS, Tree

CAUSATIVES = word_list("grammar.causative_verbs")
_SUBJECT_CONTROL = word_list("grammar.subject_control_verbs")
_OBJECT_CONTROL = word_list("grammar.object_control_before_gerunds")
_EVALUATIVE = word_list("grammar.evaluative_adjectives")
_IMPERSONAL = word_list("grammar.impersonal_pronouns")
_AIMS = word_list("grammar.nouns_of_aims")


def is_infinitive(tree: Tree, verb: int) -> bool:
    return tree.word_at(tree.child(verb, "aux")) == "to"


class Control:
    """`found` has the predicates above the verb in question, and `objects` their objects."""

    def __init__(
        self, phrases: Phrases, found: Mapping[int, Predicate], objects: Mapping[int, list[Phrase]]
    ) -> None:
        self.phrases, self.found, self.objects = phrases, found, objects
        self.tree, self.words, self.senses = phrases.tree, phrases.tree.words, phrases.senses

    def subject(self, verb: int, antecedent: Phrase | None, passive: bool) -> list[Phrase]:
        tree, word = self.tree, self.words[verb]
        if word.head == verb or tree.child(verb, "expl") is not None:
            return []
        if antecedent and tree.lower[verb] == "using" and not self.is_agent(antecedent):
            return self._agents(self._subject_above(antecedent)) or [antecedent]
        if antecedent:
            is_active_infinitive = is_infinitive(tree, verb) and not passive
            return self._agent_of_noun(antecedent) if is_active_infinitive else [antecedent]
        is_aside = word.dep in ("parataxis", "dep") and word.tag not in ("VBD", "VBZ")
        if word.dep in ("csubj", "csubjpass") or is_aside or self._is_imperative(verb):
            return []
        governor = self._governor(verb)
        if noun := self.phrases.owner[governor]:
            if word.dep == "conj":
                return self._subject_above(noun)
            if word.dep == "pcomp" and self.words[noun.head].dep == "ROOT":
                return self._owners(noun)  # Nobody in "Thanks for coming".
            is_said_of_noun = word.tag == "VBN" and word.head == governor
            return [noun] if is_said_of_noun else self._agent_of_noun(noun)
        if not (above := self.found.get(governor)) or self._is_evaluated(verb, above):
            return []
        if above.lemma == "be" and word.dep == "xcomp" and word.head == governor:
            return self._subject_of_predicate(above)
        if self._is_object_controlled(verb, above):
            return self.objects[governor]
        if word.dep == "pcomp" and not passive:
            return self._agents(above.surface) if above.lemma == "be" else above.surface
        return above.surface

    def tough_object(self, verb: int) -> list[Phrase]:
        """The understood object in "the firm is hard to sell"."""
        above = self.found.get(self._governor(verb))
        if not above or not self._is_evaluated(verb, above):
            return []
        return [phrase for phrase in above.surface if self.tree.lower[phrase.head] != "it"]

    def is_agent(self, phrase: Phrase) -> bool:
        if phrase.kind in ("name", "pronoun"):
            return self.tree.lower[phrase.head] not in _IMPERSONAL
        return bool(self.senses.under(phrase.senses[:2] + phrase.main.sorts, PERSON, GROUP))

    def _agents(self, phrases: list[Phrase]) -> list[Phrase]:
        """Those that may be someone who acts, in any of their senses."""
        return [
            phrase
            for phrase in phrases
            if self.is_agent(phrase) or self.senses.under(phrase.senses, PERSON, GROUP)
        ]

    def _governor(self, verb: int) -> int:
        governor = self.words[verb].head
        for _ in range(2):  # Through "of buying" and "is likely to buy".
            if governor not in self.found and not self.phrases.owner[governor]:
                governor = self.words[governor].head
        return governor

    def _is_imperative(self, verb: int) -> bool:
        """A bare verb that cannot share the subject and auxiliaries of the verb above it."""
        tree, word = self.tree, self.words[verb]
        if word.tag != "VB" or word.dep == "xcomp" or is_infinitive(tree, verb):
            return False
        if tree.word_at(tree.child(verb, "intj")) == "please":
            return tree.child(word.head, "aux") is None or word.dep != "conj"
        if any(tree.lower[child] != "do" for child in tree.children(verb, ("aux",))):
            return False
        is_negated = tree.child(verb, "aux") is not None  # "but don't tell"
        return word.dep != "conj" or (is_negated and self.words[word.head].tag == "VBZ")

    def _is_evaluated(self, verb: int, above: Predicate) -> bool:
        """Whether an infinitive is what is called easy or good: "it is hard to say"."""
        if not is_infinitive(self.tree, verb) or above.nominal or self.words[verb].dep == "conj":
            return False
        adjective = self.tree.child(above.word, "acomp")
        return adjective is not None and self.words[adjective].lemma in _EVALUATIVE

    def _subject_of_predicate(self, copula: Predicate) -> list[Phrase]:
        """Acme buys in "Acme is to buy", "Acme's aim is to buy" and "all Acme does is buy"."""
        tree = self.tree
        for subject in copula.surface[:1]:
            clause = subject.head if subject.kind == "clause" else tree.child(subject.head, "relcl")
            is_cleft = subject.kind == "clause" or self.words[subject.head].lemma in _IMPERSONAL
            if clause is not None and is_cleft:
                inner = tree.child(clause, "nsubj")
                return [] if inner is None else self._agents(self.phrases.coordinated(inner)[:1])
            if self.words[subject.head].lemma in _AIMS:
                return self._owners(subject)
            is_dummy = tree.lower[subject.head] in ("it", "this", "that")
            if is_dummy and tree.child(copula.word, "attr") is not None:
                return []
        return copula.surface

    def _is_object_controlled(self, verb: int, above: Predicate) -> bool:
        word, objects = self.words[verb], self.objects[above.word]
        if not objects or above.passive or above.lemma in _SUBJECT_CONTROL:
            return False
        if word.dep == "oprd":  # "left three soldiers wounded"
            return True
        if word.dep == "pcomp":  # "prevented Acme from buying"
            return f"{above.lemma}_{self.tree.lower[word.head]}" in _OBJECT_CONTROL
        is_causative = above.lemma in CAUSATIVES and not is_infinitive(self.tree, verb)
        return word.dep == "xcomp" and (is_causative or self.is_agent(objects[0]))

    def _owners(self, noun: Phrase) -> list[Phrase]:
        owner = self.tree.child(noun.head, "poss")
        owners = [] if owner is None else self.phrases.coordinated(owner)[:MOST_CONJUNCTS]
        return [phrase for phrase in owners if phrase.kind != "value"]

    def _agent_of_noun(self, noun: Phrase) -> list[Phrase]:
        """The understood subject in "its offer to buy", or in "signed an agreement to buy"."""
        tree, word = self.tree, self.words[noun.head]
        if word.head == noun.head and noun.head not in self.found:  # "Acme to buy Widget"
            is_headline = tree.child(noun.head, "det") is None
            return [noun] if self.is_agent(noun) or is_headline else []
        if owners := self._owners(noun):
            return owners
        if (own := self.found.get(noun.head)) and own.surface:
            return own.surface
        if is_opposed_plan(tree, noun.head):  # Only "a plot by rebels" says whose it is.
            has_agent = tree.word_at(noun.last + 1) == "by"
            return self._agents(self.phrases.preposition(noun.last + 1)[1]) if has_agent else []
        if self.is_agent(noun) and word.dep in ("dobj", "nsubj"):
            return [noun]
        if word.dep == "attr" and not self.is_agent(noun):  # "It is a good time to buy."
            return []
        if (receiver := tree.child(word.head, "dative")) is not None and word.dep == "dobj":
            return self.phrases.coordinated(receiver)[:MOST_CONJUNCTS]  # "gave Acme a right to buy"
        return self._agents(self._subject_above(noun))

    def _subject_above(self, noun: Phrase) -> list[Phrase]:
        """The subject of the nearest predicate over a noun."""
        word = noun.head
        for _ in range(6):
            word = self.words[word].head
            if (above := self.found.get(word)) and above.surface:
                return [phrase for phrase in above.surface if phrase is not noun]
        return []
