"""The manual states the limits in force, and input that exceeds one is refused."""

import re
from pathlib import Path

import pytest

from case_frames import inline_tags
from case_frames.corpus import reading
from case_frames.corpus.formats import markup
from case_frames.readers import read_documents
from ilp.patterns.syntax import parser
from ilp.revision.bias import language as bias_language
from prolog import KnowledgeBase, SortalError
from prolog.swi import wire
from sorts import grammars, language, loading, parse_sorts

STATED = {
    "A document": reading.MAX_BYTES,
    "A file of many documents": reading.MAX_COLLECTION_BYTES,
    "Nesting of HTML and XML": markup.MAX_DEPTH,
    "Different tag names in a document": inline_tags.MOST_NAMES,
    "Nesting of a Prolog term": wire.MAX_DEPTH,
    "Links and memberships in a hierarchy's file": loading.MOST_PAIRS,
    "Depth of a hierarchy": loading.MOST_LEVELS,
    "The name of a sort or member": language.LONGEST_NAME,
    "A `.sorts` file in the layout that Sortal writes": language.MOST_PLAIN_CHARACTERS,
    "A DIAL, sorts, valency or bias file": grammars.MOST_CHARACTERS,
    "Nesting of a DIAL statement, of blocks and of imports": parser.DEEPEST,
    "Nesting of brackets in a bias": bias_language.DEEPEST,
}


def test_the_page_states_the_limits_in_force():
    page = (Path(__file__).parents[1] / "docs/reference/limits.md").read_text("utf-8")
    rows = re.findall(r"^\| ([A-Z].*?) \| ([\d,]+)", page, re.MULTILINE)
    assert {name: int(value.replace(",", "")) for name, value in rows} == STATED


@pytest.mark.parametrize("suffix", ["xml", "html"])
@pytest.mark.parametrize("slots", [[], ["part"]], ids=["elements", "slots"])
def test_markup_nests_up_to_the_limit_and_no_further(tmp_path, suffix, slots):
    def read(depth):
        name = "part" if slots else "div"
        (tmp_path / f"d.{suffix}").write_text(f"<{name}>" * depth + "Acme" + f"</{name}>" * depth)
        return read_documents(tmp_path / f"d.{suffix}", slots=slots)

    assert read(markup.MAX_DEPTH)[0].text == "Acme"
    with pytest.raises(SortalError, match=":1: elements are nested more than 1000 deep"):
        read(markup.MAX_DEPTH + 1)


def test_too_many_links_are_refused_before_any_is_made():
    names = ", ".join(["circular"] * 1001)
    with pytest.raises(SortalError, match="has 1,002,001 links and memberships"):
        parse_sorts(f"{names} < {names}.")


def test_a_file_with_a_term_too_deep_to_read_is_named(tmp_path):
    (tmp_path / "deep.pl").write_text("p(" * 300_000 + "0" + ")" * 300_000 + ".")
    with KnowledgeBase() as knowledge:
        with pytest.raises(SortalError, match=r"deep\.pl.*(nested more than 10,000 deep|C-stack)"):
            knowledge.load(tmp_path / "deep.pl")
        assert knowledge.holds("true")
