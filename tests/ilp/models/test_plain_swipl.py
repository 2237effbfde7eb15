"""Plain swipl, given `frames --model` and the model, proves the fills of `extract`."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ilp
from case_frames.documents import Annotation, Document
from case_frames.readers import read_documents
from ilp.learners.demo import CORPUS
from ilp.models.clausal.decoding import Places, choose, rank
from ilp.models.model import RUNTIME
from ilp.models.rule_set import SlotRule
from prolog import KnowledgeBase
from prolog.terms import Clause

LEARNED = (Path(__file__).parents[2] / "fixtures" / "model-format-1.pl").read_text("utf-8")
PRINT = (
    "set_stream(user_output, encoding(utf8)), forall(fill(D, S, A, B, C),"
    "(atom_codes(D, Id), format('~w\\t~w\\t~w\\t~w\\t~4f~n', [Id, S, A, B, C])))"
)
ODD = [
    Document("é 'ü'.txt", "Café Zoë Ltd agreed to buy Müller Söhne Inc for $5 million. 東京 🙂"),
    Document("x').\n:- halt.", 'Acme Inc bought "Bolt\\ Ltd" \').\n:- halt. % /* \x1b[2J \x85'),
    Document("empty", ""),
]


@pytest.fixture(scope="module")
def documents():
    return [*read_documents(CORPUS / "test"), *ODD]


@pytest.fixture
def agreed(tmp_path, documents):
    def check(text):
        model, facts = tmp_path / "model.pl", tmp_path / "facts.pl"
        model.write_text(text, "utf-8")
        loaded = ilp.load_model(model)
        ilp.frames(documents, model=loaded, out=facts)
        command = ["swipl", "-f", "none", "-g", PRINT, "-t", "halt", facts, model]
        environment = os.environ | {"LANG": "C", "LC_ALL": "C"}
        done = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, env=environment, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, b"")
        found = ilp.extract(loaded, documents)
        ids = (str(list(map(ord, name))).replace(" ", "") for name in found.document)
        rows = zip(ids, found.slot, found.start, found.end, found.confidence, strict=True)
        expected = ["{}\t{}\t{}\t{}\t{:.4f}".format(*row) for row in rows]
        assert sorted(done.stdout.decode().splitlines()) == sorted(expected) != []
        return found

    return check


def retagged(*names):
    """The training documents, with new names for buyer, target and price."""
    new = dict(zip(("buyer", "target", "price"), names, strict=True))
    return [
        Document(
            d.id, d.text, tuple(Annotation(a.start, a.end, new[a.slot]) for a in d.annotations)
        )
        for d in read_documents(CORPUS / "train")
    ]


@pytest.mark.parametrize("learner", ["foil", "boost"])
def test_learned_models_with_both_decoders(agreed, learner):
    model = ilp.learn(retagged("party", "party", "price"), learner=learner)
    assert [slot.decoder for slot in model.slots] == ["many", "one"]
    assert set(agreed(model.text).slot) == {"party", "price"}


@pytest.mark.parametrize(
    "names",
    [("name", "length", "text"), ("title", "first-name", "member"), ("table", "rule", "größe")],
)
def test_slot_names_that_prolog_or_the_facts_use(agreed, names):
    assert set(agreed(ilp.learn(retagged(*names)).text).slot) == set(names)


@pytest.mark.parametrize("decoder", ["one", "many"])
def test_exclusive_slots(agreed, decoder):
    text = LEARNED + f"slot(firm, firm, {decoder}, 0).\nslot(any, any, many, 0).\n"
    text += "rule(f, confidence(0.9), _, _).\n:- discontiguous sortal_candidates/2.\n"
    text += "firm(D, X) :- rule(f), mention(D, X), mention_kind(X, name).\n"
    text += "any(D, X) :- rule(f), token(D, X), pos(X, propn).\n"
    text += "".join(f"sortal_candidates({s}, exclusive).\n" for s in ("firm", "buyer", "any"))
    found = agreed(text).query("slot in ('firm', 'buyer', 'any')")
    assert found.slot.nunique() > 1
    assert not found.duplicated(["document", "start"]).any()


def test_stacking_and_a_lexicon(agreed):
    text = LEARNED + "slot(s, s, many, 0).\nsortal_lexicon(s, words([ltd, 'müller'])).\n"
    text += "s(D, X) :- shortlisted(D, target, X), guessed_other(X, buyer, P), P > 50.\n"
    text += "s(D, X) :- token(D, X), known_word(X, s).\n"
    assert agreed(text).query("slot == 's'").rule.nunique() == 2


def test_a_model_of_format_1_still_extracts(agreed):
    found = agreed(LEARNED)
    first = found[found.document == "41.txt"]
    assert list(first.text) == ["Ashgrove Instruments", "$19 million", "Belcott Scales"]
    assert "Café Zoë Ltd" in set(found.text)


def test_a_deleted_clause_no_longer_fires(agreed):
    start, end = LEARNED.index("buyer(Doc, X)"), LEARNED.index("rule(buyer_2")
    assert "buyer_1" not in set(agreed(LEARNED[:start] + LEARNED[end:]).rule)


ADDED = {
    "plain": "extra(D, X) :- mention(D, X), role(_, _, X), isa(X, organization).",
    "cut": "extra(D, X) :- mention(D, X), !.\nextra(D, X) :- token(D, X), word(X, million).",
    "cut_after_candidate": "extra(D, X) :- candidate(D, buyer, X), token_count(X, 2), !.",
    "disjunction": "extra(D, X) :- mention(D, X), (isa(X, money) ; role(_, n1, X)).",
    "condition": "extra(D, X) :- token(D, X), (pos(X, verb) -> true ; word(X, million)).",
    "findall": "extra(D, X) :- findall(M, mention(D, M), Ms), last(Ms, X).",
    "another_slot": "extra(D, X) :- target(D, X), \\+ buyer(D, X).",
    "constants": "extra('42.txt', X) :- token('42.txt', X).\nextra('41.txt', '41.txt#0-20').",
    "unicode": "extra(D, X) :- token(D, X), word(X, 'müller').",
    "mixed": "rule(w, weight(0.7), right(0), wrong(0)).\nrule(c, confidence(0.3), _, _).\n"
    "extra(D, X) :- rule(w), mention(D, X).\nextra(D, X) :- rule(c), token(D, X), pos(X, propn).",
}


def test_added_clauses(agreed):
    text = LEARNED + "buyer(D, X) :- mention(D, X), wording(X, 'belcott').\n"
    for name, clauses in ADDED.items():
        decoder = "one" if name in ("mixed", "findall") else "many"
        text += (
            f"slot(s_{name}, s_{name}, {decoder}, 0).\n{clauses.replace('extra', f's_{name}')}\n"
        )
    found = agreed(text)
    assert set(found.slot) >= {f"s_{name}" for name in ADDED}
    assert found.text[0] == "Belcott"


def test_written_rules_with_no_declarations(agreed, tmp_path):
    (tmp_path / "helpers.pl").write_text("rich(X) :- isa(X, money).\n")
    found = agreed(
        ":- ensure_loaded(helpers).\n"
        "purchaser(Doc, Name) :-\n"
        "    mention(Doc, Name), isa(Name, organization),\n"
        "    role(Event, n1, Name), isa(Event, 'get.v.01').\n"
        "member(Doc, X) :- mention(Doc, X), rich(X).\n"
    )
    assert set(found.slot) == {"purchaser", "member"}
    assert found.text[0] == "Ashgrove Instruments"


def test_embedded_knowledge_outlives_its_files(agreed, tmp_path):
    files = {
        "my.sorts": 'maker < organization.\n"Café Zoë Ltd" : maker.\n',
        "my.valency": "buy: n9 subject(maker), n2 object.\n",
        "verbnet/get-1.xml": '<VNCLASS ID="get-1"><MEMBERS><MEMBER name="acquire"/></MEMBERS>'
        '<FRAMES><FRAME><SYNTAX><NP value="Agent"/><VERB/><NP value="Theme"/>'
        '<PREP value="for"/><NP value="Instrument"/></SYNTAX></FRAME></FRAMES></VNCLASS>',
        "own.pl": ":- modeb(1, költség(+span)).\nköltség(X) :- wording(X, W), atom_length(W, _).\n",
    }
    for valency, rule in (
        ("my.valency", "role(_, n9, X), isa(X, maker)"),
        ("verbnet", "role(_, n13, X)"),
    ):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        model = ilp.learn(
            CORPUS / "train",
            slots=["price"],
            sorts=tmp_path / "my.sorts",
            valency=tmp_path / valency,
            background=tmp_path / "own.pl",
        )
        for name in files:
            (tmp_path / name).unlink()
        added = f"slot(s, s, many, 0).\ns(D, X) :- mention(D, X), {rule}, költség(X).\n"
        assert "s" in set(agreed(model.text + added).slot)


@pytest.fixture(scope="module")
def runtime():
    with KnowledgeBase() as prolog:
        prolog.load_text(":- dynamic document/1, slot/4, rule/4, span/3, text/2, s/2.\n" + RUNTIME)
        yield prolog


STRENGTHS = st.one_of(
    st.tuples(st.just("confidence"), st.sampled_from([0.0, 0.25, 0.5, 0.873, 1.0])),
    st.tuples(st.just("weight"), st.sampled_from([-70.0, -1.5, 0.0, 0.301, 1.5, 70.0])),
)


@given(
    st.dictionaries(
        st.tuples(st.integers(0, 1), st.integers(0, 6), st.integers(1, 4)),
        st.integers(0, 2),
        min_size=1,
        max_size=8,
    ),
    st.lists(st.tuples(STRENGTHS, st.sets(st.integers(0, 7))), min_size=1, max_size=5),
    st.sampled_from(["one", "many"]),
    st.sampled_from([0, 0.25, 0.5, 1]),
)
def test_decoding_agrees_with_the_runtime(runtime, spans, clauses, decoder, threshold):
    rows = [(doc, start, start + size, text) for (doc, start, size), text in sorted(spans.items())]
    places = Places(*np.array(rows).T)
    rules = [SlotRule("", Clause("s"), 0, *strength) for strength, _ in clauses]
    votes = [np.array([n for n in sorted(some) if n < len(rows)], np.intp) for _, some in clauses]
    ranking = rank(places, rules, votes, decoder)
    chosen = choose(places, ranking, decoder, threshold)

    for head in (
        "document(_)",
        "slot(_,_,_,_)",
        "rule(_,_,_,_)",
        "span(_,_,_)",
        "text(_,_)",
        "s(_,_)",
    ):
        runtime.retract(head)
    program = [f"document(0). document(1). slot(s, s, {decoder}, {threshold})."]
    program += [f"span({n}, {a}, {b}). text({n}, {t})." for n, (_, a, b, t) in enumerate(rows)]
    for label, (rule, covered) in enumerate(zip(rules, votes, strict=True)):
        pairs = ", ".join(f"{rows[n][0]}-{n}" for n in covered)
        program.append(f"rule({label}, {rule.kind}({rule.strength}), _, _).")
        program.append(f"s(D, X) :- rule({label}), member(D-X, [{pairs}]).")
    runtime.add("\n".join(program))
    proved = sorted(tuple(row.values()) for row in runtime.solutions("fill(D, s, A, B, C)"))
    assert proved == sorted((*rows[n][:3], ranking.confidence[n]) for n in chosen)
