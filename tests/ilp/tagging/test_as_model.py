"""A tagger in the commands that take a model, and as the source of other models' facts."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import spacy

import ilp
from case_frames.documents import Annotation, Document
from ilp.cli import main
from ilp.learners.demo import CORPUS
from ilp.models.outside_annotations import outside_labels, training_labels
from ilp.tagging import Tagger
from prolog.errors import SortalError, SortalWarning

TEXT = "Acme Corp agreed to buy Bolt Ltd for $5 million."
NEWS = [Document("news", TEXT)]
FILLS = {"buyer": "Acme Corp", "price": "$5 million", "target": "Bolt Ltd"}


def fills(table):
    return dict(zip(table.slot, table.text, strict=True))


@pytest.fixture
def documents(train):
    return [analysis.document for analysis in train]


@pytest.fixture
def sortal(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["sortal", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, capsys.readouterr().err

    return run


def test_a_file_of_any_name_extracts_and_is_evaluated(saved, trained):
    found = ilp.extract(saved, NEWS)
    assert fills(found) == FILLS and found.confidence.between(0.2, 1).all()
    assert found.equals(ilp.extract(trained, NEWS))
    assert ilp.evaluate(saved, CORPUS / "test").f.iloc[-1] > 0.7


def test_the_training_data_says_whether_a_slot_takes_one_fill_or_all():
    def party(host, *guests):
        text = f"Host: {host}\n" + "".join(f"Guest: {guest}\n" for guest in guests)
        names = [("host", host), *(("guest", guest) for guest in guests)]
        tags = (Annotation(text.index(n), text.index(n) + len(n), slot) for slot, n in names)
        return Document(host, text, tuple(tags))

    names = ["Ada Park", "Tom Reed", "Eve Stone", "Ben Hall", "Ian Cole"]
    model = ilp.learn([party(*names[n : n + 3]) for n in range(3)], learner="winnow")
    text = "Host: Amy Ford\nHost: Joe Dunn\nGuest: Sam Bell\nGuest: Kim Ross\n"
    assert ilp.extract(model, [Document("new", text)]).slot.tolist() == ["guest", "guest", "host"]


def test_repeats_include_the_occurrences_that_are_worded_otherwise():
    def notice(name):
        text = f"Who: {name}\nAll are welcome to hear Dr {name} today."
        again = text.index("Dr"), text.index(" today")
        tags = Annotation(5, 5 + len(name), "who"), Annotation(*again, "who")
        return Document(name, text, tags)

    model = ilp.learn(list(map(notice, ["Ada Park", "Tom Reed", "Eve Stone"])), learner="winnow")
    new = [notice("Ben Hall")]
    assert len(ilp.extract(model, new)) == 1
    assert ilp.extract(model, new, repeats=True).text.tolist() == ["Ben Hall", "Dr Ben Hall"]
    assert ilp.evaluate(model, new, count="all").f.iloc[-1] == 1


def test_queries_and_plain_swipl_have_its_fills(saved, tmp_path):
    assert ilp.query(saved, NEWS, goal="fill(_, buyer, S, E, _)").values.tolist() == [[0, 9]]
    ilp.frames(NEWS, model=saved, out=tmp_path / "facts.pl")
    (tmp_path / "model.pl").write_bytes(saved.read_bytes())
    goal = "fill(news, buyer, S, E, _), print(S-E)"
    command = ["swipl", "-f", "none", "-g", goal, "-t", "halt", "facts.pl", "model.pl"]
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert (done.stdout, done.stderr) == (b"0-9", b"")


def test_it_runs_in_a_spacy_pipeline_and_is_saved_with_it(saved, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sortal", config={"model": str(saved)})
    nlp.to_disk(tmp_path / "saved")
    doc = spacy.load(tmp_path / "saved")(TEXT)
    assert {span.label_: span.text for span in doc.spans["sortal"]} == FILLS


def test_explain_gives_the_features_of_a_fill_and_of_a_miss(saved):
    mistagged = [replace(NEWS[0], annotations=(Annotation(24, 32, "buyer"),))]
    fill, miss = ilp.explain(saved, mistagged, slot="buyer").itertuples()
    assert (fill.outcome, fill.text, fill.wrong) == ("fill", "Acme Corp", True)
    assert fill.proof and all(" = " in line and "(+" in line for line in fill.proof)
    assert (miss.outcome, miss.text) == ("miss", "Bolt Ltd") and "(-" in miss.failed
    assert ilp.explain(saved, [Document("blank", "")]).outcome.tolist() == ["miss"] * 3


def test_what_needs_rules_says_so(saved, documents, tmp_path):
    with pytest.raises(SortalError, match="tagger"):
        ilp.revise(saved, documents)
    with pytest.raises(SortalError, match="tagger"):
        ilp.take(saved, "buyer", tmp_path / "rules.pl")


def test_the_command_trains_embeds_sorts_and_goes_on_in_place(sortal):
    Path("own.sorts").write_text("firm < organization.\nacme : firm.")
    learn = "learn", CORPUS / "test", "--out", "weights"
    options = "--strategy", "BIA", "--without", "layout, tree", "--sorts", "own.sorts"
    assert sortal(*learn, "--learner", "winnow", "--slots", "buyer", *options)[0] == 0
    Path("own.sorts").unlink()
    before = ilp.extract("weights", NEWS)
    assert sortal(*learn, "--start", "weights", "--slots", "price", "--incremental")[0] == 0
    tagger = Tagger.load("weights")
    assert (tagger.strategy.name, tagger.context.without) == ("bia", ("layout", "tree"))
    assert "firm" in tagger.knowledge.hierarchy
    assert fills(ilp.extract("weights", NEWS)) == fills(before) | {"price": "$5 million"}


def test_the_same_seed_gives_the_same_bytes_and_going_on_leaves_the_start_alone(documents):
    one, same, other = (ilp.learn(documents[:4], learner="winnow", seed=n) for n in (1, 1, 2))
    more = ilp.learn_more(one, documents[4:6])
    assert one.text == same.text != other.text
    assert (one.tagger.documents, more.tagger.documents) == (4, 6)


@pytest.mark.parametrize(
    "options, message",
    [
        (["--strategy", "bie"], "strategy is for winnow, not foil"),
        (["--learner", "winnow", "--rules", "x.dial"], "rules is for learners of rules"),
        (["--learner", "winnow", "--passes", "0"], "from 1 up"),
        (["--learner", "winnow", "--passes", "2", "--incremental"], "one pass"),
        (["--start", "TAGGER", "--strategy", "be"], "keeps the settings"),
        (["--start", "TAGGER", "--learner", "foil"], "give it as --facts"),
    ],
)
def test_options_that_do_not_fit_are_refused(sortal, saved, options, message):
    options = [saved if option == "TAGGER" else option for option in options]
    status, errors = sortal("learn", CORPUS / "test", "--out", "model", *options)
    assert status and message in " ".join(errors.split()) and not Path("model").exists()


@pytest.mark.parametrize(
    "name, rules",
    [
        ("rules.pl", "who(Doc, X) :- mention(Doc, X), annotation(X, buyer)."),
        ("rules.dial", 'Deal(Who) :- Label(buyer) -> Who "agreed";'),
    ],
)
def test_written_rules_read_its_fills(saved, tmp_path, name, rules):
    (tmp_path / name).write_text(rules)
    assert ilp.extract(tmp_path / name, NEWS, facts=saved).text.tolist() == ["Acme Corp"]


@pytest.fixture(scope="module")
def noise():
    """Tags that can only be memorised, and a tagger that has done so."""
    words = [
        "oak",
        "elm",
        "ash",
        "fir",
        "yew",
        "pine",
        "lime",
        "teak",
        "plum",
        "pear",
        "palm",
        "vine",
    ]
    documents = []
    for number in range(10):
        own = [f"{word}{'s' * (number % 2)}" for word in words[number:] + words[:number]]
        start = len(" ".join(own[: (place := number * number * 7 % 11)])) + bool(place)
        tag = Annotation(start, start + len(own[place]), "pick")
        documents.append(Document(str(number), " ".join(own), (tag,)))
    return documents, Tagger().fit(documents, passes=20)


def test_facts_for_training_are_cross_fitted(noise):
    documents, tagger = noise
    copies = [*documents, *(replace(d, id=f"copy {d.id}") for d in documents)]

    def right(labels):
        return sum(d.annotations[0] in labels[d.id] for d in copies) / len(copies)

    assert right(outside_labels(tagger, copies)) == 1
    assert right(training_labels(tagger, copies)) <= 0.4


def test_so_rules_do_not_trust_what_a_tagger_has_memorised(noise):
    documents, tagger = noise
    rules = ilp.learn(documents, facts=tagger).rules()
    assert not (rules.clause.str.contains("annotation") & (rules.right > 4)).any()


def test_rules_do_use_a_tagger_that_is_good(saved, unseen):
    model = ilp.learn([a.document for a in unseen], facts=saved, slots=["target"])
    assert model.needs_facts
    assert fills(ilp.extract(model, NEWS, facts=saved)) == {"target": "Bolt Ltd"}


def test_stored_fills_of_its_own_training_documents_cannot_feed_learning(noise, tmp_path):
    documents, tagger = noise
    ilp.write_extractions(ilp.extract(tagger, documents), tmp_path / "fills.csv")
    with pytest.raises(SortalError, match=r"trained on 0.*cross-fitted"):
        ilp.learn(documents, facts=tmp_path / "fills.csv")


def test_a_slot_that_cannot_be_cross_fitted_gives_no_facts(noise):
    documents, tagger = noise
    with pytest.warns(SortalWarning, match="no tags of pick"):
        labels = training_labels(tagger, [replace(d, annotations=()) for d in documents[:2]])
    assert labels == {"0": [], "1": []}


@pytest.mark.filterwarnings("ignore:.*error in 1 of the runs")
def test_a_plan_varies_a_tagger_and_never_tests_on_what_its_facts_have_seen(saved, tmp_path):
    (plan := tmp_path / "plan.toml").write_text(
        f"corpora = [{{ path = '{CORPUS / 'test'}', test = '{CORPUS / 'train'}' }}]\n"
        "[learners.winnow]\nsettings = { strategy = 'be', count = 'all', incremental = true }\n"
        f"[learners.foil]\nsettings = {{ facts = '{saved}' }}\n"
    )
    tagger, stacked = ilp.experiment(plan, out=tmp_path / "results", jobs=1).runs.itertuples()
    assert tagger.status == "ok" and tagger.f1 > 0.3
    assert stacked.status == "error" and "a test document here" in stacked.message
    plan.write_text(plan.read_text().replace("'be'", "'bee'"))
    with pytest.raises(SortalError, match="strategy must be one of triv"):
        ilp.experiment(plan, out=tmp_path / "results")
