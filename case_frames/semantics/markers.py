"""The ways in which an argument can be attached to its verb."""

FUNCTIONS = ("subject", "object", "indirect", "complement", "clause", "infinitive", "gerund")
PREPOSITIONS = frozenset(
    """aboard about above according_to across after against ahead_of along alongside although amid
    among amongst around as as_of as_to astride at atop because because_of before behind below
    beneath beside besides between beyond by concerning despite down due_to during except following
    for from if in including inside instead_of into like near next_to of off off_of on once onto
    opposite out out_of outside over owing_to past pending per prior_to regarding respecting round
    since so than thanks_to through throughout till to toward towards under underneath unless unlike
    until up up_to upon versus via when while with within without worth""".split()  # noqa: SIM905
)
MARKERS = PREPOSITIONS | {*FUNCTIONS, "adverbial"}
