"""The manual: its examples run, its links resolve, and its commands and functions exist.

The blocks of a page run in order, in an empty folder. A `pycon` block is a doctest. A `console`
block is commands after `$ `, each with what it prints on stdout and, after `>`, what is typed at
it. A block that follows the words "as `NAME`:" is saved under that name.
"""

import doctest
import io
import pkgutil
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer

import ilp
from ilp.cli import COMMANDS, application
from ilp.cli.reporting import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(
    r"(?:\sas\s`(?P<file>[\w/.-]+)`:\n\n)?^ *```(?P<language>\w*)\n(?P<body>.*?)^ *```",
    re.MULTILINE | re.DOTALL,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
TYPED = re.compile(r"^> ?(.*\n)", re.MULTILINE)
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def printed(command, capfd):
    """Sortal runs in this process where it can, to load the language model only once."""
    words = shlex.split(command.replace("\\\n", " "))
    if words[:2] == ["sortal", "workbench"]:
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
            first_line = server.stdout.readline()
            server.terminate()
        return first_line
    if words[0] != "sortal":
        return subprocess.check_output(command, shell=True, stdin=subprocess.DEVNULL, text=True)
    capfd.readouterr()
    with pytest.raises(SystemExit) as stop:
        run(lambda: application()(words[1:], prog_name="sortal"))
    out, err = capfd.readouterr()
    assert not stop.value.code, f"$ {command}\n{err}"
    return out


@each_page
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    text, names, report = page.read_text("utf-8"), {}, []
    runner = doctest.DocTestRunner(optionflags=FLAGS)
    for block in BLOCK.finditer(text):
        line, body = text.count("\n", 0, block.start("body")), block["body"]
        if block["language"] == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), line)
            assert test.examples, f"the block at line {line} has no >>> in it"
            runner.run(test, out=report.append, clear_globs=False)
            names = test.globs
        elif block["language"] == "console":
            assert body.startswith("$ "), f"the block at line {line} starts with no command"
            for command, shown in COMMAND.findall(body):
                if command.startswith("cd "):
                    monkeypatch.chdir(command.removeprefix("cd "))
                    continue
                monkeypatch.setattr("sys.stdin", io.StringIO("".join(TYPED.findall(shown))))
                out, shown = printed(command, capfd), TYPED.sub("...", shown)
                if shown and not doctest.OutputChecker().check_output(shown, out, FLAGS):
                    report.append(f"$ {command}\nshows\n{shown}but prints\n{out}\n")
        elif block["file"]:
            Path(block["file"]).write_text(body, "utf-8")
    assert not report, "".join(report)


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading.lower())
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        file, _, anchor = unquote(link).partition("#")
        yield link, (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    broken = [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


@each_page
def test_every_command_shown_has_the_options_shown(page):
    commands = typer.main.get_command(application()).commands
    unknown = []
    for name, rest in re.findall(r"\bsortal ([a-z]+) ([^`|\n#]*)", page.read_text("utf-8")):
        if name in COMMANDS:
            known = {o for p in commands[name].params for o in (*p.opts, *p.secondary_opts)}
            shown = set(re.findall(r"(?<!\S)--[a-z-]+", rest))
            unknown += [f"{name} {option}" for option in shown - known - {"--help"}]
    assert not unknown


@each_page
def test_no_install_command_looks_for_sortal_on_pypi(page):
    assert not re.search(r"install ['\"]?sortal\b(?!\S* @|-\d)", page.read_text("utf-8"))


def test_the_commands_page_has_every_command_with_exactly_its_options():
    page = (ROOT / "docs/reference/commands.md").read_text("utf-8").partition("\n## ")[0]
    rows = re.findall(r"^\| `([a-z]+)(.*)", page, re.MULTILINE)
    shown = {name: set(re.findall(r"--(?:no-)?([a-z-]+)", rest)) for name, rest in rows}
    shared = {"encoding", "pipeline"}
    assert shown == {
        name: {p.opts[0][2:] for p in command.params if p.opts[0].startswith("--")} - shared
        for name, command in typer.main.get_command(application()).commands.items()
    }


def test_the_api_page_names_every_public_function():
    page = (ROOT / "docs/reference/api.md").read_text("utf-8")
    named = set(re.findall(r"^\| `(\w+)\(", page, re.MULTILINE))
    assert named == set(ilp.__all__)


@each_page
def test_every_dotted_name_can_be_imported(page):
    for name in re.findall(
        r"`((?:ilp|case_frames|sorts|prolog)(?:\.[a-z]\w*)(?:\.\w+)*)", page.read_text("utf-8")
    ):
        pkgutil.resolve_name(name)


@pytest.mark.parametrize("name", ["architecture.md", "development.md"])
def test_every_source_path_exists(name):
    page = (ROOT / "docs" / name).read_text("utf-8")
    paths = re.findall(r"`([\w.]+/(?![0-9]`)[\w./-]*)`", page)  # Not a predicate, such as isa/2.
    assert paths
    assert not [path for path in paths if not (ROOT / path).exists()]


def test_every_fixture_of_a_stored_format_exists():
    table = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Stored formats")[2]
    cells = " ".join(re.findall(r"([^|]*)\|$", table, re.MULTILINE))
    names = re.findall(r"`(.+?)`", cells)
    assert names
    assert not [name for name in names if not any((ROOT / "tests").rglob(name))]


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/index.md"
    assert set(PAGES) - {target for _, target, _ in links(index)} == {ROOT / "README.md", index}
