"""Sums over shards that come out the same, bit for bit, in whatever order their parts arrive."""

import contextlib
import functools
import operator
import threading
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


class Tally:
    """A table of integers, which add up exactly, and values that are added in a fixed tree.

    The tree pairs shard 0 with 1 and 2 with 3, then those sums, and so on. A run of shards
    therefore leaves only a few nodes.
    """

    def __init__(self, shape: tuple[int, int] = (0, 0)) -> None:
        self.table = np.zeros(shape, np.uint32)
        # By first shard and number of shards.
        self._nodes: dict[tuple[int, int], Any] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def borrowed_table(self) -> Iterator[NDArray[np.uint32]]:
        with self._lock:
            yield self.table

    def add(self, first: int, value: Any, width: int = 1) -> None:
        while (first ^ width, width) in self._nodes:
            sibling = self._nodes.pop((first ^ width, width))
            value = sibling + value if first & width else value + sibling
            first, width = first & ~width, 2 * width
        self._nodes[first, width] = value

    def merged(self, other: Self) -> "Tally":
        both = Tally()
        both.table, both._nodes = self.table + other.table, dict(self._nodes)
        for (first, width), value in other._nodes.items():
            both.add(first, value, width)
        return both

    @property
    def total(self) -> Any:
        return functools.reduce(operator.add, (self._nodes[node] for node in sorted(self._nodes)))

    def __getstate__(self) -> tuple[Any, Any]:
        return self.table, self._nodes

    def __setstate__(self, state: tuple[Any, Any]) -> None:
        (self.table, self._nodes), self._lock = state, threading.Lock()
