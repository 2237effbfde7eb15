"""What `foil` and `boost` add to the evidence and candidates that every learner has."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ilp.extraction.bias import ENDING_MODES, LEXICON_MODES, PARTNER_MODES
from ilp.extraction.examples import tagged_tokens
from ilp.extraction.lexicon import learn_lexicon
from ilp.extraction.schemas import schema
from ilp.learners.problem import Learner, Training
from prolog.interning import Ids

EXTENSIONS = "lexicon", "endings", "partners", "units", "exclusion", "second round"
ANY_SLOT = "any_slot"


@dataclass(frozen=True)
class Extended:
    """A corpus with records is learned without any. An ablation leaves some out."""

    learner: Learner
    without: Iterable[str] = ()

    def __call__(self, training: Training) -> str:
        if schema(training.documents, training.slots):
            return self.learner(training)
        chosen, modes = frozenset(EXTENSIONS).difference(self.without), list(training.modes)
        if "endings" in chosen:
            modes += ENDING_MODES
        if "partners" in chosen and training.has_frames:
            modes += PARTNER_MODES
        if "lexicon" in chosen:
            training = replace(training, lexicon=learn_lexicon(training.facts, _fillers(training)))
            modes += LEXICON_MODES
        return self.learner(replace(training, modes=modes, extensions=chosen))


def _fillers(training: Training) -> dict[str, tuple[Ids, Ids]]:
    """Those of each slot, and of all together, so that slots share what is known of boundaries."""
    fillers = {slot: tagged_tokens(training.facts, slot) for slot in training.slots}
    if len(fillers) > 1:
        first, last = map(np.concatenate, zip(*fillers.values(), strict=True))
        fillers.setdefault(ANY_SLOT, (first, last))
    return fillers
