"""The Revision page: wrong examples, the repairs proposed for each clause, and the bias."""
