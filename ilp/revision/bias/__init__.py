"""The bias language: what may be revised, at what cost and under which preconditions."""
