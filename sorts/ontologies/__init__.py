"""Hierarchies in other formats than `.sorts`: OWL, RDFS, SKOS, OBO, tables and Prolog facts."""
