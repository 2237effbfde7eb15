"""The prompt, through a pseudo-terminal and a terminal emulator. Tests wait for what is shown."""

import os
import signal
import stat
import sys

import pexpect
import pyte
import pytest

PROGRAM = "% Who has which child.\nparent(ann, bob).\nparent(bob, cy).\nold(X) :- parent(X, bob).\n"
CTRL_C, CTRL_D, CTRL_L, CTRL_R, UP = "\x03", "\x04", "\x0c", "\x12", "\x1b[A"

pytestmark = pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")


class Terminal:
    def __init__(self, folder, data):
        self.child = pexpect.spawn(
            sys.executable,
            ["-c", "from ilp.cli import main; main()", "query", "kin.pl", "kin.sorts"],
            cwd=folder,
            env=os.environ | {"TERM": "xterm", "XDG_DATA_HOME": str(data), "HOME": str(data)},
            dimensions=(24, 80),
            encoding="utf-8",
            preexec_fn=allow_interrupts,
        )
        self.child.delaybeforesend = None
        self.screen = pyte.Screen(80, 24)
        self.screen.write_process_input = self.child.send  # It reports the cursor's position.
        self._stream = pyte.Stream(self.screen)
        self.wait(self.at_prompt)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def at_prompt(self):
        return self.screen.display[self.screen.cursor.y].strip() == "?-"

    def wait(self, condition):
        while not condition():
            try:
                self._stream.feed(self.child.read_nonblocking(1 << 16, timeout=60))
            except (pexpect.TIMEOUT, pexpect.EOF):
                pytest.fail(f"The screen stays:\n{self.text}")

    def type(self, keys, shown):
        self.child.send(keys)
        self.wait(lambda: shown in self.text)

    def run(self, keys, shown):
        """Type keys that lead to this text and a new prompt, and then clear the screen."""
        self.type(keys, shown)
        self.wait(lambda: self.at_prompt() and self.text.endswith("\n?-"))
        text = self.text
        self.child.send(CTRL_L)
        self.wait(lambda: self.text == "?-")
        return text

    def end(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF, timeout=60)
        return self.child.wait()


def allow_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A background job inherits SIG_IGN.


@pytest.fixture
def start(tmp_path):
    (tmp_path / "kin.pl").write_text(PROGRAM)
    (tmp_path / "kin.sorts").write_text("matriarch_of_ours < person.\nann : matriarch_of_ours.\n")
    started = []

    def terminal(data=tmp_path / "data"):
        started.append(Terminal(tmp_path, data))
        return started[-1]

    yield terminal
    for each in started:
        each.child.close(force=True)


def test_goals_are_typed_completed_and_pasted(start):
    terminal = start()
    terminal.run("parent(X, cy)\r", "X\nbob")
    terminal.type("findall(_X, % a ) here\r", "here\n|")
    terminal.run("parent(_X, _), L).\r", "L\n[ann, bob]")
    terminal.type("p\t", "Who has which child.")
    terminal.type("are\t", "?- parent(")
    terminal.type("X:matriarch_o\t", "X:matriarch_of_ours")
    terminal.run(", Y)\r", "X    Y\nann  bob")
    pasted = "\x1b[200~?- old(X),\n|    X \\== 'a. b'.\n\n?- parent(bob, Z).\n\x1b[201~\r"
    assert "X\nann" in terminal.run(pasted, "Z\ncy")
    terminal.run("parnet(X, Y)\r", "error: unknown predicate parnet/2. Did you mean parent/2?")
    terminal.run(f"oops({CTRL_C}", "oops(\n?-")
    assert terminal.end(CTRL_D) == 0


def test_a_goal_is_stopped_and_the_session_stays(start):
    terminal = start()
    terminal.run("assertz(parent(cy, di))\r", "true")
    terminal.type("X = early ; repeat, sleep(0.01), fail\r", "X\nearly")
    assert "X\nearly" in terminal.run(CTRL_C, "interrupted")
    terminal.type("between(1, inf, N)\r", "21\n-- Space")
    terminal.type(";", "43\n-- Space")
    terminal.run("\r", "43\n...")
    terminal.type("length(_, N)\r", "-- Space")
    terminal.child.send("a")
    terminal.wait(lambda: terminal.text[-3:].isdecimal())
    terminal.run(CTRL_C, "interrupted")
    terminal.run("parent(cy, X)\r", "X\ndi")
    assert terminal.end("halt.\r") == 0


def test_the_commands(start, tmp_path):
    terminal = start()
    terminal.run("help.\r", "listing(Name)")
    terminal.run("predicates(child)\r", "parent/2  Who has which child. (2 clauses)")
    terminal.run("listing(old/1).\r", "old(X) :- parent(X, bob).")
    terminal.run("old(X).\r", "X\nann")
    terminal.run("why.\r", "old(ann)            % kin.pl:4\n  parent(ann, bob)  % kin.pl:2")
    terminal.run("save('old.jsonl').\r", "Wrote 1 answer to old.jsonl")
    assert (tmp_path / "old.jsonl").read_text() == '{"X": "ann"}\n'
    (tmp_path / "kin.pl").write_text(f"{PROGRAM}parent(al, bob\n")
    terminal.run("make.\r", "error: kin.pl:5")
    terminal.run("findall(_X, old(_X), L)\r", "L\n[ann]")
    (tmp_path / "kin.pl").write_text(f"{PROGRAM}parent(al, bob).\n")
    terminal.run("make.\r", "Read the sources again")
    terminal.run("findall(_X, old(_X), L)\r", "L\n[ann, al]")


def test_history_is_private_and_lasts(start, tmp_path):
    terminal = start()
    terminal.run("old(Who)\r", "Who\nann")
    terminal.run("parent(X,\rcy)\r", "X\nbob")
    terminal.end(CTRL_D)
    (file,) = (tmp_path / "data").rglob("query_history")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    terminal = start()
    terminal.type(UP, "?- parent(X,\n|  cy)")
    terminal.run("\r", "X\nbob")
    terminal.type(f"{CTRL_R}Wh", "old(Who)")
    terminal.run("\r\r", "Who\nann")


def test_a_history_that_cannot_be_written_is_no_error(start, tmp_path):
    terminal = start(data=tmp_path / "kin.pl")
    assert "rror" not in terminal.run("old(Who)\r", "Who\nann")
    terminal.type(UP, "?- old(Who)")
