import pytest

from ilp.studies.plans import load_plan
from prolog.errors import SortalError

MINE = 'learners = ["mine.py:right"]\n'


def keys(file, **paths):
    return {run.key for run in load_plan(file, paths).runs}


def test_every_problem_is_reported_with_its_line(plan):
    file = plan(
        'tasks = [\n  "thngs",\n  "$data/x",\n]\nfold = 3\nseeds = [1, 1]\n\n'
        "[learners.fiol]\n\n[learners.default]\nsettings = { max_bdy = 3, noise = -1 }\n\n"
        '[learners.aleph]\n\n[learners.own]\nuse = "mine.py:rigth"\n',
        data="",
    )
    with pytest.raises(SortalError) as raised:
        load_plan(file, {})
    found = [line.split("plan.toml:")[1] for line in str(raised.value).splitlines()]
    expected = [
        (2, "Did you mean things?"),
        (3, "--path data=PATH"),
        (5, "Did you mean folds?"),
        (6, "without repeats"),
        (8, "Did you mean foil?"),
        (11, "Did you mean max_body?"),
        (11, "noise must be a whole number"),
        (13, "your own installation"),
        (16, "Did you mean right?"),
    ]
    for message, (line, words) in zip(found, expected, strict=True):
        assert message.startswith(f"{line}: ") and words in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("learners = [foil]", ":2: this is not TOML"),
        (MINE + "folds =\xa017", "cannot be cut"),
        ("", "no learners"),
        (MINE + "version = 2", "version must be 1"),
        (MINE + "folds = 2\nsplits = 2", "not both"),
        (MINE + "folds = 17", "cannot be cut"),
        (MINE + "folds = 2\nsizes = [9]", "8 examples to train on"),
        (MINE + "sizes = [0.5, 1]", "share up to 1.0"),
        (MINE + "timeout = nan", "seconds above 0"),
        (MINE + "splits = 1000000", "more than 100,000 runs"),
        ('learners = ["absent:learn"]', "no module absent"),
        ("[learners.foil]\nfolds = 2", "above the first"),
        ('[learners.a]\nuse = "mine:threshold"\nvary = { att = [1] }', "Did you mean at?"),
        ("[learners.foil]\nvary = { noise = 1 }", "must be a list"),
    ],
)
def test_a_bad_plan_is_refused(plan, text, words):
    with pytest.raises(SortalError, match=words):
        load_plan(plan(text), {})


def test_a_task_without_test_examples_needs_folds(plan, task):
    (task / "test.pl").unlink()
    with pytest.raises(SortalError, match="Add folds"):
        load_plan(plan(MINE), {})


@pytest.mark.usefixtures("steady_source")
def test_a_plan_means_the_same_however_it_is_saved_or_finds_its_data(plan, task):
    expected = keys(file := plan(MINE))
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert keys(file) == expected
    moved = task.rename(task.with_name("elsewhere"))
    assert keys(plan(MINE, 'tasks = ["$data"]\n'), data=moved) == expected


def test_a_change_to_anything_behind_a_run_makes_it_another_run(plan, task, steady_source):
    def append(file, text):
        with file.open("a") as stream:
            stream.write(text)

    outside = task.parent / "more.pl"
    append(outside, "colour(t1, red).\n")
    append(task / "bk.pl", ":- consult('../more.pl').\n")
    append(task.parent / "helper.py", "A = 1\n")
    append(task.parent / "mine.py", "import helper\n")
    file = plan(MINE)
    seen = keys(file)
    for change in (
        lambda: append(outside, "colour(t2, red).\n"),
        lambda: append(task / "test.pl", "neg(big(t99)).\n"),
        lambda: append(task / "bias.pl", "max_body(2).\n"),
        lambda: append(task.parent / "helper.py", "A = 2\n"),
        lambda: append(file, "timeout = 5\n"),
        lambda: steady_source.update(sortal="2"),
    ):
        change()
        now = keys(file)
        assert not now & seen
        seen |= now
    append(file, "seeds = [0, 1]\n")
    assert now < keys(file)
