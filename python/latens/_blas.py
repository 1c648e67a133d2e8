"""Keeps NumPy's linear algebra on one thread."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = contextlib.ExitStack()
_users = 0


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """The BLAS's own threads would ignore n_jobs, and could change the rounding.

    The limit is the whole process's, so it is lifted by the last thread to leave.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
