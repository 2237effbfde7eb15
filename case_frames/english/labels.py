"""Whether a parse has the labels that the English analysis tests."""

from collections.abc import Iterable

from case_frames.english.word_lists import word_list

DEFAULT_PIPELINE = "en_core_web_sm"
ENTITY_TYPES = word_list("labels.entity_types")


def other_scheme(dependencies: Iterable[str], tags: Iterable[str]) -> str | None:
    for kind, labels in ("dependencies", dependencies), ("tags", tags):
        if foreign := sorted(set(labels) - word_list(f"labels.{kind}")):
            some = ", ".join(foreign[:5])
            return f"has {kind} of another scheme than spaCy's English pipelines, such as {some}"
    return None
