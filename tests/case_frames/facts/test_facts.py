import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.analysis import formula
from case_frames.documents import Document
from case_frames.english.tokens import shape
from case_frames.facts.tokens import Tokens
from case_frames.knowledge import Knowledge
from case_frames.semantics.structures import Analysis, Word
from ilp.models.rule_set import vocabulary

TEXT = "Talk: Robots\n\n  Acme Inc bought a unit of Bolt Ltd at 4-5pm.\nAcme didn't pay."


def facts_of(text):
    tables = Knowledge().facts([Document("d", text)]).tables
    return {name: list(tables.facts((name, arity))) for name, arity in tables.rows}


@pytest.fixture(scope="module")
def facts():
    return facts_of(TEXT)


def test_the_manual_lists_the_whole_vocabulary():
    page = (Path(__file__).parents[3] / "docs/reference/facts.md").read_text("utf-8")
    cells = " ".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    listed = {(name, args.count(",") + 1) for name, args in re.findall(r"`(\w+)\((.*?)\)`", cells)}
    assert listed == vocabulary()


def test_no_fact_is_there_twice(facts):
    assert all(len(rows) == len(set(rows)) for rows in facts.values())


def test_offsets_give_the_text(facts):
    texts = dict(facts["text"])
    assert all(texts[name] == TEXT[start:end] for name, start, end in facts["span"])


def test_layout_and_aliases(facts):
    full, short = "d#16-24", "d#61-65"
    assert {(full,), (short,)} <= set(facts["starts_line"])
    assert (full,) in facts["indented"] and (short,) not in facts["indented"]
    assert (full, 2) in facts["paragraph_number"] and (short, 3) in facts["line_number"]
    assert ("d#e25", "n1", short) in facts["role"] and ("d#e25", "n1", short) not in facts["filler"]


def test_a_repeated_name_gives_a_linear_number_of_facts():
    few, many = (sum(map(len, facts_of("Acme Inc bought it. " * n).values())) for n in (60, 240))
    assert many < 4.4 * few


@given(st.text())
def test_tokens_cover_all_but_white_space(text):
    word = Word(0, len(text), text, "", "X", "X", "", 0, "", False, 0)
    tokens = Tokens([Analysis(Document("d", text), "en", (word,), (), ())])
    assert [text[a:b] for a, b in zip(tokens.start, tokens.end, strict=True)] == tokens.text
    assert "".join(tokens.text) == "".join(text.split())


def test_shapes():
    words = ["Ada", "A", "IBM", "of", "3:30", "123456", "-----"]
    assert list(map(shape, words)) == ["Xx", "X", "XX", "x", "d:dd", "dddd", "--"]


def test_taking_over_a_name_leaves_wordnets_meaning_to_the_analyser():
    text = "Jack carries a suitcase from the office to Wean Hall. He walked to the widget."

    def formulae(sorts):
        [analysis] = Knowledge(((sorts, "my.sorts"),)).analyse([Document("d", text)])
        return [formula(analysis, frame) for frame in analysis.frames]

    taken = formulae("structure < organization.\nwidget : structure.")
    apart = formulae("body_corporate < organization.\nwidget : body_corporate.")
    assert "office:structure" in apart[0]
    renamed = [f.replace(":structure", ":'structure.n.01'") for f in apart]
    assert taken == [f.replace("body_corporate", "structure") for f in renamed]
