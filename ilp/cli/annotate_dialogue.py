"""The conversation of `sortal annotate`: show a document, take corrections, save, and go on."""

import re

from rich.console import Console
from rich.text import Text

from ilp.annotation.annotator import Annotator, checked_name
from ilp.cli.annotate_draft import Draft, slot_meant
from ilp.cli.annotate_screen import document_view, fills_view
from ilp.cli.tables import escaped
from prolog.errors import SortalError
from prolog.legible import counted

HELP = """\
Enter               save the fills as listed, and go on to the next document
speaker: Ada King   add a fill wherever these words stand, or correct its edges.
                    The start of a slot's name will do; a new name makes a slot
speaker: #12-13     add a fill by the numbers of its tokens
t                   show or hide those numbers
r 2 4               reject fills 2 and 4 (also r 2-4, r all)
2 location          move fill 2 to another slot
new etime           make a slot whose name is close to another's
u                   undo the last correction
v                   view the document again
s                   skip this document
b                   go back to the document before
q                   quit. Every saved document is kept"""
_KEYS = "SLOT: TEXT adds, r N rejects, N SLOT moves, u(ndo), s(kip), b(ack), q(uit), ?"
_WORDS = {"reject": "r", "undo": "u", "view": "v", "tokens": "t", "skip": "s", "back": "b"}
_WORDS |= {"quit": "q", "exit": "q", "help": "?", "h": "?"}
_MOVE = re.compile(r"(\d[\d ,-]*+):?\s*+(\S.*)")


class Dialogue:
    def __init__(self, session: Annotator, order: str) -> None:
        self.session, self.order = session, order
        self.console = Console(highlight=False, markup=False, emoji=False)
        self.drafts: dict[str, Draft] = {}  # Going back or skipping keeps the corrections.
        self.with_numbers = False

    @property
    def unsaved(self) -> list[str]:
        return [id for id, draft in self.drafts.items() if draft.is_edited and not self.holds(id)]

    def holds(self, id: str) -> bool:
        """Whether the corpus has this draft: Ctrl-C may come while the tagger learns from it."""
        saved = {(a.start, a.end, a.slot) for a in self.session.document(id).annotations}
        drafted = {(fill.start, fill.end, fill.slot) for fill in self.drafts[id].fills}
        return self.session.state(id) == "reviewed" and saved == drafted

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(escaped(text), style), soft_wrap=True)

    def run(self) -> None:
        id = self.next()
        while True:
            step = self.finish() if id is None else self.review(id)
            if step == "q":
                return
            if id is not None and id not in self.unsaved:
                del self.drafts[id]
            id = self.session.previous(id) if step == "b" else self.next()

    def next(self) -> str | None:
        """After going back, the document that was left half corrected comes first."""
        begun = [id for id in self.unsaved if self.session.state(id) == "waiting"]
        return begun[0] if begun else self.session.next(self.order)

    def finish(self) -> str:
        if self.session.previous() is None:
            return "q"
        self.say("No document is waiting. Enter quits, and b goes back.")
        return "b" if input("> ").strip().lower() in ("b", "back") else "q"

    def review(self, id: str) -> str:
        """Take corrections until the document is saved or left, and say which way to go."""
        if id not in self.drafts:
            fills = self.session.fills(id)
            if self.session.state(id) != "reviewed":  # Only what the user has said is certain.
                fills = tuple(f._replace(confidence=min(f.confidence, 0.99)) for f in fills)
            self.drafts[id] = Draft(self.session.document(id).text, fills)
        self.show(id, whole=True)
        last = ""
        while True:
            line = input("> ").strip()
            key = _WORDS.get(line.lower(), line.lower())
            try:
                if key == "q" and self.unsaved and last != "q":
                    self.say(f"Corrections to {self.unsaved[0]} are not saved. q again drops them.")
                elif key in ("", "q", "s", "b"):
                    self.leave(id, key)
                    return key
                else:
                    self.obey(id, key, line)
            except SortalError as error:
                self.say(str(error), "red")
            last = key

    def leave(self, id: str, key: str) -> None:
        draft = self.drafts[id]
        if key == "b" and self.session.previous(id) is None:
            raise SortalError("This is the first document")
        if key == "s":
            self.session.skip(id)
        elif not key:
            self.session.save(id, draft.fills)
            self.say(f"Saved {id}, with {counted(len(draft.fills), 'fill')}.")

    def obey(self, id: str, key: str, line: str) -> None:
        if key == "?":
            self.console.print(HELP)
            return
        note = ""
        if key == "t":
            self.with_numbers = not self.with_numbers
        elif key == "u":
            self.drafts[id].undo()
        elif key != "v":
            note = self.correct(self.drafts[id], line)
        self.show(id, whole=key in ("t", "v"))
        if note:
            self.say(note, "yellow")

    def correct(self, draft: Draft, line: str) -> str:
        """Carry out a correction, and say what may come as a surprise."""
        slots = self.slots(draft)
        word, _, rest = line.partition(" ")
        named = [slot for slot in slots if line.startswith(f"{slot}:")]
        if named or (":" in line and not line[0].isdigit() and word.lower() not in slots):
            name = max(named, key=len, default=line.partition(":")[0])
            return self.add(draft, name.strip(), line[len(name) + 1 :].strip())
        if found := re.fullmatch(r"(?:reject|r|-)\s*(\d.*|all|)", line, re.I):
            draft.reject(draft.numbered(found[1]))
        elif word.lower() == "new":
            return f"The slot {self.session.add_slot(rest)} is ready."
        elif found := _MOVE.fullmatch(line):
            draft.move(draft.numbered(found[1]), checked_name(slot_meant(found[2], slots)))
        elif word.lower() in slots:
            return self.add(draft, word, rest.strip())
        else:
            raise SortalError("To add a fill, type SLOT: TEXT", remedy="? lists all the commands.")
        return ""

    def add(self, draft: Draft, name: str, typed: str) -> str:
        slots = self.slots(draft)
        slot, places = slot_meant(name, slots), draft.places(typed)
        draft.add(slot if slot in slots else checked_name(slot), places)
        notes = [f"{slot} is a new slot."] * (slot not in slots)
        notes += [f"It stands in {len(places)} places: r N rejects one."] * (len(places) > 1)
        return " ".join(notes)

    def slots(self, draft: Draft) -> list[str]:
        return list(dict.fromkeys([*self.session.slots, *(fill.slot for fill in draft.fills)]))

    def show(self, id: str, whole: bool) -> None:
        """After a correction, a document is shown again only if it fits on the screen."""
        draft, counts = self.drafts[id], self.session.counts()
        slots = self.slots(draft)
        height = sum(len(line) // self.console.width + 1 for line in draft.text.split("\n"))
        self.console.print()
        if whole or (self.console.is_terminal and height + len(draft.fills) < self.console.height):
            tally = ", ".join(f"{count} {state}" for state, count in counts.items() if count)
            again = " (reviewed)" * (self.session.state(id) == "reviewed")
            self.say(f" {id}{again}: {tally} ", "reverse")
            self.console.print(document_view(draft, slots, self.with_numbers), end="\n\n")
        for line in fills_view(draft, slots):
            self.console.print(line)
        if not slots:
            self.say("No fills yet. Type a slot and its text, as in   speaker: Ada King")
        else:
            saves = "these fills" if draft.fills else "it with no fills"
            self.say(f"Enter saves {saves}. Slots: {', '.join(slots)}")
        self.say(_KEYS, "dim")
