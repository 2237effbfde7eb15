"""DIAL files, and outside annotations, through the commands."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ilp
from case_frames.documents import Annotation, Document, Value
from ilp.cli import application
from prolog.errors import SortalError

RULES = """// Who bought whom.
Deal(buyer, target) :- Company(buyer) Verb Company(target);
maybe: Deal(buyer, target) :- Company(target) "went to" Company(buyer) { Confidence(0.5) };
Company(C) :- CapitalWords -> head Suffix -> suffix { C = head + suffix };
Suffix = Inc Ltd Société;
Verb = bought "took over";
"""
NEWS = {
    "a": "<buyer>Acme Inc</buyer> took over <target>Bolt Ltd</target>.",
    "b": "Prices fell.\nThen <buyer>Zeta Corp</buyer> bought <target>Kilo Inc</target> for cash.",
    "c": "The prize of Nova Ltd went to Orbit Inc.",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.dial").write_text(RULES, encoding="utf-8")
    Path("news").mkdir()
    for name, text in NEWS.items():
        Path("news", name).write_text(text)


def sortal(line):
    return CliRunner().invoke(application(), line.split(), catch_exceptions=False)


@pytest.mark.parametrize("name", ["rules.dial", "rules", "rules.pl"])
def test_a_rule_file_is_known_by_its_content(name):
    Path(name).write_bytes(RULES.replace("\n", "\r\n").encode("utf-16"))
    assert ilp.extract(name, "news").values.tolist() == [
        ["a", "Deal", 1, "buyer", "Acme Inc", 0, 8, 1.0, "Deal_1"],
        ["a", "Deal", 1, "target", "Bolt Ltd", 19, 27, 1.0, "Deal_1"],
        ["c", "Deal", 1, "buyer", "Orbit Inc", 30, 39, 0.5, "maybe"],
        ["c", "Deal", 1, "target", "Nova Ltd", 13, 21, 0.5, "maybe"],
    ]


@pytest.mark.parametrize("count", ["one", "all"])
def test_the_rules_and_the_errors_add_up_to_the_scores(count):
    scores, rules, errors, _ = ilp.evaluation("rules.dial", "news", count=count)
    micro = scores.iloc[-1]
    assert rules.groupby("rule")["precision"].mean().to_dict() == {"Deal_1": 1, "maybe": 0}
    assert (rules["right"].sum(), rules["answered"].sum()) == (micro.right, micro.answered)
    assert errors["error"].value_counts().to_dict() == {
        "wrong": micro.answered - micro.right,
        "missed": micro.expected - micro.right,
    }


@pytest.mark.parametrize("count", ["one", "all"])
def test_a_filler_with_no_place_in_the_text_is_a_miss(count):
    gold = Document(
        "d", "Bolt Ltd", (Annotation(0, 8, "target"),), unaligned=(Value("buyer", "X"),)
    )
    scores, _, errors, _ = ilp.evaluation("rules.dial", [gold], count=count)
    assert scores["expected"].iloc[-1] == 2
    assert set(errors["text"]) == {"X", "Bolt Ltd"}


def test_evaluate_shows_errors_and_can_fail_a_build():
    result = sortal("evaluate rules.dial news --by-rule --errors 1 --fail-below 0.6")
    assert result.exit_code == 4
    assert "b:2: missed buyer\n    Prices fell. Then [Zeta Corp] bought Kilo" in result.stdout
    assert "maybe" in result.stdout
    assert sortal("evaluate rules.dial news --fail-below 0.5").exit_code == 0
    assert sortal("evaluate rules.dial news --fail-below 85").exit_code == 2


def test_explain_speaks_of_source_elements():
    fill = ilp.explain("rules.dial", "news/a", slot="buyer").iloc[0]
    assert fill.proof[:2] == ('Company(buyer): "Acme Inc"', 'Verb: "took over"')
    buyer, _, target, _ = ilp.explain("rules.dial", "news/b").itertuples()
    assert buyer.failed == (
        "Company(buyer) (Deal_1, line 2), because of Suffix -> suffix (Company_1, line 4)"
    )
    assert target.proof == ('Verb: "bought"', 'Company(target): "Kilo Inc"')
    assert target.failed.startswith("Company(buyer)")
    Path("empty").write_text("Acme Inc slept.")
    assert "FAILS  Verb (Deal_1, line 2)" in sortal("explain rules.dial empty").stdout


def test_prolog_can_call_the_rules():
    goal = "dial('Company', c, _, _, ['C' = Name]), fill(c, buyer, 30, _, 0.5)"
    assert list(ilp.query("rules.dial", "news", goal=goal)["Name"]) == ["Nova Ltd", "Orbit Inc"]


def test_plain_swipl_proves_the_same_fills():
    sortal("frames news --model rules.dial --out all.pl")
    goal = 'forall(fill(D, S, A, B, C), format("~w ~w ~w ~w ~w~n", [D, S, A, B, C]))'
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "all.pl"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    fills = ilp.extract("rules.dial", "news")[["document", "slot", "start", "end", "confidence"]]
    assert done.stderr == ""
    assert done.stdout.splitlines() == [" ".join(map(str, row)) for row in fills.values]
    assert len(ilp.query("all.pl", "rules.dial", goal="fill(D, S, A, _, _)")) == 4


def test_check_points_at_each_problem():
    assert sortal("check rules.dial").stdout == "rules.dial: no problems.\n"
    Path("bad.dial").write_text('require odd;\nA :- "a" nuon;\n')
    result = sortal("check bad.dial")
    assert result.exit_code == 1
    assert 'Did you mean noun?\n    A :- "a" nuon;\n             ^\n' in result.stdout
    assert "no Python function odd" in result.stdout
    Path("own.py").write_text("import ilp.patterns\n@ilp.patterns.condition\ndef odd(x): ...\n")
    assert "1 problem." in sortal("check bad.dial --plugin own.py").stdout


def test_rewrite_writes_a_new_folder():
    Path("hide.dial").write_text(':- CapitalWords "Inc" -> x { Replace(x, "X") };')
    sortal("rewrite hide.dial news/c --out hidden")
    assert Path("hidden/c").read_text() == "The prize of Nova Ltd went to Orbit X."
    with pytest.raises(SortalError, match="also an input"):
        sortal("rewrite hide.dial news --out news")


GOOD, BAD = [f"{c}ol" for c in "bcdfghjklm"], [f"{c}ol" for c in "npqrstvwxz"]


def corpus(numbers, label="code"):
    """Only a list can tell which of two made-up words is the code."""
    for n in numbers:
        words = [GOOD[n], BAD[n]][:: 1 if n % 2 else -1]
        text = "We saw {} and we saw {} and we left.".format(*words)
        start = text.index(GOOD[n])
        yield Document(f"d{n}", text, (Annotation(start, start + 3, label),))


def test_a_model_learns_from_written_rules_and_embeds_them():
    Path("codes.txt").write_text("\n".join(GOOD))
    Path("codes.dial").write_text('Code = file("codes.txt");')
    ilp.learn(list(corpus(range(8))), rules="codes.dial").save("model.pl")
    Path("codes.txt").unlink()
    assert list(ilp.extract("model.pl", list(corpus([8, 9])))["text"]) == GOOD[8:]


def test_a_model_that_learned_from_a_tagger_needs_it():
    model = ilp.learn(list(corpus(range(8))), facts=list(corpus(range(8), "seen")))
    test, tagged = list(corpus([8, 9])), list(corpus([8, 9], "seen"))
    assert list(ilp.extract(model, test, facts=tagged)["text"]) == GOOD[8:]
    with pytest.raises(SortalError, match="needs outside annotations"):
        ilp.extract(model, test)
    with pytest.raises(SortalError, match="none of these documents"):
        ilp.extract(model, test, facts=list(corpus([1])))
    with pytest.raises(SortalError, match="of another text"):
        ilp.extract(model, test, facts=[Document("d8", "Other words.")])


@pytest.mark.parametrize("tagger", ["found.jsonl", "found.csv", "found.db", "spans.jsonl"])
def test_rules_read_outside_annotations(tagger):
    spans = {"id": "x", "text": NEWS["c"], "spans": [{"start": 30, "end": 39, "label": "buyer"}]}
    Path("spans.jsonl").write_text(json.dumps(spans))
    if tagger.startswith("found"):
        sortal(f"extract rules.dial news --out {tagger}")
    Path("next.dial").write_text('Winner(name) :- "to" Label(buyer) -> name;')
    sortal(f"extract next.dial news/c --out out.jsonl --facts {tagger}")
    assert list(ilp.read_extractions("out.jsonl")["text"]) == ["Orbit Inc"]


def test_help_loads_nothing_heavy():
    code = "import sys, ilp.cli; ilp.cli.application(); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
