"""Models of weighted Prolog clauses: reading, writing, applying and explaining them."""
