"""Files of facts, with plain swipl on the facts written out one by one as the oracle."""

import shutil
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from ilp.extraction.fact_files import GROUPS
from ilp.learners.demo import CORPUS
from ilp.pipeline import jobs
from prolog.errors import SortalError, SortalWarning
from prolog.sandbox import sandbox

FIXTURES = Path(__file__).parents[2] / "fixtures"
SORTS = 'bank < organization. unused < bank.\n"C#", acme : bank. acme : person.'
FRAMES_AND_SORTS = "[isa/2, subsort/2, frame/6, predicate/2, tense/2, polarity/2, filler/3, role/3]"
# For each predicate and each choice of bound arguments, a digest of the answers with any repeats.
EVERY_MODE = """
answers(Predicates) :-
    forall(( member(Name/Arity, Predicates), length(Mode, Arity), maplist(in_or_out, Mode) ),
           (   length(Arguments, Arity), Goal =.. [Name|Arguments],
               findall(Key, ( Goal, key(Mode, Arguments, Key) ), Keys),
               sort(Keys, Distinct),
               findall(Goal, ( member(Key, Distinct), key(Mode, Arguments, Key), Goal ), Answers),
               msort(Answers, Sorted), length(Sorted, Count), variant_sha1(Sorted, Digest),
               print(Name-Mode-Count-Digest), nl
           )).
in_or_out(in). in_or_out(out).
key([], [], []).
key([in|Mode], [A|As], [A|Key]) :- key(Mode, As, Key).
key([out|Mode], [_|As], Key) :- key(Mode, As, Key).
"""
BUYERS = "predicate(_E, buy), role(_E, n1, _M), isa(_M, organization), text(_M, Buyer)"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.sorts").write_text(SORTS)


@pytest.fixture(scope="module")
def news():
    chain = "Acme Inc bought a bank. " + "Acme said that it sold the river bank. " * 15
    odd = Document("é#t'\n.txt", 'Zoë bought "C#" \').\n:- halt.'), Document("empty", "")
    return [*read_documents(CORPUS / "test")[:12], Document("chain", chain), *odd]


def plain_facts(documents):
    facts = Knowledge().extended("own.sorts", None).facts(documents)
    facts.add_hierarchy()
    facts.provide()
    return facts.tables


def text(path):
    return Path(path).read_text("utf-8")


@pytest.mark.parametrize("only", ["frames,sorts", None])
@pytest.mark.parametrize("stored", [False, True])
def test_every_mode_has_the_answers_of_plain_facts(news, swipl, monkeypatch, only, stored):
    monkeypatch.setattr(jobs, "BATCH_CHARACTERS", 1000)
    if stored:
        ilp.frames_to(news, "news.db", sorts="own.sorts")
        with monkeypatch.context() as patched:
            patched.delattr("case_frames.analysis.parse")
            ilp.frames_to("news.db", "news.pl", only=only)
    else:
        ilp.frames_to(news, "news.pl", only=only, sorts="own.sorts")
    tables = plain_facts(news)
    every = f"[{', '.join(f'{name}/{arity}' for name, arity in tables.rows)}]"
    goal = f"answers({FRAMES_AND_SORTS if only else every})"
    expected = swipl(goal, EVERY_MODE, "".join(tables.source()))
    assert swipl(goal, EVERY_MODE, text("news.pl")) == expected
    assert "isa-[out,in]-0-" not in expected


def test_frames_and_sorts_are_small_and_have_the_texts_of_fillers(swipl):
    documents = read_documents(CORPUS / "train")
    ilp.frames_to(documents, "few.pl", only=["frames", "sorts"], sorts="own.sorts")
    assert 6 * len(text("few.pl")) < len("".join(plain_facts(documents).source()))
    assert swipl("forall(role(_, _, M), text(M, _)), write(yes)", text("few.pl")) == "yes"


def test_a_bound_argument_is_looked_up_and_not_searched_for(news, swipl):
    ilp.frames_to(news, "few.pl", only="frames,sorts", sorts="own.sorts")
    calls = "isa(_, bank), isa('chain#0-8', _), role(_, _, 'chain#0-8'), role('chain#e9', _, _)"
    goal = (
        f"forall(member(G, [{calls}]), (findall(x, G, Xs), length(Xs, N), N > 0,"
        " Most is 10 * N + 20, call_with_inference_limit(forall(G, true), Most, R), write(R)))"
    )
    assert swipl(goal, text("few.pl")) == "!!!!"


def test_sorts_come_from_specific_to_general(swipl):
    ilp.frames_to("Acme Inc grew.", "few.pl", only="isa")
    assert swipl("once(isa('0#0-8', S)), write(S)", text("few.pl")) == "organization"


def test_the_groups_cover_the_facts_of_documents():
    grouped = {name for names in GROUPS.values() for name in names.split()}
    assert {name for name, _ in plain_facts([]).rows} - grouped == {"document"}


def test_names_and_indicators(sortal, swipl):
    Path("a.txt").write_text("Acme grew.")
    status, out, _ = sortal("frames", "a.txt", "--only", "lemma, span/3", "--only", "tense")
    assert status == 0 and "sortal_only([document/1, lemma/2, span/3, tense/2])." in out
    goal = "tense(_, T), lemma(_, grow), \\+ current_predicate(word/2), write(T)"
    assert swipl(goal, out) == "past"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "frams"}, "Did you mean frames?"),
        ({"only": "lemmma"}, "Did you mean lemma?"),
        ({"only": "role/2"}, "Did you mean role/3?"),
        ({"only": " , "}, "no predicates are named"),
        ({"only": "model"}, "Give --model"),
        ({"only": "candidate"}, "--model adds"),
        ({"only": "extractions"}, "has no extractions"),
        ({"only": "frames", "out": "out.db"}, "only for a Prolog file"),
    ],
)
def test_a_wrong_choice_writes_nothing(options, message):
    with pytest.raises(SortalError, match=message):
        ilp.frames_to("Acme grew.", **{"out": "out.pl"} | options)
    assert not list(Path().glob("out.*"))


def test_stores_of_the_release(swipl):
    for name in "facts.db", "extractions.db":
        shutil.copy(FIXTURES / "released" / name, name)
    ilp.frames_to("facts.db", "facts.pl", only="frames,sorts")
    goal = f"answers({FRAMES_AND_SORTS})"
    expected = swipl(goal, EVERY_MODE, text(FIXTURES / "released" / "facts.pl"))
    assert swipl(goal, EVERY_MODE, text("facts.pl")) == expected
    with ilp.Store("extractions.db") as store:
        ilp.frames_to(store, "rows.pl")
    goal = "forall(extraction(_, _, _, who, T, _, _, _, _), writeln(T))"
    assert swipl(goal, text("rows.pl")) == "Lena Fox\nTom Reyes\n"
    with pytest.raises(SortalError, match="this store has no facts"):
        ilp.frames_to("extractions.db", "rows.pl", only="frames")
    with pytest.raises(SortalError, match="written as they are"):
        ilp.frames_to("facts.db", "facts.pl", sorts="own.sorts")


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("name", ["model.pl", "model.dial"])
def test_the_facts_that_a_model_needs(news, swipl, name, stored):
    rules = text(FIXTURES / "model-format-1.pl")
    Path(name).write_text(rules if name == "model.pl" else 'Buyer(B) :- NP -> B "bought";')
    if stored:
        ilp.frames_to(news, "news.db", model=name)
    ilp.frames_to("news.db" if stored else news, "few.pl", model=name, only="model")
    texts = [text("few.pl"), *[rules] * (name == "model.pl")]
    found = swipl("forall(fill(_, _, Start, _, _), writeln(Start))", *texts).split()
    assert sorted(map(int, found)) == sorted(ilp.extract(name, news).start) != []
    assert len(ilp.query("few.pl", name, goal="fill(D, S, A, B, C)")) == len(found)
    assert "\nopener_below(" not in text("few.pl") or "opener_below" in rules


def test_files_are_queried_alone_and_beside_others():
    a, b, c = (Document(name, f"{name} Inc bought a bank.") for name in ("Alder", "Birch", "Cork"))
    ilp.frames_to([a], "a.pl", only="frames,sorts", sorts="own.sorts")
    ilp.frames_to([b], "b.pl", only="frames,sorts")
    ilp.frames_to([c], "c.db")
    with sandbox(Path.cwd()):
        assert list(ilp.query("a.pl", goal=BUYERS).Buyer) == ["Alder Inc"]
    count = "aggregate_all(count, (predicate(_E, _), role(_E, _, _M), isa(_M, _)), N)"
    sources = "a.pl", "b.pl", "c.db", FIXTURES / "released" / "facts.pl", "Dale Inc bought it."
    alone = sum(ilp.query(source, goal=count).N[0] for source in sources)
    assert ilp.query(*sources, goal=count).N[0] == alone
    assert len(ilp.query(*sources, goal=BUYERS)) == 4


def test_a_predicate_that_was_left_out():
    ilp.frames_to([Document("a", "Alder Inc bought a bank.")], "a.pl", only="frames,sorts")
    with ilp.Workspace("a.pl") as workspace:
        for _ in range(2):
            with pytest.raises(SortalError, match=r"a\.pl: .*needs lemma/2.*`tokens`"):
                workspace.query("\\+ lemma(_, buy)")
        assert len(workspace.query("predicate(_, link)")) == 0
        with pytest.warns(SortalWarning, match="not those of tokens"):
            workspace.query("isa(X, organization), text(X, T) ; text('a#t0', T)")
    with pytest.warns(SortalWarning, match="without lemma/2"):
        assert len(ilp.query("a.pl", "Birch bought it.", goal="lemma(T, buy)")) == 1
    with pytest.raises(SortalError, match=r"needs candidate/3.*`model`"):
        ilp.query("a.pl", FIXTURES / "model-format-1.pl", goal="fill(D, S, A, B, C)")
    Path("own.pl").write_text("link(a, b, c).")
    assert len(ilp.query("a.pl", "own.pl", goal="link(A, B, C)")) == 1
