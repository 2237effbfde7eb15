"""The Documents page, for reading documents with their fills and proofs, and for annotating."""
