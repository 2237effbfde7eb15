"""The facts and modes that models add to those of documents, such as candidates."""
