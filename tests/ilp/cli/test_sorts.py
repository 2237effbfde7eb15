import pytest

from ilp.cli import main

ZOO = """[Term]
id: horse
disjoint_from: donkey
relationship: eats hay
[Term]
id: mule
is_a: horse
is_a: donkey
"""


@pytest.fixture
def sortal(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.sorts").write_text(
        'person, organization < agent.\nbank < organization, lender.\n"$5^ Ltd $" : bank.\n'
    )

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["sortal", "sorts", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_file_is_checked_and_printed(sortal):
    status, out, _ = sortal("my.sorts", "--no-wordnet")
    assert status == 0
    assert out.splitlines() == [
        "my.sorts: no problems. New sorts: 5. Members: 1.",
        "agent",
        "  organization",
        '    bank: "$5^ Ltd $"',
        "  person",
        "lender",
        "  bank (see above)",
    ]


def test_the_check_tells_which_names_are_not_wordnets(sortal):
    assert "For WordNet's (bank < slope), write bank.n.01." in sortal("my.sorts")[1]


def test_an_empty_file_has_no_problems(sortal, tmp_path):
    (tmp_path / "empty.sorts").touch()
    assert sortal("empty.sorts")[:2] == (0, "empty.sorts: no problems. New sorts: 0. Members: 0.\n")


def test_an_ontology_reports_its_clashes_and_what_is_left_out(sortal, tmp_path):
    (tmp_path / "zoo.obo").write_text(ZOO)
    status, out, _ = sortal("zoo.obo", "--no-wordnet")
    assert status == 0 and out.startswith("zoo.obo: 1 problem. New sorts: 3. Members: 0. Disjoint")
    assert "zoo.obo:8: the sort mule can have no member" in out and "1  relationship\n" in out


def test_a_large_hierarchy_is_shown_in_part(sortal, tmp_path):
    (tmp_path / "big.sorts").write_text("".join(f"s{n} < s{n // 5}.\n" for n in range(1, 3000)))
    lines = sortal("big.sorts", "--no-wordnet")[1].splitlines()
    assert "New sorts: 3,000." in lines[0] and lines[2] == "s0" and len(lines) < 200


def test_several_sorts_are_compared(sortal):
    out = sortal("my.sorts", "--no-wordnet", "--sort", "agent", "--sort", "lender")[1]
    assert out.splitlines()[-3:] == [
        "Least common sorts: none",
        "Greatest common subsorts: bank",
        "Disjoint: not declared so",
    ]


def test_out_converts_and_replaces_no_import(sortal, tmp_path):
    assert sortal("my.sorts", "--no-wordnet", "--out", "my.ttl")[0] == 0
    assert "New sorts: 5. Members: 1." in sortal("my.ttl", "--no-wordnet")[1]
    (tmp_path / "more.sorts").write_text('import "my.ttl".')
    status, _, err = sortal("more.sorts", "--no-wordnet", "--out", "my.ttl", "--force")
    assert status == 1 and "also an input" in err


def test_a_word_lists_the_users_sense_first(sortal):
    first, second, *_ = sortal("my.sorts", "--word", "Bank")[1].splitlines()
    assert "< organization" in first and "bank.n.01" in second


def test_a_wide_sort_says_how_much_is_left_out(sortal):
    out = sortal("--sort", "person.n.01", "--up", "0", "--width", "2")[1]
    assert out.startswith("person (+400 below)\n") and len(out.splitlines()) == 3


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_same_part_gives_the_same_drawing(sortal, tmp_path, kind, start):
    for name in "ab":
        assert sortal("my.sorts", "--draw", f"{name}.{kind}")[0] == 0
    drawing = (tmp_path / f"a.{kind}").read_bytes()
    assert drawing.startswith(start) and drawing == (tmp_path / f"b.{kind}").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.sorts"], "missing.sorts: cannot be read"),
        (["--sort", "Persn"], "Did you mean person?"),
        (["--word", "xyzzy"], "dictionary form"),
        (["--no-wordnet"], "Name a .sorts file"),
        (["my.sorts", "--out", "a.owl"], "End the name in .sorts"),
        (["--out", "a.ttl"], "nothing to write"),
        (["--draw", "my.txt"], "End the name in .png"),
        (["--down", "5", "--draw", "a.png"], "fewer levels"),
    ],
)
def test_bad_requests_get_a_remedy(sortal, arguments, words):
    status, _, err = sortal(*arguments)
    assert status == 1 and words in err
