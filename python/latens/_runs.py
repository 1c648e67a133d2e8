"""Cuts a sequence of items of different sizes into runs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike


def runs(sizes: ArrayLike, enough: int, most_items: int) -> Iterator[slice]:
    """Each run ends with the item that makes its size `enough`, or at `most_items`."""
    ends = np.cumulative_sum(np.asarray(sizes, np.int64), include_initial=True)
    start, n_items = 0, len(ends) - 1
    while start < n_items:
        stop = min(int(np.searchsorted(ends, ends[start] + enough)), start + most_items, n_items)
        yield slice(start, stop)
        start = stop
