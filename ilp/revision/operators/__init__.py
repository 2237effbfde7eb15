"""The revision operators."""
