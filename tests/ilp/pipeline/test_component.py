import subprocess
import sys

import pytest
import spacy

import ilp
from prolog.errors import SortalError

RULES = """
who(Doc, X) :- mention(Doc, X), isa(X, person).
guest(Doc, X) :- mention(Doc, X), isa(X, person).
"""
TEXT = "It rained.\r\n\r\nJack Smith arrived."


@pytest.fixture
def nlp(tmp_path):
    (tmp_path / "rules.pl").write_text(RULES)
    pipeline = spacy.blank("en")
    pipeline.add_pipe("sortal", config={"model": str(tmp_path / "rules.pl")})
    return pipeline


def fills(doc):
    return sorted((span.label_, span.text) for span in doc.spans["sortal"])


def test_a_batch_is_one_extraction_and_each_span_has_its_row(nlp, monkeypatch):
    calls, extract = [], ilp.extract
    monkeypatch.setattr(ilp, "extract", lambda *a, **k: calls.append(a) or extract(*a, **k))
    first, empty, last = nlp.pipe([TEXT, "", TEXT])
    assert len(calls) == 1
    assert fills(first) == fills(last) == [("guest", "Jack Smith"), ("who", "Jack Smith")]
    assert fills(empty) == []
    group = spacy.tokens.Doc(nlp.vocab).from_bytes(first.to_bytes()).spans["sortal"]
    assert group.attrs["scores"] == [1.0, 1.0]
    for span in first.spans["sortal"]:
        row = span._.sortal
        assert (row["slot"], row["rule"], row["confidence"]) == (span.label_, span.id_, 1.0)


def test_a_saved_pipeline_loads_elsewhere_without_the_rule_file_or_an_import(nlp, tmp_path):
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "rules.pl").unlink()
    code = f"import spacy; doc = spacy.load('saved')({TEXT!r}); print(doc.spans['sortal'][0])"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "Jack Smith\n", run.stderr


def test_a_missing_model_is_named(nlp, tmp_path):
    (tmp_path / "rules.pl").unlink()
    with pytest.raises(SortalError, match=r"rules\.pl: cannot be read"):
        nlp.get_pipe("sortal")(nlp.make_doc(TEXT))


def test_dial_rules_run_in_a_pipeline_and_are_saved_with_it(tmp_path):
    (rules := tmp_path / "rules.dial").write_text("Firm :- CapitalWords Form; Form = Inc Ltd;")
    nlp = spacy.blank("en")
    nlp.add_pipe("sortal", config={"model": str(rules)})
    nlp.to_disk(tmp_path / "saved")
    rules.unlink()
    assert fills(spacy.load(tmp_path / "saved")("Bolt Ltd won.")) == [("Firm", "Bolt Ltd")]
