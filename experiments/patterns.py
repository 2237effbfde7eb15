"""The speed of DIAL, on a generated rule base of the size of Feldman et al.'s.

    ./run python experiments/patterns.py DOCUMENTS [--characters 200000]

The rules are made from runs of the documents' own words, so every one of them has work to do.
Times are CPU seconds.
"""

import os
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from ilp import patterns
from ilp.patterns import Matcher, RuleBase, matches, parse_rules, quote

RULES, CLASSES, PHRASES, EVENTS = 2100, 320, 25, 67
HELPERS = """
Company(C) :- CapitalWords -> head Suffix -> suffix { C = head + suffix };
Company(C) :- CapitalWords -> C;
Suffix = Inc Corp Ltd Co Plc;
Details :- ("," (!","){1,12} ",")?;
PersonName :- ("Mr" | "Dr") "."? CapitalWords;
"""


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


class Generator:
    def __init__(self, facts: Facts) -> None:
        self.random = random.Random(1)
        self.words = [word for word in facts.tokens.lower if word.isalpha()]
        vocabulary = sorted(set(self.words))
        self.classes = [self.random.sample(vocabulary, PHRASES) for _ in range(CLASSES)]
        self.class_of = {word: n for n, words in enumerate(self.classes) for word in words}

    def run(self, length: int) -> list[str | int]:
        """Words that follow one another in the text, half of them as one of their classes."""
        at = self.random.randrange(len(self.words) - length)
        words = self.words[at : at + length]
        return [self.class_of.get(w, w) if self.random.random() < 0.5 else w for w in words]

    def dial_classes(self, phrases: bool) -> str:
        lines = []
        for number, words in enumerate(self.classes):
            at = self.random.sample(range(len(self.words) - 2), 5 * phrases)
            members = [*words, *(" ".join(self.words[n : n + 2]) for n in at)]
            lines.append(f"WC{number} = {' '.join(map(quote, members))};\n")
        return "".join(lines)

    def event_rule(self, number: int) -> str:
        """One of three shapes, with calls, skips and constraints like those of the paper's rule."""
        a, b, _, _, c = map(_element, self.run(5))
        shapes = [
            f"Company(x) Details skip({a}, SkipFail, 10) {a} skip(Company, SkipFail, 20) "
            "Company(y) verify(WholeNotInPredicate(x, @PersonName))",
            f"NP -> x {a} {b}? skip({c}, SkipFail, 8) {c} @Any{{0,2}} noun -> y",
            f"Company(x) ({a} | {b}) adj* Match(@Lower & !{c}) -> y",
        ]
        return f"Event{number % EVENTS}(A, B) :- {shapes[number % 3]} {{ A = x; B = y }};\n"

    def token_rule(self, number: int) -> tuple[str, list[dict[str, Any]]]:
        """The same rule in DIAL and for spaCy."""
        a, b, _, c = self.run(4)
        tests = [{"LOWER": {"IN": self.classes[e]} if isinstance(e, int) else e} for e in (a, b, c)]
        text = (
            f"Event{number % EVENTS} :- propn* {_element(a)} {_element(b)} @Any? {_element(c)};\n"
        )
        return text, [{"POS": "PROPN", "OP": "*"}, *tests[:2], {"OP": "?"}, tests[2]]


def _element(part: str | int) -> str:
    return f"WC{part}" if isinstance(part, int) else quote(part)


def count_matches(rules: RuleBase, matcher: Matcher) -> int:
    return sum(len(matches(matcher, name)) for name in rules.outputs)


def run(rules: RuleBase, facts: Facts) -> tuple[int, float]:
    return timed(lambda: count_matches(rules, Matcher(rules, facts)))


def beside_spacy(generator: Generator, facts: Facts, documents: Sequence[Document]) -> None:
    import spacy
    from spacy.matcher import Matcher as SpacyMatcher

    texts, tests = zip(*map(generator.token_rule, range(RULES)), strict=True)
    found, seconds = run(parse_rules(generator.dial_classes(False) + "".join(texts)), facts)
    print(f"token rules, DIAL:   {seconds:6.2f} s, {found} matches, leftmost-longest")
    nlp = spacy.load("en_core_web_sm")
    parsed, parsing = timed(lambda: list(nlp.pipe(document.text for document in documents)))
    matcher = SpacyMatcher(nlp.vocab)
    for event in range(EVENTS):
        matcher.add(f"Event{event}", list(tests[event::EVENTS]), greedy="FIRST")
    found, seconds = timed(lambda: sum(len(matcher(doc)) for doc in parsed))
    print(
        f"token rules, spaCy:  {seconds:6.2f} s, {found} matches (its own parse: {parsing:.2f} s)"
    )


def scaling(rules: RuleBase, knowledge: Knowledge, documents: Sequence[Document]) -> None:
    text = "\n\n".join(document.text for document in documents)
    text = text[: len(text) // 10] + "\n\n"
    short, long = (
        run(rules, knowledge.facts([replace(documents[0], text=text * times, annotations=())]))[1]
        for times in (1, 10)
    )
    print(f"one document:        {short:6.2f} s, and {long:.2f} s at ten times the length")


def one_edit(rules: RuleBase, facts: Facts) -> None:
    count_matches(rules, matcher := Matcher(rules, facts))
    length = next(n for n in rules.rules["Event0"][0].node.walk() if n.kind == "number")

    def again() -> None:
        edited = rules.trial([patterns.replace(length, "15")])
        matches(matcher.with_rules(edited), "Event0")

    print(f"one edit, run again: {timed(again)[1]:6.2f} s")


def main(folder: Path, characters: int = 200_000, spacy: bool = True, lengths: bool = True) -> None:
    documents, knowledge = [], Knowledge()
    for document in read_documents(folder):
        if (characters := characters - len(document.text)) > 0:
            documents.append(document)
    with tempfile.TemporaryDirectory() as os.environ["SORTAL_CACHE"]:
        knowledge.analyse([Document("warm", "Load the model first.")])
        analyses, parsing = timed(lambda: knowledge.analyse(documents))
        facts = Facts(analyses, knowledge.hierarchy)
        print(f"parse:               {parsing:6.2f} s, {len(facts.tokens)} tokens")
        generator = Generator(facts)
        events = "".join(map(generator.event_rule, range(RULES)))
        rules, loading = timed(lambda: parse_rules(HELPERS + generator.dial_classes(True) + events))
        print(f"load:                {loading:6.2f} s, {RULES} rules and {CLASSES} word classes")
        found, seconds = run(rules, facts)
        ratio = f"{seconds / parsing:.2f} of the parse"
        print(f"match:               {seconds:6.2f} s, {ratio}, {found} matches")
        one_edit(rules, facts)
        if spacy:
            beside_spacy(generator, facts, documents)
        if lengths:
            scaling(rules, knowledge, documents)


if __name__ == "__main__":
    typer.run(main)
