"""The `Model` interface and its kinds: Prolog clauses, DIAL rules and taggers."""
