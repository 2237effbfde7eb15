"""The dialogue of `sortal annotate`: show a document, take typed corrections, save, and go on."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from unicodedata import normalize

from rich.console import Console
from rich.text import Text

from case_frames.facts.tokens import split
from case_frames.languages import DEFAULT
from ilp.annotation.annotator import Annotator, checked_name
from ilp.cli.tables import escaped, printable
from ilp.tagging.fills import Fill
from prolog.errors import SortalError, counted, suggestion

_TOKENS = re.compile(r"#(\d{1,9})(?: ?- ?#?(\d{1,9}))?")
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--")  # No keyboard has the first six.
_COLOURS = ("green", "cyan", "magenta", "yellow", "blue", "red")
_BLANK = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_CONTEXT = 18  # Characters on each side of a fill.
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


class Draft:
    """The fills of the open document, and the corrections made to them so far."""

    def __init__(self, text: str, fills: Sequence[Fill]) -> None:
        self.text, self.tokens = text, list(DEFAULT.token_spans(text))
        self._versions = [list(fills)]

    @property
    def fills(self) -> list[Fill]:
        return self._versions[-1]

    @property
    def is_edited(self) -> bool:
        return self.fills != self._versions[0]

    def undo(self) -> None:
        if len(self._versions) == 1:
            raise SortalError("Nothing to undo here", remedy="b goes back to the last document.")
        self._versions.pop()

    def add(self, slot: str, spans: Sequence[tuple[int, int]]) -> None:
        """Each takes the place of the slot's fills that it overlaps, which corrects their edges."""
        inside = {at for start, end in spans for at in range(start, end)}
        kept = [f for f in self.fills if f.slot != slot or inside.isdisjoint(range(f.start, f.end))]
        self._versions.append(kept + [Fill(slot, self.text[a:b], a, b, 1.0) for a, b in spans])

    def reject(self, fills: Sequence[Fill]) -> None:
        rejected = set(fills)
        self._versions.append([fill for fill in self.fills if fill not in rejected])

    def move(self, fills: Sequence[Fill], slot: str) -> None:
        chosen = set(fills)
        moved = (f._replace(slot=slot, confidence=1.0) if f in chosen else f for f in self.fills)
        self._versions.append(list({f.annotation: f for f in moved}.values()))

    def numbered(self, typed: str) -> list[Fill]:
        """The fills that `1 3`, `2-4` or `all` names."""
        if typed.lower() == "all":
            return self.fills
        chosen = []
        for word in typed.replace(",", " ").split() or [""]:
            found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word)
            first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
            if not 1 <= first <= last <= len(self.fills):
                listed = f"Give a number from 1 to {len(self.fills)}, or all."
                raise SortalError(
                    "No such fill", remedy=listed if self.fills else "There are none."
                )
            chosen += self.fills[first - 1 : last]
        return chosen

    def places(self, typed: str) -> list[tuple[int, int]]:
        """Where `#3-5` is, or else everywhere that these words stand. `"#3"` is words too."""
        if found := _TOKENS.fullmatch(typed):
            first, last = int(found[1]), int(found[2] or found[1])
            if not 1 <= first <= last <= len(self.tokens):
                raise SortalError(f"The tokens run from #1 to #{len(self.tokens)}")
            return [(self.tokens[first - 1][0], self.tokens[last - 1][1])]
        bare = typed[1:-1] if typed[:1] in "\"'" and typed[-1:] == typed[:1] else typed
        for form in str, _loosely:
            if spans := self._occurrences(bare, form):
                return spans
        remedy = "Copy whole words, or type t to see the tokens' numbers."
        raise SortalError(f"{typed!r} is not in the text", remedy=remedy)

    def _occurrences(self, words: str, form: Callable[[str], str]) -> list[tuple[int, int]]:
        wanted = [form(token) for token in split(words)]
        tokens = [form(self.text[start:end]) for start, end in self.tokens]
        spans: list[tuple[int, int]] = []
        for at, (start, _) in enumerate(self.tokens if wanted else ()):
            is_free = not spans or spans[-1][1] <= start
            if is_free and tokens[at] == wanted[0] and tokens[at : at + len(wanted)] == wanted:
                spans.append((start, self.tokens[at + len(wanted) - 1][1]))
        return spans


def _loosely(token: str) -> str:
    return normalize("NFC", token).casefold().translate(_QUOTES)


def slot_meant(typed: str, slots: Sequence[str]) -> str:
    """A slot, by its name or the start of it, or else a new one. A likely slip is refused."""
    alike = [slot for slot in slots if slot.lower() == typed.lower()]
    started = alike or [slot for slot in slots if slot.lower().startswith(typed.lower())]
    if typed in slots or not typed:
        return typed
    if len(started) == 1:
        return started[0]
    guess = f"Did you mean {' or '.join(started)}?" if started else suggestion(typed, slots)
    if guess:
        remedy = f"{guess} If it is a new one, first type: new {typed}"
        raise SortalError(f"There is no slot called {typed}", remedy=remedy)
    return typed


def document_view(draft: Draft, slots: Sequence[str], with_numbers: bool) -> Text:
    """`[2 Ada King]` is the second fill, and `#7:` comes before the seventh token."""
    closing, opening = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for number, fill in sorted(enumerate(draft.fills), key=lambda pair: -pair[1].end):
        opening[fill.start].append(number)
        closing[fill.end].append(number)
    starts = {start: n for n, (start, _) in enumerate(draft.tokens, 1) if with_numbers}
    styles = [_style(fill.slot, slots) for fill in draft.fills]
    view, inside = Text(), list[int]()
    for at, after in pairwise([*sorted({0, *opening, *closing, *starts}), len(draft.text)]):
        for number in [n for n in reversed(inside) if n in closing[at]]:
            view.append("]", styles[number])
            inside.remove(number)
        for number in opening[at]:
            view.append(f"[{number + 1} ", f"{styles[number]} reverse")
            inside.append(number)
        if at in starts:
            gap = " " if draft.text[at - 1 : at].strip() else ""
            view.append(f"{gap}#{starts[at]}:", "dim")
        view.append(_legible(draft.text[at:after]), styles[inside[-1]] if inside else "")
    view.rstrip()
    return view


def fills_view(draft: Draft, slots: Sequence[str]) -> list[Text]:
    """A line for each fill, with the tagger's confidence and the words around it on its line."""
    width = max((len(printable(fill.slot)) for fill in draft.fills), default=0)
    lines = []
    for number, fill in enumerate(draft.fills, 1):
        before = draft.text[max(fill.start - _CONTEXT, 0) : fill.start].rpartition("\n")[2]
        after = draft.text[fill.end : fill.end + _CONTEXT].partition("\n")[0]
        sure = f"{fill.confidence:4.0%}" if fill.confidence < 1 else "    "
        lines.append(
            Text.assemble(
                f"{number:3}  {printable(fill.slot):{width}}  {sure}  ",
                (_legible(re.sub(r"\s+", " ", before).lstrip()), "dim"),
                (f"[{printable(fill.text)}]", _style(fill.slot, slots)),
                (_legible(re.sub(r"\s+", " ", after).rstrip()), "dim"),
            )
        )
    return lines


def _style(slot: str, slots: Sequence[str]) -> str:
    return f"bold {_COLOURS[[*slots, slot].index(slot) % len(_COLOURS)]}"


def _legible(text: str) -> str:
    parts = re.split(r"([\n\t])", _BLANK.sub(" ", text))
    return "".join(part if number % 2 else escaped(part) for number, part in enumerate(parts))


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
        notes = [] if slot in slots else [f"{slot} is a new slot."]
        if len(places) > 1:
            notes.append(f"It stands in {len(places)} places: r N rejects one.")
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
            again = " (reviewed)" if self.session.state(id) == "reviewed" else ""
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
