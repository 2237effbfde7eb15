"""Inputs that once crashed a parser, or took square time, and the script that looks for more."""

import subprocess
import sys
from pathlib import Path

import pytest

from case_frames.documents import Document
from case_frames.inline_tags import slot_names, without_tags
from case_frames.valency import parse_valency
from ilp.patterns import parse_rules
from ilp.revision.bias.language import parse_bias
from ilp.tasks.formats.foil import parse_foil
from prolog.errors import SortalError
from sorts import parse_sorts, wordnet


def chain(link, length):
    return "".join(link.format(i=i, j=i + 1) for i in range(length))


def tags(text):
    without_tags(Document("d", text), slot_names([text]))


def valency(text):
    parse_valency(text, wordnet())


# The long ones took minutes. They have no timing to assert, but would stall the suite.
CASES = [
    (parse_sorts, "bank, acme : bank.", "the sort bank is not declared"),
    (parse_sorts, 'a < b. b < a. x : "A".', "form a cycle"),
    (parse_sorts, chain("a{i} < a{j}.\n", 1200) + 'x : "A0".', "100 levels deep"),
    (valency, chain("v{i}: n1 subject(sortt{i}).\n", 3000), "sortt0 is not a sort"),
    (parse_sorts, "vehicle" + "." * 500_000, "and 950 more$"),
    (valency, "a: n1 subject" + "." * 500_000, "and 950 more$"),
    (parse_bias, "skip : 0.2" + "." * 100_000, "and 950 more$"),
    (parse_rules, "A :- !;\n" * 200_000, "and 950 more$"),
    (parse_bias, "clause : ².", "a confidence is from 0 to 1"),
    (parse_bias, ")" * 2000 + ". leaf : 1 {nop/(" + "size(" * 2000 + ")" * 2001 + "}.", "nest"),
    (parse_bias, "\n" + "/* " * 100_000, ":2: this comment is not closed"),
    (parse_bias, "class a < a.", "above itself"),
    (parse_rules, "“" * 100_000, "this string is not closed"),
    (parse_rules, '"\\' * 50_000, "this string is not closed"),
    (parse_rules, chain("A{i} :- Bee{i};\n", 1000), "Bee0 is not defined"),
    (parse_rules, chain("A{i} :- A{j};\n", 1000) + 'A1000 :- "a"? | A0 "b";', "left recursive"),
    (parse_foil, "a" + " " * 200_000 + "b", "is not FOIL's format"),
    (parse_foil, "t: a,\nb" + " " * 200_000 + "c", "the type t does not end"),
    (tags, chain("<a{i}></a{i}>\n", 30_000), "d:1001: .* more than 1,000 different names"),
]


@pytest.mark.parametrize(("parse", "text", "message"), CASES, ids=range(len(CASES)))
def test_it_is_refused_with_a_message(parse, text, message):
    with pytest.raises(SortalError, match=message):
        parse(text)


def test_brackets_in_a_bias_comment_do_not_count():
    assert parse_bias("// " + "(" * 30 + "\nleaf : 0.5.").clusters[0].confidence == 0.5


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the script uses sys.monitoring")
def test_the_script_finds_seeds_for_every_parser(tmp_path):
    script = Path(__file__).parents[1] / "scripts" / "fuzz.py"
    command = [sys.executable, script, "--seconds", "0", "--out", tmp_path]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert len(lines) == 7
    assert all(int(line.split()[1]) > 0 for line in lines)
