"""The search for clauses and theories: refinement, scores, pruning and covering."""
