"""A real Dask cluster on loopback, whose processes cannot open the files of the tests."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import ilp
from ilp.patterns.run.plugins import load_plugin
from prolog.errors import SortalError, SortalWarning
from prolog.parallel import cluster

pytest.importorskip("distributed")

CLUSTER = """
import asyncio, logging, sys
from distributed import Scheduler, Worker

async def main():
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Scheduler(port=0, **local) as s, Worker(s.address, nthreads=2, **local):
        print(s.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)

logging.disable(logging.INFO)
asyncio.run(main())
"""
BLIND = """
import os, sys

def refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
        if os.path.abspath(os.fsdecode(arguments[0] or ".")).startswith({hidden!r}):
            raise FileNotFoundError(2, "hidden from workers")

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    (home / "sitecustomize.py").write_text(BLIND.format(hidden=str(home.parent / "test_")))
    path = os.pathsep.join([str(home), str(Path(ilp.__file__).parents[1])])
    options = {"cwd": home, "env": os.environ | {"PYTHONPATH": path, "TMPDIR": str(home)}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **options, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def test_a_cluster_gives_the_rows_and_facts_of_a_local_run(news, scheduler):
    assert ilp.extract_to("model.pl", news, "found.db", scheduler=scheduler).documents == 10
    assert ilp.read_extractions("found.db").equals(ilp.extract("model.pl", news))
    write({"own.sorts": "firm < organization.\ncompany : firm."})
    ilp.frames_to(news, "here.pl", sorts="own.sorts")
    ilp.frames_to(news, "there.pl", sorts="own.sorts", scheduler=scheduler)
    assert Path("here.pl").read_bytes() == Path("there.pl").read_bytes()


def test_imports_plugins_and_outside_facts_travel_and_warnings_return(news, scheduler):
    rules = """require is_long; import "../lib/first.pl"; Verbs = file("verbs.txt");
        Verb :- Verbs -> x verify(is_long(x)) verify(liked(x));
        Buyer :- Label(buyer) -> x;"""
    plugin = """import ilp.patterns, prolog.errors\nLEAST = int(open("least").read())
@ilp.patterns.condition\ndef is_long(x): prolog.errors.warn("asked"); return len(x) >= LEAST"""
    write({"rules/main.dial": rules, "rules/verbs.txt": "buy\nbought\nacquire\n", "least": "4"})
    write(
        {
            "lib/first.pl": ":- consult(second).\nliked(X) :- \\+ dull(X).",
            "lib/second.pl": "dull(acquire).",
        }
    )
    write({"plugin.py": plugin})
    load_plugin("plugin.py")
    tables = []
    for place in None, scheduler:
        with pytest.warns(SortalWarning, match="asked"):
            tables.append(ilp.extract("rules/main.dial", news, facts=news, scheduler=place))
    assert tables[0].equals(tables[1]) and set(tables[0]["template"]) == {"Verb", "Buyer"}


def test_an_error_names_the_users_own_file(news, scheduler):
    write({"rules.pl": ":- consult(helper).\nwho(D, X) :- help(D, X).", "helper.pl": "help(_, 7)."})
    with pytest.raises(SortalError, match="not one of its spans") as raised:
        ilp.extract("rules.pl", news / "41.txt", scheduler=scheduler)
    assert (raised.value.file, raised.value.line) == (str(Path("rules.pl").resolve()), 2)


def test_a_plan_takes_its_task_and_its_learner_along(news, scheduler):
    write({"task/bk.pl": ":- consult('../lib/facts').", "lib/facts.pl": "red(a).\nred(c)."})
    write({"task/exs.pl": "pos(t(a)).\nneg(t(b)).", "task/test.pl": "pos(t(c)).\nneg(t(d))."})
    write({"task/bias.pl": "head_pred(t,1).\nbody_pred(red,1)."})
    write({"mine.py": "import theory\ndef rote(task): return theory.TEXT"})
    write({"theory.py": "TEXT = 't(X) :- red(X).'"})
    write({"plan.toml": 'tasks = ["task"]\nlearners = ["mine.py:rote"]'})
    assert ilp.experiment("plan.toml", scheduler=scheduler).runs["accuracy"].tolist() == [1.0]


def test_a_plan_takes_its_corpus_and_settings_along(news, scheduler):
    write({"own.sorts": "firm < organization.", "tags.dial": 'import "more.dial";'})
    write({"more.dial": "Name :- @Capital;"})
    options = {"slots": ["buyer"], "sorts": "own.sorts", "rules": "tags.dial"}
    table = ilp.compare(news, "foil", test=news, scheduler=scheduler, **options)
    assert table["f1"][0] == ilp.evaluate(ilp.learn(news, **options), news)["f"].iloc[-1]


@pytest.mark.parametrize("part", ["sortal", "en_core_web_sm"])
def test_a_worker_with_other_software_is_refused(news, scheduler, monkeypatch, part):
    ours = cluster.software() | {part: "0.0.1"}
    monkeypatch.setattr(cluster, "software", lambda: ours)
    with pytest.raises(SortalError, match=rf"worker tcp://127.* has {part} .* machine has 0\.0\.1"):
        ilp.extract_to("model.pl", news, "found.db", scheduler=scheduler)
    assert not Path("found.db").exists()


def test_a_scheduler_that_does_not_answer_is_named(news, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(SortalError, match=f"no Dask scheduler answers at {address}"):
            ilp.extract("model.pl", news, scheduler=address)
