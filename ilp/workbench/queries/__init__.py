"""The Queries page, for running a Prolog goal over any of the folder's sources."""
