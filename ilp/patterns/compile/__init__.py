"""From the syntax tree of DIAL rules to clauses."""
