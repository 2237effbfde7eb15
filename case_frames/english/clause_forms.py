"""What the form of a clause shows: negation, a condition, a question or a command."""

from case_frames.english.tense import tenses
from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.tree import Tree

MODALS = word_table("modality.modals")
_NEGATIVE_PRONOUNS = word_list("modality.negative_pronouns")
_COMPARATIVES = word_list("modality.comparatives")
_FOCUS = word_list("modality.focus_adverbs")
_CONDITIONS = word_list("modality.conditions")
TIMES = word_list("modality.times")
_FUTURE_TIMES = word_list("modality.future_times")
_ADVERBIAL_QUESTIONS = word_list("modality.adverbial_questions")
SUBJECTS = "nsubj", "nsubjpass", "csubj", "expl"
AUXILIARIES = "aux", "auxpass"
_FINITE = "VBD", "VBZ", "VBP", "MD"


class ClauseForms:
    def __init__(self, tree: Tree) -> None:
        self.tree, self.words, self.tenses = tree, tree.words, tenses(tree)

    def is_negated(self, word: int) -> bool:
        tree = self.tree
        if self.words[word].dep == "conj" and tree.word_at(word - 1) == "nor":
            return True
        for child in tree.below[word]:
            dep, lower = self.words[child].dep, tree.lower[child]
            if dep == "neg" or (lower in ("not", "never", "neither", "nor") and dep != "cc"):
                following = tree.word_at(child + 1)
                if following not in _FOCUS and not self.starts_comparison(child):
                    return True
            elif dep == "advmod" and tree.word_at(child - 1) == "no":  # "no longer"
                if not self.starts_comparison(child - 1):
                    return True
            elif (dep == "det" and lower == "no" and not self.starts_comparison(child)) or (
                dep in SUBJECTS and self.is_nothing(child)
            ):
                return True
        return self.has_negative_object(word)

    def has_negative_object(self, verb: int) -> bool:
        return any(map(self.is_nothing, self.tree.children(verb, ("dobj", "attr"))))

    def is_nothing(self, noun: int) -> bool:
        tree = self.tree
        if tree.lower[noun] in _NEGATIVE_PRONOUNS:
            return tree.word_at(noun + 1) not in ("but", "other", "less", "short")
        determiner = tree.child(noun, "det", "preconj", "neg")
        if determiner is None or tree.lower[determiner] not in ("no", "neither", "not"):
            return False
        return not self.starts_comparison(determiner) and tree.word_at(determiner + 1) not in _FOCUS

    def starts_comparison(self, negation: int) -> bool:
        following, then = (self.tree.word_at(negation + step) for step in (1, 2))
        return following in _COMPARATIVES and then == "than"

    def is_clause(self, word: int) -> bool:
        return self.tree.is_verb(word) and self.words[word].dep not in (*AUXILIARIES, "prep")

    def first_auxiliary(self, verb: int) -> str:
        return self.tree.word_at(self.tree.child(verb, *AUXILIARIES))

    def is_finite(self, verb: int) -> bool:
        first = self.tree.child(verb, *AUXILIARIES)
        return self.words[verb if first is None else first].tag in _FINITE

    def mark(self, verb: int) -> str:
        """The conjunction that opens a clause."""
        if (mark := self.tree.child(verb, "mark")) is not None:
            return self.tree.lower[mark]
        opening = self._opening(verb)
        return opening if opening in TIMES or opening in _CONDITIONS else ""

    def _opening(self, verb: int) -> str:
        """A clause's first word, or "" if that belongs to an adverbial in front of it."""
        tree = self.tree
        for child in tree.below[verb][:1]:
            is_apart = self.words[child].dep == "advcl" or tree.word_at(tree.last[child] + 1) == ","
            if child < verb and is_apart and self.words[child].dep not in SUBJECTS:
                return ""
        return tree.lower[tree.first[verb]]

    def opens_with(self, verb: int, *words: str) -> bool:
        first = self.tree.first[verb]
        starts = [first - len(words), first - len(words) + 1]
        starts += [first] if self._opening(verb) else []
        return any(tuple(self.tree.lower[n : n + len(words)]) == words for n in starts if n >= 0)

    def follows_exclusion(self, word: int) -> bool:
        is_gerund = self.words[word].tag == "VBG" and self.is_clause(word)
        if is_gerund and any(self.opens_with(word, each, "from") for each in ("far", "away")):
            return True  # "Far from cutting jobs", but not "far from the blast".
        return self.opens_with(word, "instead", "of") or self.opens_with(word, "rather", "than")

    def is_condition(self, verb: int) -> bool:
        tree, opening = self.tree, self.tree.first[verb]
        if not self.is_clause(verb) or self.words[verb].head == verb:
            return False
        if self.mark(verb) in _CONDITIONS or self.opens_with(verb, "in", "case"):
            return True
        if self.opens_with(verb, "as", "long", "as"):
            return True
        subject = tree.child(verb, *SUBJECTS)  # "Had the pilot seen it"
        is_inverted = subject is not None and subject > opening
        return is_inverted and self._opening(verb) in ("had", "should", "were")

    def has_future_time(self, verb: int) -> bool:
        tree = self.tree
        adverbials = tree.children(verb, ("npadvmod", "advmod"))
        return any(tree.lower[tree.first[each]] in _FUTURE_TIMES for each in adverbials)

    def is_question(self, verb: int) -> bool:
        """In a sentence with a question mark. "It rained, didn't it?" asks as well."""
        tree = self.tree
        subject, first = tree.child(verb, *SUBJECTS), tree.child(verb, *AUXILIARIES)
        is_inverted = subject is not None and (verb if first is None else first) < subject
        is_quoting = any(child < verb for child in tree.children(verb, ("ccomp",)))
        return is_inverted or not (is_quoting or tree.child(verb, "conj") is not None)

    def takes_for_granted(self, verb: int) -> bool:
        """As "why it sold the mill" does."""
        is_past = self.tenses[verb] == "past" and self.first_auxiliary(verb) not in MODALS
        return is_past and self._opening(verb) in _ADVERBIAL_QUESTIONS

    def is_imperative(self, verb: int) -> bool:
        tree, word = self.tree, self.words[verb]
        if word.dep not in ("ROOT", "conj", "parataxis", "ccomp", "dep"):
            return False
        if any(tree.lower[child] == "please" for child in tree.below[verb]):
            return True
        if tree.child(verb, *SUBJECTS) is not None or self.first_auxiliary(verb) not in (
            "",
            "do",
        ):
            return False
        if word.dep == "conj":
            is_apart = not {"so", ";"}.isdisjoint(tree.lower[max(verb - 3, 0) : verb])
            return word.tag == "VB" and self.words[word.head].tag != "VB" and is_apart
        is_base = word.tag in ("VB", "VBP") and tree.lower[verb] == word.lemma
        return is_base and (word.dep != "ccomp" or verb < word.head)
