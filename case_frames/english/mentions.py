"""The phrases of a document that become its mentions, and the dependencies between them."""

import re
from collections.abc import Iterator

from case_frames.english.names import GENDERS, describe_name, find_names, is_number
from case_frames.english.terms import NOUN_POSITIONS, Term, TermFinder
from case_frames.english.values import PHONE_NUMBER, find_values
from case_frames.english.word_lists import word_list
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import EVENT, PERSON, Senses
from case_frames.semantics.terms import term_key
from case_frames.semantics.tree import MOST_CONJUNCTS, Tree
from sorts import word_key
from sorts.sense_evidence import MOST_SENSES

Link = tuple[Phrase, str, Phrase]

LONGEST_NOMINAL = 12
LONGEST_UNIT = 4  # Letters, in a unit that WordNet does not have.
MODIFIERS = {"compound", "amod", "nmod", "nummod"}
PERSONAL = word_list("grammar.personal_pronouns")

_is_web_address = re.compile(r"(https?://|www\.)\S+|[\w.-]+\.(com|org|net)").fullmatch


class Phrases:
    """Each word belongs to at most one phrase, though a nominal's extent may cover others."""

    def __init__(self, tree: Tree, senses: Senses) -> None:
        self.tree, self.senses = tree, senses
        self.owner: list[Phrase | None] = [None] * len(tree.words)
        self._by_extent: dict[tuple[int, int], Phrase] = {}
        self._conjuncts: dict[Phrase, list[Phrase]] = {}
        taken = tree.addresses()
        self.terms = TermFinder(tree, senses)
        self._own_names_and_values(taken)
        terms = self.terms.longest(taken)
        ending = {term.last: term for term in terms}
        if apart := [term for term in terms if self._stands_apart(term)]:
            reserved = list(taken)
            for term in apart:
                reserved[term.first : term.last + 1] = [True] * (term.last + 1 - term.first)
            self._own_names_and_values(reserved)
            for term in apart:
                self._own_term(term)
        for term in terms:
            self._declare(term)
        for index in range(len(tree.words)):
            wanted = not taken[index] or tree.words[index].dep in NOUN_POSITIONS
            if wanted and not self.owner[index] and (phrase := self._noun_phrase(index)):
                self.owner[index] = self._add(phrase)
                if phrase.kind == "nominal" and index in ending:
                    self._declare(ending[index])
        self._dependents: dict[Phrase, list[int]] = {}
        for index, word in enumerate(tree.words):
            if (governor := self.owner[word.head]) and governor is not self.owner[index]:
                self._dependents.setdefault(governor, []).append(index)

    def in_order(self) -> list[Phrase]:
        return [self._by_extent[extent] for extent in sorted(self._by_extent)]

    def word_sorts(self) -> dict[int, tuple[str, ...]]:
        return self.terms.word_sorts()

    def clause(self, verb: int, after: int = -1) -> Phrase:
        """The phrase for a verb or an adjective with all that depends on it, after some word.

        It leaves out what was moved before its governor: "what" in "what Acme wants to buy".
        """
        tree, governor = self.tree, self.tree.words[verb].head
        first, last = tree.first[verb], tree.last[verb]
        after = max(after, governor if governor < verb else -1)
        if first <= after:
            starts = (tree.first[child] for child in tree.below[verb])
            first = min([verb, *(start for start in starts if start > after)])
        if first < verb and tree.lower[first] in ("that", "to"):
            first += 1
        return self._add(Phrase(first, last, verb, "clause", self.senses.known(EVENT)))

    def adverb(self, word: int, sort: str) -> Phrase:
        """An adverb such as "there" or "now" stands for a place or a time, as a pronoun does."""
        sorts = self.senses.known(sort)
        return self._add(Phrase(word, word, word, "pronoun", sorts, Evidence.MARKED))

    def dependents(self, phrase: Phrase) -> list[int]:
        """The words outside a phrase that depend on one of its own."""
        return self._dependents.get(phrase, [])

    def coordinated(self, word: int) -> list[Phrase]:
        """The phrase at a word, and those that are coordinated with it."""
        if not (first := self.owner[word]):
            return []
        if first not in self._dependents:
            return [first]
        if first not in self._conjuncts:
            found = {first: None}
            pending = [first]
            while pending:
                for child in self.dependents(pending.pop()):
                    other = self.owner[child]
                    if self.tree.words[child].dep == "conj" and other and other not in found:
                        found[other] = None
                        pending.append(other)
            self._conjuncts[first] = sorted(found, key=lambda phrase: phrase.first)
        return self._conjuncts[first]

    def preposition(self, word: int) -> tuple[str, list[Phrase]]:
        """A preposition's marker, such as `from` or `because_of`, and what it governs."""
        tree, marker = self.tree, self.tree.lower[word]
        inner = tree.child(word, "pobj", "pcomp", "prep")
        if tree.word_at(word + 1) in ("of", "to") and tree.words[word + 1].head == word:
            marker = f"{marker}_{tree.lower[word + 1]}"
            inner = tree.child(word + 1, "pobj", "pcomp") or tree.child(word, "pobj")
        after = self.owner[word + 1] if word + 1 < len(self.owner) else None
        if after and after.kind == "value" and PHONE_NUMBER in after.senses:  # Often misparsed.
            others = self.coordinated(inner) if inner is not None else []
            return marker, list(dict.fromkeys([after, *others]))
        if inner is None:
            return marker, []
        if tree.is_verb(inner) and not self.owner[inner]:
            return marker, [self.clause(inner)]
        return marker, self.coordinated(inner)

    def links(self) -> Iterator[Link]:
        for phrase in self.in_order():
            if phrase.kind != "clause":
                for marker, dependent in dict.fromkeys(self._linked(phrase)):
                    if dependent is not phrase and dependent.kind != "clause":
                        yield phrase, marker, dependent

    def _linked(self, phrase: Phrase) -> Iterator[tuple[str, Phrase]]:
        tree = self.tree
        for child in self.dependents(phrase):
            dep = tree.words[child].dep
            if dep == "prep":
                marker, objects = self.preposition(child)
                yield from ((marker, other) for other in objects[:MOST_CONJUNCTS])
            elif dep == "poss":
                yield from (("possessor", o) for o in self.coordinated(child)[:MOST_CONJUNCTS])
            elif dep == "relcl" and tree.child(child, "dobj", "attr") is None:
                for later in tree.children(child, ("prep",)):  # "the half it owns in Acme"
                    marker, objects = self.preposition(later)
                    if marker in ("in", "of") and tree.words[child].tag != "VBN":
                        yield from ((marker, other) for other in objects[:MOST_CONJUNCTS])
            elif dep == "appos":
                others = self.coordinated(child)[:MOST_CONJUNCTS]
                yield from (("modifier", o) for o in others if o.main is not phrase.main)
        for other in self.owner[phrase.first : phrase.last + 1]:
            if other:
                yield "modifier", other
        if phrase.kind != "nominal":
            for child in self.dependents(phrase):
                if self.tree.words[child].dep in MODIFIERS:
                    for word in (child, *self.tree.children(child, ("npadvmod",))):
                        if other := self.owner[word]:
                            yield "modifier", other

    def _add(self, phrase: Phrase) -> Phrase:
        return self._by_extent.setdefault((phrase.first, phrase.last), phrase)

    def _own(self, phrases: list[Phrase]) -> None:
        for phrase in phrases:
            size = phrase.last + 1 - phrase.first
            self.owner[phrase.first : phrase.last + 1] = [self._add(phrase)] * size

    def _own_names_and_values(self, taken: list[bool]) -> None:
        tree, senses = self.tree, self.senses
        self.owner[:], self._by_extent = [None] * len(tree.words), {}
        values = find_values(tree, senses, taken)
        self._own([value for value in values if not self._is_bare_number(value)])
        busy = [bool(owner) or address for owner, address in zip(self.owner, taken, strict=True)]
        self._own(find_names(tree, senses, busy))
        self._own([value for value in values if not self.owner[value.first]])

    def _stands_apart(self, term: Term) -> bool:
        """Whether a term needs a phrase of its own. One inside a longer name or value has none."""
        word, owner = self.tree.words[term.last], self.owner[term.first]
        if owner and owner.last >= term.last:
            return owner.kind == "value" and term.is_label and self._is_no_value(term, owner)
        if term.first < term.last:
            return True
        if word.text.isupper() and any(entry.text == word.text for entry in term.entries):
            return len(word.text) > 1
        is_hidden = word.pos == "VERB" or (word.pos != "ADJ" and self._modifies(term.last))
        return term.is_label and is_hidden

    def _is_no_value(self, term: Term, value: Phrase) -> bool:
        """True of "Four Seasons", which is no date, and of "four sterigmata", which has no unit."""
        word, senses = self.tree.words[term.last], self.senses
        if (value.first, value.last) == (term.first, term.last):
            return term.first < term.last and word.text.istitle()
        is_unknown = not senses.hierarchy.lexicon.senses(word.lemma, "n")
        is_long_word = len(word.text) > LONGEST_UNIT and word.text.isalpha()
        return value.last == term.last and is_unknown and is_long_word

    def _own_term(self, term: Term) -> None:
        tree, first, last = self.tree, term.first, term.last
        head, opening = tree.head_of(first, last), tree.words[first].text
        has_capitals = opening[0].isupper() and not tree.words[last].text.islower()
        if has_capitals and (first < last or opening.isupper()):
            phrase = describe_name(tree, first, last, self.senses)
        else:
            start = first if self._modifies(head) else min(first, self._start_of_nominal(head))
            phrase = Phrase(start, last, head, "nominal", self._senses_of(term))
        self.owner[first : last + 1] = [self._add(phrase)] * (last + 1 - first)

    def _senses_of(self, term: Term) -> tuple[str, ...]:
        """WordNet's senses for a whole term. Those of its head are often wrong for a label."""
        if any(map(self.senses.is_of_nouns, term.sorts)):
            return ()
        words, lexicon = self.tree.words, self.senses.hierarchy.lexicon
        head = words[self.tree.head_of(term.first, term.last)].lemma
        modifiers = self.tree.lower[term.first : term.last]
        whole = word_key(" ".join([*modifiers, words[term.last].lemma]))
        senses = lexicon.senses(whole, "n") or (() if term.is_label else lexicon.senses(head, "n"))
        return tuple(senses)[:MOST_SENSES]

    def _declare(self, term: Term) -> None:
        """Give a term's sorts to the phrase that it is. A name may add a title or a legal form."""
        phrase = self.owner[term.last]
        if phrase is None:
            return
        if phrase.kind != "nominal" and (phrase.first, phrase.last) != (term.first, term.last):
            text = term_key(self.tree.source(term.first, term.last))
            if not term.members or phrase.declared or " ".join(phrase.core) != text:
                return
        guessed = phrase.kind == "name" and phrase.evidence < Evidence.MARKED
        if (guessed and term.is_label and not term.members) or any(
            self.senses.hierarchy.clash([*term.sorts, sense]) for sense in phrase.senses[:1]
        ):
            phrase.senses = ()  # "Margherita" is a pizza here, and so not a person.
        phrase.declared, phrase.members = term.sorts, term.members
        phrase.evidence = Evidence.DECLARED

    def _is_bare_number(self, value: Phrase) -> bool:
        return value.first == value.last and bool(is_number(self.tree.words[value.first].text))

    def _noun_phrase(self, index: int) -> Phrase | None:
        word = self.tree.words[index]
        if not any(character.isalnum() for character in word.text):
            return None
        if word.pos == "PRON" and word.dep != "expl":
            personal = self.tree.lower[index] in PERSONAL
            sorts = self.senses.known(PERSON) if personal else ()
            evidence = Evidence.MARKED if sorts else Evidence.NONE
            gender = GENDERS.get(self.tree.lower[index], "")
            return Phrase(index, index, index, "pronoun", sorts, evidence, gender=gender)
        if word.pos == "NUM" and word.dep not in ("compound", "nummod", "quantmod"):
            sorts = self.senses.of_entity("CARDINAL")
            return Phrase(index, index, index, "value", sorts, Evidence.GUESSED)
        is_noun = word.pos in ("NOUN", "PROPN") and not self._modifies(index)
        if is_noun or (word.dep in NOUN_POSITIONS and word.pos not in ("ADP", "AUX")):
            return self._nominal(index)
        return None

    def _in_name(self, index: int) -> bool:
        return (owner := self.owner[index]) is not None and owner.kind != "pronoun"

    def _modifies(self, index: int) -> bool:
        word = self.tree.words[index]
        governor = self.owner[word.head]
        is_noun = not governor or governor.kind == "nominal"
        return word.dep in MODIFIERS and word.head > index and is_noun

    def _start_of_nominal(self, head: int) -> int:
        tree, first = self.tree, head
        starts = [tree.first[child] for child in tree.children(head, MODIFIERS)]
        limit = max(min(starts, default=head), head - LONGEST_NOMINAL)
        while first > limit and tree.follows_on(first):
            tag, spaced = tree.words[first - 1].tag, bool(tree.gap_before(first))
            if tag in ("DT", "PRP$", "POS", "IN") and spaced and not self._in_name(first - 1):
                break
            first -= 1
        if (cut := self.owner[first]) and (cut.kind in ("name", "value") or cut.declared):
            first = cut.first
        while first < head and tree.words[first].pos in ("PUNCT", "CCONJ", "PART"):
            first += 1
        return first

    def _nominal(self, head: int) -> Phrase:
        tree, senses, first = self.tree, self.senses, self._start_of_nominal(head)
        lemma = tree.words[head].lemma
        compound = senses.of_noun(f"{tree.lower[head - 1]} {lemma}") if first < head else ()
        sorts = compound or senses.of_noun(lemma) or senses.of_noun(tree.lower[head])
        if _is_web_address(tree.lower[head]):
            sorts = senses.known("web_site")
        numbered = tree.child(head, "nummod") == head + 1 and is_number(tree.word_at(head + 1))
        last = head + 1 if numbered and tree.follows_on(head + 1) else head  # "room 12"
        return Phrase(first, last, head, "nominal", sorts, Evidence(bool(sorts)))
