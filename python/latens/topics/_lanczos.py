"""The leading singular vectors of a large sparse matrix, by block Lanczos in 32-bit floats.

Lanczos runs on the matrix times its transpose, from the shorter side, and orthogonalises each
block against all earlier ones. It gives up wherever 32 bits or one block's width could mislead.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from latens import _core
from latens._types import Floats
from latens.topics._counts import Counts

Block = NDArray[np.float32]
WIDTH = _core.BLOCK

# Each residual over its eigenvalue. The value's error goes with the square of this while the
# residual is within the gaps between values; where they crowd, it must itself be small.
LOOSE, TIGHT = 1e-3, 1e-4
# Of the last singular value to the first. Below it, rounding would show.
SMALLEST_RATIO = 1e-2
# Of a new block's shortest direction to the largest eigenvalue. Below it, the space is spent.
BREAKDOWN = 1e-6


def basis_limit(rank: int) -> int:
    """The most vectors that Lanczos may need."""
    return 10 * rank + 400


def lanczos_svd(
    matrix: Any, rank: int, rng: np.random.Generator, threads: int
) -> tuple[Floats, Floats, Floats] | None:
    """U, the singular values and V of a CSR matrix, or None if they could be inaccurate."""
    scale = float(np.abs(matrix.data).max())
    core = _core.SparseMatrix(Counts.wrap(matrix, matrix.data / scale))
    is_wide = matrix.shape[0] <= matrix.shape[1]

    def times(block: Block, *, to_long_side: bool) -> Block:
        out = np.empty(((max if to_long_side else min)(matrix.shape), WIDTH), np.float32)
        core.times(is_wide == to_long_side, block, out, threads)
        return out

    def there_and_back(block: Block) -> Block:
        return times(times(block, to_long_side=True), to_long_side=False)

    short = leading_vectors(Algebra(min(matrix.shape), there_and_back, threads), rank, rng)
    if short is None:
        return None
    long = [times(block, to_long_side=True) for block in short]
    short_side, long_side = (
        np.hstack(blocks)[:, :rank].astype(np.float64) for blocks in (short, long)
    )
    values = np.sqrt(np.einsum("ij,ij->j", long_side, long_side))
    long_side /= values
    left, right = (short_side, long_side) if is_wide else (long_side, short_side)
    # Values that are all but equal may have changed places.
    return left, np.minimum.accumulate(values * scale), right


class Algebra:
    """On blocks of `side` rows. `there_and_back` multiplies by the matrix and by its transpose."""

    def __init__(self, side: int, there_and_back: Callable[[Block], Block], threads: int) -> None:
        self.side, self.there_and_back, self._threads = side, there_and_back, threads

    def remove(self, basis: Block, block: Block) -> Floats:
        """Takes from `block` its parts along `basis`, and returns their coefficients."""
        coefficients = _core.project(basis, block, self._threads).reshape(-1, WIDTH)
        _core.subtract(basis, coefficients.astype(np.float32), block, self._threads)
        return coefficients

    def combine(self, basis: Block, coefficients: NDArray[np.floating]) -> Block:
        out = np.zeros((self.side, WIDTH), np.float32)
        _core.subtract(basis, np.ascontiguousarray(-coefficients, np.float32), out, self._threads)
        return out

    def normalise(self, block: Block) -> tuple[Block, Floats]:
        """Q and R, with Q orthonormal and Q R the block. Raises LinAlgError if it is flat."""
        products = _core.project(block, block, self._threads).reshape(WIDTH, WIDTH)
        triangle = np.asarray(np.linalg.cholesky(products).T, np.float64)
        return self.combine(block, np.linalg.inv(triangle)), triangle


def leading_vectors(algebra: Algebra, rank: int, rng: np.random.Generator) -> list[Block] | None:
    n_blocks = min(basis_limit(rank), algebra.side) // WIDTH
    basis = np.empty((n_blocks, algebra.side, WIDTH), np.float32)
    projection = np.zeros((n_blocks * WIDTH, n_blocks * WIDTH))
    block, _ = algebra.normalise(rng.standard_normal(basis.shape[1:], np.float32))
    next_check = 3.5 * rank + 8 * WIDTH
    for step in range(n_blocks):
        size = (step + 1) * WIDTH
        basis[step] = block
        block = algebra.there_and_back(block)
        # In exact arithmetic the last two blocks would do. The second round mends the rounding.
        recent = algebra.remove(basis[max(step - 1, 0) : step + 1], block)
        projection[size - len(recent) : size, size - WIDTH : size] = recent
        try:
            block, first = algebra.normalise(block)
            algebra.remove(basis[: step + 1], block)
            block, second = algebra.normalise(block)
        except np.linalg.LinAlgError:
            return None
        outgoing = second @ first
        if outgoing.diagonal().min() < BREAKDOWN * projection.diagonal().max():
            return None
        if size < next_check:
            continue
        next_check = 1.1 * size
        wanted = math.ceil(rank / WIDTH) * WIDTH
        values, vectors = linalg.eigh(
            projection[:size, :size], lower=False, subset_by_index=(size - wanted, size - 1)
        )
        gap = (1 - values[0] / values[WIDTH - 1]) / WIDTH
        values, vectors = values[::-1][:rank], vectors[:, ::-1]
        if values[-1] < SMALLEST_RATIO**2 * values[0]:
            return None
        tolerance = np.clip(gap, TIGHT, LOOSE)
        if (np.linalg.norm(outgoing @ vectors[-WIDTH:, :rank], axis=0) <= tolerance * values).all():
            # A block finds no more copies of a repeated value than it has columns.
            if (values[WIDTH - 1 :] > (1 - 2 * TIGHT) * values[: max(rank - WIDTH + 1, 0)]).any():
                return None
            parts = np.hsplit(vectors, wanted // WIDTH)
            return [algebra.combine(basis[: step + 1], part) for part in parts]
    return None
