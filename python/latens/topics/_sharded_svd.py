"""The truncated SVD of a matrix in shards, from the side of the words.

Each product with XᵀX is one pass over the shards. Nothing with a row a document is ever formed.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from latens import _core
from latens._blas import serial_blas
from latens._shards import Shard
from latens._types import Floats
from latens.topics._lanczos import Algebra, Block, leading_vectors
from latens.topics._sharded_counts import Rows, ShardedCounts
from latens.topics._svd import gram_basis, suits_lanczos


def sharded_svd(
    counts: ShardedCounts, rank: int, rng: np.random.Generator, threads: int
) -> tuple[Floats, Floats]:
    """The singular values and V."""
    shards, side, scale = counts.shards, counts.n_words, counts.peak
    blocks = None
    if suits_lanczos(side, rank):
        algebra = Algebra(
            side, lambda block: shards.sum(partial(_block_product, block, scale)), threads
        )
        blocks = leading_vectors(algebra, rank, rng)
    if blocks is not None:
        basis = np.hstack(blocks)[:, :rank].astype(np.float64)
    else:
        basis = gram_basis(
            side,
            rank,
            lambda: shards.sum(partial(_gram, scale)),
            lambda vector: shards.sum(partial(_vector_product, vector, scale)),
            rng,
        )
    # Squaring lost the small values, which the matrix itself still has.
    triangle = shards.sum(partial(_triangle, basis)).factor
    _, values, rotation = linalg.svd(triangle, full_matrices=False)
    return values[:rank], basis @ rotation[:rank].T


class _Triangle:
    """The R of a QR factorisation. That of two matrices, one above the other, is their sum."""

    def __init__(self, rows: Floats) -> None:
        self.factor = np.linalg.qr(rows, mode="r")

    def __add__(self, other: "_Triangle") -> "_Triangle":
        with serial_blas():
            return _Triangle(np.vstack([self.factor, other.factor]))


def _block_product(block: Block, scale: float, shard: Shard) -> Block:
    rows: Rows = shard["rows"]
    # X is divided by the scale twice: once here, and once at the end.
    own = block[rows.words] / np.float32(scale)
    counts, sums = rows.counts, np.zeros_like(own)
    _core.add_gram_product(counts, own, sums)
    return rows.by_word(sums / np.float32(scale))


def _scaled(shard: Shard, scale: float = 1) -> Any:
    return shard["rows"].matrix().astype(np.float64) / scale


def _vector_product(vector: Floats, scale: float, shard: Shard) -> Any:
    matrix = _scaled(shard, scale)
    return matrix.T @ (matrix @ vector)


def _gram(scale: float, shard: Shard) -> Any:
    matrix = _scaled(shard, scale)
    return (matrix.T @ matrix).toarray()


def _triangle(basis: Floats, shard: Shard) -> _Triangle:
    with serial_blas():
        return _Triangle(_scaled(shard) @ basis)
