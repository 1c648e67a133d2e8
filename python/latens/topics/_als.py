"""Alternating least squares, as a problem for the EM driver.

It minimises Σ weight (x - u · v)² + ridge (Σ |u|² + Σ |v|²). The driver is given how much of the
loss at zero has gone, which rises.
"""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from latens import _core
from latens._types import Floats
from latens.topics._counts import as_counts


class EveryEntry:
    """A matrix whose absent entries are zeros, all of weight one."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.energy = float(np.square(matrix.data).sum())

    def transposed(self) -> "EveryEntry":
        return EveryEntry(self.matrix.T.tocsr())

    def solve(self, others: Floats, ridge: float, threads: int) -> tuple[Floats, float]:
        """The best factors for the rows, given those of the columns, and their loss."""
        products = self.matrix @ others
        rows = products @ linalg.pinvh(others.T @ others + ridge * np.eye(others.shape[1]))
        return rows, self.energy - float(np.vdot(rows, products))


class WeightedEntries:
    """The entries of a matrix that have a positive weight."""

    def __init__(self, matrix: Any, weights: Any) -> None:
        try:
            self._weights = weights = as_counts(weights)
        except ValueError as error:
            raise ValueError(f"weights must be finite and not negative. {error}") from None
        if (weights.n_documents, weights.n_words) != matrix.shape:
            raise ValueError(f"weights must have the shape of X, {matrix.shape}.")
        rows = np.repeat(np.arange(weights.n_documents), weights.row_sizes)
        self._targets = np.ravel(matrix[rows, weights.columns]) if len(rows) else np.zeros(0)
        self.matrix = sparse.csr_array(
            (self._targets, weights.columns, weights.offsets), matrix.shape
        )
        self.energy = float((weights.values * np.square(self._targets)).sum())

    def transposed(self) -> "WeightedEntries":
        weights = self.matrix.copy()
        weights.data = self._weights.values
        return WeightedEntries(self.matrix.T.tocsr(), weights.T)

    def solve(self, others: Floats, ridge: float, threads: int) -> tuple[Floats, float]:
        """The best factors for the rows, given those of the columns, and their loss."""
        rows = np.empty((self._weights.n_documents, others.shape[1]))
        others = np.ascontiguousarray(others)
        return rows, _core.least_squares(self._weights, self._targets, others, ridge, rows, threads)


class Als:
    n_shards = 1

    def __init__(
        self, entries: EveryEntry | WeightedEntries, start: Floats, ridge: float, threads: int
    ) -> None:
        self._by_row, self._by_column = entries, entries.transposed()
        self._start, self._ridge, self._threads = start, ridge, threads

    def start(self) -> None:
        self._columns = self._start

    def expect(self, shard: int) -> float:
        self._rows, loss = self._by_row.solve(self._columns, self._ridge, self._threads)
        return self._by_row.energy - loss - self._ridge * float(np.square(self._columns).sum())

    def maximise(self) -> None:
        self._columns, _ = self._by_column.solve(self._rows, self._ridge, self._threads)

    def parameters(self) -> tuple[Floats, Floats, Floats]:
        """The product of the factors, as U, singular values and V."""
        (rows, row_triangle), (columns, column_triangle) = map(
            np.linalg.qr, (self._rows, self._columns)
        )
        left, values, right = np.linalg.svd(row_triangle @ column_triangle.T)
        return rows @ left, values, columns @ right.T
