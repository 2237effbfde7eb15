"""One cell of a plan."""

from dataclasses import dataclass
from typing import Any

from ilp.studies.datasets import Dataset
from prolog.support.digests import digest

Outcome = dict[str, Any]  # A status, a message, any measures and the text of what was learned.


@dataclass(frozen=True)
class LearnerSpec:
    name: str
    varied: str  # The settings that tell it from others of its name, as "noise=5".
    use: str  # A learner of Sortal's, a peer, or "module:function".
    path: str | None  # A peer's installation, or the folder to import the module from.
    settings: dict[str, Any]
    digest: str


@dataclass(frozen=True)
class Run:
    dataset: Dataset
    spec: LearnerSpec
    size: int | float
    seed: int
    index: int  # Of the fold or split, from 0.
    protocol: str  # "folds", "splits", or "test" for the data's own test examples.
    count: int
    test_share: float
    timeout: float
    kill_after: float
    basis: str  # A digest of the data, the learner with its settings, and the versions.

    @property
    def key(self) -> str:
        """Equal for two runs only if nothing that could change the outcome differs."""
        division = self.protocol, self.count if self.protocol == "folds" else self.test_share
        cell = self.size, self.seed, self.index
        return digest([self.basis, division, cell, float(self.timeout), float(self.kill_after)])

    @property
    def labels(self) -> dict[str, Any]:
        return {
            "data": self.dataset.name,
            "learner": self.spec.name,
            "settings": self.spec.varied,
            "size": self.size,
            "seed": self.seed,
            "fold": self.dataset.split or self.index + 1,
        }
