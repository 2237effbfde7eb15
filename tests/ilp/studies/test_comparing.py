import shutil

import pytest
from typer.testing import CliRunner

import ilp
from ilp.cli import application
from ilp.learners.demo import CORPUS
from ilp.models.load_model import parse_any_model
from ilp.studies.plans import load_plan
from ilp.studies.runs import rule_measures
from prolog.errors import SortalError


def test_the_table_describes_the_models_that_are_kept(tmp_path):
    train = shutil.copytree(CORPUS / "train", tmp_path / 'US$ "déals"')
    table = ilp.compare(
        train, ["srv", "bwi"], test=CORPUS / "test", slots=["price"], out=tmp_path / "out", jobs=1
    )
    assert table.learner.tolist() == ["srv", "bwi"]
    for row in table.itertuples():
        assert row.f1 == ilp.evaluate(row.model, CORPUS / "test").f.iloc[0]
        assert row.rules == len(ilp.load_model(row.model).rules())
        assert row.rule_length > 0 and row.cpu_seconds > 0 and row.features


def test_the_command_splits_the_corpus_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["compare", str(CORPUS / "train"), "--learners", "srv,", "--slots", "price"]
    result = CliRunner().invoke(application(), [*command, "--evidence", "tokens"])
    header, row = result.stdout.splitlines()
    assert header.split()[:2] == ["learner", "f1"] and row.startswith("srv ")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": ["rapir"]}, "Did you mean rapier"),
        ({"learners": []}, "no learner is chosen"),
        ({"learners": ["srv"], "evidence": "all"}, "^evidence must be one of"),
        ({"test": CORPUS / "test", "splits": 2}, "only one of them"),
        ({"test": "nowhere"}, "there is no .*nowhere"),
    ],
)
def test_mistakes_are_named_before_anything_runs(options, message):
    with pytest.raises(SortalError, match=message):
        ilp.compare(CORPUS / "train", **options)


@pytest.mark.parametrize(
    ("text", "conditions", "features"),
    [
        (
            "a(D, X) :- token(D, X), \\+ (word(X, a), b(X)).\nb(X) :- word(X, b), pos(X, det).",
            5,
            "word:2 token:1 pos:1",
        ),
        ('A(x) :- "a" (B | "c")? -> x;\nB :- @Capital;', 4, "word:2 B:1 @Capital:1"),
    ],
)
def test_helpers_count_as_rules(text, conditions, features):
    measures = rule_measures(parse_any_model(text, "rules"))
    assert measures == {"rules": 2, "conditions": conditions, "features": features}


def test_ready_made_splits_are_the_folds_of_one_corpus(tmp_path):
    for number, (train, test) in (3, ("train", "test")), (7, ("test", "train")):
        shutil.copytree(CORPUS / train, tmp_path / str(number) / "a")
        shutil.copytree(CORPUS / test, tmp_path / str(number) / "b")
    entry = 'name = "deals", path = "{split}/a", test = "{split}/b", splits = [3, 7]'
    plan = tmp_path / "plan.toml"
    plan.write_text(f'learners = ["srv"]\ncorpora = [{{ {entry} }}]')
    runs = load_plan(plan, {}).runs
    assert [(run.labels["data"], run.labels["fold"]) for run in runs] == [
        ("deals", 3),
        ("deals", 7),
    ]
    assert runs[0].key != runs[1].key
    plan.write_text(plan.read_text().replace("{split}/b", "3/b"))
    with pytest.raises(SortalError, match="in both path and test"):
        load_plan(plan, {})
