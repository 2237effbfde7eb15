"""FEx: patterns from tagged text or from a described schema, verified, corrected, generalised.

Siniakov, "FexRule-based learning algorithm for fact extraction". `loop.py` has the main loop.
"""

from ilp.learners.fex.learner import Fex
from ilp.learners.fex.verification import ANSWERS, ERRORS, Question, Verify, simulated_user

__all__ = ["ANSWERS", "ERRORS", "Fex", "Question", "Verify", "simulated_user"]
