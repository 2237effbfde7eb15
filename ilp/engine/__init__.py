"""Clause evaluation on integer tables: matching, coverage, near-proofs and subsumption."""
