"""Keeps NumPy's linear algebra on one thread."""

import functools
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[object]:
    """The BLAS's own threads would ignore n_jobs, and could change the rounding."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1, user_api="blas")
    return limit
