"""Alternating least squares, as a problem for the EM driver.

It minimises Σ weight (x - u · v)² + ridge (Σ |u|² + Σ |v|²). The driver is given how much of the
loss at zero has gone, which rises.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from latens import _core
from latens._em import Schedule, run_em
from latens._types import Floats
from latens.topics._counts import as_counts

# The ridges to try, as shares of the largest singular value.
RIDGES = 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0
TRIAL_ITERATIONS = 10
HELD_OUT_SHARE = 0.1
FEWEST_ENTRIES = 100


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
        if np.isnan(self._targets).any():
            raise ValueError("X has NaN where weights is not zero.")
        self.matrix = sparse.csr_array(
            (self._targets, weights.columns, weights.offsets), matrix.shape
        )
        self.energy = float((weights.values * np.square(self._targets)).sum())

    def transposed(self) -> "WeightedEntries":
        return WeightedEntries(self.matrix.T.tocsr(), self._weight_matrix().T)

    @property
    def mean_weight(self) -> float:
        return float(self._weights.values.mean())

    def only(self, is_kept: NDArray[np.bool_]) -> "WeightedEntries":
        return WeightedEntries(self.matrix, self._weight_matrix(is_kept))

    def error(self, rows: Floats, columns: Floats) -> float:
        entries = self.matrix.tocoo()
        predicted = np.einsum("ij,ij->i", rows[entries.row], columns[entries.col])
        return float((self._weights.values * np.square(self._targets - predicted)).sum())

    def _weight_matrix(self, is_kept: Any = True) -> Any:
        weights = self.matrix.copy()
        weights.data = self._weights.values * is_kept
        return weights

    def solve(self, others: Floats, ridge: float, threads: int) -> tuple[Floats, float]:
        """The best factors for the rows, given those of the columns, and their loss."""
        rows = np.empty((self._weights.n_documents, others.shape[1]))
        others = np.ascontiguousarray(others)
        return rows, _core.least_squares(self._weights, self._targets, others, ridge, rows, threads)


class Als:
    def __init__(
        self, entries: EveryEntry | WeightedEntries, start: Floats, ridge: float, threads: int
    ) -> None:
        self._by_row, self._by_column = entries, entries.transposed()
        self._start, self._ridge, self._threads = start, ridge, threads

    def start(self) -> None:
        self.columns = self._start

    def expect(self) -> float:
        self.rows, loss = self._by_row.solve(self.columns, self._ridge, self._threads)
        return self._by_row.energy - loss - self._ridge * float(np.square(self.columns).sum())

    def maximise(self) -> None:
        self.columns, _ = self._by_column.solve(self.rows, self._ridge, self._threads)

    def parameters(self) -> tuple[Floats, Floats, Floats]:
        """The product of the factors, as U, singular values and V."""
        (rows, row_triangle), (columns, column_triangle) = map(
            np.linalg.qr, (self.rows, self.columns)
        )
        left, values, right = np.linalg.svd(row_triangle @ column_triangle.T)
        return rows @ left, values, columns @ right.T


def choose_ridge(
    entries: EveryEntry | WeightedEntries, start: Floats, rng: np.random.Generator, threads: int
) -> tuple[float, Floats]:
    """The ridge that best predicts held-out entries, and the columns' factors under it.

    With none, the few entries of a row are fitted exactly, and its others can be anything.
    """
    matrix = entries.matrix
    if isinstance(entries, EveryEntry) or not FEWEST_ENTRIES <= matrix.nnz < math.prod(
        matrix.shape
    ):
        return 0.0, start
    is_held = rng.random(matrix.nnz) < HELD_OUT_SHARE
    kept, held = entries.only(~is_held), entries.only(is_held)
    largest = np.square(start[:, 0]).sum() * entries.mean_weight
    trials = []
    columns = start
    for share in RIDGES:
        # A little of the start revives any component that a larger ridge shrank to nothing.
        als = Als(kept, columns + 1e-3 * start, share * largest, threads)
        run_em(als, Schedule(TRIAL_ITERATIONS, 0, 1), label="", progress=False)
        columns = als.columns
        trials.append((held.error(als.rows, columns), float(share * largest), columns))
        if len(trials) > 1 and trials[-1][0] > 2 * trials[-2][0]:
            break
    _, ridge, columns = min(trials, key=lambda trial: trial[0])
    return ridge, columns
