"""The truncated singular value decomposition, by the fastest method that is accurate."""

from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from latens._types import Floats
from latens.topics._lanczos import lanczos_svd

# Lanczos needs room to converge in. With less, the direct method is as fast.
LANCZOS_ROOM = 6
SMALL_SIDE = 400
# The longest shorter side for the direct method, whose time is cubic in it.
DIRECT_SIDE = 3000
DENSE_SHARE = 0.05


def truncated_svd(
    matrix: Any, rank: int, rng: np.random.Generator, threads: int
) -> tuple[Floats, Floats, Floats]:
    """U, the singular values and V of a CSR matrix, for a `rank` of at most its shorter side."""
    side = min(matrix.shape)
    if side > max(SMALL_SIDE, LANCZOS_ROOM * rank) and (
        found := lanczos_svd(matrix, rank, rng, threads)
    ):
        return found
    scale = np.abs(matrix.data).max()
    is_wide = matrix.shape[0] == side
    wide = (matrix if is_wide else matrix.T) / scale
    if side > DIRECT_SIDE and 2 * rank < side:
        basis = _by_arpack(wide, rank, rng)
    else:
        is_dense = wide.nnz > DENSE_SHARE * wide.shape[0] * wide.shape[1]
        wide = wide.toarray() if is_dense else wide
        gram = wide @ wide.T if is_dense else (wide @ wide.T).toarray()
        basis = linalg.eigh(gram, driver="evd")[1][:, -rank:]
    # Squaring lost the small values, which the matrix itself still has.
    long_side, values, rotation = linalg.svd(wide.T @ basis, full_matrices=False)
    long_side, values, short_side = long_side[:, :rank], values[:rank], basis @ rotation[:rank].T
    left, right = (short_side, long_side) if is_wide else (long_side, short_side)
    return left, values * scale, right


def _by_arpack(wide: Any, rank: int, rng: np.random.Generator) -> Floats:
    """An orthonormal basis that holds the leading left singular vectors.

    ARPACK can miss copies of a repeated value, so it is asked again about what it has not found.
    """
    side = wide.shape[0]
    basis, found = np.empty((side, 0)), np.empty(0)

    def on_the_rest(vector: Any) -> Any:
        product = wide @ (wide.T @ (vector - basis @ (basis.T @ vector)))
        # Adding the vector itself keeps this from being zero, which ARPACK refuses.
        return product - basis @ (basis.T @ product) + vector

    operator = LinearOperator((side, side), on_the_rest, dtype=np.float64)
    found, basis = eigsh(operator, rank, v0=rng.standard_normal(side))
    while True:
        values, vectors = eigsh(operator, min(rank, 4), v0=rng.standard_normal(side))
        missed = values > np.sort(found)[-rank] + 1e-12 * found.max()
        if not missed.any():
            return np.asarray(np.linalg.qr(basis)[0], np.float64)
        found, basis = np.append(found, values[missed]), np.hstack([basis, vectors[:, missed]])
