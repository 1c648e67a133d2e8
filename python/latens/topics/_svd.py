"""The truncated singular value decomposition, by the fastest method that is accurate."""

from collections.abc import Callable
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
    if suits_lanczos(side, rank) and (found := lanczos_svd(matrix, rank, rng, threads)):
        return found
    scale = np.abs(matrix.data).max()
    is_wide = matrix.shape[0] == side
    wide = (matrix if is_wide else matrix.T) / scale
    basis = gram_basis(side, rank, lambda: _gram(wide), lambda x: wide @ (wide.T @ x), rng)
    # Squaring lost the small values, which the matrix itself still has.
    long_side, values, rotation = linalg.svd(wide.T @ basis, full_matrices=False)
    long_side, values, short_side = long_side[:, :rank], values[:rank], basis @ rotation[:rank].T
    left, right = (short_side, long_side) if is_wide else (long_side, short_side)
    return left, values * scale, right


def suits_lanczos(side: int, rank: int) -> bool:
    return side > max(SMALL_SIDE, LANCZOS_ROOM * rank)


def gram_basis(
    side: int,
    rank: int,
    gram: Callable[[], Floats],
    gram_times: Callable[[Floats], Floats],
    rng: np.random.Generator,
) -> Floats:
    """The leading eigenvectors of a Gram matrix, from the whole of it or from its products."""
    if side > DIRECT_SIDE and 2 * rank < side:
        return _by_arpack(side, rank, gram_times, rng)
    return np.asarray(linalg.eigh(gram(), driver="evd")[1][:, -rank:], np.float64)


def _gram(wide: Any) -> Any:
    if wide.nnz <= DENSE_SHARE * wide.shape[0] * wide.shape[1]:
        return (wide @ wide.T).toarray()
    dense = wide.toarray()
    return dense @ dense.T


def _by_arpack(
    side: int, rank: int, gram_times: Callable[[Floats], Floats], rng: np.random.Generator
) -> Floats:
    """An orthonormal basis that holds the leading left singular vectors.

    ARPACK can miss copies of a repeated value, so it is asked again about what it has not found.
    """
    basis, found = np.empty((side, 0)), np.empty(0)

    def on_the_rest(vector: Any) -> Any:
        product = gram_times(vector - basis @ (basis.T @ vector))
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
