"""`evaluate`, `explain`, `revise` and the workbench find the same errors."""

from collections import Counter
from dataclasses import replace

import pytest

import ilp
from case_frames.documents import Annotation, Document, Value
from case_frames.readers import read_documents
from ilp.workbench.documents import jobs

ACME = {
    "rules.dial": 'Deal(buyer) :- "Acme" -> buyer;',
    "rules.pl": "buyer(Doc, X) :- token(Doc, X), word(X, acme).",
}
FIRST = {
    "rules.dial": 'overlap one; Deal(buyer) :- "Acme" -> buyer;',
    "rules.pl": f"slot(buyer, buyer, one, 0).\n{ACME['rules.pl']}",
}
each_language = pytest.mark.parametrize("name", ACME)


def written(folder, name, rules, *texts):
    (folder / name).write_text(rules)
    (folder / "corpus").mkdir()
    for number, text in enumerate(texts):
        (folder / "corpus" / f"{number}.txt").write_text(text)
    return folder / name, read_documents(folder / "corpus")


def errors(rules, document):
    """What each command finds wrong in a document, as sorted pairs of a kind and a text."""
    evaluated = ilp.evaluation(rules, [document]).errors
    explained = ilp.explain(rules, [document]).query("wrong").drop_duplicates(["start", "text"])
    with ilp.reviser(rules, [document]) as session:
        revised = [("missed" if e.positive else "wrong", e.text) for e in session.wrong]
    marks = jobs.extracted(jobs.Rules(rules), document, frozenset({"buyer"}))
    kinds = explained["outcome"].map({"fill": "wrong", "miss": "missed"})
    assert sorted(zip(kinds, explained["text"], strict=True)) == sorted(revised)
    assert sorted(m.kind for m in marks if m.kind in ("wrong", "missed")) == sorted(kinds)
    assert sorted(zip(evaluated["error"], evaluated["text"], strict=True)) == sorted(revised)
    return sorted(revised)


@each_language
@pytest.mark.parametrize(
    ("rules", "text", "expected"),
    [
        (ACME, "<buyer>Acme</buyer> met Acme.", []),
        (FIRST, "Acme met <buyer>Acme</buyer>.", []),
        (FIRST, "<buyer>Acme</buyer> is now <buyer>Bolt</buyer>.", []),
        (ACME, "<buyer>Bolt</buyer> met <buyer>Bolt</buyer>.", [("missed", "Bolt")]),
        (FIRST, "Acme met <buyer>Bolt</buyer>.", [("missed", "Bolt"), ("wrong", "Acme")]),
    ],
)
def test_the_commands_list_the_same_errors(tmp_path, name, rules, text, expected):
    path, [document] = written(tmp_path, name, rules[name], text)
    assert errors(path, document) == expected


@each_language
def test_a_label_with_no_place_in_the_text_is_missed(tmp_path, name):
    (path := tmp_path / name).write_text(ACME[name])
    unplaced = Document("a", "It was sold.", unaligned=(Value("buyer", "Bolt Ltd"),))
    assert errors(path, unplaced) == [("missed", "Bolt Ltd")]
    placed = Document("b", "Corvan bought it.", (Annotation(0, 6, "buyer"),))
    revision = ilp.revise(path, [unplaced, placed, replace(placed, id="c")])
    assert "Bolt Ltd" in [example.text for example in revision.unrepaired]


def test_a_fill_is_judged_by_the_words_that_an_action_gives_it(tmp_path):
    rules = 'Deal(buyer) :- "Acme" -> name { buyer = name + "Ltd" };'
    path, [document] = written(tmp_path, "rules.dial", rules, "<buyer>Acme</buyer> paid.")
    assert errors(path, document) == [("missed", "Acme"), ("wrong", "AcmeLtd")]


@each_language
def test_a_revisers_score_is_that_of_evaluate(tmp_path, name):
    other = ACME[name].replace("buyer", "seller").replace("Deal", "Sale")
    other = other.replace("Acme", "Corvan").replace("acme", "corvan")
    texts = [
        "<buyer>Acme</buyer> met Acme and <buyer>Bolt</buyer>.",
        "Acme met Acme and <buyer>Bolt</buyer>.",
        "<buyer>Acme</buyer> met Corvan.",
    ]
    path, documents = written(tmp_path, name, f"{ACME[name]}\n{other}", *texts)
    with ilp.reviser(path, documents) as session:
        assert session.score == pytest.approx(ilp.evaluate(path, documents)["f"].iloc[-1])
        assert session.score == pytest.approx(4 / 7)


@pytest.mark.parametrize("rules", [ACME, FIRST])
def test_the_list_of_documents_counts_the_errors_in_each_legend(tmp_path, rules):
    texts = [
        "Acme met Acme and <buyer>Bolt</buyer>, <buyer>Bolt</buyer> and <buyer>Corvan</buyer>.",
        "<buyer>Acme</buyer> met Acme.",
    ]
    path, documents = written(tmp_path, "rules.dial", rules["rules.dial"], *texts)
    chosen, tagged = jobs.Rules(path), frozenset({"buyer"})
    legend = Counter(mark.kind for mark in jobs.extracted(chosen, documents[0], tagged))
    assert legend["wrong"] == legend["missed"] == (2 if rules is ACME else 1)
    listed = jobs.error_counts(chosen, tmp_path, "corpus", tagged)
    assert listed == {"0.txt": legend["wrong"] + legend["missed"]}
