"""The best few of many scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latens._checks import whole_number
from latens._types import Floats


class Match(NamedTuple):
    position: int
    score: float


def largest(scores: Floats, n: int) -> NDArray[np.intp]:
    """The positions of the `n` largest scores, largest first and ties in order."""
    n = min(whole_number("n", n, 1), len(scores))
    [candidates] = np.nonzero(scores >= np.partition(scores, -n)[-n])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:n]]


def best_matches(scores: Floats, n: int) -> list[Match]:
    return [Match(int(position), float(scores[position])) for position in largest(scores, n)]


def cosines(rows: Floats, vector: Floats) -> Floats:
    """Between each row and the vector; zero where either has no length."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)) * np.linalg.norm(vector)
    found: Floats = np.einsum("ij,j->i", rows, vector) / np.where(lengths > 0, lengths, 1)
    return found
