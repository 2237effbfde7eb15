"""The readers and writers: one module for each file format, or for a family of them."""
