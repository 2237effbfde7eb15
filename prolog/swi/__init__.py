"""The SWI-Prolog worker process, its wire format and its Prolog source."""
