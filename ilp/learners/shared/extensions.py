"""What `foil` and `boost` add to the evidence and candidates that every learner has."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ilp.learners.examples import record_schema, tagged_tokens
from ilp.learners.problem import Learner, Training
from ilp.models.features.lexicon import learn_lexicon
from prolog.interning import Ids

EXTENSIONS = "lexicon", "endings", "partners", "units", "exclusion", "stacking"
ANY_SLOT = "any_slot"


@dataclass(frozen=True)
class Extended:
    """A learner with all the extensions but those in `without`. A corpus with records gets none."""

    learner: Learner
    without: Iterable[str] = ()

    def __call__(self, training: Training) -> str:
        if record_schema(training.documents, training.slots):
            return self.learner(training)
        chosen = frozenset(EXTENSIONS).difference(self.without)
        more = "endings", *(["partners"] if training.has_frames else ()), "lexicon"
        bias = training.bias.adding(*(name for name in more if name in chosen))
        lexicon = learn_lexicon(training.facts, _fillers(training)) if "lexicon" in chosen else ()
        return self.learner(replace(training, bias=bias, lexicon=lexicon, extensions=chosen))


def _fillers(training: Training) -> dict[str, tuple[Ids, Ids]]:
    """The fillers of each slot, and of all together, so that slots share evidence of boundaries."""
    fillers = {slot: tagged_tokens(training.facts, slot) for slot in training.slots}
    if len(fillers) > 1:
        first, last = map(np.concatenate, zip(*fillers.values(), strict=True))
        fillers.setdefault(ANY_SLOT, (first, last))
    return fillers
