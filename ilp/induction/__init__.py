"""Top-down induction: `induce`, FOIL's loop, refinement operators, scores and theory selection."""
