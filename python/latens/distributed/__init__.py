"""Fits models to data that is spread over a Dask cluster."""

from latens.distributed._fitting import fit

__all__ = ["fit"]
