import pandas as pd
import pytest

from ilp.tasks.formats.dataframes import task_from_frames
from ilp.tasks.formats.read_task import read_test
from ilp.tasks.judging import judge
from prolog import SortalError, compound

FILES = {"bk_pl": "q(a, x).\nq(b, y).\nred(x).\n", "exs_pl": "pos(p(a)).\nneg(p(b)).\n"}
BIAS = "head_pred(p,1).\nbody_pred(q,2).\n"
LISTS = {
    "bk_pl": """head([H|_], H). tail([_|T], T). zero(0). next(A, B) :- succ(A, B).
        geq(A, B) :- A >= B. differ(A, B) :- A \\= B. small(X) :- between(0, 3, X).""",
    "exs_pl": "pos(p([1, 2])).\npos(p([3])).\nneg(p([4, 0])).\n",
}


def modes(task):
    return [str(mode) for mode in task.modes]


def test_a_whole_bias(read, said):
    task = read(
        bias_pl=BIAS
        + """% Café.
        max_vars(4). max_body(3). max_clauses(2). enable_recursion.
        colour(red). body_pred(P,1) :- colour(P). type(P,(part,)) :- colour(P).
        type(p,(thing,)). type(q,(thing,part)). direction(q,(in,out)).
        :- clause(C), #count{V : clause_var(C,V), var_type(C,V,thing)} != 1.
        :- clause(C), #count{V : var_type(C,V,part)} > 2.
        """,
        test_pl="neg(p(c)).",
        **FILES,
    )
    assert modes(task) == ["q(+thing, -part)", "red(-part)", "p(+thing)"]
    assert (task.bias.max_variables, task.bias.max_body, task.bias.max_clauses) == (4, 3, 2)
    assert task.bias.variables_of_type == {"thing": 1, "part": 2}
    assert read_test(task) == ((), (compound("p", "c"),))
    assert said == []


def test_what_is_not_honoured(read, said):
    more = "enable_negation.\nmax_var(3).\n:- body_literal(C,q,_,_).\nbody_pred(blue,1).\n"
    assert read_test(read(bias_pl=BIAS + more, **FILES)) is None
    assert [message.split(": ")[0] for message in said] == [f"bias.pl:{n}" for n in (3, 4, 5, 6)]
    assert "enable_negation is not honoured" in said[0]
    assert "Did you mean max_vars?" in said[1]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("", (None, False, False)),
        ("enable_pi.", (1, True, False)),
        ("enable_recursion.", (1, False, True)),
    ],
)
def test_max_clauses_counts_with_recursion_or_invention(read, said, setting, expected):
    bias = read(bias_pl=f"{BIAS}max_clauses(1). {setting}", **FILES).bias
    assert ((bias.max_clauses, bias.invent, bias.recursive), said) == (expected, [])


@pytest.mark.parametrize(("test", "limits"), [("A != 0", {"thing": 1}), ("B != 1", {})])
def test_bad_body(read, said, test, limits):
    more = f"type(p,(thing,)). type(q,(thing,part)). bad_body(q,V) :- vars(_,V), V = (A,B), {test}."
    assert read(bias_pl=BIAS + more, **FILES).bias.variables_of_type == limits
    assert len(said) == (0 if limits else 1)


def test_several_targets(read, said):
    examples = FILES["exs_pl"] + "pos(r(a, x)).\nneg(r(a, y)).\npos(s(a)).\n"
    bias = BIAS + "head_pred(r,2).\nhead_pred(u,1).\n"
    task = read(**FILES | {"exs_pl": examples}, bias_pl=bias, test_pl="pos(r(b, y)). pos(s(b)).")
    assert sorted(said, reverse=True) == [
        "exs.pl:5: the targets are p/1 and r/2, so s(a) is left out",
        "bias.pl:4: u/1 has no positive examples, so it is not learned",
    ]
    assert task.targets == (("p", 1), ("r", 2))
    assert set(task.heads) < set(task.modes)
    assert not task.may_recur
    assert read_test(task) == ((compound("r", "b", "y"),), ())
    verdict = judge(task, "r(a, x).\np(A) :- r(A, _).")
    assert (verdict.accuracy, verdict.literals) == (1, 3)
    assert read({"target": "r"}).targets == (("r", 2),)


def test_missing_types_join_the_declared_ones(read):
    task = read(bias_pl=BIAS + "body_pred(red,1). type(q,(thing,part)).", **FILES)
    assert [str(task.heads[0]), *modes(task)] == ["p(+thing)", "q(-thing, -part)", "red(-part)"]


def test_safe_directions_are_found(read):
    types = dict.fromkeys(["next", "geq", "differ"], "n,n")
    types |= {"head": "l,n", "tail": "l,l", "small": "n,", "zero": "n,"}
    bias = "".join(
        f"body_pred({name},{len(t.rstrip(',').split(','))}). type({name},({t})).\n"
        for name, t in types.items()
    )
    assert modes(read(bias_pl=f"head_pred(p,1). type(p,(l,)).\n{bias}", **LISTS)) == [
        *("next(+n, -n)", "next(-n, +n)", "geq(+n, +n)", "differ(+n, +n)"),
        *("head(+l, -n)", "tail(+l, -l)", "small(-n)", "zero(-n)"),
    ]


def test_rules_get_types_without_a_bias(read):
    task = read(**LISTS)
    lists = task.heads[0].arguments[0].type
    found = {text.replace(lists, "l").replace("zero_1_arg1", "n") for text in modes(task)}
    assert {"head(+l, -n)", "tail(+l, -l)", "geq(+n, +n)", "next(+n, -n)"} <= found
    assert not {"geq(+l, +l)", "head(-l, +n)"} & found


def test_rules_that_loop_or_halt_are_left_out(read):
    more = "spin(X) :- spin(X).\nquit(_) :- halt.\n"
    task = read(**FILES | {"bk_pl": FILES["bk_pl"] + more})
    assert {mode.goal.name for mode in task.modes} == {"q", "red"}


def test_examples_may_be_derived(read):
    task = read(**FILES | {"exs_pl": ":- discontiguous pos/1.\npos(p(z)).\nneg(p(X)) :- q(X, _)."})
    assert [str(example) for example in task.negatives] == ["p(a)", "p(b)"]


def test_other_clauses_among_the_examples(read, said):
    more = """negg(p(c)).
        :- consult(more).
        blue(X) :- shade(X, blue).
        shade(y, blue). dark(y).
        neg(p(X)) :- label(X). label(d).
        """
    files = {"bk_pl": "q(_, X) :- dark(X).", "exs_pl": FILES["exs_pl"] + more}
    task = read(bias_pl=BIAS + "body_pred(blue,1).", **files)
    assert said == [
        "exs.pl:4: :- consult(more) is not run: this file is read for examples",
        "exs.pl:3: negg/1 is neither pos/1 nor neg/1, and nothing uses it, so it is ignored. "
        "Did you mean neg/1?",
    ]
    assert [str(example) for example in task.negatives] == ["p(b)", "p(d)"]
    assert judge(task, "p(a) :- blue(X), q(a, X).").accuracy == 1
    assert not task.background.prolog.defines("label", 1)


@pytest.mark.parametrize("stray", ["#Set1", "pos(p(x))", "pos(p('é)).", "neg(p(x y)).", "Set 1:"])
def test_a_stray_line_costs_only_itself(read, said, stray):
    task = read(**FILES | {"exs_pl": f"pos(p(c)). % 😀\n{stray}\n{FILES['exs_pl']}"})
    assert [str(e) for e in task.positives + task.negatives] == ["p(c)", "p(a)", "p(b)"]
    assert [(m.split(": ")[0], m.split("left out: ")[1]) for m in said] == [("exs.pl:2", stray)]


SMELLS = "smell(m1, sour). smell(m2, sour). smell(m3, sweet). smell(m4, sweet).\n"
KINDS = "pos(k(m1, toxic)). pos(k(m2, toxic)). pos(k(m3, safe)). neg(k(m4, toxic))."


@pytest.mark.parametrize(
    ("background", "bias", "expected"),
    [
        ("", "", ["+#"]),
        ("", "type(k,(t,t)). type(smell,(t,t)).", ["+#"]),
        ("bad(toxic).", "", ["+#"]),
        ("bad(toxic).", "body_pred(bad,1).", ["++"]),
        ("bad(X) :- X == toxic.", "body_pred(bad,1).", ["++"]),
        ("bad(X) :- atom_length(X, 5).", "body_pred(bad,1).", ["+#", "++"]),
    ],
)
def test_a_class_in_the_head(read, background, bias, expected):
    bias += "head_pred(k,2). body_pred(smell,2)."
    task = read(bk_pl=SMELLS + background, exs_pl=KINDS, bias_pl=bias)
    assert ["".join(a.direction for a in head.arguments) for head in task.heads] == expected
    assert any(mode.constants for mode in task.modes) == ("+#" in expected)


def test_an_element_of_another_argument_is_no_class(read):
    examples = "pos(f([a, b], a)). pos(f([a], a)). neg(f([b], a))."
    task = read(**LISTS | {"exs_pl": examples}, bias_pl="head_pred(f,2). body_pred(head,2).")
    assert not any(head.constants for head in task.heads)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"bias_pl": BIAS + "body_pred(r,1)\nmax_vars(2)."}, r"bias\.pl:4: syntax error"),
        ({"bias_pl": BIAS + "body_pred(café,1)."}, r"bias\.pl:3: .*ASCII"),
        ({"bias_pl": BIAS + "\nbody_pred(P,1)."}, r"bias\.pl:4: unsafe variables"),
        ({"bias_pl": BIAS + "n(0). n(X+1) :- n(X)."}, "more than 200,000 rules"),
        ({"bias_pl": BIAS + "type(q,(a,))."}, r"bias\.pl:3: .*does not fit"),
        ({"bias_pl": BIAS + "direction(q,(in,up))."}, r"bias\.pl:3: .*in or out"),
        ({"bias_pl": BIAS + "max_body(many)."}, r"bias\.pl:3: .*whole number"),
        ({"bias_pl": "head_pred(f,1)."}, r"bias\.pl:1: .*p/1, which has no head_pred"),
        ({"exs_pl": "pos(p(a))\n" * 30}, r"exs\.pl:21: Syntax error"),
    ],
)
def test_bad_input(read, files, message):
    with pytest.raises(SortalError, match=message):
        read(**FILES | files)


PEOPLE = pd.DataFrame(
    {"id": [1, 2, 3, 4], "age": [2, 30, 41, 55], "it's": ["a b", "a b", "c", "c"]}
)


def test_frames_with_inferred_modes():
    ids = PEOPLE[["id"]]
    with task_from_frames("old", ids[2:], ids[:2], {"person": PEOPLE}) as task:
        assert task.positives == (compound("old", 3), compound("old", 4))
        assert task.background.prolog.holds("person(2, 30, 'a b')")
        assert any(mode.constants and mode.goal.name == "person" for mode in task.modes)
        compared = {mode.inputs[0].type for mode in task.modes if mode.is_threshold}
        assert compared == {"person_3_arg2_value"}


def test_frames_with_declared_modes():
    background = ":- modeh(1, old(+id)), modeb(1, age(+id, #n)).\nage(I, A) :- person(I, A, _)."
    relations = {"person": PEOPLE}
    with task_from_frames("old", PEOPLE[["id"]], None, relations, background=background) as task:
        assert modes(task) == ["age(+id, #n)"]


def test_frames_with_missing_values():
    with pytest.raises(SortalError, match="age: the column 'x' has missing values"):
        task_from_frames("old", PEOPLE, relations={"age": pd.DataFrame({"x": [1, None]})})
