"""A second parse of the sentences in which the parser broke up one of the user's terms.

It may take "tumor" in "tumor necrosis factor" for a verb. The sentence is then parsed with an
ordinary noun in the term's place, and the term takes that noun's place in the tree.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from case_frames.english.terms import Term, TermFinder
from case_frames.semantics.senses import Senses
from case_frames.semantics.structures import Word
from case_frames.semantics.tree import Tree
from prolog.support.grouping import grouped

_NAME, _NOUN, _NOUNS = "Acme", "product", "products"
_BEFORE_PHRASES = {"VERB", "AUX", "ADP", "CCONJ", "SCONJ", "PUNCT"}
_NOT_NOUNS = {"VERB", "AUX", "ADP", "DET", "PRON", "CCONJ", "SCONJ", "PART", "ADV"}


@dataclass(frozen=True)
class Paraphrase:
    text: str
    starts: tuple[int, ...]  # Of its words.
    originals: tuple[range, ...]  # For each of its words, those of the document that it stands for.
    replaced: frozenset[int]  # The first word of each term.

    def apply(self, parsed: Sequence[Word], words: list[Word]) -> None:
        """Give the document's words the tree of this parse, if it has the same words."""
        if tuple(word.start for word in parsed) != self.starts or parsed[-1].sentence:
            return
        if not all(self.originals[word.head] for word in parsed):  # An added article is a head.
            return
        for new, own in zip(parsed, self.originals, strict=True):
            if not own:
                continue
            old, head = words[own[-1]], self.originals[new.head][-1]
            lemma = new.lemma
            if own[0] in self.replaced:
                lemma = old.text.lower() if new.text == _NAME else old.lemma
            words[own[-1]] = old._replace(
                lemma=lemma, pos=new.pos, tag=new.tag, dep=new.dep, head=head
            )
            for index in own[:-1]:
                word = words[index]._replace(dep="compound", head=own[-1])
                is_verb = word.pos == "VERB" and word.tag not in ("VBN", "VBG")
                words[index] = word._replace(pos="NOUN", tag="NN") if is_verb else word


def paraphrases(text: str, words: Sequence[Word], senses: Senses) -> Iterator[Paraphrase]:
    if not senses.terms:
        return
    tree = Tree(text, words)
    terms = TermFinder(tree, senses).longest(tree.addresses())
    broken = grouped((words[t.first].sentence, t) for t in terms if _is_broken(tree, t))
    sentences = grouped((word.sentence, index) for index, word in enumerate(words))
    for number, own in broken.items():
        if all(words[term.last].sentence == number for term in own):
            yield _paraphrase(tree, sentences[number], {term.first: term for term in own})


def _is_broken(tree: Tree, term: Term) -> bool:
    """Whether a term that must be a noun phrase is not one in the tree."""
    span, words = range(term.first, term.last + 1), tree.words
    head = words[tree.head_of(term.first, term.last)]
    if len(span) == 1 and not (term.is_label or head.text.isupper()):
        return False
    if head.pos in _NOT_NOUNS and (head.dep not in ("amod", "compound") or len(span) > 1):
        return True
    return sum(words[index].head not in span for index in span) > 1


def _paraphrase(tree: Tree, sentence: Sequence[int], terms: dict[int, Term]) -> Paraphrase:
    text, starts, originals, index = "", [], [], sentence[0]
    while index <= sentence[-1]:
        last = terms[index].last if index in terms else index
        text += " " if text and tree.gap_before(index) else ""
        if index in terms and _takes_article(tree, terms[index]):
            starts.append(len(text))
            originals.append(range(0))
            text += "the " if text else "The "
        starts.append(len(text))
        originals.append(range(index, last + 1))
        text += _stand_in(tree.words[last]) if index in terms else tree.words[index].text
        index = last + 1
    return Paraphrase(text, tuple(starts), tuple(originals), frozenset(terms))


def _takes_article(tree: Tree, term: Term) -> bool:
    """An article shows the parser where the noun phrase starts, if it starts with the term."""
    if tree.words[term.last].text.isupper():
        return False
    if not tree.follows_on(term.first):
        return True
    before = tree.words[term.first - 1]
    return before.tag == "NNS" or (before.pos in _BEFORE_PHRASES and before.tag != "HYPH")


def _stand_in(last: Word) -> str:
    if last.text.isupper():
        return _NAME
    is_plural = last.tag in ("NNS", "NNPS", "VBZ") or last.text.endswith("ae")
    return _NOUNS if is_plural else _NOUN
