import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ilp.induction.induce import induce
from ilp.tasks.examples import flat_examples
from ilp.tasks.formats.read_task import read_task, read_test
from ilp.tasks.judging import judge
from ilp.tasks.modes import declared_mode, mode
from ilp.tasks.probing import computed_constants
from ilp.tasks.program import PrologProgram
from ilp.tasks.writing import background_text, write_task
from prolog import SortalError, compound, read_program, read_term

HEAD = ":- modeh(1, p(+t)).\n"
SIMPLE = HEAD + ":- modeb(*, q(+t)).\nq(a).\n"
EXAMPLES = {"t_f": "p(a).\n", "t_n": "p(b).\n"}


def test_modes_of_every_form(read, said):
    task = read(
        t_b=HEAD
        + """:- modeb(3, q(+t, -l, #c)), modeb(1, (+l) = [-t|-l]).
        :- mode(*, not(r(+t))).
        :- forall(member(P, [r]), (G =.. [P, +t], modeb(1, G))).
        q(a, [b], red). r(b).
        """,
        **EXAMPLES,
    )
    assert [(str(m), m.recall) for m in task.modes] == [
        ("q(+t, -l, #c)", 3),
        ("(+l) = [(-t)|(-l)]", 1),
        ("not(r(+t))", None),
        ("r(+t)", 1),
    ]
    assert task.modes[2].negated
    assert (task.positives, task.negatives) == ((compound("p", "a"),), (compound("p", "b"),))
    assert said == []


def test_determinations_filter_modes_and_allow_recursion(read, said):
    more = """:- modeb(*, r(+t)).
    :- determination(p/1, q/1), determination(p/1, p/1).
    :- determination(p/1, s/1).
    r(a). s(a).
    """
    assert [str(m) for m in read(t_b=SIMPLE + more, **EXAMPLES).modes] == ["q(+t)", "p(+t)"]
    assert said == [
        "t.b:4: r/1 has a mode but no determination, so no clause will use it",
        "t.b:6: s/1 has a determination but no mode, so no clause will use it",
    ]


def test_settings_are_honoured_or_reported_once(read, said):
    settings = "clauselength,4 i,3 noise,2 minacc,0.7 newvars,2 nodes,9 nodes,8 search,df minpso,2"
    text = SIMPLE + "".join(f":- set({setting}).\n" for setting in settings.split())
    bias = read(t_b=text + "prune(_) :- fail.\n", **EXAMPLES).bias
    assert (bias.max_body, bias.depth, bias.noise, bias.min_precision) == (3, 3, 2, 0.7)
    assert (bias.max_variables, bias.min_positives) == (3, None)
    assert bias.declared["depth"].endswith("t.b:5")
    assert said == [
        "t.b:12: Aleph has no setting minpso, so it is ignored. Did you mean minpos?",
        "t.b: ignored, having no counterpart here: nodes (line 9), search (line 11), "
        "prune/1 (line 13)",
    ]


def test_undefined_predicates_are_reported(read, said):
    more = ":- modeb(*, color(+t)).\n:- modeb(*, r(+t)).\ncolour(a).\nr(X) :- q(X), \\+ gone(X).\n"
    assert [m.goal.name for m in read(t_b=SIMPLE + more, **EXAMPLES).modes] == ["q", "r"]
    assert said == [
        "t.b:4: color/1 is not defined, so no clause will use it. Did you mean colour/1?",
        "t.b:7: this rule calls gone/1, which is not defined",
    ]


def test_thresholds_are_found_by_behaviour(read):
    task = read(
        t_b=""":- modeh(1, p(+n)).
        :- modeb(1, gteq(+n, #n)), modeb(1, floaty(#n, +n)), modeb(1, (#n) < (+n)).
        :- modeb(1, lteq(+n, #n)), modeb(1, near(+n, #n)), modeb(1, other(+n, #n)).
        :- modeb(1, (+n) = (#n)), modeb(1, mean(+n, #n)), lazy_evaluate(mean/2).
        gteq(X, Y) :- X < Y.
        floaty(Y, X) :- float(X), float(Y), X >= Y.
        lteq(1, 2).
        near(X, Y) :- abs(X - Y) < 2.
        other(X, Y) :- X \\= Y.
        mean([P, _], M) :- !, sum_list(P, S), length(P, N), M is S / N.
        mean(X, X).
        """,
        t_f="p(1). p(5).",
    )
    assert [m.comparison for m in task.modes if m.is_threshold] == ["<", ">=", ">"]
    assert [m.goal.name for m in task.modes if m.lazy] == ["near", "other", "mean"]
    assert [m.goal.name for m in task.modes if m.computed] == ["mean"]
    assert computed_constants(task.background, task.modes[-1], [(1,), (5,)], [(9,)]) == [(3,)]


def test_consulted_files(read, said, swipl):
    task = read(
        t_b=HEAD + ":- [modes, 'facts.pl'].\n:- ensure_loaded(facts).\n:- include(more).\n",
        modes_pl="\n:- modeb(*, q(+t)).\n:- set(nodes, 1).\n",
        facts_pl="q(a).\nq(b).\nq(c).\n:- op(700, xfx, likes).\nq(a likes 'é').\nq(d).",
        more_pl="r(1).\nr(2).\nr(X) :- X = 3.\nr(4).\n",
        **EXAMPLES,
    )
    assert said == ["modes.pl: ignored, having no counterpart here: nodes (line 3)"]
    goal = "aggregate_all(count, q(_), N), findall(X, r(X), Xs)"
    assert task.background.prolog.solutions(goal)[0]["N"] == 5
    assert swipl(f"{goal}, print(N-Xs)", background_text(task)) == "5-[1,2,3,4]"


def test_single_file(read, said, swipl):
    task = read(
        t_pl=""":- use_module(library(aleph)).
        :- if(current_predicate(use_rendering/1)). :- use_rendering(prolog). :- endif.
        :- aleph.
        :- aleph_set(i, 1).
        :- modeh(1, p(+t)). :- modeb(1, q(+t)).
        :- begin_bg. q(a). q(c). :- end_bg.
        :- begin_in_pos. p(a). p(c). :- end_in_pos.
        :- begin_in_neg. p(b). :- end_in_neg.
        :- aleph_read_all.
        """
    )
    assert (len(task.positives), len(task.negatives), task.bias.depth, said) == (2, 1, 1, [])
    assert not task.background.prolog.holds("p(_)")
    assert swipl("q(c), \\+ current_predicate(p/1)", background_text(task)) == ""


def test_test_files_are_kept_apart(read):
    task = read(t_b=SIMPLE, test_b="broken(", test_f="p(c).", test_n="p(", **EXAMPLES)
    with pytest.raises(SortalError, match=r"test\.n:1"):
        read_test(task)
    task.source.with_name("test.n").unlink()
    assert read_test(task.source.parent) == ((compound("p", "c"),), ())


def test_examples_of_another_predicate(read, said):
    assert len(read(t_b=SIMPLE, t_f="p(a).\nr(a).\n").positives) == 1
    assert said == ["t.f:2: the target is p/1, so r(a) is left out"]


def test_negatives_as_denials(read, said):
    negatives = ":- discontiguous p/1.\n:- p(b).\nfalse :- p(c).\np(d).\n:- p(e), p(f).\n"
    task = read(t_b=SIMPLE, t_f="p(a).\n:- p(z).", t_n=negatives)
    assert [str(example) for example in task.negatives] == ["p(b)", "p(c)", "p(d)"]
    assert [message.split(": ")[0] for message in said] == ["t.f:2", "t.n:5"]


KITS = {
    "t_f": "".join(f"p(g{n}).\n" for n in range(9)),
    "t_n": "".join(f"p(b{n}).\n" for n in range(9)),
}


@pytest.mark.parametrize(
    ("declarations", "facts"),
    [
        (":- modeb(1, q(+t, #n)).", "q(g{n}, 1r3). q(b{n}, 2r3)."),
        (":- modeb(1, q(+t, #n)).", "q(g{n}, f([-1r3])). q(b{n}, f([-1 rdiv 3]))."),
        (":- modeb(1, q(+t, -n)), modeb(1, (+n) =< (#n)).", "q(g{n}, {n}r11). q(b{n}, 1{n}r11)."),
        (":- modeb(1, q(+t, #n)). :- table q(_, max).", "q(g{n}, 5). q(b{n}, 5). q(b{n}, 9)."),
    ],
)
def test_rationals_and_moded_tables(read, declarations, facts):
    text = "\n".join([HEAD, declarations, *(facts.format(n=n) for n in range(9))])
    task = read(t_b=text, **KITS)
    assert judge(task, induce(task).text).accuracy == 1


def test_several_targets(read, said, tmp_path):
    more = ":- modeh(1, r(+t)), determination(p/1, q/1), determination(r/1, q/1).\n"
    files = {"t_b": f"{SIMPLE}{more}:- determination(r/1, p/1).\n", "t_f": "p(a).\nr(a).\n"}
    task = read(**files)
    assert (task.targets, len(task.positives), said) == ((("p", 1), ("r", 1)), 2, [])
    assert ([str(m) for m in task.modes], task.may_recur) == (["q(+t)", "p(+t)"], False)
    with read_task(write_task(task, tmp_path / "out")) as again:
        assert (again.heads, again.modes, again.may_recur) == (task.heads, task.modes, False)
    with pytest.raises(SortalError, match=r"Popper learns one target, .* p/1 and r/1"):
        write_task(task, tmp_path / "out", "popper")
    assert read({"target": "r"}, **files).targets == (("r", 1),)
    assert read(t_b=files["t_b"] + ":- determination(p/1, r/1).").may_recur


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t_b": SIMPLE + "q(b).\nq(c).\nq(d e).\n"}, r"t\.b:6: Syntax error"),
        ({"t_b": SIMPLE + "q(b).\nq(c).\n\n:- modb(1, q(+t))."}, r"t\.b:7: .*mean modeb/2"),
        ({"t_b": SIMPLE + ":- set(i, deep)."}, r"t\.b:4: i is set to deep"),
        ({"t_b": SIMPLE + ":- modeb(0, q(+t))."}, r"t\.b:4: the recall 0"),
        ({"t_b": SIMPLE + ":- [absent]."}, r"t\.b:4: .*absent"),
        ({"t_b": SIMPLE + ":- halt."}, r"t\.b:4: .*halt"),
        ({"t_b": ":- modeb(*, q(+t)).\nq(a)."}, "no modeh for the target p/1"),
        ({"t_b": HEAD + ":- modeb(*, q(+t))."}, "no predicate can go in the body"),
        ({"t_f": "p(a).\np(Ann).\n"}, r"t\.f:2: .*has a variable"),
        ({"t_f": "p(a).\np(b)\np(c).\n"}, r"t\.f:[23]: Syntax error"),
        ({"t_f": "% none\n"}, "no positive examples"),
        ({"t_f": "length(a, 1).\n"}, "length/2 is built into Prolog"),
        ({"u_b": SIMPLE}, r"several tasks here: t\.b, u\.b"),
    ],
)
def test_bad_input(read, files, message):
    with pytest.raises(SortalError, match=message):
        read(**{"t_b": SIMPLE, **EXAMPLES} | files)


def test_a_subset_can_go_to_another_process(read):
    task = replace(read(t_b=SIMPLE, **EXAMPLES), negatives=())
    with pickle.loads(pickle.dumps(task)) as copied:
        assert copied.background.prolog.holds("q(a), \\+ p(_)")


def test_reading_needs_one_worker_and_no_heavy_import(folder):
    script = """if True:
        import sys
        from ilp.tasks import judging
        from ilp.tasks.formats import read_task as reading
        task = reading.read_task(sys.argv[1])
        judging.judge(task, "p(X) :- q(X).")
        assert sys.modules["prolog.reading"]._session._process is None
        assert not {"pandas", "numpy", "spacy", "networkx"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script, folder(t_b=SIMPLE, **EXAMPLES)], check=True)


def test_a_missing_task(folder):
    with pytest.raises(SortalError, match=r"Did you mean trains\.b"):
        read_task(folder(trains_b="") / "train.b")


WORDS = st.sampled_from(["a", "pos", "neg", "is", "b_1", "0", "-7", "007", "1.5", "X", "'A'", "[]"])
ATOMS = st.builds(
    lambda wrap, name, args, comma: wrap.format(f"{name}({comma.join(args)})"),
    st.sampled_from(["{}.", "pos({}).", "neg({}).", "pos({}.", "% {}.", "", "{}. "]),
    st.sampled_from(["p", "pos", "mod"]),
    st.lists(WORDS, min_size=1, max_size=2),
    st.sampled_from([",", ", "]),
)


@given(st.lists(ATOMS, min_size=1, max_size=2))
def test_the_fast_reader_agrees_with_prolog(lines):
    if fast := flat_examples(text := "\n".join(lines), None):
        found = {
            line: compound(sign, atom) if sign else atom
            for sign, group in fast.items()
            for atom, line in zip(group.atoms, group.lines, strict=True)
        }
        assert found == {source.line: source.term for source in read_program(text)}


@given(
    st.sampled_from(["p", "=", "A0", "is", "-", "x y"]),
    st.lists(st.sampled_from(["+t", "-A0", "#it's", "+mod", "A1", 3]), min_size=1, max_size=2),
    st.booleans(),
)
def test_a_printed_mode_reads_back(name, arguments, negated):
    made = replace(mode(name, "+t", *arguments), negated=negated)
    assert declared_mode("*", read_term(str(made), operators=[(500, "fy", "#")])) == made


PIECES = [
    *("q(1).", "q('é').", "q(_).", "r(2). q(3).", "q(X) :- r(X).", "% q(4).", "q(5).\nq(6)."),
    *(":- if(fail). q(7). q(8). :- endif.", ":- assertz(q(9)).", "end_of_file.", "user:q(10)."),
]


@settings(max_examples=6)
@given(st.permutations(PIECES))
def test_facts_that_skip_the_loader_give_the_same_program(pieces):
    def clauses(lines):
        program = PrologProgram()
        program.record_directives(aleph=False, lines=lines)
        program.add("\n".join(["q(0).", "q(0).", *pieces, "q(11)."]))
        with program.prolog as prolog:
            return prolog.solutions("clause(q(X), Body)")

    assert clauses(lines=False) == clauses(lines=True)
