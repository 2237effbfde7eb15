import os
import random
import subprocess
import sys

import pytest

import ilp
from case_frames.documents import Annotation, Document
from ilp.learners.demo import CORPUS
from prolog.errors import SortalError, SortalWarning

WORDS = "graphs logic robots proofs trees search models of for with fast small learning".split()  # noqa: SIM905
NAMES = ["Ada Park", "Ben Ortiz", "Cara Singh", "Dan Weber", "Eva Novak", "Finn Moore", "Gil Adams"]


def tagged(name, *parts):
    """A document from pieces of text, and (slot, text) pairs."""
    text, tags = "", []
    for part in parts:
        if isinstance(part, tuple):
            slot, part = part
            tags.append(Annotation(len(text), len(text) + len(part), slot))
        text += part
    return Document(name, text, tuple(tags))


def notice(number, length):
    """A topic of some length, one to three guests, and a room in two notices out of three."""
    dice = random.Random(number)
    topic = " ".join(dice.choices(WORDS, k=length))
    guests = [
        p for n in dice.sample(NAMES, 1 + number % 3) for p in ("Guest: ", ("guest", n), "\n")
    ]
    room = ["Room: ", ("room", str(dice.randrange(100, 999))), "\n"] if number % 3 else []
    ending = f"\nAll {dice.randrange(100, 999)} members are welcome, says Hal Brown.\n"
    return tagged(str(number), "Topic: ", ("topic", topic), "\n\n", *guests, *room, ending)


@pytest.mark.parametrize("learner", ["foil", "boost"])
@pytest.mark.parametrize("lengths", [(1, 30, 8, 17, 3), (1, 30, 8, 17, 3, 22, 5, 12, 2, 26)])
def test_short_long_absent_and_several_fillers_from_few_documents(learner, lengths):
    model = ilp.learn([notice(*each) for each in enumerate(lengths)], learner=learner)
    assert {s.name: s.decoder for s in model.slots} == {
        "guest": "many",
        "room": "one",
        "topic": "one",
    }
    unseen = [notice(*each) for each in enumerate((1, 2, 6, 15, 24, 30), 100)]
    scores = ilp.evaluate(model, unseen, count="all").set_index("slot").f
    assert scores.min() >= 0.8, scores


@pytest.mark.parametrize("learner", ["foil", "boost"])
def test_a_background_predicate_is_used_where_nothing_else_tells(tmp_path, learner):
    def order(number):
        dice = random.Random(number)
        codes = [
            ("code", str(7 * dice.randrange(150, 1400))),
            str(7 * dice.randrange(150, 1400) + 3),
        ]
        dice.shuffle(codes)
        return tagged(str(number), "We saw ", codes[0], " and ", codes[1], " there.")

    (tmp_path / "own.pl").write_text(
        ":- modeb(1, remainder(+span, #number)).\n"
        "remainder(X, R) :- text(X, T), atom_number(T, N), integer(N), R is N mod 7.\n"
    )
    model = ilp.learn(
        [order(n) for n in range(24)], learner=learner, background=tmp_path / "own.pl"
    )
    assert "remainder(X, " in "".join(model.rules().clause)
    assert ilp.evaluate(model, [order(n) for n in range(50, 58)]).f.iloc[-1] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (":- modeb(1, bigg(+span)).\nbig(_).", "1: .*bigg/1 is not defined. Did you mean big"),
        (":- modeb(1, big(+spam)).\nbig(_).", "1: nothing has the type spam. Did you mean span"),
        (":- modeb(1, big(-span)).\nbig(_).", r"1: this mode has no \+input"),
        (":- modeh(1, big(+span)).", "1: this modeh directive"),
        (":- consult(other).", "1: a model is one file"),
        ("\nword(a, b).", "2: word/2 belongs to Sortal"),
        ("\nslot(a, b, c, d).", "2: slot/4 can be defined only in the model"),
    ],
)
def test_bad_background_is_refused_before_learning(tmp_path, text, message):
    (tmp_path / "own.pl").write_text(text)
    with pytest.raises(SortalError, match=f"own.pl:{message}"):
        ilp.learn(CORPUS / "train", background=tmp_path / "own.pl")


def test_a_tag_inside_a_token_is_a_warning():
    with pytest.warns(SortalWarning, match="a:1: a <s> tag starts or ends inside a token"):
        ilp.learn(
            [tagged("a", "See ", ("s", "Acm"), "e now."), tagged("b", ("s", "Bolt"), " won.")]
        )


def test_a_filler_that_is_too_long_leaves_a_usable_model():
    corpus = [tagged("a", ("s", "very " * 70 + "long"), ".")]
    with pytest.warns(SortalWarning) as heard:
        model = ilp.learn(corpus)
    assert "pass 60 tokens" in str(heard[0].message)
    assert ilp.extract(model, corpus).empty


def test_the_same_seed_gives_the_same_bytes_under_any_hash_order():
    script = (
        "import ilp, sys\n"
        "for learner in 'foil', 'boost':\n"
        "    model = ilp.learn(sys.argv[1], learner=learner, slots=['target'], seed=3)\n"
        "    print(model.text, ilp.extract(model, sys.argv[1]).to_csv())\n"
        "ilp.frames(sys.argv[1], model=model, out=sys.stdout)"
    )
    command = [sys.executable, "-c", script, CORPUS / "train"]
    one, other = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert one == other
