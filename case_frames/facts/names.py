"""The atoms that stand for the spans and events of a document."""

from collections import Counter

from case_frames.semantics.structures import Analysis


def span_name(document: str, start: int, end: int) -> str:
    return f"{document}#{start}-{end}"


def mention_names(analysis: Analysis) -> list[str]:
    return [span_name(analysis.document.id, each.start, each.end) for each in analysis.mentions]


def event_names(analysis: Analysis) -> list[str]:
    """One for each frame. A further frame of the same word has one more `+`."""
    names, seen = [], Counter[int]()
    for frame in analysis.frames:
        start = analysis.words[frame.word].start
        names.append(f"{analysis.document.id}#e{start}{'+' * seen[frame.word]}")
        seen[frame.word] += 1
    return names
