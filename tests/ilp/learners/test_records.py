"""Relations and several templates a document, on text that the tests make up."""

import random
import re
import subprocess
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ilp
from case_frames.documents import Annotation, Argument, Document, Relation, Value
from ilp.cli import main
from ilp.extraction.rows import Extraction
from ilp.extraction.scoring import score
from ilp.models.clausal.model import parse_model
from prolog.errors import SortalError, SortalWarning

PEOPLE = ["Ada Park", "Tom Reyes", "Lena Fox", "Omar Hale", "Iris Lund", "Paul Okoye"]
FIRMS = ["Acme Inc", "Bolt Ltd", "Corvus Corp", "Delta Inc", "Ember Ltd"]
CITIES = ["Paris", "Boston", "Madrid", "Chicago", "Berlin"]
PLACES = ["warehouse", "school", "bridge", "factory", "hospital", "library"]
PRINT = (
    "forall(record_fill(D, T, R, S, A, B, C),"
    "format('~w ~w ~w ~w ~w ~w ~4f~n', [D, T, R, S, A, B, C]))"
)


def document(name, sentences):
    """A sentence is a template's name or None, and a text with [role:slot:words] in it."""
    text, tags, records = "", [], []
    for template, sentence in sentences:
        arguments = []
        for plain, role, slot, words in re.findall(r"([^[]*)(?:\[(\w*):(\w+):([^]]+)])?", sentence):
            text += plain + words
            if slot:
                tags.append(Annotation(len(text) - len(words), len(text), slot))
                arguments += [Argument(role, (tags[-1],))] * bool(role)
        records += [Relation(template, tuple(arguments))] * bool(template)
        text += " "
    return Document(name, text, tuple(tags), relations=tuple(records))


def news(seed):
    own = random.Random(seed)
    (a, b, c), (f, g), (x, y) = own.sample(PEOPLE, 3), own.sample(FIRMS, 2), own.sample(CITIES, 2)
    sentences = [
        ("job", f"[who:person:{a}] works for [where:firm:{f}], said [:person:{b}]."),
        ("move", f"[who:person:{c}] moved from [old:city:{x}] to [new:city:{y}]."),
        (None, f"[:person:{b}] has never criticised [:firm:{g}]."),
    ]
    return document(f"news{seed}", own.sample(sentences, 3))


def report(seed):
    own = random.Random(seed)
    (p, q, r), (a, b) = own.sample(PLACES, 3), own.sample(PEOPLE, 2)
    hurt = f" and injured [victim:victim:{a}]" * own.randrange(2)
    also = f" and the [site:site:{r}]" * own.randrange(2)
    sentences = [
        ("fire", f"A fire burned the [site:site:{p}]{hurt}."),
        ("flood", f"A flood swamped the [site:site:{q}]{also}."),
        (None, f"The mayor, {b}, visited the town."),
    ]
    return document(f"report{seed}", own.sample(sentences, 3))


NEWS, REPORTS = [news(n) for n in range(24)], [report(n) for n in range(24)]


@pytest.fixture(scope="module")
def relations():
    return ilp.learn(NEWS[:20])


@pytest.fixture(scope="module")
def merging():
    return ilp.learn(REPORTS[:20])


def in_plain_swipl(tmp_path, model, documents, **options):
    model.save(tmp_path / "model.pl")
    ilp.frames(documents, model=model, out=tmp_path / "facts.pl", **options)
    command = ["swipl", "-f", "none", "-g", PRINT, "-t", "halt", "facts.pl", "model.pl"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert done.stderr == ""
    found = ilp.extract(model, documents, **options).drop(columns=["text", "rule"])
    rows = ["{} {} {} {} {} {} {:.4f}".format(*row) for row in found.itertuples(index=False)]
    assert sorted(done.stdout.splitlines()) == sorted(rows) != []


@pytest.mark.parametrize("learner", ["foil", "boost", "whisk", "crystal"])
def test_relations_of_two_and_three_slots_are_learned(tmp_path, learner):
    model = ilp.learn(NEWS[:20], learner=learner)
    assert "\nmove(Doc, Who, Old, New) :-" in model.text
    scores = ilp.evaluate(model, NEWS[20:]).set_index("slot")
    assert scores.loc[["job", "move"], "f"].tolist() == [1, 1]
    in_plain_swipl(tmp_path, model, [*NEWS[20:], Document("empty", "")])


@pytest.mark.parametrize("learner", ["foil", "boost"])
def test_fills_are_merged_into_records_of_several_templates(tmp_path, learner):
    model = ilp.learn(REPORTS[:20], learner=learner)
    assert ilp.evaluate(model, REPORTS[20:], count="record").f.iloc[-1] == 1
    assert ilp.evaluate(model, REPORTS[20:]).slot.tolist() == ["site", "victim", "micro"]
    in_plain_swipl(tmp_path, model, [*REPORTS[20:], Document("empty", "")])


def test_relations_are_between_outside_annotations_where_there_are_any(tmp_path):
    model = ilp.learn(NEWS[:20], facts=NEWS)
    assert "sortal_tuples(job, [annotation([person]), annotation([firm])], 0)." in model.text
    odd = document(
        "odd", [("job", "[who:person:x9] works for [where:firm:7-up], said [:person:Al].")]
    )
    assert ilp.evaluate(model, [odd], facts=[odd]).right.iloc[-1] == 1
    in_plain_swipl(tmp_path, model, [odd], facts=[odd])


def test_a_row_of_a_table_is_a_record_and_its_fills_are_not_given_twice(tmp_path):
    rows = []
    for number, (a, b) in enumerate(product(PEOPLE[:3], PEOPLE[3:])):
        f, g = FIRMS[number % 5], FIRMS[(number + 2) % 5]
        (tmp_path / f"{number}.txt").write_text(f"{a} joined {f}, and {b} joined {g}.")
        rows += [f"{number}.txt,{a},{f}\n", f"{number}.txt,{b},{g}\n"]
    (tmp_path / "jobs.csv").write_text("document,who,where\n" + "".join(rows))
    text = "Iris Lund joined Acme Inc, and Tom Reyes joined Ember Ltd."
    found = ilp.extract(ilp.learn(tmp_path), [Document("new", text)])
    assert found.record.tolist() == [1, 1, 2, 2]
    assert found.text.tolist() == ["Iris Lund", "Acme Inc", "Tom Reyes", "Ember Ltd"]


def test_one_template_a_document_gives_the_model_of_its_slots_alone():
    once = [document(f"d{n}", [("main", f"[who:who:{p}] left.")]) for n, p in enumerate(PEOPLE)]
    model = ilp.learn(once)
    assert not model.linkings
    assert model.text == ilp.learn([replace(each, relations=()) for each in once]).text


def test_a_relation_needs_its_slots_to_be_asked_for():
    assert ilp.learn(NEWS[:8], slots=["person", "firm"]).templates == ("job",)


def test_a_learner_of_single_slots_says_that_it_leaves_records_out():
    with pytest.warns(SortalWarning, match="learns slots but not records"):
        ilp.learn(NEWS[:6], learner="srv", slots=["person", "firm"])


def test_explain_gives_the_proof_of_a_record_and_the_cause_of_a_miss(relations):
    found = ilp.explain(relations, [NEWS[20]], slot="job")
    assert set(found.outcome) == {"fill"}
    assert re.fullmatch(r"who: \w+ \w+; where: \w+ \w+", found.text[0])
    assert found.proof[0][0].startswith("candidates(news20, job, ")
    missed = document("m", [("job", "[who:person:Ada Park] works for [where:firm:them].")])
    [why] = set(ilp.explain(relations, [missed], slot="job").why)
    assert why == "'them' was not extracted as firm"
    text = "[who:person:Ada Park] has never criticised [where:firm:Acme Inc]."
    first = ilp.explain(relations, [document("m", [("job", text)])], slot="job").iloc[0]
    assert (first.outcome, first.wrong, bool(first.failed)) == ("miss", True, True)


def test_explain_says_why_a_fill_is_in_its_record(merging):
    text = "A fire burned the school and injured Ada Park. A flood swamped the bridge."
    found = ilp.explain(merging, [Document("d", text)], slot="fire").drop_duplicates("text")
    assert found.text.tolist() == ["school", "Ada Park"]
    assert found.why.iloc[1] == "it joins 'school' in record 1"


def explained_errors(model, labelled, slot):
    found = ilp.explain(model, [labelled], slot=slot).query("wrong").drop_duplicates("text")
    return sorted(zip(found.outcome, found.text, strict=True))


def test_explain_lists_the_wrong_records_that_evaluate_does(relations):
    first, second, *others = NEWS[20].relations
    who, where = first.arguments
    unplaced = replace(first, arguments=(who, replace(where, mentions=(), unaligned=("Zed",))))
    labelled = replace(NEWS[20], relations=(unplaced, second, *others))
    errors = ilp.evaluation(relations, [labelled]).errors
    assert sorted(errors.error) == ["missed", "wrong"]
    outcomes = errors.error.map({"missed": "miss", "wrong": "fill"})
    expected = zip(outcomes, errors.text, strict=True)
    assert explained_errors(relations, labelled, "job") == sorted(expected)


def test_explain_marks_a_fill_in_the_wrong_record(merging):
    fire = "A fire burned the [site:site:school] and injured "
    labelled = document("d", [("fire", f"{fire}Ada Park.")])
    wrong = ilp.evaluation(merging, [labelled]).errors.query("error == 'wrong'")
    assert "Ada Park" in wrong.text.tolist()
    assert explained_errors(merging, labelled, "fire") == sorted(("fill", t) for t in wrong.text)


def test_queries_call_relations_and_see_records(relations):
    goal = (
        "job(D, X, _), text(X, Who), record_fill(D, job, R, who, A, _, _),"
        "extraction(D, job, R, who, Who, A, _, _, _)"
    )
    assert len(ilp.query(relations, NEWS[20:], goal=goal)) == 4


def test_the_commands_take_a_corpus_with_relations(tmp_path, relations, monkeypatch, capsys):
    def sortal(command, *options):
        monkeypatch.setattr("sys.argv", ["sortal", command, str(model), str(corpus), *options])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr().out

    relations.save(model := tmp_path / "model.pl")
    ilp.convert(NEWS[20:21], "jsonl", corpus := tmp_path / "news.jsonl")
    assert re.search(r"job +1 +1 +1 .*job_1 +job +1", sortal("evaluate", "--by-rule"), re.DOTALL)
    assert "job is 'who: " in sortal("explain")


def test_a_written_relation_needs_only_its_declaration(tmp_path):
    model = parse_model(
        "sortal_relation(deal, [buyer, target], deal, 0).\n"
        "deal(Doc, B, T) :- mention(Doc, B), filler(E, n1, B), filler(E, n2, T).",
        "m.pl",
    )
    documents = [Document("d", "Acme Inc bought a mill. Corvus Corp bought a mine.")]
    assert ilp.extract(model, documents).record.tolist() == [1, 1, 2, 2]
    in_plain_swipl(tmp_path, model, documents)


SLOT = "slot(s, s, many, 0). s(D, X) :- mention(D, X).\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sortal_relation(r, [a], r, 0).", "2 to 6 different slots"),
        ("sortal_relation(r, [a, a], r, 0).", "2 to 6 different slots"),
        ("sortal_relation(r, [a, b], r, 2).", "from 0 to 1"),
        ("sortal_relation(r, [a, b], r, 0). sortal_record(r, p).", "r is declared twice"),
        ("sortal_tuples(r, [filled([s])], 0).", "there is no relation r"),
        ("sortal_merge([z], same, 0.5).", "z is not a slot"),
        ("sortal_record(fire, fire).", "nothing merges"),
        ("sortal_merge([s], m, 0). m(_, _, _). gap(a, b).", "gap/2 is one of Sortal's facts"),
        ("sortal_merge([s], m, 0). s(_, X) :- filled(X, s).", "only after slots are filled"),
    ],
)
def test_a_bad_declaration_is_named_with_its_line(text, message):
    with pytest.raises(SortalError, match=f"m.pl:2: .*{message}"):
        parse_model(SLOT + text, "m.pl")


def test_a_model_without_records_may_use_the_names_of_their_facts():
    text = "gap(D, X) :- mention(D, X). filled(D, X) :- gap(D, X)."
    found = ilp.extract(parse_model(text, "m.pl"), [Document("d", "Ada Park left.")])
    assert found.text.tolist() == ["Ada Park"]


WRITTEN = """
:- discontiguous rule/4.
slot(name, name_of, distinct, {}). slot(word, word_of, many, 0).
sortal_relation(near, [a, b], near, {}). sortal_tuples(near, [filled([word]), filled([name])], 1).
sortal_merge([name, word], same, {}). sortal_record(early, early). sortal_record(late, late).
name_of(D, X) :- rule(1), mention(D, X).
name_of(D, X) :- rule(2), mention(D, X), starts_sentence(X).
name_of(D, X) :- rule(3), token(D, X), shape(X, 'Xx').
word_of(D, X) :- mention(D, X), mention_kind(X, nominal).
near(D, X, Y) :- rule(4), candidates(D, near, X, Y).
near(D, X, Y) :- rule(5), candidates(D, near, X, Y), pair(X, Y, P), in_order(P).
same(D, X, Y) :- rule(6), earlier_fill(D, X, Y), pair(X, Y, P), sentence_gap(P, 0).
same(D, X, Y) :- rule(7), earlier_fill(D, X, Y), filled(X, word).
early(D, X) :- rule(8), merged_fill(D, X), sentence_number(X, 1).
late(D, X) :- rule(9), merged_fill(D, X).
"""
STORY = Document("d", "Ada Park saw a school. The school hired Park. Tom Reyes saw the school too.")
STRENGTH = st.sampled_from(["confidence(0.5)", "confidence(1)", "weight(-1.5)", "weight(0.7)"])


@settings(max_examples=6)
@given(st.tuples(*[st.sampled_from([0, 0.3, 0.6])] * 3), st.tuples(*[STRENGTH] * 9))
def test_records_agree_with_the_runtime(thresholds, strengths):
    facts = "".join(f"rule({n}, {each}, _, _).\n" for n, each in enumerate(strengths, 1))
    with ilp.Workspace(parse_model(WRITTEN.format(*thresholds) + facts, "m.pl"), STORY) as both:
        proved = both.query("record_fill(D, T, R, S, A, B, C)").values.tolist()
        extracted = both.query("extraction(D, T, R, S, _, A, B, C, _)").values.tolist()
    assert sorted(proved) == sorted(extracted)


def counts(records, gold, names, count):
    found = [
        Extraction(gold.id, template, number, slot, text, number, number, 1.0, "")
        for number, (template, fills) in enumerate(records)
        for slot, text in fills
    ]
    return score(found, [gold], names, count=count).iloc[-1].tolist()[1:4]


def test_a_filler_is_right_only_in_its_record():
    gold = document(
        "d", [("job", "[who:p:Ada] at [where:f:Acme]."), ("job", "[who:p:Tom] at [where:f:Bolt].")]
    )
    crossed = [
        ("job", [("who", "Ada"), ("where", "Bolt")]),
        ("job", [("who", "Tom"), ("where", "Acme")]),
    ]
    assert counts(crossed, gold, ["who", "where"], "filler") == [2, 4, 4]
    assert counts(crossed, gold, ["job"], "record") == [0, 2, 2]
    twice = [*crossed, *[("job", [("who", "Tom"), ("where", "Bolt")])] * 2]
    assert counts(twice, gold, ["job"], "record") == [1, 4, 2]
    assert counts([("move", [("who", "Ada")])], gold, ["who"], "filler") == [0, 1, 2]


@pytest.mark.parametrize("count", ["one", "all", "filler", "record"])
def test_a_value_with_no_place_in_the_text_is_still_expected(count):
    record = Relation("main", (Argument("who", (), ("A. Park",)),))
    gold = Document(
        "d", "Ada Park left.", relations=(record,), unaligned=(Value("who", "A. Park"),)
    )
    model = parse_model("who(D, X) :- mention(D, X).", "m.pl")
    result = ilp.evaluation(model, [gold], count=count)
    assert result.scores.iloc[-1].tolist()[1:4] == [0, 1, 1]
    assert sorted(result.errors.error) == ["missed", "wrong"]


def test_scoring_by_record_needs_labelled_records(relations):
    with pytest.raises(SortalError, match=r"nothing here is a record.*--count one"):
        ilp.evaluate(relations, [replace(NEWS[0], relations=())])
    assert ilp.evaluate(relations, NEWS[:1], count="all").f.iloc[-1] == 1


def records(model, documents, *templates):
    found = ilp.extract(model, documents).drop(columns="rule")
    return found[found.template.isin(templates)].values.tolist()


@pytest.mark.parametrize("learner", ["foil", "boost"])
def test_relations_are_taken_with_the_slots_that_they_need(tmp_path, learner):
    model, own = ilp.learn(NEWS[:20], learner=learner), tmp_path / "own.pl"
    own.write_text("job(Doc, X) :- mention(Doc, X), starts_line(X).\n")
    before = records(own, NEWS[20:], "main")
    assert {"job", "person", "firm"} <= set(ilp.take(model, "job", own).slot)
    assert ilp.load_model(own).templates == ("job",)
    ilp.take(model, "move", own)
    assert ilp.take(model, ["job", "move"], own).empty
    assert records(own, NEWS[20:], "job", "move") == records(model, NEWS[20:], "job", "move") != []
    assert [row for row in records(own, NEWS[20:], "main") if row[3] == "job"] == before
    in_plain_swipl(tmp_path, ilp.load_model(own), NEWS[20:])


def test_a_relation_between_annotations_is_taken_with_its_need_of_them(tmp_path):
    model, own = ilp.learn(NEWS[:20], facts=NEWS), tmp_path / "own.pl"
    ilp.take(model, "job_1", own)
    assert ilp.evaluate(own, NEWS[20:], facts=NEWS).f.tolist() == [1, 1]
    assert ilp.load_model(own).needs_facts


def test_a_written_relation_gains_learned_clauses_if_its_slots_agree(relations, tmp_path):
    text = "sortal_relation(job, [who, where], has, 0).\nhas(D, A, A) :- mention(D, A), fail.\n"
    (own := tmp_path / "own.pl").write_text(text.replace("who, where", "where, who"))
    with pytest.raises(SortalError, match="job has the slots where, who in this file"):
        ilp.take(relations, "job", own)
    own.write_text(text)
    ilp.take(relations, "job", own)
    assert records(own, NEWS[20:], "job") == records(relations, NEWS[20:], "job")


def test_a_merged_template_is_taken_with_its_links_and_its_rivals(merging, tmp_path):
    ilp.take(merging, "flood", own := tmp_path / "own.pl")
    ours, theirs = (records(each, REPORTS[20:], "fire", "flood") for each in (own, merging))
    assert ours == theirs != []
    in_plain_swipl(tmp_path, ilp.load_model(own), REPORTS[20:])


def test_a_relation_in_dial_is_taken_by_its_name(tmp_path):
    (model := tmp_path / "model.dial").write_text("""overlap all;
        job(who, where) :- Name -> who "works for" Name -> where;
        move(who, old, new) :- Name -> who "moved from" @Capital -> old "to" @Capital -> new;
        Name :- @Capital{2};""")
    assert set(ilp.take(model, "job", own := tmp_path / "own.dial").rule) == {"job_1"}
    assert ilp.evaluate(own, NEWS).set_index("slot").f.to_dict() == {"job": 1, "micro": 1}
