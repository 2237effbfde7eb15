"""Modality and polarity: whether the text commits to an event, and if not, why not.

Each word gets a context from its governor, by the implications in the valency dictionary or else
by the kind of link, and then applies its own negation, modals and mood. This follows Nairn,
Condoravdi and Karttunen's polarity propagation, with more values than true and false.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from case_frames.english.clause_forms import AUXILIARIES, MODALS, SUBJECTS, TIMES, ClauseForms
from case_frames.english.tense import is_bare_conjunct
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Predicate
from case_frames.semantics.structures import POLARITIES, Factuality, Implication, Valency
from case_frames.semantics.tree import Tree

_PRESUPPOSING = word_list("modality.presupposing")
_EXCLUSIONS = word_list("modality.exclusions")
_TOPICS = word_list("modality.topics")
_DEFINITE = word_list("modality.definite")
_FREE_CHOICE = word_list("modality.free_choice")
_COPULAS = word_list("modality.copulas")
_ACTUAL_IN_THE_PAST = word_list("modality.actual_in_the_past")
_EFFECTS = word_list("modality.effects")
_RELATIVES = word_list("grammar.relative_pronouns")

_CLAUSES = "ccomp", "xcomp", "advcl", "acl", "relcl", "csubj", "csubjpass", "pcomp"

_INERT = frozenset(
    ("det", "punct", "compound", "amod", "nummod", "aux", "auxpass", "cc", "mark", "case", "prep")
)

_FACTIVE = Implication("actual", "actual")
_ENTAILED = Implication("actual", "negated")
_REPORTED = Implication("actual", "possible")
_INTENDED = Implication("planned", "negated")


class _Status(NamedTuple):
    mood: str = "actual"  # Any modality but `negated`.
    negative: bool = False

    @property
    def modality(self) -> str:
        return "negated" if self.negative and self.mood in ("actual", "planned") else self.mood

    def under(self, mood: str) -> "_Status":
        """The outermost reason why an event is not actual is the one that is kept."""
        return self._replace(mood=mood) if self.mood == "actual" else self

    def positive(self) -> "_Status":
        """The status of a circumstance, which a negation or a denial does not reach."""
        return _Status() if self.mood == "denied" else _Status(self.mood)

    def implies(self, implication: Implication) -> "_Status":
        value = implication[self.negative]
        if implication == _FACTIVE:
            return _Status()
        if value == "denied":
            return _Status(value, True)
        if value == "negated":
            return _Status(self.mood, True)
        outer = _Status("possible" if self.mood == "denied" else self.mood)
        return outer if value == "ended" else outer.under(value)


_ACTUAL = _Status()


@lru_cache(maxsize=256)
def _factuality(status: _Status, within: int | None, is_called_off: bool) -> Factuality:
    return Factuality(status.modality, POLARITIES[status.negative], within, is_called_off)


class _Link(NamedTuple):
    governor: int
    marker: str  # As in the valency dictionary, or "" if the link is of no such kind.


def factualities(tree: Tree, valency: Valency, predicates: Sequence[Predicate]) -> list[Factuality]:
    """One for each word."""
    return _Propagation(tree, valency, predicates).run()


class _Propagation:
    def __init__(self, tree: Tree, valency: Valency, predicates: Sequence[Predicate]) -> None:
        self.tree, self.words, self.valency = tree, tree.words, valency
        self.events = {each.word: each.lemma for each in predicates}
        self.forms = ClauseForms(tree)
        self.tenses = self.forms.tenses
        self.context: dict[int, _Status] = {}  # What a word gets from its governor.
        self.status: dict[int, _Status] = {}
        # What its complements get. It differs for a plan that was made and then dropped.
        self.passed: dict[int, _Status] = {}
        self.within: dict[int, int] = {}
        self.latest: dict[str, _Status] = {}  # By predicate, in the sentences before.
        self.questions = {word.sentence for word in self.words if word.text.startswith("?")}

    def run(self) -> list[Factuality]:
        sentences: dict[int, list[int]] = {}
        for word in self.tree.top_down:
            sentences.setdefault(self.words[word].sentence, []).append(word)
        for _, words in sorted(sentences.items()):
            for word in words:
                if self._is_inert(word):
                    above = self.passed[self.words[word].head]
                    self.context[word] = self.status[word] = self.passed[word] = above
                else:
                    self._settle(word)
            verbs = (w for w in sorted(words, reverse=True) if w in self.events)
            self.latest |= {self.events[word]: self.status[word] for word in verbs}
        return [
            _factuality(
                self.status.get(word, _ACTUAL),
                self.within.get(word),
                self.passed.get(word, _ACTUAL).negative,
            )
            for word in range(len(self.words))
        ]

    def _is_inert(self, word: int) -> bool:
        """Whether a word only has the status of its head, as most do. This saves time."""
        dep = self.words[word].dep
        if dep not in _INERT or word in self.events or self.words[word].head not in self.passed:
            return False
        return not self.forms.is_clause(word) and (dep == "prep" or not self.tree.below[word])

    def _settle(self, word: int) -> None:
        """Find the status of a word, after that of any governor which is not its head."""
        pending: dict[int, _Link] = {}
        while word not in self.status and word not in pending:
            pending[word] = self._link(word)
            word = pending[word].governor
        for word, link in reversed(pending.items()):
            if link.governor not in self.status:
                context = _ACTUAL
            elif self.forms.is_clause(word):
                context = self._clause_context(word, link)
            else:
                context = self._phrase_context(word, link)
            self.context[word] = context
            own = self._with_own_marks(word, context)
            self.status.setdefault(word, own)
            self.passed[word] = own

    # Links.

    def _link(self, word: int) -> _Link:
        tree, (dep, head) = self.tree, self.words[word][6:8]
        marker = self._marker(word)
        if not marker:
            return _Link(head, marker)
        start = word
        if dep in ("pobj", "pcomp"):
            start, head = head, self.words[head].head
        # The parser often gives a noun's complement to the verb above that noun.
        before = tree.first[start] - 1
        is_noun = before >= 0 and self.words[before].pos in ("NOUN", "ADJ")
        follows = is_noun and self.words[before].sentence == self.words[word].sentence
        if follows and start > head and marker != "object" and self._implication(before, marker):
            return _Link(before, marker)
        if self.words[head].lemma in _COPULAS:  # "It is not true that", "cuts are likely"
            predicate = tree.child(head, "acomp", "attr", "oprd")
            if predicate not in (None, word) and self._implication(predicate, marker):
                return _Link(predicate, marker)
        return _Link(head, marker)

    def _marker(self, word: int) -> str:
        tree, (dep, head) = self.tree, self.words[word][6:8]
        if dep in ("pobj", "pcomp") and self.forms.first_auxiliary(word) != "to":
            return "instead" if tree.word_at(head - 1) == "instead" else tree.lower[head]
        if dep in ("dobj", "nsubjpass"):
            return "object"
        if dep == "nsubj":
            return "subject"
        if dep not in _CLAUSES or not self.forms.is_clause(word):
            return ""
        if self.forms.first_auxiliary(word) == "to":
            return "infinitive"
        mark = self.forms.mark(word)
        if dep == "advcl" and mark != "that":
            return mark
        if dep in ("acl", "relcl") and mark != "that":
            return "clause" if self._is_content(word) else ""
        if not self.forms.is_finite(word) and self.words[word].tag in ("VB", "VBG") and not mark:
            return "infinitive" if self.words[word].tag == "VB" else "gerund"
        return "clause"

    def _is_content(self, verb: int) -> bool:
        """Whether a clause that the parser took for a relative says what a report or a plan is."""
        tree, opening = self.tree, self.tree.first[verb]
        if self.words[opening].dep == "prep":  # "an agreement under which"
            return self._is_plan(self.words[verb].head)
        if self.words[opening].tag[0] == "W" and tree.lower[opening] != "that":
            return False
        subject = tree.child(verb, *SUBJECTS)
        has_object = tree.child(verb, "dobj", "xcomp", "attr", "acomp", "auxpass") not in (
            None,
            opening,
        )
        return subject is not None and tree.lower[subject] not in _RELATIVES and has_object

    def _implication(self, governor: int | None, marker: str) -> Implication | None:
        if governor is None or not (own := self._implications(governor)):
            return None
        if marker == "clause" and self.words[governor].pos == "NOUN" and "content" in own:
            return own["content"]
        if marker == "subject" and self.tree.is_verb(governor):
            other = self.tree.child(governor, "dobj", "xcomp", "ccomp")
            return own.get(marker) if self.tree.word_at(other) in ("", "place") else None
        return own.get(marker)

    def _implications(self, word: int) -> dict[str, Implication]:
        lemma, known = self.words[word].lemma, self.valency.implications
        if (particle := self.tree.child(word, "prt")) is not None:
            return known.get(f"{lemma}_{self.tree.lower[particle]}", {})
        if self.tree.word_at(word + 1) == "place" and f"{lemma}_place" in known:
            return known[f"{lemma}_place"]
        return known.get(lemma, {})

    def _is_plan(self, word: int) -> bool:
        """Whether a word is a noun such as "offer", which is about something still to come."""
        own = self._implications(word).values() if not self.tree.is_verb(word) else ()
        return any(each.affirmed == "planned" for each in own)

    # What a word gets from its governor.

    def _clause_context(self, verb: int, link: _Link) -> _Status:
        (governor, marker), dep = link, self.words[verb].dep
        above, mark = self.passed[governor], self.forms.mark(verb)
        if dep == "conj":
            return self._conjunct_context(verb, governor)
        if dep == "ccomp" and verb < governor and not self._is_quoted(verb, governor):
            return _ACTUAL  # Two main clauses with only punctuation between them.
        if dep == "ccomp" and mark in ("once", "until", "after", "before"):
            return self._adverbial_context(verb, _Link(governor, mark))  # These open no complement.
        implication = self._implication(governor, marker)
        if implication or dep in ("ccomp", "xcomp") or marker == "infinitive":
            self.within[verb] = governor
        if mark == "whether" or (mark == "if" and dep == "ccomp"):
            return _Status("asked")
        if self.forms.is_condition(verb):
            return _Status("conditional")
        if marker == "infinitive":
            return self._infinitive_context(verb, governor, implication)
        if marker == "clause" and self.forms.takes_for_granted(verb):
            return _ACTUAL
        is_past = self.tenses[verb] == "past" and self.forms.is_finite(verb)
        if marker == "clause" and is_past and above.mood in ("planned", "required"):
            above = _Status(negative=above.negative)  # "I must stress that we paid"
        if implication:
            return above.implies(implication)
        if marker in _EXCLUSIONS or self.forms.follows_exclusion(verb):
            return _Status(above.positive().mood, True)
        if marker == "gerund" and dep == "xcomp":
            return above.implies(_ENTAILED)
        if dep in ("ccomp", "csubj", "csubjpass"):
            return above.implies(_REPORTED) if dep == "ccomp" else above.positive()
        if dep in ("relcl", "acl", "amod"):
            return self._relative_context(verb, governor)
        if dep in ("advcl", "pcomp"):
            return self._adverbial_context(verb, link)
        return _ACTUAL if self.forms.is_finite(verb) else above.positive()

    def _conjunct_context(self, verb: int, first: int) -> _Status:
        tree, word = self.tree, self.words[verb]
        if not self.forms.is_clause(first):
            return _ACTUAL if self.forms.is_finite(verb) else self.passed[first].positive()
        is_participle = word.tag == "VBN" and self.words[first].tag == "VB"
        if self.forms.is_finite(verb) or (is_participle and tree.lower[verb] != word.lemma):
            # In "dropped plans to float it and sold it", the parser may join "sold" to "float".
            while not self.forms.is_finite(first) and self.words[first].head != first:
                first = self.words[first].head
        if first in self.within:
            self.within[verb] = self.within[first]
        conjunction = tree.word_at(tree.child(first, "cc"))
        has_subject = tree.child(verb, *SUBJECTS) is not None
        context = self.context.get(first, _ACTUAL)
        if conjunction == "rather":
            return _Status(context.mood, True)
        # The parser may take the base form in "will buy and sell" for a finite one.
        is_base = self.words[first].tag == "VB" and tree.lower[verb] == word.lemma
        is_bare = is_base and tree.child(verb, *SUBJECTS, *AUXILIARIES) is None
        if first == word.head and (is_bare or is_bare_conjunct(tree, verb)):
            shared = self.status[first]
            is_negated_only_there = conjunction == "but" or self.forms.has_negative_object(first)
            return _Status(shared.mood, context.negative) if is_negated_only_there else shared
        if conjunction == "but" and (has_subject or context.negative):
            return _ACTUAL
        return context

    def _infinitive_context(
        self, verb: int, governor: int, implication: Implication | None
    ) -> _Status:
        tree, above = self.tree, self.passed[governor]
        before = tree.word_at(tree.first[verb] - 1), tree.word_at(tree.first[verb])
        if "yet" in before or tree.word_at(tree.first[verb] - 2) == "too":
            return _Status(above.mood, True)
        if self.words[governor].lemma in _ACTUAL_IN_THE_PAST and implication:
            finite = governor if tree.is_verb(governor) else self.words[governor].head
            if self.tenses[finite] == "past" and tree.child(governor, "dobj") is None:
                return above.implies(_ENTAILED)
        if implication:
            return above.implies(implication)
        if self.words[verb].dep != "xcomp":  # A purpose, or "the firm to be sold".
            return above.positive().under("planned")
        return above.implies(_INTENDED)

    def _relative_context(self, verb: int, noun: int) -> _Status:
        """A description is taken for granted, unless what it describes may not exist."""
        determiner = self.tree.word_at(self.tree.child(noun, "det"))
        if not _FREE_CHOICE.isdisjoint((self.tree.lower[noun], determiner)):
            return _Status("conditional")
        is_past = self.tenses[verb] == "past" or self.words[verb].tag == "VBN"
        is_open = determiner in ("a", "an", "no") and not is_past
        return self.passed[noun].positive() if is_open and verb > noun else _ACTUAL

    def _adverbial_context(self, verb: int, link: _Link) -> _Status:
        above, marker = self.passed[link.governor].positive(), link.marker
        if marker in _PRESUPPOSING:
            return _ACTUAL
        if not self.forms.is_finite(verb):
            is_topic = marker in _TOPICS and not self.tree.is_verb(link.governor)
            return above.under("possible") if is_topic or marker == "against" else above
        if self.forms.opens_with(verb, "as", "soon", "as"):
            marker = "when"
        if (
            marker == "so"
            and self.tenses[verb] != "past"
            and self.forms.opens_with(verb, "so", "that")
        ):
            return above.under("planned")
        if marker in TIMES and self.words[verb].tag != "VBD" and above.mood != "actual":
            return _Status("conditional")
        if marker in TIMES and self.forms.first_auxiliary(link.governor) == "would":
            return _Status("conditional")  # "said it would pay once the deal closed"
        return _Status(negative=marker == "before" and self.forms.first_auxiliary(verb) == "could")

    def _phrase_context(self, word: int, link: _Link) -> _Status:
        """For a word that is no verb. A thing has the status of the event that it takes part in."""
        (governor, marker), dep = link, self.words[word].dep
        above = self.passed[governor]
        if dep in ("conj", "appos"):
            if dep == "conj" and governor in self.within:
                self.within[word] = self.within[governor]
            return self.context[governor]
        if dep in ("acomp", "attr", "oprd"):
            self.within[word] = governor
        is_event = word in self.events or self._is_plan(word)
        implication = self._implication(governor, marker)
        if implication is None and marker == "object" and self._is_support(governor):
            implication = _ENTAILED
        if implication:
            self.within[word] = governor
            return self._governed_noun(word, above, implication)
        if self.tree.word_at(self.tree.first[word] - 1) == "pending":
            return _Status("conditional")
        if not is_event or not marker:
            return above
        if marker in _EXCLUSIONS or self.forms.follows_exclusion(word):
            return _Status(above.positive().mood, True)
        return self._noun_context(word, link)

    def _governed_noun(self, noun: int, above: _Status, implication: Implication) -> _Status:
        """An offer that is withdrawn was made all the same, and a report that is denied too."""
        value, own = implication[above.negative], self._implications(noun)
        is_dropped = value in ("negated", "ended") and self._is_plan(noun)
        if above.negative or not (is_dropped or (value == "denied" and "content" in own)):
            return above.implies(implication)
        self.status[noun] = _ACTUAL
        return _Status("denied" if value == "denied" else above.mood, True)

    def _noun_context(self, noun: int, link: _Link) -> _Status:
        """For an event of which its governor implies nothing."""
        tree, above = self.tree, self.passed[link.governor]
        determiner = tree.word_at(tree.child(noun, "det"))
        is_definite = determiner in _DEFINITE or tree.child(noun, "poss") is not None
        if link.marker in _PRESUPPOSING:
            return _ACTUAL
        if not is_definite:
            is_argument = link.marker in ("subject", "object") and tree.is_verb(link.governor)
            return above if is_argument else above.positive()
        has_acted = self.words[noun].dep == "nsubj" and self.tenses[link.governor] == "past"
        if has_acted and above == _ACTUAL and self.words[link.governor].lemma in _EFFECTS:
            return _ACTUAL
        if earlier := self.latest.get(self.events.get(noun, "")):
            return _ACTUAL if earlier.negative else earlier
        is_to_come = above.mood in ("planned", "conditional") and not self._is_plan(noun)
        is_subject = self.words[noun].dep in SUBJECTS
        return above.positive() if is_to_come and (is_subject or link.marker in TIMES) else _ACTUAL

    # What a word adds itself.

    def _with_own_marks(self, word: int, status: _Status) -> _Status:
        tree, is_clause = self.tree, self.forms.is_clause(word)
        if not tree.below[word]:
            return status
        is_negated = self.forms.is_negated(word)
        if is_clause and (mood := self._mood(word, is_negated or status.negative)):
            status = status.under(mood)
        if is_negated:
            is_double = status.negative and is_clause and self.words[word].dep != "conj"
            status = _Status("possible") if is_double else status._replace(negative=True)
        for child in tree.children(word, ("advmod",) if is_clause else ("amod",)):
            marker = "clause" if is_clause else "object" if tree.is_verb(child) else "subject"
            if is_clause and (self.words[child].pos != "ADV" or child > word):
                continue
            if (implication := self._implications(child).get(marker)) and not status.negative:
                value = implication.affirmed
                if value == "negated" and self._is_plan(word):  # "a failed bid"
                    self.status[word] = status
                status = status.implies(Implication(value, "negated"))
        return status

    def _mood(self, verb: int, is_negated: bool) -> str | None:
        tree, word = self.tree, self.words[verb]
        auxiliaries = [tree.lower[each] for each in tree.children(verb, AUXILIARIES)]
        first, is_main = "".join(auxiliaries[:1]), word.dep in ("ROOT", "conj", "parataxis")
        if word.sentence in self.questions and is_main and self.forms.is_question(verb):
            return None if self.forms.takes_for_granted(verb) else "asked"
        has_condition = any(
            self.forms.is_condition(child) and not self.forms.opens_with(child, "even", "if")
            for child in tree.children(verb, ("advcl",))
        )
        if has_condition and (first in MODALS or self.tenses[verb] != "past"):
            return "required" if self.forms.is_imperative(verb) else "conditional"
        if self.forms.is_imperative(verb):
            return "required"
        if first == "to":
            return "planned" if word.head == verb else None
        if (
            self.tenses[verb] == "present"
            and first not in MODALS
            and self.forms.has_future_time(verb)
        ):
            return "planned"
        mood, is_perfect = MODALS.get(first), "have" in auxiliaries[1:]
        if first in ("'d", "’d") and len(auxiliaries) == 1 and word.tag == "VBN":
            return None  # It is "had".
        if mood == "conditional" and not is_perfect:  # "said it would buy", "would not say"
            is_reported = verb in self.within and self.tenses[self.within[verb]] == "past"
            return "planned" if is_reported or is_negated else mood
        if first in ("can", "ca", "could") and is_negated and not is_perfect:
            return None
        return "possible" if mood == "required" and first == "must" and is_perfect else mood

    def _is_support(self, verb: int) -> bool:
        return self.tree.is_verb(verb) and self.words[verb].lemma in self.valency.support

    def _is_quoted(self, verb: int, governor: int) -> bool:
        """Whether a clause is the complement of a later verb, as in "It rose, police said"."""
        has_own = any(
            child > governor for child in self.tree.children(governor, ("ccomp", "xcomp"))
        )
        return self._implication(governor, "clause") is not None and not has_own
