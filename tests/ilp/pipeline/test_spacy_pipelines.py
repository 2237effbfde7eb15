"""Other pipelines than the default. Each is an altered copy of it in a temporary folder."""

import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import spacy

import ilp
from case_frames import pipelines
from case_frames.documents import Document
from case_frames.english import spacy_parser
from case_frames.parsing import parse
from case_frames.pipelines import find_pipeline, using_pipeline
from ilp.learners.demo import CORPUS
from ilp.pipeline.stamps import Parsers
from prolog.errors import SortalError, SortalWarning
from prolog.sandbox import sandbox

TEXT = "Acme bought a zorp in Oslo."
GOAL = "token(_, T), text(T, zorp), entity_type(T, product)"
RULES = "thing(D, X) :- mention(D, X), head_token(X, T), entity_type(T, product).\n"
TAGGED = [
    f"<who>{who}</who> bought a mill. Nobody asked {other}."
    for who, other in zip(("Ada", "Bob", "Carl", "Dora"), ("Eve", "Fay", "Gus", "Hal"), strict=True)
]


def saved(folder, change=lambda nlp: None, **options):
    nlp = spacy.load("en_core_web_sm", **options)
    change(nlp)
    nlp.to_disk(folder)
    return folder


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """It alone takes a zorp for a product."""

    def change(nlp):
        nlp.meta["name"] = "zorps"
        ruler = nlp.add_pipe("entity_ruler", before="ner")
        ruler.add_patterns([{"label": "PRODUCT", "pattern": "zorp"}])

    return saved(tmp_path_factory.mktemp("pipelines") / "other", change)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SORTAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pipelines, "_named", {})
    Path("texts").mkdir()
    Path("texts/a.txt").write_text(TEXT)
    Path("rules.pl").write_text(RULES)


def finds_zorp(*sources, **options):
    return len(ilp.query(*sources, goal=GOAL, **options)) == 1


def recording(label):
    Path("own.pl").write_text(f"sortal_made_with(language_model, '{label}').\n{RULES}")
    return "own.pl"


def test_the_cache_keeps_the_parses_of_two_pipelines_apart(other):
    found = [finds_zorp("texts", pipeline=each) for each in (None, other, None, other)]
    assert found == [False, True, False, True]


def test_the_command_takes_a_pipeline_and_so_do_its_workers(other):
    run = [sys.executable, "-c", "from ilp.cli import main; main()", "extract", "rules.pl", "texts"]
    subprocess.run([*run, "--pipeline", other, "--jobs", "2", "--out", "a.jsonl"], check=True)
    assert list(ilp.read_extractions("a.jsonl")["text"]) == ["zorp"]


@pytest.mark.parametrize("learner", ["foil", "winnow", "wien"])
def test_each_kind_of_model_records_its_pipeline(other, learner):
    ilp.learn(TAGGED, learner=learner, pipeline=other).save("model")
    label = find_pipeline(other).label
    assert label.startswith("en_zorps-3.")
    assert str(other) not in Path("model").read_text()
    pipelines._named.clear()
    assert ilp.load_model("model").knowledge.pipeline == label
    assert finds_zorp("texts", ilp.load_model("model"))
    for model in "model", ilp.load_model("model"):
        with pytest.warns(SortalWarning, match="learned with the pipeline en_zorps.* is chosen"):
            told = ilp.load_model(model, pipeline="en_core_web_sm")
        assert not finds_zorp("texts", told)


def test_workers_use_the_pipeline_that_a_model_was_loaded_with(other):
    model = ilp.load_model("rules.pl", pipeline=other)
    assert list(ilp.extract(model, "texts", jobs=2)["text"]) == ["zorp"]


def test_rules_that_are_taken_keep_their_pipeline_or_warn(other):
    model = ilp.learn(TAGGED, pipeline=other)
    ilp.take(model, "who", "new.pl")
    assert ilp.load_model("new.pl").knowledge.pipeline == model.knowledge.pipeline
    with pytest.warns(SortalWarning, match="this file uses en_core_web_sm"):
        ilp.take(model, "who", "rules.pl")


def test_a_recorded_folder_is_found_only_if_the_user_has_named_it(other, tmp_path):
    shutil.copytree(other, "copy")
    model = recording(find_pipeline("copy").label)
    pipelines._named.clear()
    assert len(ilp.extract(model, "texts")) == 1
    with sandbox(tmp_path), pytest.raises(SortalError, match="has not been named here"):
        ilp.extract(model, "texts")
    Path("copy/extra").write_text("A change.")
    with pytest.raises(SortalError, match="has changed"):
        ilp.extract(model, "texts")


def test_a_recorded_name_loads_no_folder_and_imports_no_module(other, tmp_path, monkeypatch):
    Path("en_module.py").write_text("open('imported', 'w')")
    Path("en_module-1.dist-info").mkdir()
    Path("en_module-1.dist-info/METADATA").write_text("Name: en_module\nVersion: 1\n")
    Path("en_folder").symlink_to(other)
    monkeypatch.syspath_prepend(tmp_path)
    for name in "en_module-1", "en_folder", other, f"{other}#{'0' * 24}", "blank:en", "numpy":
        with pytest.raises(SortalError, match="store or manifest records"):
            ilp.extract(recording(name), "texts")
    assert not Path("imported").exists()


def test_the_sandbox_refuses_a_folder_outside_it(other, tmp_path):
    with sandbox(tmp_path), pytest.raises(SortalError, match="outside the folder"):
        ilp.frames("texts", pipeline=other)


def test_an_installed_package_is_found_by_its_name(other, tmp_path, monkeypatch):
    Path("en_own.py").write_text(
        f"import spacy\nload = lambda **o: spacy.load({str(other)!r}, **o)"
    )
    (info := Path("en_own-1.2.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: en_own\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[spacy_models]\nen_own = en_own\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(SortalWarning, match="en_own-1.1, but en_own-1.2 is installed"):
        assert len(ilp.extract(recording("en_own-1.1"), "texts")) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("en_core_news_lg", "is not installed.*-m spacy download en_core_news_lg"),
        ("en_core_web_sn", "is not installed.*Did you mean en_core_web_sm"),
        ("de_core_news_sm", "for the language de, which Sortal does not analyse"),
        ("texts", "this is not a spaCy pipeline"),
        ("no/such", "there is no such folder"),
        ("", "by its name or its folder"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(SortalError, match=message):
        ilp.frames("texts", pipeline=name)


@pytest.mark.parametrize("component", ["parser", "tagger", "lemmatizer"])
def test_a_pipeline_that_lacks_a_component_is_refused(component):
    with pytest.raises(SortalError, match=f"has no {component}\\."), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ilp.frames("texts", pipeline=saved("lacking", exclude=[component]))


def test_a_folder_of_another_language_or_scheme_is_refused():
    spacy.blank("de").to_disk("german")
    with pytest.raises(SortalError, match="for the language de"):
        ilp.frames("texts", pipeline="german")

    def change(nlp):
        nlp.get_pipe("attribute_ruler").add([[{"DEP": "dobj"}]], {"DEP": "obj"})

    with pytest.raises(SortalError, match=r"dependencies of another scheme.* such as obj"):
        ilp.frames("texts", pipeline=saved("universal", change))


def test_a_pipeline_may_merge_tokens_and_hold_sortal_itself():
    def change(nlp):
        nlp.add_pipe("merge_entities")
        nlp.add_pipe("sortal", config={"model": "rules.pl"})

    text = "He met John  Smith in New York {NY} today."
    [words] = parse([Document("d", text)], pipeline=saved("merging", change))
    written = [text[word.start : word.end] for word in words]
    assert {"John  Smith", "New York"} <= set(written)
    assert "".join("".join(written).split()) == "".join(text.split())


def test_a_large_vocabulary_does_not_make_the_pipeline_load_again(monkeypatch):
    def change(nlp):
        for number in range(100_000):
            nlp.vocab.strings.add(f"w{number}")

    parser = find_pipeline(saved("large", change)).parser()
    monkeypatch.setattr(spacy_parser, "load", lambda source: pytest.fail("loaded again"))
    assert parser.parse(TEXT) == parser.parse(TEXT)


def test_passages_that_are_sorted_for_a_transformer_return_to_their_places(monkeypatch):
    parser = find_pipeline("en_core_web_sm").parser()
    text = "\n\n".join(file.read_text() for file in sorted((CORPUS / "news").iterdir())[:12])
    usual = parser.parse(text)
    monkeypatch.setattr(parser, "_has_transformer", True)
    assert parser.parse(text) == usual


def test_a_store_goes_on_with_its_own_pipeline(other):
    ilp.frames_to("texts", "a.db", pipeline=other)
    Path("texts/b.txt").write_text("Bolt sold a zorp.")
    Path("more.sorts").write_text("gadget < artifact.\n")
    with warnings.catch_warnings(action="error", category=SortalWarning):
        assert ilp.frames_to("texts", "a.db")[1:3] == (1, 1)
        assert ilp.extract_to("rules.pl", "texts", "a.db", jobs=2).rows == 2
        assert len(ilp.query("a.db", "more.sorts", ["We saw a zorp."], goal=GOAL)) == 3
        assert not len(ilp.query("a.db", goal=GOAL, pipeline="en_core_web_sm"))


def test_a_store_changes_its_pipeline_only_if_told_and_says_what_is_left(other):
    ilp.frames_to("texts", "a.db")
    ilp.extract_to("rules.pl", "texts", "a.db")
    with pytest.raises(SortalError, match=r"made with the pipeline en_core_web_sm.*--replace"):
        ilp.frames_to("texts", "a.db", pipeline=other)
    assert not finds_zorp("a.db")
    with pytest.warns(SortalWarning, match="come from en_core_web_sm and en_zorps"):
        ilp.frames_to("texts", "a.db", pipeline=other, replace=True)
    with pytest.warns(SortalWarning, match="come from en_core_web_sm and en_zorps"):
        assert finds_zorp("a.db")
    with warnings.catch_warnings(action="error", category=SortalWarning):
        assert ilp.extract_to("rules.pl", "texts", "a.db", pipeline=other, replace=True).rows == 1


def test_a_stamp_of_the_release_stands_for_the_default_pipeline(other):
    ilp.frames_to("texts", "a.db")
    with ilp.Store("a.db", write=True) as store:
        [name] = store.names()
        store.restamp({name: json.dumps(json.loads(store.digest(name, "facts"))[:3])}, "facts")
        assert Parsers(store).label == "en_core_web_sm"
    with pytest.raises(SortalError, match="made with the pipeline en_core_web_sm"):
        ilp.frames_to("texts", "a.db", pipeline=other)


def test_a_query_warns_of_a_model_and_a_store_with_different_pipelines(other):
    ilp.frames_to("texts", "a.db")
    with pytest.warns(SortalWarning, match="have different pipelines"):
        finds_zorp("a.db", ilp.load_model("rules.pl", pipeline=other))


def test_a_plan_varies_the_pipeline(other):
    Path("tagged").mkdir()
    for number, text in enumerate(TAGGED):
        Path(f"tagged/{number}.txt").write_text(text)
    Path("other").symlink_to(other)
    vary = 'vary = { pipeline = ["en_core_web_sm", "other"] }'
    Path("plan.toml").write_text(f'corpora = ["tagged"]\nsplits = 1\n[learners.foil]\n{vary}\n')
    runs = ilp.experiment("plan.toml", out="results", jobs=1).runs
    assert list(runs["status"]) == ["ok", "ok"]
    assert ["en_zorps" in Path(f"results/runs/{key}.pl").read_text() for key in runs["run"]] == [
        False,
        True,
    ]


def test_a_plan_names_one_for_all_and_a_missing_one_is_its_problem(other):
    from ilp.studies.plans import load_plan, write_manifest

    plan = f'corpora = ["{CORPUS / "test"}"]\nsplits = 1\nlearners = ["foil"]\npipeline = "%s"\n'
    Path("plan.toml").write_text(plan % other)
    assert load_plan(Path("plan.toml"), {}).runs[0].spec.pipeline == find_pipeline(other)
    Path("plan.toml").write_text(plan % "en_absent")
    with using_pipeline(other):
        write_manifest(load_plan(Path("plan.toml"), {}), Path())
    assert load_plan(Path("manifest.json"), {}).runs[0].spec.pipeline == find_pipeline(other)
    with pytest.raises(SortalError, match=r"plan.toml:4: .*en_absent is not installed"):
        load_plan(Path("plan.toml"), {})


def test_the_component_takes_a_pipeline_or_the_parse_before_it(other):
    for host, config in [
        (spacy.blank("en"), {"pipeline": str(other)}),
        (spacy.load(other), {"use_parse": True}),
    ]:
        host.add_pipe("sortal", config={"model": "rules.pl"} | config)
        doc = host(TEXT)
        assert [span.text for span in doc.spans["sortal"]] == ["zorp"]
