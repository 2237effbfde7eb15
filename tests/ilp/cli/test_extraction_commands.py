import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ilp.learners.demo import CORPUS
from prolog.support.output_guard import unsealed

MODEL = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
NEWS = "Café Systems agreed to buy Müller Labs.\nIt will pay $5 million in “cash”.\n"
SORTAL = [sys.executable, "-c", "from ilp.cli import main; main()"]


@pytest.fixture
def sortal(sortal):
    Path("in").mkdir()
    Path("in/good").write_text(NEWS, "utf-8")
    return sortal


def rows():
    return [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]


def test_the_demo_and_the_commands_that_it_shows(sortal):
    status, out, _ = sortal("demo")
    assert status == 0 and "buyer(Doc, X) :-" in out and "Belcott Scales" in out
    status, rules, _ = sortal("learn", "sortal-demo/train", "--out", "rules.pl")
    assert status == 0 and rules in out
    assert Path("rules.pl").read_bytes() == Path("sortal-demo/rules.pl").read_bytes()
    assert sortal("evaluate", "rules.pl", "sortal-demo/test")[1] in out
    assert "F2" in sortal("evaluate", "rules.pl", "sortal-demo/test", "--beta=2", "--count=all")[1]
    assert sortal("demo", "sortal-demo")[0] == 1


def test_every_encoding_gives_the_same_fills(sortal):
    for encoding in "utf-8-sig", "utf-16", "cp1252":
        Path("in", encoding).write_bytes(NEWS.replace("\n", "\r\n").encode(encoding))
    assert sortal("extract", MODEL, "in", "--out", "out.jsonl", "--encoding", "cp1252")[::2] == (
        0,
        "Wrote 12 fills to out.jsonl\n",
    )
    assert len({(row["slot"], row["text"], row["start"], row["end"]) for row in rows()}) == 3


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (b"\x89PNG\0\0\0", 3, "skipped: in/odd: this is a binary file"),
        (b"One.\n<buyer>Acme bought it.", 3, "skipped: in/odd:2: <buyer> is"),
        (b"", 0, "warning: in/odd: the document is empty"),
        ("Café\nand 5 €".encode()[:-1], 0, "warning: in/odd:2: this is not UTF-8"),
    ],
)
def test_a_bad_document_does_not_stop_a_batch(sortal, content, status, message):
    Path("in/odd").write_bytes(content)
    code, _, err = sortal("extract", MODEL, "in", "--out", "out.jsonl")
    assert code == status and message in err
    assert len([row for row in rows() if row["document"] == "good"]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["learn", "in", "--out", "m.pl"], "in: the corpus has no tagged text"),
        (["learn", "in", "--out", "m.pl", "--learner", "foyl"], "Did you mean foil?"),
        (["learn", "in", "--out", "in/m.pl"], "is inside the input"),
        (["evaluate", MODEL, "in"], "nothing here is tagged"),
        (["extract", MODEL, "in", "--out", "out.xls"], "End the name with"),
        (["extract", "in/good", "in", "--out", "out.csv"], "in/good:1"),
        (["explain", MODEL, CORPUS / "test"], "one document"),
        (["query", "in", "--goal", "mention(D"], "yntax"),
    ],
)
def test_bad_input_is_an_error_and_writes_nothing(sortal, arguments, message):
    status, out, err = sortal(*arguments)
    assert (status, out) == (1, "") and message in err
    assert [str(path) for path in Path().rglob("*")] == ["in", "in/good"]


def test_only_empty_documents(sortal):
    Path("in/good").write_text(" \n")
    assert sortal("extract", MODEL, "in", "--out", "out.jsonl")[0] == 0 and rows() == []
    assert sortal("frames", "in", "--model", MODEL)[0] == 0
    assert sortal("learn", "in", "--out", "m.pl")[0] == 1


def test_names_and_text_cannot_steer_the_terminal(sortal):
    Path("in/\x1b[2Jbinary").write_bytes(b"\0")
    Path("in/\x1b[2J').").write_text("Acme\x1b[2J Inc bought Bolt\x9b2J Ltd.", "utf-8")
    Path(os.fsdecode(b"in/caf\xe9")).write_text(NEWS, "utf-8")
    for arguments in (
        ["frames", "in"],
        ["query", "in", "--goal", "token(D, X), text(X, T), L = [T]"],
        ["explain", MODEL, "in/\x1b[2J')."],
    ):
        status, out, err = sortal(*arguments)
        assert status in (0, 3) and out and not {"\x1b", "\x9b"} & set(out + err)


def test_frames_are_shown_or_with_a_model_written(sortal):
    assert "buy(n1: 'Café Systems':" in sortal("frames", "in")[1]
    sortal("frames", "in", "--model", MODEL, "--out", "facts.pl")
    assert sortal("frames", "in", "--model", MODEL)[1] == unsealed(
        Path("facts.pl").read_text("utf-8")
    )


def test_explain_says_what_the_tags_make_wrong(sortal):
    Path("one").write_text("Acme Systems agreed to buy <buyer>Bolt Labs</buyer>.")
    out = sortal("explain", MODEL, "one", "--slot", "buyer")[1]
    assert out.count("WRONG") == 2 and 'FAILS  role(Event, n1, "Bolt Labs")' in out


def test_the_prompt_goes_on_after_an_error(sortal, monkeypatch):
    Path("rules").write_text("s(D, X) :- token(D, X), word(X, pay).")
    monkeypatch.setattr("sys.stdin", io.StringIO("oops(.\nfill(_, S, _, _, _),\ntrue.\nfail.\n"))
    status, out, err = sortal("query", "in", "--model", "rules")
    assert (status, out) == (1, "S\ns\nfalse\n") and err.startswith("error")


def test_help_loads_nothing_heavy():
    script = (
        "import atexit, sys; from ilp.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True)
    heavy = {"spacy", "pandas", "numpy", "scipy", "matplotlib", "networkx", "pyswip"}
    assert done.returncode == 0 and not heavy & set(done.stderr.split())


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*SORTAL, "frames", CORPUS / "test" / "41.txt"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_ctrl_c_is_quiet_and_keeps_the_old_output(tmp_path):
    gate, model, out = tmp_path / "gate", tmp_path / "m.pl", tmp_path / "out.jsonl"
    os.mkfifo(gate)
    out.write_text("old")
    model.write_text(f"s(D, X) :- token(D, X), open('{gate}', write, _), sleep(50).")
    command = [*SORTAL, "extract", model, CORPUS / "test" / "41.txt", "--out", out, "--force"]
    with (
        subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        gate.open(),
    ):  # This returns once the rule is running.
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, out.read_text()) == (130, "old")
