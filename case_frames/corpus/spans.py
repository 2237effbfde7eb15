"""Annotations for formats in which they may not cross, or may not overlap at all."""

from collections.abc import Iterable

from case_frames.documents import Annotation


def outermost_first(annotations: Iterable[Annotation]) -> list[Annotation]:
    return sorted(set(annotations), key=lambda a: (a.start, -a.end, a))


def without_crossings(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Those that nest, outermost first. Of two that cross, the earlier stays."""
    kept: list[Annotation] = []
    ends: list[int] = []
    for annotation in outermost_first(annotations):
        while ends and ends[-1] <= annotation.start:
            ends.pop()
        if not ends or annotation.end <= ends[-1]:
            kept.append(annotation)
            ends.append(annotation.end)
    return kept


def without_overlaps(annotations: Iterable[Annotation]) -> list[Annotation]:
    """The leftmost-longest ones."""
    kept: list[Annotation] = []
    for annotation in outermost_first(annotations):
        if not kept or kept[-1].end <= annotation.start:
            kept.append(annotation)
    return kept
