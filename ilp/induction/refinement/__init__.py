"""Refinement operators, which give the specialisations of a clause."""
