"""`evaluate`, `explain`, `revise` and the workbench find the same errors."""

import re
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
    marks = jobs.extracted(jobs.RuleFile(rules), document, frozenset({"buyer"}))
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
    chosen, tagged = jobs.RuleFile(path), frozenset({"buyer"})
    legend = Counter(mark.kind for mark in jobs.extracted(chosen, documents[0], tagged))
    assert legend["wrong"] == legend["missed"] == (2 if rules is ACME else 1)
    listed = jobs.error_counts(chosen, tmp_path, "corpus", tagged)
    assert listed == {"0.txt": legend["wrong"] + legend["missed"]}


def _two_names(tagged, other):
    """Texts in which only the names themselves tell which one is tagged."""
    orders = "{} and {} met.", "{1} and {0} met."
    pairs = enumerate(zip(tagged, other, strict=True))
    return [orders[n % 2].format(f"<buyer>{one}</buyer>", two) for n, (one, two) in pairs]


_STEMS = ["Bal", "Cor", "Dun", "Fen", "Gar", "Hal", "Jor", "Kel", "Lom", "Mur", "Nes", "Pel"]
_NAMES = [stem + end for end in ("ton", "by") for stem in _STEMS]
_SOME, _OTHERS = _NAMES[::2], _NAMES[1::2]
_LISTED = ", ".join(name.lower() for name in _SOME)
_ANY_NAME = "buyer(Doc, X) :- mention(Doc, X).\nslot(buyer, buyer, many, 0).\n"


@pytest.mark.parametrize(
    ("declarations", "texts", "literal"),
    [
        ("", _two_names([s + "ovich" for s in _STEMS], [s + "ley" for s in _STEMS]), "word_ending"),
        (f"sortal_lexicon(buyer, phrases([{_LISTED}])).", _two_names(_SOME, _OTHERS), "known_phr"),
    ],
    ids=["an ending", "a lexicon"],
)
def test_revise_may_add_what_a_learner_may_test(tmp_path, declarations, texts, literal):
    path, documents = written(tmp_path, "rules.pl", _ANY_NAME + declarations, *texts)
    revision = ilp.revise(path, documents)
    revision.save(path)
    assert literal in revision.diff
    assert ilp.evaluation(path, documents).errors.empty


@pytest.mark.parametrize("taken", [False, True])
def test_revise_restores_a_literal_of_the_background(tmp_path, taken):
    background = f"""\
        :- modeb(1, listed(+span, #list)).
        listed(X, buyers) :- wording(X, W), memberchk(W, [{_LISTED}]).
        """
    path, documents = written(tmp_path, "own.pl", background, *_two_names(_SOME, _OTHERS))
    text = (model := ilp.learn(documents, background=path)).text
    if taken:
        ilp.take(model, "buyer", tmp_path / "mine.pl")
        text = (tmp_path / "mine.pl").read_text()
    damaged, count = re.subn(r",\s+listed\(X, buyers\)", "", text)
    (rules := tmp_path / "rules.pl").write_text(damaged)
    assert count and not ilp.evaluation(rules, documents).errors.empty
    ilp.revise(rules, documents).save(rules)
    assert re.search(r",\s+listed\(X, buyers\)", rules.read_text())
    assert ilp.evaluation(rules, documents).errors.empty


def test_revise_adds_nothing_that_the_learner_was_denied(tmp_path):
    texts = _two_names([s + "ovich" for s in _STEMS], [s + "ley" for s in _STEMS])
    path, documents = written(tmp_path, "r.pl", _ANY_NAME + "sortal_evidence([tokens]).", *texts)
    assert "word_ending" not in ilp.revise(path, documents).text
