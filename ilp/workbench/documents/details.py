"""What a click in a document shows: a fill's proof, a miss's reason, a sentence's case frames."""

from collections.abc import Sequence

from nicegui import ui

from case_frames.documents import Document
from case_frames.semantics.structures import ROLES, Frame, Mention
from ilp.models.reasons import Reason
from ilp.workbench.documents.jobs import Sentence
from ilp.workbench.documents.marks import Mark
from ilp.workbench.documents.text_view import WORDS, shown
from ilp.workbench.shell.session import url
from ilp.workbench.shell.widgets import box, rule_code
from prolog.legible import counted

OPEN_RULES = 2  # The others are folded away.
MOST_RULES = 30

_TONES = {"right": "good", "wrong": "bad", "missed": "note"}


def show_mark(mark: Mark, document: Document) -> None:
    with box("toolbar"):
        ui.label(shown(mark.slot)).classes("heading")
        ui.label(WORDS[mark.kind].title()).classes(f"tag {_TONES.get(mark.kind, '')}")
        if mark.confidence is not None:
            ui.label(f"confidence {mark.confidence:.2f}").classes("small muted")
    ui.label(shown(" ".join(document.text[mark.start : mark.end].split()))).classes("quoted")
    if mark.kind == "wrong":
        tags = (document.text[t.start : t.end] for t in document.annotations if t.slot == mark.slot)
        right = "; ".join(dict.fromkeys(" ".join(text.split()) for text in tags))
        ui.label(f"The tags say: {shown(right) or 'there is none'}.").classes("muted")


def show_origin(mark: Mark, files: Sequence[str]) -> None:
    """The rule of a stored fill, and the files that give the same fill by a rule of that name."""
    ui.label(f"The rule {shown(mark.rule)} gave it." if mark.rule else "Its rule is not stored.")
    if not files:
        note = "No rules in this folder now give the same, so there is no proof to show."
    else:
        others = f" So do {', '.join(files[1:])}, and the store does not say which made it."
        note = f"This proof is from {files[0]}, which gives the same." + (
            others if files[1:] else ""
        )
    ui.label(note).classes("muted")


def show_reasons(reasons: Sequence[Reason]) -> None:
    why = shown(reasons[0].why)
    ui.label(f"{why[:1].upper()}{why[1:]}.")
    ruled = [reason for reason in reasons if reason.rule][:MOST_RULES]
    for reason in ruled[:OPEN_RULES]:
        _show_rule(reason)
    if others := ruled[OPEN_RULES:]:
        with ui.expansion(counted(len(others), "more rule")).props("dense").classes("w-full"):
            for reason in others:
                _show_rule(reason)


def _show_rule(reason: Reason) -> None:
    with box("stack rule"):
        with box("toolbar"):
            ui.label(shown(reason.rule)).classes("subheading")
            if reason.strength is not None:
                ui.label(f"strength {reason.strength:.3g}").classes("small muted")
        if reason.clause:
            rule_code(shown(reason.clause))
        with box("proof"):
            for line in reason.proof:
                ui.label(shown(line)).classes("inner" if line.startswith(" ") else "holds")
            if reason.failed:
                ui.label(shown(reason.failed)).classes("fails")


def show_sentence(sentence: Sentence) -> None:
    analysis, span = sentence.analysis, range(sentence.start, sentence.end)
    frames = [frame for frame in analysis.frames if analysis.words[frame.word].start in span]
    ui.label("Case frames").classes("heading")
    for frame in frames:
        _show_frame(sentence, frame)
    if not frames:
        ui.label("This sentence has none.").classes("muted")
    if mentions := [m for m in analysis.mentions if m.start in span and m.kind != "clause"]:
        ui.label("Mentions and their sorts").classes("heading")
        with box("roles"):
            for mention in mentions:
                _show_filler(mention.kind, _wording(sentence, mention), mention.sorts)


def _show_frame(sentence: Sentence, frame: Frame) -> None:
    with box("stack frame"):
        with box("toolbar"):
            ui.label(shown(frame.predicate)).classes("subheading")
            _show_sort(frame.sorts)
            if frame.tense != "none":
                ui.label(frame.tense).classes("tag")
            if frame.polarity == "negative":
                ui.label(frame.polarity).classes("tag bad")
        with box("roles"):
            for role, index in frame.roles:
                mention = sentence.analysis.mentions[index]
                _show_filler(f"{role} {ROLES[role]}", _wording(sentence, mention), mention.sorts)


def _show_filler(role: str, words: str, sorts: Sequence[str]) -> None:
    ui.label(role).classes("muted")
    ui.label(words).classes("unsorted" * (not sorts))
    _show_sort(sorts)


def _show_sort(sorts: Sequence[str]) -> None:
    for sort in sorts[:1]:
        ui.link(sort, url("/sorts", sort=sort)).classes("sort")


def _wording(sentence: Sentence, mention: Mention) -> str:
    return shown(" ".join(sentence.analysis.document.text[mention.start : mention.end].split()))
