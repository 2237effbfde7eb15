"""Verdicts on a slot's candidates: from tags, or from a user who is asked about extractions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from case_frames.documents import Document
from case_frames.readers import Source, read_corpus
from ilp.learners.problem import SlotProblem
from prolog.errors import check_choice
from prolog.interning import Floats, Ids, Mask

ERRORS = {
    "boundary": "it starts or ends in the wrong place",
    "sense": "it is the wrong kind of thing, or a word in another sense",
    "role": "it is the right kind of thing, in another role",
    "context": "the text does not state this fact",
}
ANSWERS = ("correct", *ERRORS, "skip", "stop")
PRESUMED = 10.0  # The total weight, in verdicts, of a description's unverified instances.
ROUNDS = 12  # Over which the questions are spread.
ALTERNATIVES = 2  # To offer after an error.
EXPLORING = 0.2  # Lets a document in which no rule finds anything be asked about too.


@dataclass(frozen=True)
class Question:
    """Is this span a filler of this slot?"""

    document: Document
    slot: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]


Verify = Callable[[Question], str]  # It gives one of ANSWERS.


@dataclass
class User:
    verify: Verify
    questions: int  # For each slot.
    stopped: bool = False

    def answer(self, question: Question) -> str:
        answer = self.verify(question)
        check_choice("answer", str(answer), ANSWERS)
        self.stopped = answer == "stop"
        return answer


class Verdicts:
    """The labels that tags give to some `rows` of the candidates, with sampling weights `count`."""

    def __init__(self, problem: SlotProblem, rows: Ids, count: Floats) -> None:
        examples, self.random = problem.examples, problem.random
        self.count, self.group = count, examples.group[rows]
        self.first, self.last = examples.candidates.first[rows], examples.candidates.last[rows]
        self.right, self.wrong = examples.positive[rows], examples.negative[rows]
        inside = np.zeros(len(problem.facts.tokens) + 1, int)
        for first, last in zip(self.first[self.right], self.last[self.right], strict=True):
            inside[first + 1 : last + 2] = 1
        inside = np.cumsum(inside)
        overlaps = inside[self.last + 1] > inside[self.first]
        self.error = np.where(self.wrong & overlaps, ANSWERS.index("boundary"), 0)

    def weights(self) -> Floats:
        """How much each candidate counts as right, and as wrong."""
        return np.array([self.right, self.wrong * self.count], float)

    def errors(self, rows: Ids) -> dict[str, float]:
        """The share of each category among the wrong ones of these."""
        counts = np.bincount(self.error[rows], minlength=len(ANSWERS))
        wrong = max(1, int(self.wrong[rows].sum()))
        return {error: counts[ANSWERS.index(error)] / wrong for error in ERRORS}

    @property
    def may_ask(self) -> bool:
        return False

    def verify(self, priority: Floats) -> None:
        """Ask about some candidates of high priority. With tags there is nothing to ask."""


class UserVerdicts(Verdicts):
    """The instances that a description found are presumed right, until a user says otherwise."""

    def __init__(self, problem: SlotProblem, rows: Ids, count: Floats, user: User) -> None:
        super().__init__(problem, rows, count)
        self._user, self._slot, self._tokens = user, problem.examples.name, problem.facts.tokens
        self._several = problem.examples.decoder == "many"
        self.presumed, self.asked = self.right, np.zeros(len(rows), bool)
        self.right, self.wrong = self.asked.copy(), self.asked.copy()
        self.error[:] = 0
        self._left = user.questions

    def weights(self) -> Floats:
        tested = self.presumed & (self.right | self.wrong)
        upheld, tried = (len(np.unique(self.group[m])) for m in (tested & self.right, tested))
        instances = max(1, len(np.unique(self.group[self.presumed])))
        doubt = min(1, PRESUMED / instances) * ~(self.right | self.wrong)
        right = self.right + doubt * self.presumed * (upheld + 1) / (tried + 1)
        return np.array([right, (self.wrong + doubt * ~self.presumed) * self.count])

    def verify(self, priority: Floats) -> None:
        before = self._left
        while before - self._left < self._user.questions / ROUNDS and self.may_ask:
            rows = self._best_of_each_document(priority)
            chance = EXPLORING + np.minimum(priority[rows], 0.5)
            self._settle(int(self.random.choice(rows, p=chance / chance.sum())), priority)

    def _best_of_each_document(self, priority: Floats) -> Ids:
        """The best candidate of each of the documents that have had the fewest questions."""
        document = self._tokens.document[self.first]
        rows = np.flatnonzero(self._unknown)
        asked = np.bincount(document, self.asked)[document[rows]]
        rows = rows[asked == asked.min()]
        rows = rows[np.argsort(-priority[rows], kind="stable")]
        best: Ids = rows[np.unique(document[rows], return_index=True)[1]]
        return best

    @property
    def may_ask(self) -> bool:
        return self._left > 0 and not self._user.stopped and bool(self._unknown.any())

    @property
    def _unknown(self) -> Mask:
        return ~(self.right | self.wrong | self.asked)

    def _settle(self, row: int, priority: Floats) -> None:
        """Ask about a candidate and, if it is wrong, about the likeliest alternatives.

        Those overlap it if its boundary was wrong, and otherwise lie elsewhere in the document.
        """
        options = self._rivals(row)
        for _ in range(1 + ALTERNATIVES):
            if (answer := self._ask(row)) not in ERRORS:
                return
            options &= self._unknown & (self._overlapping(row) == (answer == "boundary"))
            if not (self.may_ask and options.any()):
                return
            row = int(np.argmax(np.where(options, priority, -np.inf)))

    def _ask(self, row: int) -> str:
        question = self._question(row)
        answer = self._user.answer(question)
        self._left -= 1
        self.asked[row] = True
        if answer == "correct":
            same = self._same_words(row)
            self.wrong |= self._rivals(row) & ~self.right
            self.right |= same
            self.wrong &= ~same
        elif answer in ERRORS:
            self.wrong |= self._same_words(row) & ~self.right
            self.error[row] = ANSWERS.index(answer)
        return answer

    def _question(self, row: int) -> Question:
        tokens, first, last = self._tokens, self.first[row], self.last[row]
        document = tokens.documents[tokens.document[first]]
        return Question(document, self._slot, int(tokens.start[first]), int(tokens.end[last]))

    def _same_words(self, row: int) -> Mask:
        """A verdict on a document's one filler holds wherever the document repeats it."""
        words = self._tokens.lower
        same: Mask = self.group == self.group[row]
        own = words[self.first[row] : self.last[row] + 1]
        same[same] = [words[self.first[n] : self.last[n] + 1] == own for n in np.flatnonzero(same)]
        return same

    def _overlapping(self, row: int) -> Mask:
        overlaps: Mask = (self.first <= self.last[row]) & (self.last >= self.first[row])
        return overlaps

    def _rivals(self, row: int) -> Mask:
        rivals: Mask = self._overlapping(row) if self._several else self.group == self.group[row]
        return rivals


def simulated_user(corpus: Source) -> Verify:
    """Answers from a tagged copy of the documents. Tags cannot show an error of sense."""
    tagged = {document.id: document for document in read_corpus(corpus)[0]}

    def verify(question: Question) -> str:
        if (document := tagged.get(question.document.id)) is None:
            return "skip"
        words = question.text.split()
        tags = document.annotations
        same = {a.slot for a in tags if document.text[a.start : a.end].split() == words}
        near = {a.slot for a in tags if a.start < question.end and question.start < a.end}
        if question.slot in same:
            return "correct"
        return "boundary" if question.slot in near else "role" if same else "context"

    return verify
