"""Analyses as tables of facts about tokens, spans, mentions and frames."""
