"""Measures latens beside its peers. Run with `make bench`."""
