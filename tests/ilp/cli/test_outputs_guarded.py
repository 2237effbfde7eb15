"""Every command that writes obeys the same two rules, and stops cleanly."""

import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ilp
from prolog.errors import SortalError
from prolog.support.output_files import replacing_files, write_text

MINE = "mine(Doc, X) :- mention(Doc, X).\n"
FILES = {
    "deals.dial": 'Deal(buyer) :- CapitalWords -> buyer "bought";',
    "hide.dial": ':- "Acme" -> x { Replace(x, "X") };',
    "links.dial": 'Deal(buyer, b) :- CapitalWords -> buyer "bought" CapitalWords -> b;',
    "model.pl": ":- consult(helpers).\nbuyer(Doc, X) :- mention(Doc, X), acts(X).",
    "helpers.pl": "acts(X) :- role(_, n1, X).",
    "news/1.txt": "<buyer>Acme Corp</buyer> bought Bolt Ltd.",
    "news/2.txt": "Then <buyer>Elm Corp</buyer> bought Fir Ltd.",
    "task/bk.pl": "bird(tit). bird(swan). small(tit). small(ant).",
    "task/exs.pl": "pos(flies(tit)). pos(flies(swan)). neg(flies(ant)).",
    "task/bias.pl": "head_pred(flies, 1). body_pred(bird, 1). body_pred(small, 1).",
    "flies.pl": "flies(X) :- bird(X), small(X).",
}
WRITERS = {
    "extract deals.dial news --out": ["o.pl", "o.jsonl", "o.csv", "o.db"],
    "frames news --out": ["o.pl"],
    "learn news --out": ["o.pl"],
    "learn news --learner lp2 --out": ["o.dial"],
    "learn news --learner winnow --out": ["o.tagger"],
    "query news --goal 'text(_, T)' --out": ["o.csv", "o.jsonl"],
    "induce task --out": ["o.pl"],
    "revise flies.pl task --out": ["o.pl"],
    "convert news --to conll --out": ["o.conll"],
    "convert news --to brat --out": ["o/"],
    "repair news/1.txt --out": ["o.xml"],
    "repair news --out": ["o/"],
    "rewrite hide.dial news --out": ["o/"],
    "export news --slot buyer --to aleph --out": ["o/"],
    "map links.csv --support 1 --out": ["o.svg", "o.graphml"],
    "sorts --sort dog --draw": ["o.png"],
    "bias flies.pl --draw": ["o.pdf"],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("command", "out"), [(command, out) for command, outs in WRITERS.items() for out in outs]
)
def test_only_an_earlier_output_is_replaced_without_force(sortal, command, out):
    ilp.write_extractions(ilp.extract("links.dial", "news"), "links.csv")
    words, mine = [*shlex.split(command), out], Path(out + "mine" if out.endswith("/") else out)
    mine.parent.mkdir(exist_ok=True)
    mine.write_text(MINE)
    assert sortal(*words)[0] == 1 and mine.read_text() == MINE
    assert sortal(*words, "--force")[0] == 0
    if out.endswith("/"):
        mine.unlink()
    Path("news/1.txt").write_text("<buyer>Acme Group</buyer> bought Oak Ltd.")
    assert sortal(*words)[0] == 0


@pytest.mark.parametrize("learner", ["foil", "lp2"])
def test_a_learned_model_that_was_edited_is_the_users(sortal, learner):
    words = "learn", "news", "--learner", learner, "--out", "rules"
    sortal(*words)
    Path("rules").write_bytes(Path("rules").read_bytes().replace(b"\n", b"\r\n"))
    assert sortal(*words)[0] == 0
    Path("rules").write_text(edited := Path("rules").read_text().replace("buyer", "payer"))
    assert "--force" in sortal(*words)[2] and Path("rules").read_text() == edited


def test_an_output_of_another_kind_is_not_replaced(sortal):
    sortal("learn", "news", "--out", "o.pl")
    assert sortal("extract", "deals.dial", "news", "--out", "o.pl")[0] == 1
    assert sortal("induce", "task", "--out", "o.pl")[0] == 1


@pytest.mark.parametrize("out", ["model.pl", "helpers.pl", "link.pl", "news/o.pl"])
def test_force_never_replaces_an_input(out):
    Path("link.pl").hardlink_to("helpers.pl")
    with pytest.raises(SortalError, match="input"):
        ilp.extract_to("model.pl", "news", out, force=True)
    assert all(Path(name).read_text() == text for name, text in FILES.items())


def test_a_rerun_leaves_no_file_of_an_earlier_run():
    ilp.convert("news", "brat", "o")
    Path("news/2.txt").unlink()
    ilp.convert("news", "brat", "o")
    assert not list(Path("o").glob("2.*")) and list(Path("o").glob("1.*"))


def test_a_folder_that_only_equals_an_earlier_output_is_the_users():
    ilp.convert("news", "brat", "o")
    shutil.copytree("o", "backup")
    with pytest.raises(SortalError, match="--force"):
        ilp.convert("news", "conll", "backup/1.ann")
    with pytest.raises(SortalError, match="--force"):
        ilp.convert("news/1.txt", "brat", "backup")


@pytest.mark.parametrize("command", ["revise top.dial news", "learn news --rules top.dial"])
def test_force_spares_what_an_import_consults(sortal, command):
    Path("top.dial").write_text(f'import "model.pl"; {FILES["deals.dial"]}'.replace("Deal(", "D("))
    assert "also an input" in sortal(*command.split(), "--out", "helpers.pl", "--force")[2]
    assert Path("helpers.pl").read_text() == FILES["helpers.pl"]


def test_a_revision_in_a_named_encoding_is_recognised(sortal):
    Path("flies.pl").write_bytes(f"% Łódź\n{FILES['flies.pl']}".encode("latin2"))
    words = "revise", "flies.pl", "task", "--encoding", "latin2", "--out", "o.pl"
    assert [sortal(*words)[0] for _ in range(2)] == [0, 0]


def test_a_failure_to_write_names_the_output():
    with pytest.raises(SortalError, match=r"^o/a/b: cannot be"), replacing_files("o") as draft:
        write_text(draft / "a", "")
        write_text(draft / "a" / "b", "")


def test_ctrl_c_ends_a_cross_validation():
    def interrupt(*_):
        raise KeyboardInterrupt

    with ilp.read_task("task") as task, pytest.raises(KeyboardInterrupt):
        ilp.cross_validate(task, 2, improved=interrupt)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_on_stdout_is_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(["sortal", "induce", "task"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr == b"error: the output cannot be written: No space left on device\n"


@pytest.mark.parametrize("module", ["typer", "ilp.induction.induce"])
def test_ctrl_c_during_an_import_is_quiet(module):
    script = f"""if True:
        import os, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop = lambda event, what: event == "import" and what[0] == {module!r} and interrupt()
        interrupt = lambda: os.kill(os.getpid(), {signal.SIGINT})
        sys.addaudithook(stop)
        from ilp.cli import main
        main()"""
    done = subprocess.run([sys.executable, "-c", script, "induce", "task"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
