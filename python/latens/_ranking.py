"""The best few of many scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latens._checks import whole_number
from latens._types import Floats

# Of a vector's length to the longest one's.
NEGLIGIBLE = 1e-5


class Match(NamedTuple):
    position: int
    score: float


def largest(scores: Floats, n: int) -> NDArray[np.intp]:
    """The positions of the `n` largest scores, largest first and ties in order."""
    n = min(whole_number("n", n, 1), len(scores))
    [candidates] = np.nonzero(scores >= np.partition(scores, -n)[-n])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:n]]


def best_matches(scores: Floats, n: int) -> list[Match]:
    """A score of minus infinity is no match."""
    best = (Match(int(position), float(scores[position])) for position in largest(scores, n))
    return [match for match in best if match.score > -np.inf]


def cosines(rows: Floats, vector: Floats) -> Floats:
    """Between each row and the vector; zero where either is only rounding noise."""
    lengths, length = np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.linalg.norm(vector)
    is_real = np.minimum(lengths, length) > NEGLIGIBLE * lengths.max()
    products = np.einsum("ij,j->i", rows, vector)
    found: Floats = np.divide(products, lengths * length, out=np.zeros(len(rows)), where=is_real)
    return found
