"""A user at the terminal verifies the extractions of `learn --learner fex`."""

import sys
from typing import TYPE_CHECKING

from ilp.cli.tables import escaped

if TYPE_CHECKING:
    from ilp.learners.fex import Question

CONTEXT = 120  # Characters on each side.
KEYS = {
    "y": "correct",
    "b": "boundary",
    "s": "sense",
    "r": "role",
    "n": "context",
    "k": "skip",
    "q": "stop",
}
_PROMPT = "[y]es, [n]o, wrong [b]oundary, wrong [s]ense, other [r]ole, s[k]ip, [q]uit? "
_WORDS = {"yes": "y", "no": "n", "quit": "q"} | {answer: key for key, answer in KEYS.items()}


def ask(question: "Question") -> str:
    """Ctrl-C or the end of the input stops the questions, and the answers so far are kept."""
    document, start, end = question.document, question.start, question.end
    before, after = document.text[max(0, start - CONTEXT) : start], document.text[end:][:CONTEXT]
    place = f"{document.place}:{document.line_of(start)}"
    lines = place, f"{before}>>{question.text}<<{after}", f"Is this the {question.slot}?"
    print("", *(escaped(" ".join(line.split())) for line in lines), sep="\n", file=sys.stderr)
    while True:
        print(_PROMPT, end="", file=sys.stderr, flush=True)
        try:
            typed = input().strip().lower()
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            return "stop"
        if answer := KEYS.get(_WORDS.get(typed, typed)):
            return answer
