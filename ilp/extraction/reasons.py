"""One row of an explanation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    """What one clause says about one span."""

    slot: str
    outcome: str  # "fill" or "miss".
    text: str
    start: int | None
    end: int | None
    confidence: float
    why: str
    wrong: bool  # Whether the document has tags, and they say otherwise.
    rule: str = ""
    strength: float | None = None
    clause: str = ""
    proof: tuple[str, ...] = ()  # The literals that hold, with what proves them indented.
    failed: str = ""  # The first literal that does not.
