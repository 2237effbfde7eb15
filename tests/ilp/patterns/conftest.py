from functools import cache

import pytest

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.patterns import Matcher, matches, parse_rules
from ilp.patterns.run.export import program
from prolog.knowledge_base import KnowledgeBase

KNOWLEDGE = Knowledge()


@cache
def facts_of(*texts):
    documents = [
        t if isinstance(t, Document) else Document(f"d{n}", t) for n, t in enumerate(texts)
    ]
    return KNOWLEDGE.facts(documents)


def in_prolog(matcher):
    """The matches of every predicate, as SWI-Prolog proves them from the compiled clauses."""
    with KnowledgeBase() as prolog:
        prolog.load_text("".join([*matcher.tables.source(), *program(matcher)]))
        for text, file, _ in matcher.rules.files.prolog:
            prolog.load_text(text, file)
        answers = prolog.solutions("dial(Name, Doc, Start, End, Fills)")
    return sorted(
        (
            a["Name"],
            a["Doc"],
            a["Start"],
            a["End"],
            [(f.args[0], str(f.args[1])) for f in a["Fills"]],
        )
        for a in answers
    )


def in_tables(matcher):
    return sorted(
        (name, matcher.facts.names[m.document], m.start, m.end, [_plain(fill) for fill in m.fills])
        for name in matcher.rules.names
        for m in matches(matcher, name)
    )


def _plain(fill):
    return fill.slot, " ".join(fill.text.split())


@pytest.fixture(scope="session")
def matcher_for():
    return lambda rules, *texts, **more: Matcher(parse_rules(rules, **more), facts_of(*texts))


@pytest.fixture(scope="session")
def find(matcher_for):
    """The texts of the fills of each match of `R`. SWI-Prolog must find the same."""

    def find(rules, *texts, name="R", **more):
        with matcher_for(rules, *texts, **more) as matcher:
            found = [tuple(fill.text for fill in m.fills) for m in matches(matcher, name)]
            assert in_tables(matcher) == in_prolog(matcher)
        return [texts[0] if len(texts) == 1 else texts for texts in found]

    return find
